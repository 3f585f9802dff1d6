package e2e

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

// systemd boots the host, so OpenRC is told that it has, and systemctl is put out of reach.
const useOpenRC = `mkdir -p /run/openrc /etc/logrotate.d && touch /run/openrc/softlevel && rc-status && mv /bin/systemctl /opt/ &&
rm -f /etc/init.d/cgroups && cp /etc/lab/50-lab-server.yaml /etc/rancher/k3s/config.yaml.d/`

var _ = Describe("A server whose k3s runs under OpenRC", Label("bootstrap", "openrc"), func() {
	It("is replaced in a rollout, and stays down once etcd has marked it as removed", func(ctx context.Context) {
		image := imageWith(ctx, "openrc")
		c := createCluster(ctx, "openrc", clusterOptions{servers: 1,
			editControlPlane: func(spec *controlplanev1.KThreesControlPlaneSpec) {
				spec.KThreesConfigSpec.PreK3sCommands = append(spec.KThreesConfigSpec.PreK3sCommands, useOpenRC)
			},
			editObject: func(object *unstructured.Unstructured) bool {
				useImage(object, image)
				return true
			},
		})
		c.waitUntilReady(ctx, 1, 0)
		old := c.serverNames(ctx, Default)
		c.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) { spec.Rollout.After = new(metav1.Now()) })
		c.waitFor(ctx, outcome{servers: 1, most: 2, gone: old})

		By("undoing a bad update in place, and taking a good one")
		c.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			inPlace(spec)
			kubeletArgs(misspeltFlag)(spec)
		})
		Expect(c.awaitUpdates(ctx, "UpdateUndone")).To(ContainSubstring("unknown flag: --max-podz"))
		c.update(ctx, kubeletArgs("max-pods=50"))
		c.expectKubelets(ctx, lab.version, 50)

		const tombstone = "/var/lib/rancher/k3s/server/db/etcd/tombstone"
		server := host(c.serverNames(ctx, Default)[0])
		Expect(server.sh(ctx, `cat "/proc/$(cat /run/openrc/options/k3s/child_pid)/cgroup"`)).NotTo(ContainSubstring("kubepods"), "k3s would end with the Pod that updated it")
		server.sh(ctx, `touch "$1"; kill -9 "$(cat /run/openrc/options/k3s/child_pid)"`, tombstone)
		Eventually(ctx, func() string {
			return server.sh(ctx, "grep -c 'This server was removed from etcd' /var/log/k3s.log || true")
		}).WithTimeout(time.Minute).Should(MatchRegexp(`^([2-9]|\d\d)$`))

		By("starting again once the mark is gone")
		server.sh(ctx, `rm "$1"`, tombstone)
		Eventually(ctx, func() (string, error) {
			return server.try(ctx, "kubectl --kubeconfig /etc/rancher/k3s/k3s.yaml get --raw /readyz")
		}).Should(Equal("ok"))
	})
})
