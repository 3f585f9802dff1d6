# A k3s cluster on Azure, in a new resource group behind a public load balancer. One service principal serves the
# infrastructure provider and the cloud controller.
#
# Required: CLUSTER_NAME, KUBERNETES_VERSION, CONTROL_PLANE_MACHINE_COUNT, WORKER_MACHINE_COUNT, AZURE_LOCATION,
# AZURE_SUBSCRIPTION_ID, AZURE_TENANT_ID, AZURE_CLIENT_ID, AZURE_CLIENT_SECRET. clusterctl sets NAMESPACE.
# Optional: POD_CIDR (10.45.0.0/16), SERVICE_CIDR (10.46.0.0/16), SERVICE_DOMAIN (cluster.local),
# AZURE_CONTROL_PLANE_MACHINE_TYPE (Standard_D2s_v5), AZURE_WORKER_MACHINE_TYPE (Standard_D2s_v5),
# AZURE_SSH_PUBLIC_KEY_B64 (none), CLOUD_CONTROLLER_CHART_VERSION (the newest).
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
    kind: AzureCluster
    name: ${CLUSTER_NAME}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  location: ${AZURE_LOCATION}
  subscriptionID: ${AZURE_SUBSCRIPTION_ID}
  resourceGroup: ${CLUSTER_NAME}
  identityRef:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: AzureClusterIdentity
    name: ${CLUSTER_NAME}
  # Azure allows all traffic within a virtual network. The default one, 10.0.0.0/8, would hold the Pod range.
  networkSpec:
    vnet:
      name: ${CLUSTER_NAME}
      cidrBlocks: [10.0.0.0/16]
    subnets:
      - name: servers
        role: control-plane
        cidrBlocks: [10.0.0.0/24]
      - name: workers
        role: node
        cidrBlocks: [10.0.16.0/20]
        securityGroup:
          name: ${CLUSTER_NAME}-workers
        routeTable:
          name: ${CLUSTER_NAME}-workers
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterIdentity
metadata:
  name: ${CLUSTER_NAME}
spec:
  type: ServicePrincipal
  tenantID: ${AZURE_TENANT_ID}
  clientID: ${AZURE_CLIENT_ID}
  clientSecret:
    name: ${CLUSTER_NAME}-identity
    namespace: ${NAMESPACE}
  allowedNamespaces:
    list: ["${NAMESPACE}"]
---
apiVersion: v1
kind: Secret
metadata:
  name: ${CLUSTER_NAME}-identity
  labels:
    clusterctl.cluster.x-k8s.io/move: "true"
stringData:
  clientSecret: "${AZURE_CLIENT_SECRET}"
---
apiVersion: v1
kind: Secret
metadata:
  name: ${CLUSTER_NAME}-cloud-config
  labels:
    clusterctl.cluster.x-k8s.io/move: "true"
stringData:
  cloud-config: |
    {
      "cloud": "AzurePublicCloud",
      "tenantId": "${AZURE_TENANT_ID}",
      "subscriptionId": "${AZURE_SUBSCRIPTION_ID}",
      "aadClientId": "${AZURE_CLIENT_ID}",
      "aadClientSecret": "${AZURE_CLIENT_SECRET}",
      "location": "${AZURE_LOCATION}",
      "resourceGroup": "${CLUSTER_NAME}",
      "vnetName": "${CLUSTER_NAME}",
      "subnetName": "workers",
      "securityGroupName": "${CLUSTER_NAME}-workers",
      "routeTableName": "${CLUSTER_NAME}-workers",
      "vmType": "vmss",
      "loadBalancerSku": "Standard",
      "useInstanceMetadata": true
    }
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
        kind: AzureMachineTemplate
        name: ${CLUSTER_NAME}-servers
  cloudConfig:
    secret:
      name: ${CLUSTER_NAME}-cloud-config
  kthreesConfigSpec:
    serverConfig:
      disableCloudController: true
      cloudProviderName: external
      # The cloud serves LoadBalancer Services. Traefik's would create a balancer that outlives the cluster.
      disableComponents: [servicelb, traefik]
    agentConfig:
      # The cloud controller finds a VM by its name.
      nodeName: "{{ local_hostname }}"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-servers
spec:
  template:
    spec:
      vmSize: ${AZURE_CONTROL_PLANE_MACHINE_TYPE:=Standard_D2s_v5}
      sshPublicKey: ${AZURE_SSH_PUBLIC_KEY_B64:=""}
      image:
        marketplace: {publisher: Canonical, offer: ubuntu-24_04-lts, sku: server, version: latest}
      osDisk:
        osType: Linux
        diskSizeGB: 64
        managedDisk:
          storageAccountType: Premium_LRS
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
        kind: AzureMachineTemplate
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
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-workers
spec:
  template:
    spec:
      vmSize: ${AZURE_WORKER_MACHINE_TYPE:=Standard_D2s_v5}
      sshPublicKey: ${AZURE_SSH_PUBLIC_KEY_B64:=""}
      image:
        marketplace: {publisher: Canonical, offer: ubuntu-24_04-lts, sku: server, version: latest}
      osDisk:
        osType: Linux
        diskSizeGB: 64
        managedDisk:
          storageAccountType: Premium_LRS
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
      name: cloud-provider-azure
      namespace: kube-system
    spec:
      repo: https://raw.githubusercontent.com/kubernetes-sigs/cloud-provider-azure/master/helm/repo
      chart: cloud-provider-azure
      version: ${CLOUD_CONTROLLER_CHART_VERSION:=""}
      bootstrap: true
      valuesContent: |
        infra:
          clusterName: ${CLUSTER_NAME}
        cloudControllerManager:
          cloudConfig: ""
          cloudConfigSecretName: cloud-config
          enableDynamicReloading: "true"
          allocateNodeCidrs: "false"
          configureCloudRoutes: "false"
          clusterCIDR: ${POD_CIDR:=10.45.0.0/16}
          nodeSelector:
            node-role.kubernetes.io/control-plane: "true"
          tolerations:
            - {key: node.cloudprovider.kubernetes.io/uninitialized, operator: Exists}
            - {key: node-role.kubernetes.io/control-plane, operator: Exists}
