apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: site}
spec:
  clusterNetwork:
    pods: {cidrBlocks: [10.45.0.0/16, "fd00:45::/56"]}
    services: {cidrBlocks: [10.46.0.0/16, "fd00:46::/112"]}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KThreesControlPlane, name: site-servers}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KThreesControlPlane
metadata:
  name: site-servers
  labels: {site: north}
spec:
  replicas: 3
  version: v1.35.1+k3s1
  machineTemplate:
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: DevMachineTemplate, name: site}
  kthreesConfigSpec:
    files:
      - path: /etc/key
        permissions: "0600"
        contentFrom: {secret: {name: vault, key: password}}
      - path: /etc/motd
        contentFrom: {configMap: {name: texts, key: motd}}
    serverConfig:
      tlsSan: [api.example.com]
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: site-workers}
spec:
  clusterName: site
  template:
    spec:
      clusterName: site
      version: v1.34.3+k3s2
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KThreesConfigTemplate, name: site-workers}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KThreesConfigTemplate
metadata: {name: site-workers}
spec:
  template:
    spec:
      proxy: {httpsProxy: "http://proxy.example.com:3128"}
      agentConfig: {nodeLabels: [pool=a]}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: K0sWorkerConfigTemplate
metadata: {name: passed-over}
---
apiVersion: v1
kind: Secret
metadata: {name: vault}
data: {password: b2xk}
stringData: {password: from-the-vault}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: texts}
data:
  motd: |
    Welcome
    to the north.
