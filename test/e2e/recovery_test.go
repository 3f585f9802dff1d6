package e2e

import (
	"context"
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
		s3.addSibling(c)
		c.createSecret(ctx, "s3", s3.secretData())
		c.waitUntilReady(ctx, 3, 1)
	})

	It("keeps two rounds of scheduled snapshots in its own folder, and lists them beside one on demand", func(ctx context.Context) {
		folder := c.folder()
		Eventually(ctx, func(g Gomega) *controlplanev1.SnapshotStatus { return c.controlPlane(ctx, g).Status.LastSnapshot }).
			Should(HaveField("Location", HavePrefix("s3://"+bucketName+"/"+folder+"etcd-snapshot-")))
		oldest := s3.keysIn(folder)[0]
		Eventually(ctx, s3.keysIn).WithArguments(folder).WithTimeout(longWait / 2).Should(And(HaveLen(6), Not(ContainElement(oldest)), HaveEach(HaveSuffix(".zip"))))
		c.expectOnlyOwnSnapshots(ctx, c.controlPlane(ctx, Default).Status.LastSnapshot.Name)
		name := c.saveSnapshot(ctx)
		Expect(c.plugin(ctx, "snapshot", "list", c.name)).To(And(ContainSubstring(name), ContainSubstring("etcd-snapshot-")))
		Expect(c.plugin(ctx, "status", c.name)).To(And(MatchRegexp(` Leader +true`), ContainSubstring("Last snapshot: s3://")))
	})

	It("shows wrong credentials in a condition, and takes new ones without a rollout", func(ctx context.Context) {
		servers := c.serverNames(ctx, Default)
		s3.admitOnly(ctx, secondKey)
		c.awaitCondition(ctx, controlplanev1.SnapshotsCurrentCondition, "SnapshotFailed", "Access Denied")
		Expect(c.plugin(ctx, "snapshot", "save", c.name)).Error().To(MatchError(ContainSubstring("Access Denied")))

		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: c.name, Name: "s3"}, StringData: s3.secretData()}
		secret.StringData["etcd-s3-secret-key"] = "mistyped"
		Expect(management.Update(ctx, secret)).To(Succeed())
		Expect(c.plugin(ctx, "snapshot", "list", c.name)).Error().To(MatchError(ContainSubstring("signature")))

		secret.StringData = s3.secretData()
		Expect(management.Update(ctx, secret)).To(Succeed())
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
		destroyed := time.Now()
		settled := func(g Gomega) metav1.Condition { return c.settled(ctx, g) }
		silent := And(HaveField("Reason", "APIServerUnreachable"), HaveField("Message", askOnlyForPatience()))
		Eventually(ctx, settled).Should(silent)

		By("asking for a restore too early, and withdrawing it while it waits to save the cluster")
		c.askForRestore(ctx, "early", snapshot)
		c.awaitCondition(ctx, controlplanev1.SettledCondition, "WaitingForSnapshot", "")
		c.expectServersStay(ctx, max(lastingSilence-90*time.Second-time.Since(destroyed), 10*time.Second), old...)
		c.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) { spec.Restore = nil })
		Eventually(ctx, settled).Should(silent)

		By("waiting for the advice, in which the way that loses data comes last")
		Eventually(ctx, settled).WithTimeout(lastingSilence).Should(HaveField("Message", MatchRegexp(`(?s)k3s recover.*clusterctl k3s restore`)))
		Expect(c.plugin(ctx, "snapshot", "list", c.name)).To(ContainSubstring(snapshot))
		warning, err := c.plugin(ctx, "restore", c.name, "--snapshot", snapshot)
		Expect(err).To(MatchError(ContainSubstring("not confirmed")))
		Expect(warning).To(And(ContainSubstring("loses all that was written"), ContainSubstring(old[0])))
		Expect(c.restore(ctx, snapshot)).To(MatchRegexp(` is restored.*was not saved.*$`))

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
		s3.copyDamaged(c.folder()+snapshot, c.folder()+"damaged")
		c.askForRestore(ctx, "damaged", "damaged")
		c.awaitCondition(ctx, controlplanev1.RestoredCondition, "Refused", "its checksum does not fit")
		c.waitFor(ctx, outcome{servers: 1, most: 1})
		Expect(c.machineUIDs(ctx)).To(Equal(before))
		c.expectNotes(ctx, "saved", "lost")
	})

	It("keeps a request waiting while S3 denies access or the machine template is missing", func(ctx context.Context) {
		s3.admitOnly(ctx, secondKey)
		c.askForRestore(ctx, "first", snapshot)
		c.expectStillChecking(ctx, "Access Denied")
		c.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.MachineTemplate.Spec.InfrastructureRef.Name = c.name + "-late"
		})
		s3.admitOnly(ctx, firstKey)
		c.expectStillChecking(ctx, c.name+"-late")
	})

	It("is rolled back, with our controller killed in the middle", func(ctx context.Context) {
		old := c.serverNames(ctx, Default)
		c.askForRestore(ctx, "first", snapshot)
		c.newMachineTemplate(ctx, "-late", nodeImage(ctx, lab.version))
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
		host(c.serverNames(ctx, Default)[0]).reboot(ctx)
		c.expectNotes(ctx, "saved", "later")
		c.waitUntilReady(ctx, 1, 0)
		Expect(c.machineUIDs(ctx)).To(Equal(before))
	})

	It("is restored again after a restore has failed, and is not saved first if the request says so", func(ctx context.Context) {
		second, saved := c.saveSnapshot(ctx), s3.keys()
		c.writeNote(ctx, "lost")
		seen := c.revision(ctx)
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
		Expect(c.revision(ctx)).To(BeNumerically(">", seen))
	})

	It("returns to the older snapshot with a higher revision, and with --save-current=false does not wait for a silent server", func(ctx context.Context) {
		old, seen := c.serverNames(ctx, Default), c.revision(ctx)
		host(old[0]).sh(ctx, "systemctl stop k3s")
		Expect(c.restore(ctx, snapshot, "--save-current=false", "--wait=false")).To(ContainSubstring("Asked for restore"))
		Eventually(ctx, func(g Gomega) []string { return c.serverNames(ctx, g) }).ShouldNot(ContainElement(old[0]))
		c.waitFor(ctx, outcome{servers: 1, most: 1, gone: old})
		c.waitUntilReady(ctx, 1, 0)
		c.expectNotes(ctx, "saved")
		Expect(c.revision(ctx)).To(BeNumerically(">", seen))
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

	It("starts no upgrade while S3 denies access", func(ctx context.Context) {
		old := c.serverNames(ctx, Default)
		s3.admitOnly(ctx, secondKey)
		template := c.newMachineTemplate(ctx, "-next", nodeImage(ctx, lab.nextVersion))
		c.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.Rollout.SnapshotBeforeUpgrade, spec.Version, spec.MachineTemplate.Spec.InfrastructureRef.Name = new(true), lab.nextVersion, template
		})
		c.awaitCondition(ctx, controlplanev1.SettledCondition, "SnapshotFailed", "Access Denied")
		c.expectServersStay(ctx, 10*time.Second, old...)
	})
})

