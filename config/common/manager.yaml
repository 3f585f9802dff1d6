apiVersion: v1
kind: Namespace
metadata:
  name: system
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller-manager
  namespace: system
  labels:
    control-plane: controller-manager
spec:
  replicas: 1
  selector:
    matchLabels:
      control-plane: controller-manager
  template:
    metadata:
      labels:
        control-plane: controller-manager
    spec:
      serviceAccountName: manager
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
        - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
      containers:
        - name: manager
          image: manager
          imagePullPolicy: IfNotPresent
          args:
            - --leader-elect
            - --diagnostics-address=${CAPI_DIAGNOSTICS_ADDRESS:=:8443}
            - --insecure-diagnostics=${CAPI_INSECURE_DIAGNOSTICS:=false}
            - --v=${KTHREES_LOG_LEVEL:=0}
          env:
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: POD_UID
              valueFrom: {fieldRef: {fieldPath: metadata.uid}}
          ports:
            - {name: webhook-server, containerPort: 9443}
            - {name: healthz, containerPort: 9440}
            - {name: metrics, containerPort: 8443}
          readinessProbe:
            httpGet: {path: /readyz, port: healthz}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: healthz}
            initialDelaySeconds: 15
            timeoutSeconds: 5
          # No limits: memory grows with the number of clusters.
          resources:
            requests: {cpu: 10m, memory: 64Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: serving-cert, mountPath: /tmp/k8s-webhook-server/serving-certs, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        # A snapshot is checked here before a restore. The manager uses at most 20Gi of it.
        - name: scratch
          emptyDir: {sizeLimit: 21Gi}
        - name: serving-cert
          secret:
            secretName: CERTIFICATE
