# An infrastructure provider with an API group of its own grants us its machines by a ClusterRole with either label.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: aggregated-manager-role
aggregationRule:
  clusterRoleSelectors:
    - matchLabels:
        k3s.controlplane.cluster.x-k8s.io/aggregate-to-manager: "true"
    - matchLabels:
        kubeadm.controlplane.cluster.x-k8s.io/aggregate-to-manager: "true"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: aggregated-manager-rolebinding
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: aggregated-manager-role}
subjects:
  - {kind: ServiceAccount, name: manager, namespace: system}
