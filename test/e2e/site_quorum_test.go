package e2e

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

var _ = Describe("Three servers that must last", Label("site", "quorum"), Ordered, func() {
	var (
		s       *site
		servers []host
	)

	BeforeAll(func(ctx context.Context) {
		c := createCluster(ctx, "three", clusterOptions{servers: 3, editControlPlane: inPlace})
		c.waitUntilReady(ctx, 3, 0)
		s, servers = c.watch(ctx), c.serverHosts(ctx)
	})

	It("are restored in place from a snapshot on the disk of one that joined", func(ctx context.Context) {
		s.expectRestoreInPlace(ctx, servers[1], 3, 0)
	})

	It("take one back that has a new address", func(ctx context.Context) {
		s.writes = s.startWriter(ctx)
		_, now := s.moveToNewAddress(ctx, servers[2])
		Eventually(ctx, func(g Gomega) map[string]string { return s.machine(ctx, g, string(servers[2])).Annotations }).
			Should(HaveKeyWithValue(controlplanev1.MemberAddressAnnotation, now))
		s.reportNodeAddress(ctx, servers[2])
		s.waitFor(ctx, outcome{servers: 3, most: 3})
		s.expectHostsKept(ctx)
		s.writes.expectNoWriteLost(ctx, s.cluster)
	})

	It("are defragmented once that frees enough", func(ctx context.Context) {
		s.writes = s.startWriter(ctx)
		s.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.Rollout.Maintenance = &controlplanev1.Maintenance{Hold: new(true)}
		})
		workload, etcd := s.workload(ctx, Default), etcdClient(ctx, string(servers[0]))
		ballast := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "ballast"}}
		Expect(workload.Create(ctx, ballast)).To(Succeed())
		for i := range 140 {
			ballast.Data = map[string]string{"ballast": fmt.Sprint(i, strings.Repeat("x", 1_000_000))}
			Expect(workload.Update(ctx, ballast)).To(Succeed())
		}
		Expect(etcd.Compact(ctx, int64(s.revision(ctx)))).Error().NotTo(HaveOccurred())
		sizes := func(g Gomega) []controlplanev1.EtcdMemberStatus { return s.controlPlane(ctx, g).Status.EtcdMembers }
		// A probe at rest is five minutes away, and a new snapshot starts one.
		mustRun(ctx, "docker", "exec", string(servers[0]), "k3s", "etcd-snapshot", "save")
		Eventually(ctx, sizes).Should(HaveEach(And(HaveField("DatabaseMiB", HaveValue(BeNumerically(">", 130))), HaveField("QuotaMiB", HaveValue(BeEquivalentTo(2048))))))

		s.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) { spec.Rollout.Maintenance = nil })
		Eventually(ctx, sizes).Should(HaveEach(HaveField("DatabaseMiB", HaveValue(BeNumerically("<", 50)))))
		s.writes.expectNoWriteLost(ctx, s.cluster)
	})

	It("keep every write when two are lost, and shut those out when they come back", func(ctx context.Context) {
		s.writes = s.startWriter(ctx)
		survivor, lost := servers[1], []host{servers[0], servers[2]}
		const hook = "pre-terminate.delete.hook.machine.cluster.x-k8s.io/e2e"
		s.writes.expectNoWriteLost(ctx, s.cluster)
		for _, h := range lost {
			// The hook stands for an infrastructure that cannot wipe a host which is off.
			mustRun(ctx, "kubectl", "annotate", "--namespace", s.name, "machine", string(h), hook+"=true")
			h.sh(ctx, "systemctl kill --signal KILL k3s; systemctl stop k3s")
		}
		Eventually(ctx, func(g Gomega) string { return s.settled(ctx, g).Reason }).Should(BeElementOf("QuorumLost", "APIServerUnreachable"))
		Expect(string(s.recoverFrom(ctx, survivor))).NotTo(ContainSubstring(s.secretValue(ctx, "-token", "value")))
		s.awaitOperation(ctx, "Succeeded", "ReleaseMachines")

		By("bringing both lost servers back together")
		for _, h := range lost {
			h.sh(ctx, "systemctl start --no-block k3s")
		}
		for _, h := range lost {
			Eventually(ctx, h.try).WithArguments("journalctl --unit k3s | grep 'permanently removed'").ShouldNot(BeEmpty())
		}
		admin := s.adminCertificate(ctx)
		Expect(survivor.apiStatus(ctx, admin)).To(Equal(http.StatusOK))
		Consistently(ctx, func(g Gomega) {
			for _, h := range lost {
				status, _ := h.apiStatus(ctx, admin)
				g.Expect(status).NotTo(Equal(http.StatusOK))
			}
		}).WithTimeout(20 * time.Second).Should(Succeed())
		s.writes.allowGap(longWait)
		s.writes.expectNoWriteLost(ctx, s.cluster)
		for _, h := range lost {
			mustRun(ctx, "kubectl", "annotate", "--namespace", s.name, "machine", string(h), hook+"-")
		}

		s.waitFor(ctx, outcome{servers: 3, most: 3, gone: []string{string(lost[0]), string(lost[1])}})
		Expect(s.serverNames(ctx, Default)).To(ContainElement(string(survivor)))
		process := survivor.k3sProcess(ctx)
		_, _ = survivor.try(ctx, "/root/recover.sh")
		Consistently(ctx, survivor.k3sProcess).WithTimeout(5 * time.Second).Should(Equal(process))
		s.writes.expectNoWriteLost(ctx, s.cluster)
	})
})
