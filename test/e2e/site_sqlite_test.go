package e2e

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

var _ = Describe("One server on SQLite", Label("site", "sqlite"), Ordered, func() {
	var (
		s      *site
		s3     *bucket
		backup string
	)
	expectSQLite := func(ctx context.Context) {
		GinkgoHelper()
		s.waitUntilReady(ctx, 1, 0)
		s.awaitCondition(ctx, controlplanev1.SettledCondition, "Settled", "")
		Expect(s.controlPlane(ctx, Default).Status.Datastore).To(Equal("SQLite"))
		s.server(ctx).sh(ctx, "cd /var/lib/rancher/k3s/server/db; test -s state.db; test ! -e etcd/member")
	}

	BeforeAll(func(ctx context.Context) {
		s3 = startBucket(ctx)
		_, mirror := startMirror(ctx)
		c := createCluster(ctx, "lite", clusterOptions{servers: 1, editControlPlane: func(spec *controlplanev1.KThreesControlPlaneSpec) {
			inPlace(spec)
			withSnapshots(spec)
			spec.InitialDatastore, spec.Rollout.InPlace.Artifacts, spec.Rollout.SnapshotBeforeUpgrade = "SQLite", &controlplanev1.Artifacts{URL: mirror}, new(true)
			snapshots := &spec.KThreesConfigSpec.ServerConfig.EtcdSnapshots
			snapshots.Schedule, snapshots.Retention = "@every 30s", new(int32(2))
		}})
		c.createSecret(ctx, "s3", s3.secretData())
		c.waitUntilReady(ctx, 1, 0)
		s = c.watch(ctx)
	})

	It("is upgraded in place, after a backup", func(ctx context.Context) {
		expectSQLite(ctx)
		Expect(s.secretValue(ctx, "-k3s-birth", "value")).To(ContainSubstring(`"format":2`))
		Expect(s.controlPlane(ctx, Default).Status.Certificates).To(ContainElement(And(HaveField("Kind", "Machine"), HaveField("Estimated", HaveValue(BeFalse())))))
		s.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) { spec.Version = lab.nextVersion })
		s.awaitUpdates(ctx, "Updated")
		s.expectKubelets(ctx, lab.nextVersion, 110)
		Expect(s3.keys()).To(ContainElement(ContainSubstring("/pre-upgrade-")))
		s.expectNothingLost(ctx, restartGap)
		s.stopAsking()
	})

	It("is backed up on schedule, and keeps two of those", func(ctx context.Context) {
		scheduled := func() []string { return s3.keysIn(s.folder() + "scheduled-") }
		Eventually(ctx, scheduled).ShouldNot(BeEmpty())
		oldest := scheduled()[0]
		Eventually(ctx, scheduled).Should(And(HaveLen(2), Not(ContainElement(oldest))))
		Expect(s.controlPlane(ctx, Default).Status.LastSnapshot.Location).To(HavePrefix("s3://"))
		s.awaitCondition(ctx, controlplanev1.SnapshotsCurrentCondition, "Current", "")
	})

	It("is restored in place from a backup on demand", func(ctx context.Context) {
		s.writeNote(ctx, "saved")
		backup = s.saveSnapshot(ctx)
		s.writeNote(ctx, "lost")
		seen := s.revision(ctx)
		Expect(s.plugin(ctx, "snapshot", "list", s.name)).To(ContainSubstring(backup))
		Expect(s.restore(ctx, backup, "--in-place")).To(ContainSubstring(" is restored"))
		expectSQLite(ctx)
		s.expectNotes(ctx, "saved")
		Expect(s.revision(ctx)).To(BeNumerically(">", seen+1_000_000))
	})

	It("is not remediated when its host is lost, and is restored onto a new one", func(ctx context.Context) {
		old := s.serverNames(ctx, Default)
		s.writeNote(ctx, "lost")
		seen, template := s.revision(ctx), s.newMachineTemplate(ctx, "-next", nodeImage(ctx, lab.nextVersion))
		check := healthCheck(s.name, s.name, "cluster.x-k8s.io/control-plane", corev1.NodeReady, corev1.ConditionUnknown)
		Eventually(ctx, func() error { return management.Create(ctx, check) }).Should(Succeed())
		mustRun(ctx, "kubectl", "annotate", "--namespace", s.name, "machine", old[0], "cluster.x-k8s.io/remediate-machine=")
		s.awaitCondition(ctx, controlplanev1.SettledCondition, "OnlyServer", "SQLite")
		mustRun(ctx, "docker", "rm", "--force", "--volumes", old[0])
		s.expectServersStay(ctx, 10*time.Second, old...)
		Expect(management.Delete(ctx, check)).To(Succeed())

		s.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.MachineTemplate.Spec.InfrastructureRef.Name = template
		})
		Expect(s.restore(ctx, backup, "--save-current=false")).To(ContainSubstring(" is restored"))
		expectSQLite(ctx)
		Expect(s.serverNames(ctx, Default)).NotTo(ContainElement(old[0]))
		s.expectNotes(ctx, "saved")
		Expect(s.revision(ctx)).To(BeNumerically(">", seen))
	})

	It("moves to etcd, and grows to three servers", func(ctx context.Context) {
		first, writes, seen := s.serverNames(ctx, Default)[0], s.startWriter(ctx), s.revision(ctx)
		s.scale(ctx, 3)
		Eventually(ctx, func(g Gomega) *controlplanev1.OperationStatus { return s.controlPlane(ctx, g).Status.Operation }).Should(HaveField("Kind", "MigrateToEtcd"))
		Expect(s.awaitOperation(ctx, "Succeeded", "MoveData")).To(ContainSubstring("pre-migration-"))
		s.waitFor(ctx, outcome{servers: 3, most: 3})
		Expect(s.serverNames(ctx, Default)).To(ContainElement(first))
		Expect(s.controlPlane(ctx, Default).Status.Datastore).To(Equal("Etcd"))
		Expect(s.secretValue(ctx, "-k3s-birth", "value")).To(ContainSubstring(`"format":1`))
		Expect(s.revision(ctx)).To(BeNumerically(">", seen))
		s.expectNotes(ctx, "saved")
		writes.allowGap(undoGap)
		writes.expectNoWriteLost(ctx, s.cluster)
	})
})
