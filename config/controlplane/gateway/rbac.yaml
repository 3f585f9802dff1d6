# The gateway faces the internet. It can write nothing, and read no Secret but its own.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: gateway
  namespace: system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gateway
rules:
  - {apiGroups: [cluster.x-k8s.io], resources: [machines], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gateway
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gateway}
subjects:
  - {kind: ServiceAccount, name: gateway, namespace: system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gateway
  namespace: system
rules:
  - {apiGroups: [""], resources: [secrets], resourceNames: [capi-k3s-control-plane-gateway], verbs: [get]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: gateway
  namespace: system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gateway}
subjects:
  - {kind: ServiceAccount, name: gateway, namespace: system}
---
# The manager scales the gateway, and follows its replicas.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gateway-manager
  namespace: system
rules:
  - {apiGroups: [apps], resources: [deployments/scale], resourceNames: [capi-k3s-control-plane-gateway], verbs: [get, update]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: gateway-manager
  namespace: system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gateway-manager}
subjects:
  - {kind: ServiceAccount, name: manager, namespace: system}
