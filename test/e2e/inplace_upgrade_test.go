package e2e

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

var _ = Describe("One server whose new version fails", Label("in-place", "datastore-undo"), func() {
	It("goes back with its datastore, although the host loses power during the undo", func(ctx context.Context) {
		_, url := startMirror(ctx)
		s3 := startBucket(ctx)
		c := createCluster(ctx, "undo", clusterOptions{servers: 1, editControlPlane: withSnapshots})
		c.createSecret(ctx, "s3", s3.secretData())
		c.waitUntilReady(ctx, 1, 0)
		server := host(c.serverNames(ctx, Default)[0])
		c.writeNote(ctx, "saved")
		c.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			inPlace(spec)
			spec.Version, spec.Rollout.InPlace.Artifacts = lab.nextVersion, &controlplanev1.Artifacts{URL: url}
			spec.Rollout.SnapshotBeforeUpgrade = new(true)
			spec.Rollout.InPlace.PostCommands = []string{"until [ -e /srv/fail ]; do sleep 1; done; exit 3"}
		})
		c.expectKubelets(ctx, lab.nextVersion, 110)
		Expect(s3.keysIn(c.folder())).To(ContainElement(ContainSubstring("pre-upgrade")))
		c.writeNote(ctx, "lost")
		running := server.k3sProcess(ctx)
		server.sh(ctx, "touch /srv/fail")
		Eventually(ctx, server.k3sProcess).WithPolling(100 * time.Millisecond).ShouldNot(Equal(running))
		server.reboot(ctx, "--time=0")

		Expect(c.awaitUpdates(ctx, "UpdateUndone")).To(And(ContainSubstring("postCommands[0]"), ContainSubstring("Its datastore went back too")))
		c.expectKubelets(ctx, lab.version, 110)
		c.expectNotes(ctx, "saved")

		By("trying again once the spec has changed")
		c.update(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) { spec.Rollout.InPlace.PostCommands = nil })
		c.expectKubelets(ctx, lab.nextVersion, 110)

		By("replacing it for a new machine template, once that is allowed")
		template := c.newMachineTemplate(ctx, "-next", nodeImage(ctx, lab.nextVersion))
		c.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.MachineTemplate.Spec.InfrastructureRef.Name = template
		})
		Expect(c.awaitUpdates(ctx, "NeedsNewHost")).To(ContainSubstring(template))
		c.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) { spec.Rollout.InPlace.AllowReplacement = new(true) })
		c.waitFor(ctx, outcome{servers: 1, most: 2, gone: []string{string(server)}})
		c.expectNotes(ctx, "saved")
	})
})

// expectUpdatedInPlace gives the server of a cluster that another release has made a new version and a setting, and restarts its worker.
func (c *cluster) expectUpdatedInPlace(ctx context.Context) {
	GinkgoHelper()
	_, url := startMirror(ctx)
	s := c.watch(ctx)
	worker := c.workerHosts(ctx)[0]
	before := worker.k3sProcess(ctx)
	c.update(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
		inPlace(spec)
		kubeletArgs("max-pods=50")(spec)
		spec.Version, spec.Rollout.InPlace.Artifacts, spec.Restart = lab.nextVersion, &controlplanev1.Artifacts{URL: url}, &controlplanev1.Restart{ID: "once"}
	})
	c.expectKubelets(ctx, lab.nextVersion, 50, s.server(ctx))
	Expect(worker.k3sProcess(ctx)).NotTo(Equal(before))
	s.expectNothingLost(ctx, restartGap)
}
