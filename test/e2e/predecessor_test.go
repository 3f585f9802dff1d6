package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
)

// The provider that KThrees replaces is not in the lab. These helpers install CRDs of its shape, and do its work by hand.

const oldToken = "00112233445566778899aabbccddeeff"

// installPredecessor gives a clusterctl configuration whose repository holds the old release and ours.
func installPredecessor(ctx context.Context, oldRelease, contract string) string {
	GinkgoHelper()
	minor := strings.Split(oldRelease, ".")[1]
	repository, config := copyRepository()
	write := func(path, content string) {
		Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
		Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	}
	for provider, kind := range map[string]string{"bootstrap": "KThreesConfig", "control-plane": "KThreesControlPlane"} {
		components := oldDeployment
		for _, kind := range []string{kind, kind + "Template"} {
			components += strings.NewReplacer("$KIND", kind, "$PLURAL", strings.ToLower(kind)+"s").Replace(oldCRD)
		}
		directory := filepath.Join(repository, provider+"-k3s", oldRelease)
		write(filepath.Join(directory, provider+"-components.yaml"),
			strings.NewReplacer("$PROVIDER", provider, "$GROUP", strings.ReplaceAll(provider, "-", ""), "$IMAGE", lab.pauseImage).Replace(components))
		write(filepath.Join(directory, "metadata.yaml"), "apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3\nkind: Metadata\nreleaseSeries: [{major: 0, minor: "+minor+", contract: "+contract+"}]")
	}
	installProviders(ctx, config, oldRelease)
	return config
}

const oldDeployment = `
apiVersion: v1
kind: Namespace
metadata: {name: capi-k3s-$PROVIDER-system}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: capi-k3s-$PROVIDER-controller-manager, namespace: capi-k3s-$PROVIDER-system}
spec:
  selector: {matchLabels: {control-plane: controller-manager}}
  template:
    metadata: {labels: {control-plane: controller-manager}}
    spec: {terminationGracePeriodSeconds: 1, containers: [{name: manager, image: "$IMAGE"}]}
`

