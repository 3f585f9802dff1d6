package e2e

import (
	"context"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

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

var _ = Describe("Three servers and a worker with snapshots in S3", Label("recovery", "disaster"), Ordered, func() {
	var (
		c  *cluster
		s3 *bucket
	)

	BeforeAll(func(ctx context.Context) {
		s3 = startBucket(ctx)
		c = createCluster(ctx, "lost", clusterOptions{servers: 3, workers: 1, editControlPlane: func(spec *controlplanev1.KThreesControlPlaneSpec) {
			withSnapshots(spec)
			snapshots := &spec.KThreesConfigSpec.ServerConfig.EtcdSnapshots
			snapshots.Schedule, snapshots.Retention, snapshots.Compress = "@every 30s", new(int32(2)), new(true)
		}})
		c.createSecret(ctx, "s3", s3.secretData())
		c.waitUntilReady(ctx, 3, 1)
	})

	It("keeps two rounds of scheduled snapshots in its own folder, and lists them beside one on demand", func(ctx context.Context) {
		folder := c.name + "/" + c.name + "/"
		Eventually(ctx, func(g Gomega) *controlplanev1.SnapshotStatus { return c.controlPlane(ctx, g).Status.LastSnapshot }).
			Should(HaveField("Location", HavePrefix("s3://"+bucketName+"/"+folder+"etcd-snapshot-")))
		oldest := s3.keys()[0]
		Eventually(ctx, s3.keys).WithTimeout(longWait / 2).Should(And(HaveLen(6), Not(ContainElement(oldest)), HaveEach(HaveSuffix(".zip"))))
		name := c.saveSnapshot(ctx)
		Expect(c.plugin(ctx, "snapshot", "list", c.name)).To(And(ContainSubstring(name), ContainSubstring("etcd-snapshot-")))
		Expect(c.plugin(ctx, "status", c.name)).To(And(MatchRegexp(` Leader +true`), ContainSubstring("Last snapshot: s3://")))
	})

	It("shows wrong credentials in a condition, and takes new ones without a rollout", func(ctx context.Context) {
		servers := c.serverNames(ctx, Default)
		s3.accessKey.Store("second-key")
		c.awaitCondition(ctx, controlplanev1.SnapshotsCurrentCondition, "SnapshotFailed", "Access Denied")
		Expect(c.plugin(ctx, "snapshot", "save", c.name)).Error().To(MatchError(ContainSubstring("Access Denied")))
		Expect(management.Update(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: c.name, Name: "s3"}, StringData: s3.secretData()})).To(Succeed())
		c.awaitCondition(ctx, controlplanev1.SnapshotsCurrentCondition, "Current", "")
		Expect(c.serverNames(ctx, Default)).To(Equal(servers))
	})

	It("comes back after all three servers are destroyed", func(ctx context.Context) {
		c.writeNote(ctx, "saved")
		snapshot := c.saveSnapshot(ctx)
		c.writeNote(ctx, "lost")
		oldKubeconfig, old := c.workload(ctx, Default), c.serverNames(ctx, Default)
		worker := c.machines(ctx, Default, client.HasLabels{clusterv1.MachineDeploymentNameLabel})[0]

		mustRun(ctx, "docker", append([]string{"rm", "--force", "--volumes"}, old...)...)
		c.awaitCondition(ctx, controlplanev1.SettledCondition, "EtcdUnreachable", "clusterctl k3s restore")
		Expect(c.plugin(ctx, "snapshot", "list", c.name)).To(ContainSubstring(snapshot))
		warning, err := c.plugin(ctx, "restore", c.name, "--snapshot", snapshot)
		Expect(err).To(MatchError(ContainSubstring("not confirmed")))
		Expect(warning).To(And(ContainSubstring("loses all that was written"), ContainSubstring(old[0])))
		bounded, cancel := context.WithTimeout(ctx, longWait)
		defer cancel()
		progress, err := c.plugin(bounded, "restore", c.name, "--snapshot", snapshot, "--yes")
		GinkgoWriter.Println(progress)
		Expect(progress, err).To(HaveSuffix(" is restored"))

		c.waitFor(ctx, outcome{servers: 3, most: 3, gone: old})
		c.waitUntilReady(ctx, 3, 1)
		c.expectNotes(ctx, "saved")
		Expect(c.machine(ctx, Default, worker.Name).UID).To(Equal(worker.UID))

		By("running a new Pod on the old worker, through the old kubeconfig")
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "after"},
			Spec:       corev1.PodSpec{NodeName: worker.Status.NodeRef.Name, Containers: []corev1.Container{{Name: "sleeper", Image: lab.pauseImage}}},
		}
		Eventually(ctx, func() error { return client.IgnoreAlreadyExists(oldKubeconfig.Create(ctx, pod)) }).Should(Succeed())
		Eventually(ctx, func() (*corev1.Pod, error) { return pod, oldKubeconfig.Get(ctx, client.ObjectKeyFromObject(pod), pod) }).Should(beReadyPod())
	})
})

