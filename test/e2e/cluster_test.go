package e2e

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

// clusterOptions says how a cluster differs from the sample.
type clusterOptions struct {
	servers, workers int
	version          string
	// flavor picks another sample: ha for cluster-template-docker-ha.yaml.
	flavor string
	// editObject sees every object last, and gives false to leave it out.
	editObject       func(*unstructured.Unstructured) bool
	editControlPlane func(*controlplanev1.KThreesControlPlaneSpec)
	editWorkers      func(*bootstrapv1.KThreesConfigSpec)
}

// cluster is a workload cluster. Its name is also that of its namespace.
type cluster struct {
	name string
}

// createCluster applies the sample and does not wait. The cluster is removed when the spec ends,
// or its container, if called from BeforeAll.
func createCluster(ctx context.Context, prefix string, options clusterOptions) *cluster {
	GinkgoHelper()
	c := &cluster{name: prefix + "-" + rand.String(4)}
	By(fmt.Sprintf("creating cluster %s with %d server(s) and %d worker(s)", c.name, options.servers, options.workers))
	version := cmp.Or(options.version, lab.version)
	sample := lab.sample
	if options.flavor != "" {
		sample = strings.TrimSuffix(sample, ".yaml") + "-" + options.flavor + ".yaml"
	}
	manifest := mustRun(ctx, "env", "DOCKER_NODE_IMAGE="+nodeImage(ctx, version),
		"clusterctl", "generate", "cluster", c.name, "--from", sample, "--target-namespace", c.name,
		"--kubernetes-version", version,
		"--control-plane-machine-count", strconv.Itoa(options.servers),
		"--worker-machine-count", strconv.Itoa(options.workers))

	Expect(management.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: c.name}})).To(Succeed())
	DeferCleanup(c.cleanUp)

	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifest))
	for {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(object)
		if errors.Is(err, io.EOF) {
			return c
		}
		Expect(err).NotTo(HaveOccurred())
		switch object.GetKind() {
		case "KThreesControlPlane":
			editAt(object, options.editControlPlane, "spec")
		case "KThreesConfigTemplate":
			editAt(object, options.editWorkers, "spec", "template", "spec")
		}
		if options.editObject != nil && !options.editObject(object) {
			continue
		}
		// A webhook's Service can lag behind its Pod.
		Eventually(ctx, func() error {
			return management.Create(ctx, object, client.FieldValidation(metav1.FieldValidationStrict))
		}).Should(Succeed())
	}
}

// nodeImage builds the image of a k3s version on first use.
func nodeImage(ctx context.Context, version string) string {
	GinkgoHelper()
	return mustRun(ctx, lab.script, "node-image", version)
}

// editAt lets edit, if there is one, change a part of the object as a typed value.
func editAt[T any](object *unstructured.Unstructured, edit func(*T), path ...string) {
	GinkgoHelper()
	if edit == nil {
		return
	}
	fields, _, err := unstructured.NestedMap(object.Object, path...)
	Expect(err).NotTo(HaveOccurred())
	var typed T
	Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &typed)).To(Succeed())
	edit(&typed)
	fields, err = runtime.DefaultUnstructuredConverter.ToUnstructured(&typed)
	Expect(err).NotTo(HaveOccurred())
	Expect(unstructured.SetNestedMap(object.Object, fields, path...)).To(Succeed())
}

func (c *cluster) key(suffix string) client.ObjectKey {
	return client.ObjectKey{Namespace: c.name, Name: c.name + suffix}
}

// The getters take a Gomega, so that they serve inside Eventually too. Elsewhere, pass Default.

func (c *cluster) object(ctx context.Context, g Gomega) *clusterv1.Cluster {
	object := &clusterv1.Cluster{}
	g.Expect(management.Get(ctx, c.key(""), object)).To(Succeed())
	return object
}

func (c *cluster) controlPlane(ctx context.Context, g Gomega) *controlplanev1.KThreesControlPlane {
	object := &controlplanev1.KThreesControlPlane{}
	g.Expect(management.Get(ctx, c.key("-servers"), object)).To(Succeed())
	return object
}

func (c *cluster) machines(ctx context.Context, g Gomega, filters ...client.ListOption) []clusterv1.Machine {
	var list clusterv1.MachineList
	g.Expect(management.List(ctx, &list, append(filters, client.InNamespace(c.name))...)).To(Succeed())
	return list.Items
}

func (c *cluster) servers(ctx context.Context, g Gomega) []clusterv1.Machine {
	return c.machines(ctx, g, client.HasLabels{clusterv1.MachineControlPlaneLabel})
}

