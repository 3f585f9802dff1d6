# A k3s cluster on bare metal with Metal3, with DHCP and kube-vip. It takes any available BareMetalHosts of its
# namespace.
#
# Required: CLUSTER_NAME, KUBERNETES_VERSION, CONTROL_PLANE_MACHINE_COUNT, WORKER_MACHINE_COUNT,
# CONTROL_PLANE_ENDPOINT_IP (a free IPv4 address in the servers' subnet), SSH_AUTHORIZED_KEY, METAL3_IMAGE_URL (a disk
# image with cloud-init), METAL3_IMAGE_CHECKSUM (its SHA-256, or a URL of it).
# Optional: POD_CIDR (10.45.0.0/16), SERVICE_CIDR (10.46.0.0/16), SERVICE_DOMAIN (cluster.local),
# METAL3_IMAGE_FORMAT (qcow2), KUBE_VIP_IMAGE (ghcr.io/kube-vip/kube-vip:v1.0.4).
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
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
    kind: Metal3Cluster
    name: ${CLUSTER_NAME}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: Metal3Cluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  controlPlaneEndpoint:
    host: ${CONTROL_PLANE_ENDPOINT_IP}
    port: 6443
  cloudProviderEnabled: false
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KThreesControlPlane
metadata:
  name: ${CLUSTER_NAME}-servers
spec:
  replicas: ${CONTROL_PLANE_MACHINE_COUNT}
  version: ${KUBERNETES_VERSION}
  # The servers are updated where they run, so an upgrade takes no spare host.
  rollout:
    strategy:
      type: InPlace
  machineTemplate:
    spec:
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: Metal3MachineTemplate
        name: ${CLUSTER_NAME}-servers
  kthreesConfigSpec:
    serverConfig:
      # No cloud controller runs, so none must be waited for.
      disableCloudController: true
      cloudProviderName: ""
    agentConfig:
      # The infrastructure provider finds the Node by this label, and gives it its providerID.
      nodeLabels: ["metal3.io/uuid={{ ds.meta_data.uuid }}"]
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
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: Metal3MachineTemplate
metadata:
  name: ${CLUSTER_NAME}-servers
spec:
  template:
    spec:
      image:
        url: ${METAL3_IMAGE_URL}
        checksum: "${METAL3_IMAGE_CHECKSUM}"
        checksumType: sha256
        diskFormat: ${METAL3_IMAGE_FORMAT:=qcow2}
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
        kind: Metal3MachineTemplate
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
        cloudProviderName: ""
      agentConfig:
        nodeLabels: ["metal3.io/uuid={{ ds.meta_data.uuid }}"]
      users:
        - name: k3s
          sudo: ALL=(ALL) NOPASSWD:ALL
          sshAuthorizedKeys: ["${SSH_AUTHORIZED_KEY}"]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: Metal3MachineTemplate
metadata:
  name: ${CLUSTER_NAME}-workers
spec:
  template:
    spec:
      image:
        url: ${METAL3_IMAGE_URL}
        checksum: "${METAL3_IMAGE_CHECKSUM}"
        checksumType: sha256
        diskFormat: ${METAL3_IMAGE_FORMAT:=qcow2}