var _ = Describe("A healthy server with snapshots in S3", Label("recovery", "rollback"), Ordered, func() {
	var (
		c        *cluster
		s3       *bucket
		snapshot string
	)

	BeforeAll(func(ctx context.Context) {
		nodeImage(ctx, lab.nextVersion)
		s3 = startBucket(ctx)
		c = createCluster(ctx, "back", clusterOptions{servers: 1, editControlPlane: func(spec *controlplanev1.KThreesControlPlaneSpec) {
			withSnapshots(spec)
			spec.Restore = &controlplanev1.Restore{ID: "from-git", Snapshot: "any"}
			// k3s makes its certificates when it first runs: as a service, or to restore.
			const lifetime = "CATTLE_NEW_SIGNED_CERT_EXPIRATION_DAYS"
			spec.KThreesConfigSpec.Files = []bootstrapv1.File{{Path: "/etc/default/k3s", Content: lifetime + "=3\n"}}
			spec.KThreesConfigSpec.Install.Env = map[string]bootstrapv1.BoundedString{lifetime: "3"}
		}})
		c.createSecret(ctx, "s3", s3.secretData())
		c.waitUntilReady(ctx, 1, 0)
		c.writeNote(ctx, "saved")
		snapshot = c.saveSnapshot(ctx)
		c.writeNote(ctx, "lost")
	})

	It("ignores the request that it was created with, and refuses a missing or damaged snapshot with its Machine untouched", func(ctx context.Context) {
		before := c.machineUIDs(ctx)
		c.awaitCondition(ctx, controlplanev1.RestoredCondition, "Ignored", "from-git")
		c.askForRestore(ctx, "missing", "no-such-snapshot")
		c.awaitCondition(ctx, controlplanev1.RestoredCondition, "Refused", "no-such-snapshot does not exist")
		folder := c.name + "/" + c.name + "/"
		s3.copyDamaged(folder+snapshot, folder+"damaged")
		c.askForRestore(ctx, "damaged", "damaged")
		c.awaitCondition(ctx, controlplanev1.RestoredCondition, "Refused", "its checksum does not fit")
		c.waitFor(ctx, outcome{servers: 1, most: 1})
		Expect(c.machineUIDs(ctx)).To(Equal(before))
		c.expectNotes(ctx, "saved", "lost")
	})

	It("is rolled back, with our controller killed in the middle", func(ctx context.Context) {
		old := c.serverNames(ctx, Default)
		c.askForRestore(ctx, "first", snapshot)
		c.awaitCondition(ctx, controlplanev1.RestoredCondition, "RemovingServers", "")
		killControlPlaneManager(ctx)
		c.waitFor(ctx, outcome{servers: 1, most: 1, gone: old})
		c.awaitCondition(ctx, controlplanev1.RestoredCondition, "Succeeded", "is in snapshot pre-restore-")
		c.waitUntilReady(ctx, 1, 0)
		c.expectNotes(ctx, "saved")
		Expect(s3.keys()).To(And(ContainElement(ContainSubstring("/pre-restore-")), Not(ContainElement(ContainSubstring("kthrees-restore")))))

		var userData corev1.Secret
		Expect(management.Get(ctx, client.ObjectKey{Namespace: c.name, Name: c.serverNames(ctx, Default)[0]}, &userData)).To(Succeed())
		Expect(strings.Contains(string(userData.Data["value"]), "bucket-secret")).To(BeFalse())
	})

	It("keeps later data when Git brings older requests back, and when the restored server reboots", func(ctx context.Context) {
		c.writeNote(ctx, "later")
		before := c.machineUIDs(ctx)
		for _, id := range []string{"from-git", "damaged", "first"} {
			c.askForRestore(ctx, id, snapshot)
			c.waitFor(ctx, outcome{servers: 1, most: 1})
		}
		mustRun(ctx, "docker", "restart", c.serverNames(ctx, Default)[0])
		c.expectNotes(ctx, "saved", "later")
		c.waitUntilReady(ctx, 1, 0)
		Expect(c.machineUIDs(ctx)).To(Equal(before))
	})

	It("is restored again after a restore has failed, and is not saved first if the request says so", func(ctx context.Context) {
		second, saved := c.saveSnapshot(ctx), s3.keys()
		c.writeNote(ctx, "lost")
		ask := func(id string) {
			c.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
				spec.Restore = &controlplanev1.Restore{ID: id, Snapshot: second, SaveCurrent: new(false)}
			})
		}
		ask("failing")
		c.awaitCondition(ctx, controlplanev1.RestoredCondition, "Restoring", "failing")
		doomed := c.servers(ctx, Default)[0]
		Expect(management.Delete(ctx, &doomed)).To(Succeed())
		c.awaitCondition(ctx, controlplanev1.RestoredCondition, "Failed", "give the request a new id")

		ask("again")
		c.awaitCondition(ctx, controlplanev1.RestoredCondition, "Succeeded", "again")
		c.waitFor(ctx, outcome{servers: 1, most: 1, gone: []string{doomed.Name}})
		c.waitUntilReady(ctx, 1, 0)
		c.expectNotes(ctx, "saved", "later")
		Expect(s3.keys()).To(Equal(saved))
	})

	It("is replaced before its short-lived certificates expire, once", func(ctx context.Context) {
		old := c.serverNames(ctx, Default)
		c.awaitCondition(ctx, controlplanev1.CertificatesValidCondition, "Expiring", old[0])
		Expect(c.controlPlane(ctx, Default).Status.Certificates).To(ContainElement(And(
			HaveField("Name", old[0]), HaveField("Expiry.Time", BeTemporally("~", time.Now().AddDate(0, 0, 3), 2*time.Hour)))))
		c.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.Rollout.Before.CertificatesExpiryDays = new(int32(7))
		})
		c.waitFor(ctx, outcome{servers: 1, most: 2, gone: old})
		c.awaitCondition(ctx, controlplanev1.CertificatesValidCondition, "Expiring", c.serverNames(ctx, Default)[0])
		c.awaitCondition(ctx, controlplanev1.SettledCondition, "Settled", "")
	})

	It("starts no upgrade until a snapshot is in S3", func(ctx context.Context) {
		old := c.serverNames(ctx, Default)
		s3.accessKey.Store("another-key")
		template := c.newMachineTemplate(ctx, "-next", nodeImage(ctx, lab.nextVersion))
		c.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.Rollout.SnapshotBeforeUpgrade, spec.Version, spec.MachineTemplate.Spec.InfrastructureRef.Name = new(true), lab.nextVersion, template
		})
		c.awaitCondition(ctx, controlplanev1.SettledCondition, "SnapshotFailed", "Access Denied")
		Expect(c.serverNames(ctx, Default)).To(Equal(old))
		s3.accessKey.Store("first-key")
		c.waitFor(ctx, outcome{servers: 1, most: 2, gone: old})
		Expect(s3.keys()).To(ContainElement(ContainSubstring("/pre-upgrade-" + old[0])))
		c.expectNotes(ctx, "saved", "later")
	})
})
