# It has no replicas here: the manager scales it to two if KTHREES_GATEWAY_URL is set, and else to none.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
  namespace: system
  labels:
    app.kubernetes.io/name: kthrees-gateway
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: kthrees-gateway
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kthrees-gateway
    spec:
      serviceAccountName: gateway
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
        - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: kthrees-gateway
      containers:
        - name: gateway
          image: manager
          imagePullPolicy: IfNotPresent
          args:
            - gateway
            - --v=${KTHREES_LOG_LEVEL:=0}
          env:
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
          ports:
            - {name: public, containerPort: 8443}
            - {name: inner, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /healthz, port: inner}
            periodSeconds: 5
            timeoutSeconds: 5
          # No limits: memory grows with the number of links.
          resources:
            requests: {cpu: 10m, memory: 64Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gateway
  namespace: system
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: kthrees-gateway
---
# This is the one that faces the sites, by itself or behind an ingress.
apiVersion: v1
kind: Service
metadata:
  name: gateway
  namespace: system
spec:
  type: ${KTHREES_GATEWAY_SERVICE_TYPE:=ClusterIP}
  selector:
    app.kubernetes.io/name: kthrees-gateway
  ports:
    - {name: https, port: 443, targetPort: public, appProtocol: https}
---
# This is the proxy in a linked cluster's kubeconfig. Never expose it.
apiVersion: v1
kind: Service
metadata:
  name: gateway-inner
  namespace: system
spec:
  selector:
    app.kubernetes.io/name: kthrees-gateway
  ports:
    - {name: proxy, port: 8080, targetPort: inner}
