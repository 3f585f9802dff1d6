# A k3s cluster of KubeVirt virtual machines in the management cluster, behind a Service.
#
# Required: CLUSTER_NAME, KUBERNETES_VERSION, CONTROL_PLANE_MACHINE_COUNT, WORKER_MACHINE_COUNT, KUBEVIRT_NODE_IMAGE (a
# container disk with cloud-init and systemd).
# Optional: POD_CIDR (10.45.0.0/16) and SERVICE_CIDR (10.46.0.0/16), which must not overlap the management cluster's,
# SERVICE_DOMAIN (cluster.local), KUBEVIRT_DISK_SIZE (20Gi), KUBEVIRT_SERVICE_TYPE (ClusterIP).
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
    kind: KubevirtCluster
    name: ${CLUSTER_NAME}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: KubevirtCluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  controlPlaneServiceTemplate:
    spec:
      type: ${KUBEVIRT_SERVICE_TYPE:=ClusterIP}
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
        kind: KubevirtMachineTemplate
        name: ${CLUSTER_NAME}-servers
  kthreesConfigSpec:
    serverConfig:
      # The infrastructure provider gives each Node its providerID, so no cloud controller must be waited for.
      disableCloudController: true
      cloudProviderName: ""
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: KubevirtMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-servers
spec:
  template:
    spec:
      # The provider's own check logs in by SSH. The Node shows as well that the boot has ended.
      virtualMachineBootstrapCheck:
        checkStrategy: none
      virtualMachineTemplate:
        spec:
          runStrategy: Always
          dataVolumeTemplates:
            - metadata:
                name: root
              spec:
                source:
                  registry:
                    url: docker://${KUBEVIRT_NODE_IMAGE}
                storage:
                  resources:
                    requests:
                      storage: ${KUBEVIRT_DISK_SIZE:=20Gi}
          template:
            spec:
              domain:
                cpu:
                  cores: 2
                memory:
                  guest: 4Gi
                devices:
                  disks:
                    - name: root
                      disk:
                        bus: virtio
              volumes:
                - name: root
                  dataVolume:
                    name: root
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
        kind: KubevirtMachineTemplate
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
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: KubevirtMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-workers
spec:
  template:
    spec:
      # The provider's own check logs in by SSH. The Node shows as well that the boot has ended.
      virtualMachineBootstrapCheck:
        checkStrategy: none
      virtualMachineTemplate:
        spec:
          runStrategy: Always
          dataVolumeTemplates:
            - metadata:
                name: root
              spec:
                source:
                  registry:
                    url: docker://${KUBEVIRT_NODE_IMAGE}
                storage:
                  resources:
                    requests:
                      storage: ${KUBEVIRT_DISK_SIZE:=20Gi}
          template:
            spec:
              domain:
                cpu:
                  cores: 2
                memory:
                  guest: 4Gi
                devices:
                  disks:
                    - name: root
                      disk:
                        bus: virtio
              volumes:
                - name: root
                  dataVolume:
                    name: root
