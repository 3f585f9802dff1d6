# A k3s cluster on Nutanix AHV, with kube-vip. Use no jinja here: the infrastructure provider removes the line of the
# user data that turns it on.
#
# Required: CLUSTER_NAME, KUBERNETES_VERSION, CONTROL_PLANE_MACHINE_COUNT, WORKER_MACHINE_COUNT,
# CONTROL_PLANE_ENDPOINT_IP (a free IPv4 address in the servers' subnet), SSH_AUTHORIZED_KEY, NUTANIX_ENDPOINT (Prism
# Central), NUTANIX_USER and NUTANIX_PASSWORD (both escaped for JSON), NUTANIX_PRISM_ELEMENT_CLUSTER_NAME,
# NUTANIX_SUBNET_NAME, NUTANIX_IMAGE_NAME.
# Optional: POD_CIDR (10.45.0.0/16), SERVICE_CIDR (10.46.0.0/16), SERVICE_DOMAIN (cluster.local), NUTANIX_PORT (9440),
# NUTANIX_CA_B64 (none; Prism Central's CA in base64, on one line), NUTANIX_BOOT_TYPE (legacy),
# CLOUD_CONTROLLER_CHART_VERSION (the newest), KUBE_VIP_IMAGE (ghcr.io/kube-vip/kube-vip:v1.0.4).
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
  labels:
    cloud-controller: ${CLUSTER_NAME}
spec:
  clusterNetwork:
    pods:
      cidrBlocks: ["${POD_CIDR:=10.45.0.0/16}"]
    services:
      cidrBlocks: ["${SERVICE_CIDR:=10.46.0.0/16}"]
    serviceDomain: ${SERVICE_DOMAIN:=cluster.local}
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: KThreesControlPlane
    name: ${CLUSTER_NAME}-servers
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: NutanixCluster
    name: ${CLUSTER_NAME}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: NutanixCluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  controlPlaneEndpoint:
    host: ${CONTROL_PLANE_ENDPOINT_IP}
    port: 6443
  prismCentral:
    address: ${NUTANIX_ENDPOINT}
    port: ${NUTANIX_PORT:=9440}
    insecure: false
    credentialRef:
      kind: Secret
      name: ${CLUSTER_NAME}-prism
    additionalTrustBundle:
      kind: ConfigMap
      name: ${CLUSTER_NAME}-prism-ca
---
apiVersion: v1
kind: Secret
metadata:
  name: ${CLUSTER_NAME}-prism
  labels:
    clusterctl.cluster.x-k8s.io/move: "true"
stringData:
  credentials: |
    [{"type": "basic_auth", "data": {"prismCentral": {"username": "${NUTANIX_USER}", "password": "${NUTANIX_PASSWORD}"}}}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: ${CLUSTER_NAME}-prism-ca
  labels:
    clusterctl.cluster.x-k8s.io/move: "true"
binaryData:
  ca.crt: ${NUTANIX_CA_B64:=""}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KThreesControlPlane
metadata:
  name: ${CLUSTER_NAME}-servers
spec:
  replicas: ${CONTROL_PLANE_MACHINE_COUNT}
  version: ${KUBERNETES_VERSION}
  machineTemplate:
    spec:
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: NutanixMachineTemplate
        name: ${CLUSTER_NAME}-servers
  cloudConfig:
    secret:
      name: ${CLUSTER_NAME}-prism
  kthreesConfigSpec:
    serverConfig:
      disableCloudController: true
      cloudProviderName: external
    preK3sCommands:
      - hostnamectl set-hostname "$(cloud-init query ds.meta_data.hostname)"
    users:
      - name: k3s
        sudo: ALL=(ALL) NOPASSWD:ALL
        sshAuthorizedKeys: ["${SSH_AUTHORIZED_KEY}"]
    files:
      # kube-vip asks its own server for the lease, so a server whose k3s stops gives up the address.
      - path: /var/lib/rancher/k3s/server/manifests/kube-vip.yaml
        content: |
          apiVersion: v1
          kind: ServiceAccount
          metadata: {name: kube-vip, namespace: kube-system}
          ---
          apiVersion: rbac.authorization.k8s.io/v1
          kind: ClusterRole
          metadata: {name: kube-vip}
          rules:
            - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, watch, create, update]}
            - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
          ---
          apiVersion: rbac.authorization.k8s.io/v1
          kind: ClusterRoleBinding
          metadata: {name: kube-vip}
          roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kube-vip}
          subjects:
            - {kind: ServiceAccount, name: kube-vip, namespace: kube-system}
          ---
          apiVersion: apps/v1
          kind: DaemonSet
          metadata: {name: kube-vip, namespace: kube-system}
          spec:
            selector:
              matchLabels: {app: kube-vip}
            template:
              metadata:
                labels: {app: kube-vip}
              spec:
                serviceAccountName: kube-vip
                priorityClassName: system-node-critical
                hostNetwork: true
                nodeSelector:
                  node-role.kubernetes.io/control-plane: "true"
                # KThrees puts this label on a departing server, which then gives up the address before it leaves etcd.
                affinity:
                  nodeAffinity:
                    requiredDuringSchedulingIgnoredDuringExecution:
                      nodeSelectorTerms:
                        - matchExpressions:
                            - {key: node.kubernetes.io/exclude-from-external-load-balancers, operator: DoesNotExist}
                tolerations:
                  - operator: Exists
                containers:
                  - name: kube-vip
                    image: ${KUBE_VIP_IMAGE:=ghcr.io/kube-vip/kube-vip:v1.0.4}
                    args: [manager]
                    securityContext:
                      capabilities:
                        add: [NET_ADMIN, NET_RAW]
                    env:
                      - {name: KUBERNETES_SERVICE_HOST, value: 127.0.0.1}
                      - {name: KUBERNETES_SERVICE_PORT, value: "6443"}
                      - {name: address, value: "${CONTROL_PLANE_ENDPOINT_IP}"}
                      - {name: port, value: "6443"}
                      - {name: vip_subnet, value: "32"}
                      - {name: vip_arp, value: "true"}
                      - {name: vip_leaderelection, value: "true"}
                      - {name: cp_enable, value: "true"}
                      - {name: cp_namespace, value: kube-system}
                      - name: vip_nodename
                        valueFrom:
                          fieldRef: {fieldPath: spec.nodeName}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: NutanixMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-servers
