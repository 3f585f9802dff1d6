# Tells clusterctl which Cluster API contract each release series follows.
# 0.1 to 0.4 are releases of k3s-io/cluster-api-k3s, from which KThrees upgrades in place.
apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3
kind: Metadata
releaseSeries:
  - {major: 0, minor: 10, contract: v1beta2}
  - {major: 0, minor: 5, contract: v1beta2}
  - {major: 0, minor: 4, contract: v1beta1}
  - {major: 0, minor: 3, contract: v1beta1}
  - {major: 0, minor: 2, contract: v1beta1}
  - {major: 0, minor: 1, contract: v1beta1}
