package e2e

import (
	"context"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

var _ = Describe("A running cluster of the provider that KThrees replaces", Label("drop-in", "takeover"), Ordered, func() {
	var (
		c      *cluster
		config string
	)
	isWorker := client.HasLabels{clusterv1.MachineDeploymentNameLabel}
	proxy := func(ctx context.Context, g Gomega) error {
		return c.workload(ctx, g).Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: "etcd-proxy"}, &appsv1.DaemonSet{})
	}

	BeforeAll(func(ctx context.Context) {
		useSecondCluster(ctx)
		config = installPredecessor(ctx, "v0.3.1", "v1beta1")
		c = createCluster(ctx, "takeover", clusterOptions{servers: 1, workers: 1,
			editObject: func(object *unstructured.Unstructured) bool { return object.GetKind() != "KThreesControlPlane" }})
		p := newPredecessor(ctx, c)

		By("founding it, and stopping a rollout just as the old server is deleted")
		p.addServer(ctx, c.name+"-leaving", true)
		Eventually(ctx, func(g Gomega) []corev1.Node { return c.nodes(ctx, g) }).WithTimeout(longWait).Should(HaveLen(1))
		p.setStatus(ctx, "kthreescontrolplane", c.name+"-servers",
			`"ready": true, "initialized": true, "replicas": 1, "readyReplicas": 1, "updatedReplicas": 1, "version": "`+lab.version+`"`, "Ready", "Available", "Resized")
		p.addServer(ctx, c.name+"-staying", false)
		Eventually(ctx, func(g Gomega) []clusterv1.Machine { return c.machines(ctx, g, isWorker) }).Should(HaveLen(1))
		p.provide(ctx, c.machines(ctx, Default, isWorker)[0].Spec.Bootstrap.ConfigRef.Name, "agent", "server: https://"+p.endpoint+":6443\n", nil)
		Eventually(ctx, func(g Gomega) []string { return nodeNamesOf(c.machines(ctx, g)) }).WithTimeout(longWait).Should(And(HaveLen(3), Not(ContainElement(""))))
		c.expectServersAreTheVoters(ctx, Default, 2)
		mustRun(ctx, "kubectl", "annotate", "--namespace", c.name, "machine", c.name+"-leaving", clusterv1.PreTerminateDeleteHookAnnotationPrefix+"=k3s")
		c.deleteMachines(ctx, c.name+"-leaving")
	})

	It("is taken over by clusterctl upgrade apply, which finishes the removal and rolls nothing", Label("in-place"), func(ctx context.Context) {
		before := c.machineUIDs(ctx)
		delete(before, c.name+"-leaving")
		writes := c.startWriter(ctx)
		upgradeProviders(ctx, config)

		c.waitFor(ctx, outcome{servers: 1, most: 2, gone: []string{c.name + "-leaving"}})
		c.waitUntilReady(ctx, 1, 1)
		Expect(c.machineUIDs(ctx)).To(Equal(before))
		Expect(proxy(ctx, Default)).To(Succeed(), "the inherited server still carries its manifest")
		writes.expectNoWriteLost(ctx, c)
	})

	It("is moved to another management cluster with its inherited Machines", func(ctx context.Context) {
		before := nodeNamesOf(c.machines(ctx, Default))
		mustRun(ctx, "clusterctl", "move", "--namespace", c.name, "--to-kubeconfig", filepath.Join(first.state, "management.kubeconfig"))
		first.use()
		c.waitUntilReady(ctx, 1, 1)
		c.awaitCondition(ctx, controlplanev1.SettledCondition, "Settled", "")
		Expect(nodeNamesOf(c.machines(ctx, Default))).To(ConsistOf(before))
	})

	It("lets a new server and a new worker join, and then loses its etcd proxy", func(ctx context.Context) {
		mustRun(ctx, "kubectl", "scale", "--namespace", c.name, "machinedeployment", c.name+"-workers", "--replicas=2")
		c.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) { spec.Rollout.After = new(metav1.Now()) })
		c.waitFor(ctx, outcome{servers: 1, most: 2, gone: []string{c.name + "-staying"}})
		c.waitUntilReady(ctx, 1, 2)
		Eventually(ctx, func(g Gomega) error { return proxy(ctx, g) }).Should(MatchError(ContainSubstring("not found")))
	})

	It("is updated in place, and its worker restarted", Label("in-place"), func(ctx context.Context) {
		c.expectUpdatedInPlace(ctx)
	})
})

var _ = DescribeTable("A later release of that provider is upgraded too", Label("drop-in", "later-releases"), func(ctx context.Context, release, contract string) {
	useSecondCluster(ctx)
	upgradeProviders(ctx, installPredecessor(ctx, release, contract))
	versions := mustRun(ctx, "kubectl", "get", "providers", "--all-namespaces", "--output", `jsonpath={.items[?(@.providerName=="k3s")].version}`)
	ours := versionOfRelease(workingTreeRelease())
	Expect(versions).To(Equal(ours + " " + ours))
}, Entry(nil, "v0.4.0", "v1beta1"), Entry(nil, "v0.5.0", "v1beta2"))
