# A k3s cluster on AWS, in a new VPC behind a network load balancer. The cloud controller uses the servers' instance
# profile.
#
# Required: CLUSTER_NAME, KUBERNETES_VERSION, CONTROL_PLANE_MACHINE_COUNT, WORKER_MACHINE_COUNT, AWS_REGION,
# AWS_AMI_ID (an image with cloud-init and systemd).
# Optional: POD_CIDR (10.45.0.0/16), SERVICE_CIDR (10.46.0.0/16), SERVICE_DOMAIN (cluster.local),
# AWS_CONTROL_PLANE_MACHINE_TYPE (t3.medium), AWS_WORKER_MACHINE_TYPE (t3.medium), AWS_SSH_KEY_NAME (none),
# CLOUD_CONTROLLER_CHART_VERSION (the newest), AWS_CLOUD_CONTROLLER_TAG (v1.35.0; match the Kubernetes minor).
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
    kind: AWSCluster
    name: ${CLUSTER_NAME}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSCluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  region: ${AWS_REGION}
  sshKeyName: ${AWS_SSH_KEY_NAME:=""}
  controlPlaneLoadBalancer:
    loadBalancerType: nlb
    healthCheckProtocol: HTTPS
    crossZoneLoadBalancing: true
  network:
    cni:
      # The provider's own rules already open 6443, 2379-2380 and 10250.
      cniIngressRules:
        - {description: flannel, protocol: udp, fromPort: 8472, toPort: 8472}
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
        kind: AWSMachineTemplate
        name: ${CLUSTER_NAME}-servers
  kthreesConfigSpec:
    # EC2 takes 16 KiB of user data.
    compress: true
    serverConfig:
      disableCloudController: true
      cloudProviderName: external
      # The cloud serves LoadBalancer Services. Traefik's would create a balancer that outlives the cluster.
      disableComponents: [servicelb, traefik]
    agentConfig:
      # The cloud controller finds an instance by its private DNS name.
      nodeName: "{{ ds.meta_data.local_hostname }}"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-servers
spec:
  template:
    spec:
      instanceType: ${AWS_CONTROL_PLANE_MACHINE_TYPE:=t3.medium}
      iamInstanceProfile: control-plane.cluster-api-provider-aws.sigs.k8s.io
      sshKeyName: ${AWS_SSH_KEY_NAME:=""}
      ami:
        id: ${AWS_AMI_ID}
      rootVolume:
        size: 30
      # Secrets Manager needs an image made for it. Without it the user data stays in the instance metadata,
      # which one hop keeps from every Pod that is not on the host's network.
      cloudInit:
        insecureSkipSecretsManager: true
      instanceMetadataOptions:
        httpTokens: required
        httpPutResponseHopLimit: 1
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
        kind: AWSMachineTemplate
        name: ${CLUSTER_NAME}-workers
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KThreesConfigTemplate
metadata:
  name: ${CLUSTER_NAME}-workers
spec:
  template:
    spec:
      compress: true
      serverConfig:
        cloudProviderName: external
      agentConfig:
        nodeName: "{{ ds.meta_data.local_hostname }}"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-workers
spec:
  template:
    spec:
      instanceType: ${AWS_WORKER_MACHINE_TYPE:=t3.medium}
      iamInstanceProfile: nodes.cluster-api-provider-aws.sigs.k8s.io
      sshKeyName: ${AWS_SSH_KEY_NAME:=""}
      ami:
        id: ${AWS_AMI_ID}
      rootVolume:
        size: 30
      # Secrets Manager needs an image made for it. Without it the user data stays in the instance metadata,
      # which one hop keeps from every Pod that is not on the host's network.
      cloudInit:
        insecureSkipSecretsManager: true
      instanceMetadataOptions:
        httpTokens: required
        httpPutResponseHopLimit: 1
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
      name: aws-cloud-controller-manager
      namespace: kube-system
    spec:
      repo: https://kubernetes.github.io/cloud-provider-aws
      chart: aws-cloud-controller-manager
      version: ${CLOUD_CONTROLLER_CHART_VERSION:=""}
      bootstrap: true
      valuesContent: |
        image:
          repository: registry.k8s.io/provider-aws/cloud-controller-manager
          tag: ${AWS_CLOUD_CONTROLLER_TAG:=v1.35.0}
        args:
          - --cloud-provider=aws
          - --cluster-name=${CLUSTER_NAME}
          - --configure-cloud-routes=false
        hostNetworking: true
        nodeSelector:
          node-role.kubernetes.io/control-plane: "true"
        tolerations:
          - {key: node.cloudprovider.kubernetes.io/uninitialized, operator: Exists}
          - {key: node-role.kubernetes.io/control-plane, operator: Exists}
