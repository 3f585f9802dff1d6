# A site with one host, on Cluster API's Docker provider. It keeps its data in SQLite, and its backups in S3.
#
# Required: CLUSTER_NAME, KUBERNETES_VERSION, S3_ENDPOINT (a host, and perhaps a port), S3_BUCKET, S3_ACCESS_KEY,
# S3_SECRET_KEY, and DOCKER_NODE_IMAGE, which boots systemd and holds k3s of that version and its installer, at
# /opt/install.sh.
# Optional: POD_CIDR (10.45.0.0/16), SERVICE_CIDR (10.46.0.0/16), SERVICE_DOMAIN (cluster.local),
# DOCKER_HAPROXY_REPOSITORY (kindest), DOCKER_HAPROXY_TAG (v20230606-42a2262b), BACKUP_SCHEDULE (every six hours).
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
    kind: DevCluster
    name: ${CLUSTER_NAME}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DevCluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  backend:
    docker:
      loadBalancer:
        imageRepository: ${DOCKER_HAPROXY_REPOSITORY:=kindest}
        imageTag: ${DOCKER_HAPROXY_TAG:=v20230606-42a2262b}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KThreesControlPlane
metadata:
  name: ${CLUSTER_NAME}-servers
spec:
  replicas: 1
  version: ${KUBERNETES_VERSION}
  initialDatastore: SQLite
  rollout:
    strategy:
      type: InPlace
    snapshotBeforeUpgrade: true
  machineTemplate:
    spec:
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: DevMachineTemplate
        name: ${CLUSTER_NAME}-servers
  kthreesConfigSpec:
    agentConfig:
      airGapped: true
    serverConfig:
      etcdSnapshots:
        schedule: "${BACKUP_SCHEDULE:=0 */6 * * *}"
        retention: 8
        s3:
          secretName: ${CLUSTER_NAME}-s3
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DevMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-servers
spec:
  template:
    spec:
      backend:
        docker:
          customImage: ${DOCKER_NODE_IMAGE}
---
apiVersion: v1
kind: Secret
metadata:
  name: ${CLUSTER_NAME}-s3
  labels:
    clusterctl.cluster.x-k8s.io/move: "true"
stringData:
  etcd-s3-endpoint: "${S3_ENDPOINT}"
  etcd-s3-bucket: "${S3_BUCKET}"
  etcd-s3-access-key: "${S3_ACCESS_KEY}"
  etcd-s3-secret-key: "${S3_SECRET_KEY}"
