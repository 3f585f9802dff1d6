# A k3s cluster on Hetzner Cloud, behind a load balancer. Nodes talk over their public addresses, so Pod traffic goes
# through WireGuard.
#
# Required: CLUSTER_NAME, KUBERNETES_VERSION, CONTROL_PLANE_MACHINE_COUNT, WORKER_MACHINE_COUNT, HCLOUD_TOKEN,
# HCLOUD_REGION (a location, such as fsn1), HCLOUD_SSH_KEY_NAME, HCLOUD_CONTROL_PLANE_MACHINE_TYPE,
# HCLOUD_WORKER_MACHINE_TYPE.
# Optional: POD_CIDR (10.45.0.0/16), SERVICE_CIDR (10.46.0.0/16), SERVICE_DOMAIN (cluster.local),
# HCLOUD_IMAGE_NAME (ubuntu-24.04), CLOUD_CONTROLLER_CHART_VERSION (the newest).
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
    kind: HetznerCluster
    name: ${CLUSTER_NAME}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HetznerCluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  controlPlaneRegions: ["${HCLOUD_REGION}"]
  # The provider fills in the load balancer's address.
  controlPlaneEndpoint:
    host: ""
    port: 6443
  controlPlaneLoadBalancer:
    region: ${HCLOUD_REGION}
  hcloudNetwork:
    enabled: false
  sshKeys:
    hcloud:
      - name: "${HCLOUD_SSH_KEY_NAME}"
  hetznerSecretRef:
    name: ${CLUSTER_NAME}-hetzner
    key:
      hcloudToken: token
---
apiVersion: v1
kind: Secret
metadata:
  name: ${CLUSTER_NAME}-hetzner
  labels:
    clusterctl.cluster.x-k8s.io/move: "true"
stringData:
  token: "${HCLOUD_TOKEN}"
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
        kind: HCloudMachineTemplate
        name: ${CLUSTER_NAME}-servers
  cloudConfig:
    secret:
      name: ${CLUSTER_NAME}-hetzner
  kthreesConfigSpec:
    serverConfig:
      disableCloudController: true
      cloudProviderName: external
      # The cloud serves LoadBalancer Services. Traefik's would create a balancer that outlives the cluster.
      disableComponents: [servicelb, traefik]
      flannelBackend: wireguard-native
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HCloudMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-servers
spec:
  template:
    spec:
      type: ${HCLOUD_CONTROL_PLANE_MACHINE_TYPE}
      imageName: ${HCLOUD_IMAGE_NAME:=ubuntu-24.04}
      # k3s gives the kubelet its address only on a node with one address family.
      publicNetwork:
        enableIPv4: true
        enableIPv6: false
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
        kind: HCloudMachineTemplate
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
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HCloudMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-workers
spec:
  template:
    spec:
      type: ${HCLOUD_WORKER_MACHINE_TYPE}
      imageName: ${HCLOUD_IMAGE_NAME:=ubuntu-24.04}
      # k3s gives the kubelet its address only on a node with one address family.
      publicNetwork:
        enableIPv4: true
        enableIPv6: false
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
      name: hcloud-cloud-controller-manager
      namespace: kube-system
    spec:
      repo: https://charts.hetzner.cloud
      chart: hcloud-cloud-controller-manager
      version: ${CLOUD_CONTROLLER_CHART_VERSION:=""}
      bootstrap: true
      valuesContent: |
        env:
          HCLOUD_TOKEN:
            valueFrom:
              secretKeyRef: {name: cloud-config, key: token}
          HCLOUD_LOAD_BALANCERS_LOCATION:
            value: ${HCLOUD_REGION}
        nodeSelector:
          node-role.kubernetes.io/control-plane: "true"
