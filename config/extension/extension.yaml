# Registers KThrees' Runtime Extension, by which Cluster API updates workers in place. See docs/in-place.md.
# Cluster API allows one such extension in a namespace, so this one serves only those with the label below.
apiVersion: runtime.cluster.x-k8s.io/v1beta2
kind: ExtensionConfig
metadata:
  name: kthrees
  annotations:
    runtime.cluster.x-k8s.io/inject-ca-from-secret: capi-k3s-control-plane-system/capi-k3s-control-plane-serving-cert
spec:
  clientConfig:
    service:
      name: capi-k3s-control-plane-webhook-service
      namespace: capi-k3s-control-plane-system
      port: 443
  namespaceSelector:
    matchLabels:
      controlplane.cluster.x-k8s.io/kthrees-extension: "true"