var _ = Describe("A server whose successor gets the same Node name", Label("recovery", "reused-name"), func() {
	It("is restored, and the new server keeps its Node and its etcd member", func(ctx context.Context) {
		const name = "metal-0"
		s3 := startBucket(ctx)
		c := createCluster(ctx, "reuse", clusterOptions{servers: 1, editControlPlane: func(spec *controlplanev1.KThreesControlPlaneSpec) {
			withSnapshots(spec)
			config := &spec.KThreesConfigSpec
			config.AgentConfig.NodeName = name
			// The Docker provider looks for a Node by its container's name, so this one has to initialize itself.
			config.ServerConfig.CloudProviderName = new("")
			config.PreK3sCommands = setOwnProviderID
		}})
		c.createSecret(ctx, "s3", s3.secretData())
		c.waitUntilReady(ctx, 1, 0)
		c.writeNote(ctx, "saved")
		snapshot, old := c.saveSnapshot(ctx), c.serverNames(ctx, Default)
		c.writeNote(ctx, "lost")

		c.askForRestore(ctx, "same-name", snapshot)
		c.awaitCondition(ctx, controlplanev1.RestoredCondition, "Succeeded", "same-name")
		c.expectNotes(ctx, "saved")
		server := c.awaitNewServer(ctx, old...)
		whole := func(g Gomega) {
			members, nodes := etcdMembers(ctx, g, server), c.nodes(ctx, g)
			g.Expect(members).To(ConsistOf(HaveField("Node()", name)))
			g.Expect(nodes).To(HaveLen(1), "the new server has no Node")
			g.Expect(nodes[0].DeletionTimestamp).To(BeNil())
			g.Expect(nodes[0].Annotations).To(HaveKeyWithValue("etcd.k3s.cattle.io/node-name", members[0].Name))
			g.Expect(nodes[0].Spec.ProviderID).To(HaveSuffix(server), "Cluster API pairs a Machine and its Node by the providerID")
		}
		Eventually(ctx, whole).Should(Succeed())
		c.waitUntilReady(ctx, 1, 0)
		c.awaitCondition(ctx, controlplanev1.SettledCondition, "Settled", "")
		Consistently(ctx, whole).WithTimeout(20 * time.Second).Should(Succeed())
	})
})
