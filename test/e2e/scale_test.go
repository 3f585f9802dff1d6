package e2e

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

var _ = Describe("A cluster of one server", Label("lifecycle", "scale"), Ordered, scaleSpecs)

// Before v1.14, Cluster API tells in another way that a Machine waits for its hook, and drains it again on each pass.
var _ = Describe("A cluster of one server under an older Cluster API", Label("drop-in", "older-core"), Ordered, func() {
	BeforeAll(func(ctx context.Context) {
		useSecondCluster(ctx)
		version := mustRun(ctx, lab.script, "older-core")
		mustRun(ctx, "clusterctl", "init", "--core", "cluster-api:"+version, "--bootstrap", "k3s", "--control-plane", "k3s", "--infrastructure", "docker", "--wait-providers")
		Expect(mustRun(ctx, "kubectl", "get", "deployments", "--namespace", "capi-system", "--output", "jsonpath={..image}")).To(ContainSubstring(":v1.13."))
	})
	scaleSpecs()
})

func scaleSpecs() {
	var (
		c      *cluster
		writes *writer
	)

	BeforeAll(func(ctx context.Context) {
		c = createCluster(ctx, "scale", clusterOptions{servers: 1})
		c.waitUntilReady(ctx, 1, 0)
		writes = c.startWriter(ctx)
	})
	JustAfterEach(func(ctx context.Context) { writes.expectNoWriteLost(ctx, c) })

	It("scales to three", func(ctx context.Context) {
		c.scale(ctx, 3)
		c.waitFor(ctx, outcome{servers: 3, most: 3})
		Expect(c.condition(ctx, Default, controlplanev1.EtcdAccessibleCondition).Reason).To(Equal("Direct"))
	})

	It("scales back to one, starting with the Machine that is marked", func(ctx context.Context) {
		// Unmarked, the newest would be the one to stay.
		var newest clusterv1.Machine
		for _, machine := range c.servers(ctx, Default) {
			if newest.CreationTimestamp.Before(&machine.CreationTimestamp) {
				newest = machine
			}
		}
		mustRun(ctx, "kubectl", "annotate", "--namespace", c.name, "machine", newest.Name, clusterv1.DeleteMachineAnnotation+"=yes")
		c.scale(ctx, 1)
		c.waitFor(ctx, outcome{servers: 1, most: 3, gone: []string{newest.Name}})
	})

	It("keeps its data when the only server is deleted by hand", func(ctx context.Context) {
		// The Docker provider's load balancer drops the deleted server, so the endpoint is silent while the successor boots.
		writes.allowGap(3 * time.Minute)
		only := c.serverNames(ctx, Default)
		c.deleteMachines(ctx, only...)
		c.waitFor(ctx, outcome{servers: 1, most: 2, gone: only})

		By("restarting the successor, whose config names the server that is gone")
		host(c.serverNames(ctx, Default)[0]).sh(ctx, "timeout 120 systemctl restart k3s")
		c.waitUntilReady(ctx, 1, 0)
	})
}
