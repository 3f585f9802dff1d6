package e2e

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

// These helpers change a running cluster and wait for the result.

func (c *cluster) edit(ctx context.Context, change func(*controlplanev1.KThreesControlPlaneSpec)) {
	GinkgoHelper()
	before := c.controlPlane(ctx, Default)
	after := before.DeepCopy()
	change(&after.Spec)
	Eventually(ctx, func() error { return management.Patch(ctx, after.DeepCopy(), client.MergeFrom(before)) }).Should(Succeed())
}

func (c *cluster) scale(ctx context.Context, servers int) {
	GinkgoHelper()
	mustRun(ctx, "kubectl", "scale", "--namespace", c.name, "kthreescontrolplane", c.key("-servers").Name, "--replicas", strconv.Itoa(servers))
}

// newMachineTemplate copies the servers' template with another image, and gives its name.
func (c *cluster) newMachineTemplate(ctx context.Context, suffix, image string) string {
	GinkgoHelper()
	template := &unstructured.Unstructured{}
	template.SetAPIVersion("infrastructure.cluster.x-k8s.io/v1beta2")
	template.SetKind("DevMachineTemplate")
	template.SetNamespace(c.name)
	template.SetName(c.name + suffix)
	Expect(unstructured.SetNestedField(template.Object, image, "spec", "template", "spec", "backend", "docker", "customImage")).To(Succeed())
	Expect(management.Create(ctx, template)).To(Succeed())
	return template.GetName()
}

func (c *cluster) serverNames(ctx context.Context, g Gomega) []string {
	var names []string
	for _, machine := range c.servers(ctx, g) {
		names = append(names, machine.Name)
	}
	return names
}

// serversByAge names the oldest first.
func (c *cluster) serversByAge(ctx context.Context) []string {
	GinkgoHelper()
	machines := c.servers(ctx, Default)
	slices.SortFunc(machines, func(a, b clusterv1.Machine) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	return nodeNamesOf(machines)
}

// awaitNewServer names the one server Machine that is not among the old ones.
func (c *cluster) awaitNewServer(ctx context.Context, old ...string) string {
	GinkgoHelper()
	var added []string
	Eventually(ctx, func(g Gomega) []string {
		added = slices.DeleteFunc(c.serverNames(ctx, g), func(name string) bool { return slices.Contains(old, name) })
		return added
	}).Should(HaveLen(1))
	return added[0]
}

// expectServersStay watches for a while that exactly these server Machines exist, and that none is being deleted.
func (c *cluster) expectServersStay(ctx context.Context, period time.Duration, names ...string) {
	GinkgoHelper()
	Consistently(ctx, func(g Gomega) {
		var found []string
		for _, machine := range c.servers(ctx, g) {
			g.Expect(machine.DeletionTimestamp).To(BeNil(), "Machine %s is being deleted", machine.Name)
			found = append(found, machine.Name)
		}
		g.Expect(found).To(ConsistOf(names))
	}).WithTimeout(period).Should(Succeed())
}

func (c *cluster) deleteMachines(ctx context.Context, names ...string) {
	GinkgoHelper()
	for _, name := range names {
		By("deleting Machine " + name)
		Expect(management.Delete(ctx, &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: c.name, Name: name}})).To(Succeed())
	}
}

// condition gives one of the control plane's conditions, for its current spec.
func (c *cluster) condition(ctx context.Context, g Gomega, conditionType string) metav1.Condition {
	controlPlane := c.controlPlane(ctx, g)
	g.Expect(controlPlane.Status.ObservedGeneration).To(Equal(controlPlane.Generation))
	condition := meta.FindStatusCondition(controlPlane.Status.Conditions, conditionType)
	g.Expect(condition).NotTo(BeNil(), "the control plane has no %s condition", conditionType)
	return *condition
}

func (c *cluster) settled(ctx context.Context, g Gomega) metav1.Condition {
	return c.condition(ctx, g, controlplanev1.SettledCondition)
}

func beFalseBecause(reason, words string) OmegaMatcher {
	return And(HaveField("Status", metav1.ConditionFalse), HaveField("Reason", reason), HaveField("Message", ContainSubstring(words)))
}

// outcome is where a change must end, and what must hold on the way.
type outcome struct {
	servers int
	// most is how many server Machines may exist at once.
	most int
	// gone are the Machines that must have been replaced.
	gone []string
}

// waitFor waits until the control plane has settled, with etcd's members exactly its Machines.
func (c *cluster) waitFor(ctx context.Context, wanted outcome) {
	GinkgoHelper()
	var last string
	Eventually(ctx, func(g Gomega) {
		names := c.serverNames(ctx, g)
		if len(names) > wanted.most {
			StopTrying(fmt.Sprintf("%d servers exist, and at most %d may", len(names), wanted.most)).Now()
		}
		settled := c.condition(ctx, g, controlplanev1.SettledCondition)
		if now := settled.Reason + ": " + settled.Message; now != last {
			last = now
			By(now)
		}
		g.Expect(settled.Status).To(Equal(metav1.ConditionTrue), settled.Message)
		g.Expect(slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(wanted.gone, name) })).To(BeEmpty())
		g.Expect(c.controlPlane(ctx, g).Status.AvailableReplicas).To(HaveValue(BeEquivalentTo(wanted.servers)))
		c.expectServersAreTheVoters(ctx, g, wanted.servers)
	}).WithTimeout(longWait + longWait/2).Should(Succeed())
}