const oldCRD = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: $PLURAL.$GROUP.cluster.x-k8s.io, labels: {cluster.x-k8s.io/v1beta1: v1beta1_v1beta2}}
spec:
  group: $GROUP.cluster.x-k8s.io
  scope: Namespaced
  names: {kind: $KIND, plural: $PLURAL}
  versions:
    - {name: v1beta2, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

const oldControlPlane = `
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KThreesControlPlane
metadata: {name: $CLUSTER-servers, finalizers: [kthrees.controlplane.cluster.x-k8s.io]}
spec:
  replicas: 1
  version: $VERSION
  machineTemplate:
    metadata: {}
    infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: DevMachineTemplate, name: $CLUSTER-servers, namespace: $CLUSTER}
  kthreesConfigSpec:
    agentConfig: {airGapped: true}
    serverConfig: {disableCloudController: true, cloudProviderName: external}
`

const oldServer = `
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KThreesConfig
metadata: {name: $NAME-config, labels: $LABELS}
spec: {version: $VERSION, agentConfig: {airGapped: true}, serverConfig: {disableCloudController: true, cloudProviderName: external}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DevMachine
metadata:
  name: $NAME-host
  labels: $LABELS
  annotations: {cluster.x-k8s.io/cloned-from-name: $CLUSTER-servers, cluster.x-k8s.io/cloned-from-groupkind: DevMachineTemplate.infrastructure.cluster.x-k8s.io}
spec: {backend: {docker: {customImage: "$IMAGE"}}}
`

const oldMachine = `
apiVersion: cluster.x-k8s.io/v1beta1
kind: Machine
metadata:
  name: $NAME
  labels: $LABELS
  annotations: {controlplane.cluster.x-k8s.io/kthrees-server-configuration: "{}"}
  ownerReferences: [{apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KThreesControlPlane, name: $CLUSTER-servers, uid: $OWNER, controller: true}]
spec:
  clusterName: $CLUSTER
  version: $VERSION
  bootstrap: {configRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KThreesConfig, name: $NAME-config}}
  infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DevMachine, name: $NAME-host}
`

const oldProxy = `
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: etcd-proxy, namespace: kube-system}
spec:
  selector: {matchLabels: {app: etcd-proxy}}
  template:
    metadata: {labels: {app: etcd-proxy}}
    spec: {nodeSelector: {no-such: node}, containers: [{name: proxy, image: proxy}]}
`

// predecessor runs one cluster.
type predecessor struct {
	*cluster
	owner metav1.OwnerReference
	// serverFiles are by path.
	serverFiles map[string]string
	endpoint    string
}

// newPredecessor makes the control plane and its Secrets: no agent token, no birth record and an Opaque kubeconfig.
func newPredecessor(ctx context.Context, c *cluster) *predecessor {
	GinkgoHelper()
	c.apply(ctx, oldControlPlane)
	p := &predecessor{cluster: c, serverFiles: map[string]string{"/var/lib/rancher/k3s/server/manifests/etcd-proxy.yaml": oldProxy}}
	p.owner = metav1.OwnerReference{
		APIVersion: "controlplane.cluster.x-k8s.io/v1beta2", Kind: "KThreesControlPlane", Name: c.name + "-servers", UID: c.controlPlane(ctx, Default).UID, Controller: new(true),
	}
	Eventually(ctx, func(g Gomega) bool { return c.object(ctx, g).Spec.ControlPlaneEndpoint.IsValid() }).Should(BeTrue())
	p.endpoint = c.object(ctx, Default).Spec.ControlPlaneEndpoint.Host

	store := credentials.Store{Reader: management, Cluster: c.key("")}
	authorities := map[credentials.Purpose]*credentials.Authority{}
	for purpose, file := range map[credentials.Purpose]string{credentials.ServerCA: "server-ca", credentials.ClientCA: "client-ca", credentials.EtcdCA: "etcd/server-ca"} {
		data, err := credentials.Generate(purpose, time.Now())
		Expect(err).NotTo(HaveOccurred())
		Expect(management.Create(ctx, store.NewSecret(purpose, p.owner, data))).To(Succeed())
		authorities[purpose], err = store.Authority(ctx, purpose)
		Expect(err).NotTo(HaveOccurred())
		// The bytes on disk differ from the Secret's, so a token that pins the CA would not work.
		p.serverFiles["/var/lib/rancher/k3s/server/tls/"+file+".crt"] = string(data[corev1.TLSCertKey]) + "\n"
		p.serverFiles["/var/lib/rancher/k3s/server/tls/"+file+".key"] = string(data[corev1.TLSPrivateKeyKey])
	}
	Expect(management.Create(ctx, store.NewSecret(credentials.ServerToken, p.owner, map[string][]byte{"value": []byte(oldToken)}))).To(Succeed())
	kubeconfig, err := credentials.NewKubeconfig(c.name, "https://"+p.endpoint+":6443", authorities[credentials.ServerCA], authorities[credentials.ClientCA])
	Expect(err).NotTo(HaveOccurred())
	opaque := store.NewSecret(credentials.Kubeconfig, p.owner, map[string][]byte{"value": kubeconfig})
	opaque.Type = corev1.SecretTypeOpaque
	Expect(management.Create(ctx, opaque)).To(Succeed())
	return p
}

func (p *predecessor) addServer(ctx context.Context, name string, founds bool) {
	GinkgoHelper()
	fill := strings.NewReplacer("$NAME", name, "$OWNER", string(p.owner.UID), "$IMAGE", nodeImage(ctx, lab.version),
		"$LABELS", `{cluster.x-k8s.io/cluster-name: $CLUSTER, cluster.x-k8s.io/control-plane: "", cluster.x-k8s.io/control-plane-name: ""}`,
	).Replace
	p.apply(ctx, fill(oldServer), "--field-manager=manager")
	p.apply(ctx, fill(oldMachine), "--server-side", "--field-manager=capi-kthreescontrolplane")
	config := "disable-cloud-controller: true\nkube-apiserver-arg: [anonymous-auth=true]\ntls-san: [" + p.endpoint + "]\n"
	if founds {
		p.provide(ctx, name+"-config", "server", config+"cluster-init: true\n", p.serverFiles)
		return
	}
	p.provide(ctx, name+"-config", "server", config+"server: https://"+p.endpoint+":6443\n", map[string]string{"/var/lib/rancher/k3s/server/manifests/etcd-proxy.yaml": oldProxy})
}

// provide writes a config's user data and its status.
func (p *predecessor) provide(ctx context.Context, config, role, settings string, files map[string]string) {
	GinkgoHelper()
	data := "#cloud-config\nwrite_files:\n"
	file := func(path, content string) {
		quoted, err := json.Marshal(content)
		Expect(err).NotTo(HaveOccurred())
		data += fmt.Sprintf("  - {path: %s, content: %s}\n", path, quoted)
	}
	for path, content := range files {
		file(path, content)
	}
	file("/etc/rancher/k3s/config.yaml", settings+"token: "+oldToken+"\nkubelet-arg: [cloud-provider=external]\n")
	p.createSecret(ctx, config, map[string]string{"value": data + "runcmd:\n  - INSTALL_K3S_SKIP_DOWNLOAD=true /opt/install.sh " + role + "\n"})
	p.setStatus(ctx, "kthreesconfig", config, `"ready": true, "dataSecretName": "`+config+`"`, "Ready", "DataSecretAvailable")
}

// setStatus gives the conditions no reason.
func (p *predecessor) setStatus(ctx context.Context, kind, name, fields string, trueConditions ...string) {
	GinkgoHelper()
	for i, conditionType := range trueConditions {
		trueConditions[i] = `{"type": "` + conditionType + `", "status": "True", "lastTransitionTime": "2026-01-01T00:00:00Z"}`
	}
	mustRun(ctx, "kubectl", "patch", "--namespace", p.name, kind, name, "--subresource=status", "--type=merge",
		"--patch", `{"status": {`+fields+`, "conditions": [`+strings.Join(trueConditions, ",")+`]}}`)
}

func (c *cluster) machineUIDs(ctx context.Context) map[string]types.UID {
	uids := map[string]types.UID{}
	for _, machine := range c.machines(ctx, Default) {
		uids[machine.Name] = machine.UID
	}
	return uids
}
