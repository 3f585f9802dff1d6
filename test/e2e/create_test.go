package e2e

import (
	"context"
	"net/netip"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

var _ = Describe("A cluster of three servers and a worker", Label("create"), Ordered, func() {
	var c *cluster

	BeforeAll(func(ctx context.Context) {
		c = createCluster(ctx, "ha", clusterOptions{flavor: "ha", servers: 3, workers: 1})
		c.waitUntilReady(ctx, 3, 1)
	})

	It("has three voting etcd members", func(ctx context.Context) {
		c.expectServersAreTheVoters(ctx, Default, 3)
	})

	It("has a server in each failure domain", func(ctx context.Context) {
		Expect(c.servers(ctx, Default)).To(ConsistOf(HaveField("Spec.FailureDomain", "a"), HaveField("Spec.FailureDomain", "b"), HaveField("Spec.FailureDomain", "c")))
	})

	It("uses the Cluster's Service and Pod ranges", func(ctx context.Context) {
		network := c.object(ctx, Default).Spec.ClusterNetwork
		Expect(network.Services.CIDRBlocks).NotTo(ContainElement("10.43.0.0/16"), "k3s's default would prove nothing")
		Expect(network.Pods.CIDRBlocks).NotTo(ContainElement("10.42.0.0/16"), "k3s's default would prove nothing")

		var services networkingv1.ServiceCIDR
		Expect(c.workload(ctx, Default).Get(ctx, client.ObjectKey{Name: "kubernetes"}, &services)).To(Succeed())
		Expect(services.Spec.CIDRs).To(Equal(network.Services.CIDRBlocks))

		pods := netip.MustParsePrefix(network.Pods.CIDRBlocks[0])
		for _, node := range c.nodes(ctx, Default) {
			Expect(netip.MustParsePrefix(node.Spec.PodCIDR).Addr()).To(Satisfy(pods.Contains), "Pod range of "+node.Name)
		}
	})

	It("causes no write to the API server once it has settled", func(ctx context.Context) {
		const settling, observation = 20 * time.Second, 2 * time.Minute

		By("seeing that the audit log counted both managers' writes during creation")
		Expect(c.managerWrites(ctx, Default)).To(ContainElements(
			MatchRegexp(bootstrapNamespace+":.* /api/v1/namespaces/"+c.name+"/secrets"),
			MatchRegexp(controlPlaneNamespace+":.*/namespaces/"+c.name+"/machines"),
		))

		By("letting the last status updates land")
		var settled int
		Eventually(ctx, func(g Gomega) []string {
			writes := c.managerWrites(ctx, g)
			recent := writes[settled:]
			settled = len(writes)
			return recent
		}).WithPolling(settling).Should(BeEmpty())

		By("making both controllers reconcile, and watching")
		mustRun(ctx, "kubectl", "annotate", "--namespace", c.name, "--all",
			"clusters,machines,kthreescontrolplanes,kthreesconfigs", "e2e.kthrees.io/touched=true")
		Consistently(ctx, func(g Gomega) []string {
			return c.managerWrites(ctx, g)[settled:]
		}).WithTimeout(observation).Should(BeEmpty())
	})
})

// setOwnProviderID has the kubelet register with the ID that the Docker provider gives its Machine.
var setOwnProviderID = []string{
	`mkdir -p /etc/rancher/k3s/config.yaml.d`,
	`echo "kubelet-arg+: ['provider-id=docker:////$(hostname)']" > /etc/rancher/k3s/config.yaml.d/60-provider-id.yaml`,
}

var _ = Describe(`A cluster with disableCloudController: false and cloudProviderName: ""`, Label("create"), Ordered, func() {
	var c *cluster

	useEmbeddedCloudController := func(spec *bootstrapv1.KThreesConfigSpec) {
		spec.ServerConfig.DisableCloudController = ptr.To(false)
		spec.ServerConfig.CloudProviderName = ptr.To("")
		// Otherwise the Node would get the ID k3s://<name>, which no Machine has.
		spec.PreK3sCommands = setOwnProviderID
	}

	BeforeAll(func(ctx context.Context) {
		c = createCluster(ctx, "cloud", clusterOptions{
			servers: 1, workers: 1,
			// The lab's other version, so that its image is tested as well.
			version: lab.nextVersion,
			editControlPlane: func(spec *controlplanev1.KThreesControlPlaneSpec) {
				useEmbeddedCloudController(&spec.KThreesConfigSpec)
			},
			editWorkers: useEmbeddedCloudController,
		})
		c.waitUntilReady(ctx, 1, 1)
	})

	It("keeps both values, on the control plane and on each Machine's config", func(ctx context.Context) {
		keepBoth := And(
			HaveField("ServerConfig.DisableCloudController", HaveValue(BeFalse())),
			HaveField("ServerConfig.CloudProviderName", HaveValue(BeEmpty())),
		)
		Expect(c.controlPlane(ctx, Default).Spec.KThreesConfigSpec).To(keepBoth)
		var configs bootstrapv1.KThreesConfigList
		Expect(management.List(ctx, &configs, client.InNamespace(c.name))).To(Succeed())
		Expect(configs.Items).To(ConsistOf(HaveField("Spec", keepBoth), HaveField("Spec", keepBoth)))
	})

	It("gives each Machine its Node", func(ctx context.Context) {
		nodes := c.nodes(ctx, Default)
		for _, machine := range c.machines(ctx, Default) {
			Expect(nodes).To(ContainElement(And(
				HaveField("Name", machine.Status.NodeRef.Name),
				HaveField("Spec.ProviderID", machine.Spec.ProviderID),
				HaveField("Status.NodeInfo.KubeletVersion", lab.nextVersion),
				HaveField("Annotations", HaveKeyWithValue("k3s.io/node-args", Not(ContainSubstring("cloud-provider")))),
			)))
		}
	})

	// The Docker provider also initializes the real Nodes, so only a Node without a Machine tells the two apart.
	It("runs k3s's own cloud controller", func(ctx context.Context) {
		node := &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: "stray", Annotations: map[string]string{"k3s.io/internal-ip": "127.0.0.2"}},
			Spec: corev1.NodeSpec{Taints: []corev1.Taint{
				{Key: "node.cloudprovider.kubernetes.io/uninitialized", Value: "true", Effect: corev1.TaintEffectNoSchedule},
			}},
		}
		workload := c.workload(ctx, Default)
		Expect(workload.Create(ctx, node)).To(Succeed())
		Eventually(ctx, func() (string, error) {
			err := workload.Get(ctx, client.ObjectKeyFromObject(node), node)
			return node.Spec.ProviderID, err
		}).Should(Equal("k3s://stray"))
		Expect(workload.Delete(ctx, node)).To(Succeed())
	})
})
