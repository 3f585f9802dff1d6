package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

// These are the shortest ways to remove a real etcd member and to run a real restore. Every change must pass them.
var _ = Describe("One server with snapshots in S3", Label("ci"), Ordered, func() {
	var c *cluster

	BeforeAll(func(ctx context.Context) {
		s3 := startBucket(ctx)
		c = createCluster(ctx, "ci", clusterOptions{servers: 1, editControlPlane: withSnapshots})
		c.createSecret(ctx, "s3", s3.secretData())
		c.waitUntilReady(ctx, 1, 0)
	})

	It("hands its data to a successor, and leaves etcd", func(ctx context.Context) {
		old, writes := c.serverNames(ctx, Default), c.startWriter(ctx)
		c.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) { spec.Rollout.After = new(metav1.Now()) })
		c.waitFor(ctx, outcome{servers: 1, most: 2, gone: old})
		writes.expectNoWriteLost(ctx, c)
	})

	It("is restored from a snapshot", func(ctx context.Context) {
		c.writeNote(ctx, "saved")
		old, snapshot := c.serverNames(ctx, Default), c.saveSnapshot(ctx)
		c.writeNote(ctx, "lost")
		Expect(c.restore(ctx, snapshot)).To(ContainSubstring(" is restored"))
		c.waitFor(ctx, outcome{servers: 1, most: 1, gone: old})
		c.expectNotes(ctx, "saved")
	})
})
