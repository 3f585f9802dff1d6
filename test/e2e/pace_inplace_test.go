package e2e

import (
	"context"
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

// timeAway gives the longest time for which a server takes no write during some work. It asks ten times a second, past the load balancer.
func (c *cluster) timeAway(ctx context.Context, server host, work func()) time.Duration {
	config := c.restConfig(ctx, Default)
	config.Host, config.QPS, config.Timeout = "https://"+server.address(ctx)+":6443", -1, time.Second
	notes := kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps(metav1.NamespaceDefault)
	working, stop := context.WithCancel(ctx)
	defer stop()
	away := make(chan time.Duration, 1)
	go func() {
		var longest time.Duration
		for last, failing := time.Now(), false; ctx.Err() == nil && (working.Err() == nil || failing); time.Sleep(100 * time.Millisecond) {
			_, err := notes.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "pace-"}}, metav1.CreateOptions{})
			if failing = err != nil; !failing {
				longest, last = max(longest, time.Since(last)), time.Now()
			}
		}
		away <- longest
	}()
	work()
	stop()
	return <-away
}

// This is a measurement for `make bench`. It judges no figure.
var _ = Describe("The pace of an upgrade in place", Label("pace", "pace-in-place"), func() {
	It("is measured on one server, beside bare restarts", func(ctx context.Context) {
		_, url := startMirror(ctx)
		c := createCluster(ctx, "away", clusterOptions{servers: 1, editControlPlane: inPlace})
		c.waitUntilReady(ctx, 1, 0)
		server := host(c.serverNames(ctx, Default)[0])
		var bare []time.Duration
		restart := func() {
			bare = append(bare, c.timeAway(ctx, server, func() { server.sh(ctx, "systemctl restart k3s; sleep 15") }))
		}
		restart()
		restart()
		upgrade := c.timeAway(ctx, server, func() {
			c.update(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
				spec.Version = lab.nextVersion
				downloadFrom(url)(&spec.KThreesConfigSpec)
			})
		})
		restart()
		By(fmt.Sprint("bare restarts: ", bare))
		slices.Sort(bare)
		writePace(map[string]float64{"restartAwaySeconds": bare[1].Seconds(), "upgradeAwaySeconds": upgrade.Seconds(), "upgradeAwayRatio": upgrade.Seconds() / bare[1].Seconds()})
	})
})
