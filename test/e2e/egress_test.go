package e2e

import (
	"context"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

var _ = Describe("Three servers with egress-selector-mode: pod", Label("lifecycle", "egress"), func() {
	It("keep their tunnels while they are probed, and scale down through the fallback", func(ctx context.Context) {
		c := createCluster(ctx, "egress", clusterOptions{servers: 3, editControlPlane: func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.KThreesConfigSpec.ServerConfig.ExtraConfig = map[string]apiextensionsv1.JSON{"egress-selector-mode": {Raw: []byte(`"pod"`)}}
		}})
		c.waitUntilReady(ctx, 3, 0)
		writes, servers := c.startWriter(ctx), c.serverNames(ctx, Default)

		// Tunnels do fail while servers start. A cluster at rest is probed about once a minute.
		since := "@" + strconv.FormatInt(time.Now().Unix(), 10)
		Consistently(ctx, func(g Gomega) {
			for _, server := range servers {
				g.Expect(host(server).try(ctx, `journalctl --unit k3s --since "$1" >/tmp/journal; sed -n '/Remotedialer proxy error/p' /tmp/journal`, since)).
					To(BeEmpty(), "on "+server)
			}
		}).WithTimeout(75 * time.Second).WithPolling(5 * time.Second).Should(Succeed())
		for _, server := range servers {
			Expect(host(server).try(ctx, "journalctl --unit k3s | grep -c Remotedialer")).Error().NotTo(HaveOccurred(), "the journal of %s tells nothing of tunnels", server)
		}
		Expect(c.condition(ctx, Default, controlplanev1.EtcdAccessibleCondition).Reason).To(Equal("Fallback"))

		c.scale(ctx, 1)
		c.waitFor(ctx, outcome{servers: 1, most: 3})
		writes.expectNoWriteLost(ctx, c)
	})
})
