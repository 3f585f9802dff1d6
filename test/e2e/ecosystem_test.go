package e2e

import (
	"bytes"
	"compress/gzip"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

var _ = Describe("A cluster from v1beta1 manifests", Label("drop-in", "v1beta1"), func() {
	It("comes up with what the old fields say", func(ctx context.Context) {
		config := map[string]any{
			"agentConfig": map[string]any{"airGapped": true}, "serverConfig": map[string]any{"disableExternalCloudProvider": true},
			"preK3sCommands": []any{`echo "kubelet-arg+: ['provider-id=docker:////$(hostname)']" >/etc/rancher/k3s/config.yaml.d/60-provider-id.yaml`},
		}
		c := createCluster(ctx, "old", clusterOptions{servers: 1, workers: 1, editObject: func(object *unstructured.Unstructured) bool {
			switch object.GetKind() {
			case "KThreesControlPlane":
				object.SetAPIVersion("controlplane.cluster.x-k8s.io/v1beta1")
				object.Object["spec"] = map[string]any{
					"version": lab.version, "kthreesConfigSpec": config, "nodeDrainTimeout": "2m",
					"infrastructureTemplate": map[string]any{"apiVersion": "infrastructure.cluster.x-k8s.io/v1beta1", "kind": "DevMachineTemplate", "name": object.GetName()},
				}
			case "KThreesConfigTemplate":
				object.SetAPIVersion("bootstrap.cluster.x-k8s.io/v1beta1")
				object.Object["spec"] = map[string]any{"template": map[string]any{"spec": config}}
			}
			return true
		}})
		c.waitUntilReady(ctx, 1, 1)
		Expect(c.servers(ctx, Default)).To(ConsistOf(HaveField("Spec.Deletion.NodeDrainTimeoutSeconds", HaveValue(BeEquivalentTo(120)))))
		Expect(c.nodes(ctx, Default)).To(HaveEach(HaveField("Annotations", And(
			HaveKey("k3s.io/internal-ip"), HaveKeyWithValue("k3s.io/node-args", Not(ContainSubstring("cloud-provider")))))), "k3s's own cloud controller is on")
	})
})

var _ = Describe("A cluster of a ClusterClass", Label("drop-in", "clusterclass"), Ordered, func() {
	var c *cluster
	patch := func(ctx context.Context, kind, name, patch string) {
		GinkgoHelper()
		Eventually(ctx, func() error {
			_, err := run(ctx, "kubectl", "patch", "--namespace", c.name, kind, name, "--type=merge", "--patch", patch)
			return err
		}).Should(Succeed())
	}
	expectQuiet := func(ctx context.Context) {
		GinkgoHelper()
		Eventually(ctx, func(g Gomega) {
			expectTrue(g, "Cluster", c.object(ctx, g).Status.Conditions, clusterv1.ClusterTopologyReconciledCondition)
		}).Should(Succeed())
		generations := func() string {
			return mustRun(ctx, "kubectl", "get", "--namespace", c.name, "kthreescontrolplanes,kthreesconfigtemplates,machinedeployments",
				"--output", "jsonpath={range .items[*]}{.metadata.name}={.metadata.generation} {end}")
		}
		before := generations()
		mustRun(ctx, "kubectl", "annotate", "--namespace", c.name, "--all", "--overwrite", "clusters,kthreescontrolplanes", "e2e.kthrees.io/touched="+time.Now().String())
		Consistently(ctx, generations).WithTimeout(15 * time.Second).Should(Equal(before))
	}

	BeforeAll(func(ctx context.Context) {
		nodeImage(ctx, lab.nextVersion)
		c = createCluster(ctx, "class", clusterOptions{flavor: "clusterclass", servers: 1, workers: 1})
	})

	It("is created, and then left alone by both controllers", func(ctx context.Context) {
		c.waitUntilReady(ctx, 1, 1)
		expectQuiet(ctx)
	})

	It("is taken over from a topology that wrote the deprecated reference", func(ctx context.Context) {
		servers := c.serverNames(ctx, Default)
		ref := c.controlPlane(ctx, Default).Spec.MachineTemplate.Spec.InfrastructureRef
		patch(ctx, "cluster", c.name, `{"spec":{"paused":true}}`)
		Eventually(ctx, func(g Gomega) {
			expectTrue(g, "the control plane", c.controlPlane(ctx, g).Status.Conditions, clusterv1.PausedCondition)
		}).Should(Succeed())
		c.apply(ctx, `
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KThreesControlPlane
metadata: {name: $CLUSTER-servers, labels: {cluster.x-k8s.io/cluster-name: $CLUSTER, topology.cluster.x-k8s.io/owned: ""}}
spec:
  replicas: 1
  version: $VERSION
  kthreesConfigSpec: {agentConfig: {airGapped: true}, serverConfig: {disableCloudController: true, cloudProviderName: external}}
  machineTemplate: {infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DevMachineTemplate, namespace: $CLUSTER, name: `+ref.Name+`}}
`, "--server-side", "--field-manager=capi-topology")
		Expect(c.controlPlane(ctx, Default).Spec.MachineTemplate.Spec.InfrastructureRef).To(BeZero())
		patch(ctx, "cluster", c.name, `{"spec":{"paused":false}}`)

		Eventually(ctx, func(g Gomega) any { return c.controlPlane(ctx, g).Spec.MachineTemplate }).
			Should(And(HaveField("Spec.InfrastructureRef", ref), HaveField("InfrastructureRef", BeZero())))
		expectQuiet(ctx)
		Expect(c.serverNames(ctx, Default)).To(Equal(servers))
	})

	It("is upgraded, with a variable's patch and new machine templates", func(ctx context.Context) {
		patch(ctx, "cluster", c.name, `{"spec":{"topology":{"version":"`+lab.nextVersion+`","variables":[
			{"name":"nodeImage","value":"`+nodeImage(ctx, lab.nextVersion)+`"},{"name":"nodeLabels","value":["patched=true"]}]}}}`)
		Eventually(ctx, func(g Gomega) []corev1.Node { return c.nodes(ctx, g) }).WithTimeout(longWait).Should(And(HaveLen(2),
			HaveEach(And(HaveField("Status.NodeInfo.KubeletVersion", lab.nextVersion), HaveField("Labels", HaveKeyWithValue("patched", "true"))))))
		c.waitFor(ctx, outcome{servers: 1, most: 2})
		c.waitUntilReady(ctx, 1, 1)
		expectQuiet(ctx)
	})
})

var _ = Describe("A cluster that changes its management cluster", Label("drop-in", "move"), func() {
	It("is moved, scaled up there, and restored from a backup, with no server replaced and no restore request taken twice", func(ctx context.Context) {
		second := useSecondCluster(ctx)
		By("installing both providers in one namespace there")
		mustRun(ctx, "clusterctl", "init", "--infrastructure", "docker", "--bootstrap", "-", "--control-plane", "-", "--wait-providers")
		mustRun(ctx, "clusterctl", "init", "--bootstrap", "k3s", "--control-plane", "k3s", "--target-namespace", "kthrees", "--wait-providers")
		first.use()
		c := createCluster(ctx, "move", clusterOptions{servers: 1, editControlPlane: withSnapshots})
		c.createSecret(ctx, "s3", startBucket(ctx).secretData())
		mustRun(ctx, "kubectl", "label", "--namespace", c.name, "secret", "s3", "clusterctl.cluster.x-k8s.io/move=")
		c.waitUntilReady(ctx, 1, 0)
		founder := c.serverNames(ctx, Default)[0]
		c.askForRestore(ctx, "consumed", "any")
		c.awaitCondition(ctx, controlplanev1.RestoredCondition, "Refused", "consumed")

		mustRun(ctx, "clusterctl", "move", "--namespace", c.name, "--to-kubeconfig", filepath.Join(second.state, "management.kubeconfig"))
		Expect(c.machines(ctx, Default)).To(BeEmpty())
		second.use()
		c.scale(ctx, 3)
		c.waitFor(ctx, outcome{servers: 3, most: 3})
		servers := c.serverNames(ctx, Default)
		Expect(servers).To(ContainElement(founder))
		c.awaitCondition(ctx, controlplanev1.RestoredCondition, "Refused", "consumed")

		By("losing the second management cluster, and restoring its backup in the first")
		backup := GinkgoT().TempDir()
		mustRun(ctx, "clusterctl", "move", "--namespace", c.name, "--to-directory", backup)
		mustRun(ctx, "docker", "kill", second.node)
		first.use()
		mustRun(ctx, "clusterctl", "move", "--namespace", c.name, "--from-directory", backup)
		c.waitFor(ctx, outcome{servers: 3, most: 3})
		Expect(c.serverNames(ctx, Default)).To(Equal(servers))
	})
})

var _ = Describe("The Cluster API Operator", Label("drop-in", "operator"), func() {
	It("installs both providers offline, with a variable from configSecret", func(ctx context.Context) {
		second := useSecondCluster(ctx)
		apply := func(path string) {
			GinkgoHelper()
			Eventually(ctx, func() error {
				_, err := run(ctx, "kubectl", "apply", "--server-side", "--filename", path)
				return err
			}).Should(Succeed())
		}
		apply(mustRun(ctx, lab.script, "operator"))
		// The lab's image of it has no home directory, where clusterctl's library keeps its files.
		mustRun(ctx, "kubectl", "set", "env", "--namespace", "capi-operator-system", "deployments", "--all", "HOME=/dev/shm")
		installCoreByOperator(ctx, second)

		for namespace, provider := range map[string]string{bootstrapNamespace: "bootstrap", controlPlaneNamespace: "control-plane"} {
			manifest, err := os.ReadFile(filepath.Join(lab.state, "release", "operator", provider+"-k3s.yaml"))
			Expect(err).NotTo(HaveOccurred())
			path := filepath.Join(GinkgoT().TempDir(), "provider.yaml")
			Expect(os.WriteFile(path, bytes.Replace(manifest, []byte("# configSecret"), []byte("configSecret"), 1), 0o600)).To(Succeed())
			apply(path)
			(&cluster{name: namespace}).createSecret(ctx, "k3s-variables", map[string]string{"KTHREES_LOG_LEVEL": "3"})
		}
		for namespace, kind := range map[string]string{bootstrapNamespace: "bootstrapprovider", controlPlaneNamespace: "controlplaneprovider"} {
			mustRun(ctx, "kubectl", "wait", "--namespace", namespace, "--for=condition=Ready", "--timeout=5m", kind+"/k3s")
			mustRun(ctx, "kubectl", "wait", "--namespace", namespace, "--for=condition=Available", "--timeout=5m", "deployments", "--all")
			Expect(strings.Fields(mustRun(ctx, "kubectl", "get", "--namespace", namespace, "deployments", "--output", "jsonpath={..args[*]}"))).
				To(ContainElements("--v=3", "--insecure-diagnostics=false"))
		}
	})
})

func installCoreByOperator(ctx context.Context, m managementCluster) {
	GinkgoHelper()
	releases, err := filepath.Glob(filepath.Join(m.state, "repository", "cluster-api", "*"))
	Expect(releases, err).To(HaveLen(1))
	read := func(name string) []byte {
		content, err := os.ReadFile(filepath.Join(releases[0], name))
		Expect(err).NotTo(HaveOccurred())
		return content
	}
	var components bytes.Buffer
	writer := gzip.NewWriter(&components)
	Expect(writer.Write(read("components.yaml"))).Error().NotTo(HaveOccurred())
	Expect(writer.Close()).To(Succeed())

	core, version := &cluster{name: "capi-system"}, filepath.Base(releases[0])
	Expect(management.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: core.name}})).To(Succeed())
	Expect(management.Create(ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: core.name, Name: version,
			Labels: map[string]string{"provider-components": "core"}, Annotations: map[string]string{"provider.cluster.x-k8s.io/compressed": "true"},
		},
		Data: map[string]string{"metadata": string(read("metadata.yaml"))}, BinaryData: map[string][]byte{"components": components.Bytes()},
	})).To(Succeed())
	core.apply(ctx, `---
{apiVersion: operator.cluster.x-k8s.io/v1alpha2, kind: CoreProvider, metadata: {name: cluster-api},
  spec: {version: `+version+`, fetchConfig: {selector: {matchLabels: {provider-components: core}}}}}`)
}
