# A k3s cluster on vSphere, with DHCP and kube-vip. The VM template needs cloud-init and VMware Tools.
#
# Required: CLUSTER_NAME, KUBERNETES_VERSION, CONTROL_PLANE_MACHINE_COUNT, WORKER_MACHINE_COUNT,
# CONTROL_PLANE_ENDPOINT_IP (a free IPv4 address in the servers' subnet), SSH_AUTHORIZED_KEY, VSPHERE_SERVER,
# VSPHERE_TLS_THUMBPRINT, VSPHERE_USERNAME, VSPHERE_PASSWORD, VSPHERE_DATACENTER, VSPHERE_DATASTORE, VSPHERE_FOLDER,
# VSPHERE_RESOURCE_POOL, VSPHERE_NETWORK, VSPHERE_TEMPLATE.
# Optional: POD_CIDR (10.45.0.0/16), SERVICE_CIDR (10.46.0.0/16), SERVICE_DOMAIN (cluster.local),
# CLOUD_CONTROLLER_CHART_VERSION (1.35.1; match the Kubernetes minor),
# KUBE_VIP_IMAGE (ghcr.io/kube-vip/kube-vip:v1.0.4).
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
    kind: VSphereCluster
    name: ${CLUSTER_NAME}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: VSphereCluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  controlPlaneEndpoint:
    host: ${CONTROL_PLANE_ENDPOINT_IP}
    port: 6443
  server: ${VSPHERE_SERVER}
  thumbprint: "${VSPHERE_TLS_THUMBPRINT}"
  # With its gate NodeAntiAffinity on, the provider would look for a KubeadmControlPlane.
  disableClusterModule: true
  identityRef:
    kind: Secret
    name: ${CLUSTER_NAME}-identity
---
apiVersion: v1
kind: Secret
metadata:
  name: ${CLUSTER_NAME}-identity
  labels:
    clusterctl.cluster.x-k8s.io/move: "true"
stringData:
  username: |-
    ${VSPHERE_USERNAME}
  password: |-
    ${VSPHERE_PASSWORD}
---
apiVersion: v1
kind: Secret
metadata:
  name: ${CLUSTER_NAME}-cloud-config
  labels:
    clusterctl.cluster.x-k8s.io/move: "true"
stringData:
  ${VSPHERE_SERVER}.username: |-
    ${VSPHERE_USERNAME}
  ${VSPHERE_SERVER}.password: |-
    ${VSPHERE_PASSWORD}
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
        kind: VSphereMachineTemplate
        name: ${CLUSTER_NAME}-servers
  cloudConfig:
    secret:
      name: ${CLUSTER_NAME}-cloud-config
  kthreesConfigSpec:
    serverConfig:
      disableCloudController: true
      cloudProviderName: external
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
kind: VSphereMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-servers
spec:
  template:
    spec:
      template: "${VSPHERE_TEMPLATE}"
      cloneMode: fullClone
      datacenter: "${VSPHERE_DATACENTER}"
      datastore: "${VSPHERE_DATASTORE}"
      folder: "${VSPHERE_FOLDER}"
      resourcePool: "${VSPHERE_RESOURCE_POOL}"
      numCPUs: 2
      memoryMiB: 4096
      diskGiB: 40
      network:
        devices:
          - networkName: "${VSPHERE_NETWORK}"
            dhcp4: true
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
        kind: VSphereMachineTemplate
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
      users:
        - name: k3s
          sudo: ALL=(ALL) NOPASSWD:ALL
          sshAuthorizedKeys: ["${SSH_AUTHORIZED_KEY}"]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: VSphereMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-workers
spec:
  template:
    spec:
      template: "${VSPHERE_TEMPLATE}"
      cloneMode: fullClone
      datacenter: "${VSPHERE_DATACENTER}"
      datastore: "${VSPHERE_DATASTORE}"
      folder: "${VSPHERE_FOLDER}"
      resourcePool: "${VSPHERE_RESOURCE_POOL}"
      numCPUs: 2
      memoryMiB: 4096
      diskGiB: 40
      network:
        devices:
          - networkName: "${VSPHERE_NETWORK}"
            dhcp4: true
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
  # The ConfigMap is ours, since the chart's own cannot keep kube-vip's address from becoming a Node's.
  cloud-controller.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: cloud-config
      namespace: kube-system
    data:
      vsphere.conf: |
        global:
          port: 443
          thumbprint: "${VSPHERE_TLS_THUMBPRINT}"
          secretName: cloud-config
          secretNamespace: kube-system
        vcenter:
          "${VSPHERE_SERVER}":
            server: "${VSPHERE_SERVER}"
            datacenters: ["${VSPHERE_DATACENTER}"]
        nodes:
          excludeInternalNetworkSubnetCidr: ${CONTROL_PLANE_ENDPOINT_IP}/32
          excludeExternalNetworkSubnetCidr: ${CONTROL_PLANE_ENDPOINT_IP}/32
    ---
    apiVersion: helm.cattle.io/v1
    kind: HelmChart
    metadata:
      name: vsphere-cpi
      namespace: kube-system
    spec:
      repo: https://kubernetes.github.io/cloud-provider-vsphere
      chart: vsphere-cpi
      version: ${CLOUD_CONTROLLER_CHART_VERSION:=1.35.1}
      bootstrap: true
      valuesContent: |
        config: {enabled: false, name: cloud-config}
        daemonset:
          nodeSelector:
            node-role.kubernetes.io/control-plane: "true"
