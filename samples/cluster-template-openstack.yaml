# A k3s cluster on OpenStack, in a new network behind an Octavia load balancer. One clouds.yaml serves the
# infrastructure provider and the cloud controller.
#
# Required: CLUSTER_NAME, KUBERNETES_VERSION, CONTROL_PLANE_MACHINE_COUNT, WORKER_MACHINE_COUNT,
# OPENSTACK_CLOUD_YAML_B64 (clouds.yaml in base64, on one line), OPENSTACK_CLOUD (its entry),
# OPENSTACK_EXTERNAL_NETWORK_ID, OPENSTACK_DNS_NAMESERVER, OPENSTACK_IMAGE_NAME, OPENSTACK_SSH_KEY_NAME,
# OPENSTACK_CONTROL_PLANE_MACHINE_FLAVOR, OPENSTACK_WORKER_MACHINE_FLAVOR.
# Optional: POD_CIDR (10.45.0.0/16), SERVICE_CIDR (10.46.0.0/16), SERVICE_DOMAIN (cluster.local),
# OPENSTACK_CLOUD_CACERT_B64 (none), OPENSTACK_NODE_CIDR (10.6.0.0/24), CLOUD_CONTROLLER_CHART_VERSION (2.35.0; match
# the Kubernetes minor).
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
    kind: OpenStackCluster
    name: ${CLUSTER_NAME}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: OpenStackCluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  identityRef:
    name: ${CLUSTER_NAME}-clouds
    cloudName: ${OPENSTACK_CLOUD}
  apiServerLoadBalancer:
    enabled: true
  externalNetwork:
    id: ${OPENSTACK_EXTERNAL_NETWORK_ID}
  managedSubnets:
    - cidr: ${OPENSTACK_NODE_CIDR:=10.6.0.0/24}
      dnsNameservers: ["${OPENSTACK_DNS_NAMESERVER}"]
  managedSecurityGroups:
    # The provider's own rules already open 6443, 2379-2380 and 10250.
    allNodesSecurityGroupRules:
      - name: flannel
        direction: ingress
        etherType: IPv4
        protocol: udp
        portRangeMin: 8472
        portRangeMax: 8472
        remoteManagedGroups: [controlplane, worker]
---
apiVersion: v1
kind: Secret
metadata:
  name: ${CLUSTER_NAME}-clouds
  labels:
    clusterctl.cluster.x-k8s.io/move: "true"
data:
  clouds.yaml: ${OPENSTACK_CLOUD_YAML_B64}
  cacert: ${OPENSTACK_CLOUD_CACERT_B64:=""}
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
        kind: OpenStackMachineTemplate
        name: ${CLUSTER_NAME}-servers
  cloudConfig:
    openStack:
      secretName: ${CLUSTER_NAME}-clouds
      cloudName: ${OPENSTACK_CLOUD}
      extraSections: |
        [LoadBalancer]
        floating-network-id=${OPENSTACK_EXTERNAL_NETWORK_ID}
  kthreesConfigSpec:
    serverConfig:
      disableCloudController: true
      cloudProviderName: external
      # The cloud serves LoadBalancer Services. Traefik's would create a balancer that outlives the cluster.
      disableComponents: [servicelb, traefik]
    agentConfig:
      nodeName: "{{ local_hostname }}"
      providerID: "openstack:///{{ instance_id }}"
      # Node ports are open on workers only.
      nodeLabels: [node.kubernetes.io/exclude-from-external-load-balancers=true]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: OpenStackMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-servers
spec:
  template:
    spec:
      flavor: "${OPENSTACK_CONTROL_PLANE_MACHINE_FLAVOR}"
      sshKeyName: "${OPENSTACK_SSH_KEY_NAME}"
      image:
        filter:
          name: "${OPENSTACK_IMAGE_NAME}"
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
        kind: OpenStackMachineTemplate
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
      agentConfig:
        nodeName: "{{ local_hostname }}"
        providerID: "openstack:///{{ instance_id }}"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: OpenStackMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-workers
spec:
  template:
    spec:
      flavor: "${OPENSTACK_WORKER_MACHINE_FLAVOR}"
      sshKeyName: "${OPENSTACK_SSH_KEY_NAME}"
      image:
        filter:
          name: "${OPENSTACK_IMAGE_NAME}"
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
      name: openstack-cloud-controller-manager
      namespace: kube-system
    spec:
      repo: https://kubernetes.github.io/cloud-provider-openstack
      chart: openstack-cloud-controller-manager
      version: ${CLOUD_CONTROLLER_CHART_VERSION:=2.35.0}
      bootstrap: true
      valuesContent: |
        cluster:
          name: ${CLUSTER_NAME}
        secret: {enabled: true, create: false, name: cloud-config}
        enabledControllers: [cloud-node, cloud-node-lifecycle, service]
        extraVolumes: []
        extraVolumeMounts: []
        nodeSelector:
          node-role.kubernetes.io/control-plane: "true"
        tolerations:
          - {key: node.cloudprovider.kubernetes.io/uninitialized, operator: Exists}
          - {key: node-role.kubernetes.io/control-plane, operator: Exists}