spec:
  template:
    spec:
      cluster: {type: name, name: "${NUTANIX_PRISM_ELEMENT_CLUSTER_NAME}"}
      image: {type: name, name: "${NUTANIX_IMAGE_NAME}"}
      subnet:
        - {type: name, name: "${NUTANIX_SUBNET_NAME}"}
      bootType: ${NUTANIX_BOOT_TYPE:=legacy}
      vcpuSockets: 2
      vcpusPerSocket: 1
      memorySize: 4Gi
      systemDiskSize: 40Gi
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: ${CLUSTER_NAME}-workers
spec:
  clusterName: ${CLUSTER_NAME}
  replicas: ${WORKER_MACHINE_COUNT}
  template:
    spec:
      clusterName: ${CLUSTER_NAME}
      version: ${KUBERNETES_VERSION}
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KThreesConfigTemplate
          name: ${CLUSTER_NAME}-workers
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: NutanixMachineTemplate
        name: ${CLUSTER_NAME}-workers
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KThreesConfigTemplate
metadata:
  name: ${CLUSTER_NAME}-workers
spec:
  template:
    spec:
      serverConfig:
        cloudProviderName: external
      preK3sCommands:
        - hostnamectl set-hostname "$(cloud-init query ds.meta_data.hostname)"
      users:
        - name: k3s
          sudo: ALL=(ALL) NOPASSWD:ALL
          sshAuthorizedKeys: ["${SSH_AUTHORIZED_KEY}"]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: NutanixMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-workers
spec:
  template:
    spec:
      cluster: {type: name, name: "${NUTANIX_PRISM_ELEMENT_CLUSTER_NAME}"}
      image: {type: name, name: "${NUTANIX_IMAGE_NAME}"}
      subnet:
        - {type: name, name: "${NUTANIX_SUBNET_NAME}"}
      bootType: ${NUTANIX_BOOT_TYPE:=legacy}
      vcpuSockets: 2
      vcpusPerSocket: 1
      memorySize: 4Gi
      systemDiskSize: 40Gi
---
apiVersion: addons.cluster.x-k8s.io/v1beta2
kind: ClusterResourceSet
metadata:
  name: ${CLUSTER_NAME}-cloud-controller
spec:
  # An edit of the ConfigMap reaches the running cluster, and replaces no Machine.
  strategy: Reconcile
  clusterSelector:
    matchLabels:
      cloud-controller: ${CLUSTER_NAME}
  resources:
    - kind: ConfigMap
      name: ${CLUSTER_NAME}-cloud-controller
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: ${CLUSTER_NAME}-cloud-controller
data:
  cloud-controller.yaml: |
    apiVersion: helm.cattle.io/v1
    kind: HelmChart
    metadata:
      name: nutanix-cloud-provider
      namespace: kube-system
    spec:
      repo: https://nutanix.github.io/helm/
      chart: nutanix-cloud-provider
      version: ${CLOUD_CONTROLLER_CHART_VERSION:=""}
      bootstrap: true
      valuesContent: |
        prismCentralEndPoint: ${NUTANIX_ENDPOINT}
        prismCentralPort: ${NUTANIX_PORT:=9440}
        prismCentralAdditionalTrustBundle: ${NUTANIX_CA_B64:=""}
        createSecret: false
        secretName: cloud-config
        ignoredNodeIPs: ["${CONTROL_PLANE_ENDPOINT_IP}"]
        nodeSelector:
          node-role.kubernetes.io/control-plane: "true"
