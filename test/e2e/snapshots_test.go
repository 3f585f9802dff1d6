package e2e

import (
	"context"
	"slices"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

// These helpers save and restore a cluster, and tell what it holds.

// plugin runs `clusterctl k3s` in the cluster's namespace.
func (c *cluster) plugin(ctx context.Context, args ...string) (string, error) {
	return run(ctx, "clusterctl", slices.Concat([]string{"k3s"}, args, []string{"--namespace", c.name})...)
}

func (c *cluster) saveSnapshot(ctx context.Context) string {
	GinkgoHelper()
	name, err := c.plugin(ctx, "snapshot", "save", c.name)
	Expect(name, err).To(HavePrefix("on-demand-"))
	return name
}

func (c *cluster) writeNote(ctx context.Context, name string) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) error {
		return client.IgnoreAlreadyExists(c.workload(ctx, g).Create(ctx, &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name, Labels: map[string]string{"note": "true"}},
		}))
	}).Should(Succeed())
}

func (c *cluster) expectNotes(ctx context.Context, names ...string) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) (found []string) {
		var notes corev1.ConfigMapList
		g.Expect(c.workload(ctx, g).List(ctx, &notes, client.HasLabels{"note"})).To(Succeed())
		for _, note := range notes.Items {
			found = append(found, note.Name)
		}
		return found
	}).Should(ConsistOf(names))
}

func (c *cluster) askForRestore(ctx context.Context, id, snapshot string) {
	GinkgoHelper()
	c.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
		spec.Restore = &controlplanev1.Restore{ID: id, Snapshot: snapshot}
	})
}

func (c *cluster) awaitCondition(ctx context.Context, conditionType, reason, words string) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) metav1.Condition { return c.condition(ctx, g, conditionType) }).WithTimeout(longWait / 2).WithPolling(300 * time.Millisecond).
		Should(And(HaveField("Reason", reason), HaveField("Message", ContainSubstring(words))))
}

func withSnapshots(spec *controlplanev1.KThreesControlPlaneSpec) {
	spec.KThreesConfigSpec.ServerConfig.EtcdSnapshots = bootstrapv1.EtcdSnapshots{S3: &bootstrapv1.SnapshotS3{SecretName: "s3"}}
}

// folder is where the cluster's snapshots go by default.
func (c *cluster) folder() string { return c.name + "/" + c.name + "/" }

// restore runs the command to its end, and gives what it printed.
func (c *cluster) restore(ctx context.Context, snapshot string, flags ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, longWait)
	defer cancel()
	progress, err := c.plugin(ctx, append([]string{"restore", c.name, "--snapshot", snapshot, "--yes"}, flags...)...)
	GinkgoWriter.Println(progress)
	return progress, err
}

// expectStillChecking waits for a request to name its obstacle, and sees that it goes on waiting.
func (c *cluster) expectStillChecking(ctx context.Context, obstacle string) {
	GinkgoHelper()
	phase := func(g Gomega) string { return c.condition(ctx, g, controlplanev1.RestoredCondition).Reason }
	Eventually(ctx, func(g Gomega) string {
		return c.settled(ctx, g).Message + "\n" + c.condition(ctx, g, controlplanev1.RestoredCondition).Message
	}).Should(ContainSubstring(obstacle))
	Consistently(ctx, phase).WithTimeout(10 * time.Second).Should(Equal("Checking"))
}

// revision is etcd's current one, which a list gives as its resourceVersion.
func (c *cluster) revision(ctx context.Context) uint64 {
	GinkgoHelper()
	var list corev1.NamespaceList
	Eventually(ctx, func(g Gomega) error { return c.workload(ctx, g).List(ctx, &list) }).Should(Succeed())
	revision, err := strconv.ParseUint(list.ResourceVersion, 10, 64)
	Expect(err).NotTo(HaveOccurred())
	return revision
}

// expectOnlyOwnSnapshots looks at k3s's records of snapshots, once it has one of this snapshot in S3.
func (c *cluster) expectOnlyOwnSnapshots(ctx context.Context, snapshot string) {
	GinkgoHelper()
	locations := func(g Gomega) (found []string) {
		files := &unstructured.UnstructuredList{}
		files.SetAPIVersion("k3s.cattle.io/v1")
		files.SetKind("ETCDSnapshotFileList")
		g.Expect(c.workload(ctx, g).List(ctx, files)).To(Succeed())
		for _, file := range files.Items {
			location, _, err := unstructured.NestedString(file.Object, "spec", "location")
			g.Expect(err).NotTo(HaveOccurred())
			found = append(found, location)
		}
		return found
	}
	Eventually(ctx, locations).Should(ContainElement("s3://" + bucketName + "/" + c.folder() + snapshot))
	Consistently(ctx, locations).WithTimeout(6 * time.Second).ShouldNot(ContainElement(ContainSubstring("sibling")))
}

// askOnlyForPatience matches the message about a cluster that has not been silent for long.
func askOnlyForPatience() OmegaMatcher {
	return And(ContainSubstring("Nothing is changed until"), Not(ContainSubstring("k3s recover")), Not(ContainSubstring("clusterctl k3s restore")))
}
