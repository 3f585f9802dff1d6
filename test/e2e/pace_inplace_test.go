package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

// paceFigures holds those of all the pace specs that have run.
var paceFigures = map[string]float64{}

func writePace(figures map[string]float64) {
	GinkgoHelper()
	maps.Copy(paceFigures, figures)
	encoded, err := json.Marshal(paceFigures)
	Expect(err).NotTo(HaveOccurred())
	By(string(encoded))
	Expect(os.MkdirAll(*artifacts, 0o755)).To(Succeed())
	Expect(os.WriteFile(filepath.Join(*artifacts, "pace.json"), encoded, 0o644)).To(Succeed())
}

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

// These are measurements for `make bench`. They judge no figure.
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

	It("is measured on three servers, beside their replacement", func(ctx context.Context) {
		_, url := startMirror(ctx)
		c := createCluster(ctx, "upgrade", clusterOptions{servers: 3, editControlPlane: inPlace})
		c.waitUntilReady(ctx, 3, 0)
		timed := func(change func(*controlplanev1.KThreesControlPlaneSpec)) float64 {
			began := time.Now()
			c.edit(ctx, change)
			Eventually(ctx, func(g Gomega) string { return c.settled(ctx, g).Reason }).WithPolling(200 * time.Millisecond).WithTimeout(longWait).Should(Equal("Settled"))
			return time.Since(began).Seconds()
		}
		upgrade := timed(func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.Version = lab.nextVersion
			downloadFrom(url)(&spec.KThreesConfigSpec)
		})
		c.expectKubelets(ctx, lab.nextVersion, 110)

		old, template := c.serverNames(ctx, Default), c.newMachineTemplate(ctx, "-next", nodeImage(ctx, lab.nextVersion))
		replace := timed(func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.Rollout.Strategy.Type, spec.MachineTemplate.Spec.InfrastructureRef.Name = controlplanev1.RollingUpdateStrategy, template
			spec.KThreesConfigSpec.AgentConfig.AirGapped, spec.KThreesConfigSpec.Install.ArtifactURL = new(true), ""
		})
		c.waitFor(ctx, outcome{servers: 3, most: 3, gone: old})
		writePace(map[string]float64{"upgradeInPlaceSeconds": upgrade, "upgradeByReplacementSeconds": replace, "upgradeInPlaceRatio": upgrade / replace})
	})
})
