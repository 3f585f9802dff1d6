package e2e

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

var _ = Describe("A server with a troublesome bucket", Label("recovery", "bucket"), Ordered, ContinueOnFailure, func() {
	var (
		c                      *cluster
		s3                     *bucket
		old, snapshot, upgrade string
	)
	askForUpgrade := func(ctx context.Context) {
		c.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.Rollout.SnapshotBeforeUpgrade, spec.Version, spec.MachineTemplate.Spec.InfrastructureRef.Name = new(true), lab.nextVersion, upgrade
		})
	}

	BeforeAll(func(ctx context.Context) {
		image := nodeImage(ctx, lab.nextVersion)
		s3 = startBucket(ctx)
		c = createCluster(ctx, "bucket", clusterOptions{servers: 1, editControlPlane: withSnapshots})
		s3.addSibling(c)
		c.createSecret(ctx, "s3", s3.secretData())
		upgrade = c.newMachineTemplate(ctx, "-next", image)
		c.waitUntilReady(ctx, 1, 0)
		c.writeNote(ctx, "saved")
		old, snapshot = c.serverNames(ctx, Default)[0], c.saveSnapshot(ctx)
	})

	It("lists no snapshot of a folder whose name starts with its own", func(ctx context.Context) {
		c.expectOnlyOwnSnapshots(ctx, snapshot)
	})

	It("refuses a corrupt database whose checksum fits, with the manager and the Machine untouched", func(ctx context.Context) {
		machines, restarts := c.machineUIDs(ctx), controlPlaneManagerRestarts(ctx, Default)
		s3.copyCorrupt(c.folder()+snapshot, c.folder()+"corrupt")
		// A manager that the file does crash would otherwise crash in all later specs too.
		DeferCleanup(func(ctx context.Context) {
			Expect(s3.client.RemoveObject(ctx, bucketName, c.folder()+"corrupt", minio.RemoveObjectOptions{})).To(Succeed())
		})

		c.askForRestore(ctx, "corrupt", "corrupt")
		Eventually(ctx, func(g Gomega) string {
			if !maps.Equal(controlPlaneManagerRestarts(ctx, g), restarts) {
				StopTrying("the control-plane manager has restarted").Now()
			}
			return c.condition(ctx, g, controlplanev1.RestoredCondition).Reason
		}).Should(Equal("Refused"))
		Expect(c.condition(ctx, Default, controlplanev1.RestoredCondition).Message).NotTo(ContainSubstring("checksum does not fit"))
		c.expectServersStay(ctx, 10*time.Second, old)
		Expect(controlPlaneManagerRestarts(ctx, Default)).To(Equal(restarts))
		Expect(c.machineUIDs(ctx)).To(Equal(machines))
	})

	It("keeps its version when a restore with --version is refused", func(ctx context.Context) {
		s3.copyDamaged(c.folder()+snapshot, c.folder()+"damaged")
		_, err := c.restore(ctx, "damaged", "--version", lab.nextVersion)
		Expect(err).To(MatchError(ContainSubstring("Refused")))
		Eventually(ctx, func(g Gomega) string { return c.controlPlane(ctx, g).Spec.Version }).Should(Equal(lab.version))
		c.expectServersStay(ctx, 10*time.Second, old)
	})

	It("retries a refused upload ever more slowly, and keeps at most two copies on the server", func(ctx context.Context) {
		s3.refuseUploads()
		askForUpgrade(ctx)
		c.awaitCondition(ctx, controlplanev1.SettledCondition, "SnapshotFailed", "")
		Eventually(ctx, s3.refusedAttempts).Should(HaveLen(2))
		attempts := s3.refusedAttempts()
		Expect(attempts[1].Sub(attempts[0])).To(BeNumerically(">", 50*time.Second))

		By("seeing that the second pause is longer than the first")
		c.expectServersStay(ctx, 100*time.Second-time.Since(attempts[1]), old)
		Expect(s3.refusedAttempts()).To(HaveLen(2))

		By("causing two more attempts, since an edit ends the pause")
		for attempt := 3; attempt <= 4; attempt++ {
			c.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
				spec.RemediationStrategy.MaxRetry = new(int32(attempt))
			})
			Eventually(ctx, s3.refusedAttempts).Should(HaveLen(attempt))
			c.awaitCondition(ctx, controlplanev1.SettledCondition, "SnapshotFailed", "")
			// The bucket takes requests that come sooner for retries within one attempt.
			c.expectServersStay(ctx, 25*time.Second, old)
		}
		files := strings.Fields(host(old).sh(ctx, "find /var/lib/rancher/k3s/server /var/tmp /tmp -type f -name 'pre-upgrade*' -not -path '*/.metadata/*'"))
		Expect(files).To(HaveLen(2))
	})

	It("upgrades after an upload that outlasts the load balancer's idle timeout", func(ctx context.Context) {
		// The Docker provider's load balancer closes a connection after 50 seconds of silence.
		s3.acceptUploadsSlowly(65 * time.Second)
		askForUpgrade(ctx)
		By("ending the pause that the refused uploads have left")
		c.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) { spec.RemediationStrategy.MaxRetry = nil })
		Eventually(ctx, func(g Gomega) []string {
			if s3.delayedUploads() > 1 {
				StopTrying("the slow upload was given up, and begun again").Now()
			}
			return c.serverNames(ctx, g)
		}).WithTimeout(longWait / 2).ShouldNot(ConsistOf(old))
		Expect(s3.delayedUploads()).To(Equal(1))
		Expect(s3.keys()).To(ContainElement(And(HavePrefix(c.folder()+"pre-upgrade"), ContainSubstring(old))))
		c.waitFor(ctx, outcome{servers: 1, most: 2, gone: []string{old}})
		c.expectNotes(ctx, "saved")
	})

	It("leaves the token that its snapshots need when it is deleted", func(ctx context.Context) {
		var token corev1.Secret
		Expect(management.Get(ctx, c.key("-token"), &token)).To(Succeed())
		c.delete(ctx)

		Eventually(ctx, func(g Gomega) []string { return c.objects(ctx, g) }).
			Should(ContainElements("secret/s3", MatchRegexp("^secret/"+c.name+"-snapshot-token-[0-9a-f]+$")))
		var secrets corev1.SecretList
		Eventually(ctx, func() (int, error) {
			err := management.List(ctx, &secrets, client.InNamespace(c.name))
			return len(secrets.Items), err
		}).Should(Equal(2), "only the S3 Secret and the token may stay")
		kept := secrets.Items[slices.IndexFunc(secrets.Items, func(s corev1.Secret) bool { return s.Name != "s3" })]
		Expect(kept.OwnerReferences).To(BeEmpty())
		Expect(slices.Equal(kept.Data["value"], token.Data["value"])).To(BeTrue(), "Secret %s does not hold the token", kept.Name)
	})
})

// controlPlaneManagerRestarts changes when a Pod is replaced, and when its container restarts.
func controlPlaneManagerRestarts(ctx context.Context, g Gomega) map[types.UID]int32 {
	var pods corev1.PodList
	g.Expect(management.List(ctx, &pods, client.InNamespace(controlPlaneNamespace))).To(Succeed())
	restarts := map[types.UID]int32{}
	for _, pod := range pods.Items {
		for _, container := range pod.Status.ContainerStatuses {
			restarts[pod.UID] += container.RestartCount
		}
	}
	g.Expect(restarts).NotTo(BeEmpty())
	return restarts
}