// restConfig leads through the load balancer, with the kubeconfig that KThrees wrote.
func (c *cluster) restConfig(ctx context.Context, g Gomega) *rest.Config {
	var secret corev1.Secret
	g.Expect(management.Get(ctx, c.key("-kubeconfig"), &secret)).To(Succeed())
	restConfig, err := clientcmd.RESTConfigFromKubeConfig(secret.Data["value"])
	g.Expect(err).NotTo(HaveOccurred())
	// The specs stand at the site, where they need no proxy.
	restConfig.Timeout, restConfig.Proxy = requestTimeout, nil
	return restConfig
}

func (c *cluster) workload(ctx context.Context, g Gomega) client.Client {
	workload, err := client.New(c.restConfig(ctx, g), client.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	return workload
}

func (c *cluster) nodes(ctx context.Context, g Gomega) []corev1.Node {
	var list corev1.NodeList
	g.Expect(c.workload(ctx, g).List(ctx, &list)).To(Succeed())
	return list.Items
}

// containers names the cluster's machines and load balancer, running or not. A Node has its container's name.
func (c *cluster) containers(ctx context.Context) ([]string, error) {
	names, err := run(ctx, "docker", "ps", "--all", "--filter", "label=io.x-k8s.kind.cluster="+c.name, "--format", "{{.Names}}")
	return strings.Fields(names), err
}

// waitUntilReady waits for exactly this many Machines, all available, and for their Nodes to be Ready.
func (c *cluster) waitUntilReady(ctx context.Context, servers, workers int) {
	GinkgoHelper()
	By(fmt.Sprintf("waiting for %d server(s) and %d worker(s) to be ready", servers, workers))
	Eventually(ctx, func(g Gomega) {
		machines := c.machines(ctx, g)
		for _, machine := range machines {
			expectTrue(g, "Machine "+machine.Name, machine.Status.Conditions, clusterv1.AvailableCondition)
		}
		g.Expect(nodeNamesOf(machines)).To(HaveLen(servers + workers))
		g.Expect(nodeNamesOf(c.servers(ctx, g))).To(HaveLen(servers))

		var readyNodes []string
		for _, node := range c.nodes(ctx, g) {
			g.Expect(node.Status.Conditions).To(ContainElement(And(
				HaveField("Type", corev1.NodeReady), HaveField("Status", corev1.ConditionTrue))), "Node "+node.Name)
			readyNodes = append(readyNodes, node.Name)
		}
		g.Expect(readyNodes).To(ConsistOf(nodeNamesOf(machines)))

		g.Expect(c.controlPlane(ctx, g).Status.AvailableReplicas).To(HaveValue(BeEquivalentTo(servers)))
		expectTrue(g, "Cluster "+c.name, c.object(ctx, g).Status.Conditions, clusterv1.AvailableCondition)
	}).WithTimeout(longWait).Should(Succeed())
}

func nodeNamesOf(machines []clusterv1.Machine) []string {
	names := make([]string, len(machines))
	for i, machine := range machines {
		names[i] = machine.Status.NodeRef.Name
	}
	return names
}

// expectTrue fails with the condition's own explanation.
func expectTrue(g Gomega, owner string, conditions []metav1.Condition, conditionType string) {
	condition := meta.FindStatusCondition(conditions, conditionType)
	g.Expect(condition).NotTo(BeNil(), "%s has no %s condition", owner, conditionType)
	g.Expect(condition.Status).To(Equal(metav1.ConditionTrue), "%s is not %s: %s", owner, conditionType, condition.Message)
}

// delete removes the Cluster object alone, as a user would, and waits for it to be gone.
func (c *cluster) delete(ctx context.Context) {
	GinkgoHelper()
	By("deleting cluster " + c.name)
	object := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: c.name, Name: c.name}}
	Expect(client.IgnoreNotFound(management.Delete(ctx, object))).To(Succeed())
	Eventually(ctx, func() error {
		return management.Get(ctx, c.key(""), object)
	}).WithTimeout(longWait).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
}

// cleanUp spares the cluster of a failed spec if KEEP is set.
func (c *cluster) cleanUp(ctx context.Context) {
	if CurrentSpecReport().Failed() {
		saveEvidence(ctx, c.name, c)
		if os.Getenv("KEEP") != "" {
			return
		}
	}
	if err := InterceptGomegaFailure(func() { c.delete(ctx) }); err != nil {
		saveEvidence(ctx, c.name+"-deletion", c)
		Fail(err.Error())
	}
	Expect(management.Delete(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: c.name}})).To(Succeed())
}
