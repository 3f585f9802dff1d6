package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

var _ = Describe("Three servers and a worker whose credentials have leaked", Label("site", "rotation"), Ordered, func() {
	var (
		s                       *site
		servers, nodes          []host
		snapshot                string
		oldToken, oldAgentToken string
		oldAdmin                tls.Certificate
	)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "till"}, Data: map[string][]byte{"pin": []byte("1234")}}
	expectSecretReadable := func(ctx context.Context) {
		GinkgoHelper()
		for _, server := range s.serverHosts(ctx) {
			Eventually(ctx, func(g Gomega) (*corev1.Secret, error) {
				read := &corev1.Secret{}
				return read, s.workloadAt(ctx, g, server).Get(ctx, client.ObjectKeyFromObject(secret), read)
			}).Should(HaveField("Data", secret.Data))
		}
	}
	// k3s gives the first until its API server is up, and then takes the caller for anonymous.
	refused := BeElementOf(http.StatusUnauthorized, http.StatusForbidden)
	expectOldCredentialsRefused := func(ctx context.Context) {
		GinkgoHelper()
		for _, server := range s.serverHosts(ctx) {
			Eventually(ctx, server.supervisorStatus).WithArguments("server", s.secretValue(ctx, "-token", "value")).Should(Equal(http.StatusOK))
			Expect(server.supervisorStatus(ctx, "server", oldToken)).To(refused)
			Expect(server.supervisorStatus(ctx, "node", oldAgentToken)).To(refused)
			Eventually(ctx, server.apiStatus).WithArguments(oldAdmin).Should(Equal(http.StatusUnauthorized))
		}
	}

	BeforeAll(func(ctx context.Context) {
		s3 := startBucket(ctx)
		c := createCluster(ctx, "rotate", clusterOptions{servers: 3, workers: 1, editControlPlane: func(spec *controlplanev1.KThreesControlPlaneSpec) {
			withSnapshots(spec)
			spec.KThreesConfigSpec.ServerConfig.SecretsEncryption = new(true)
		}})
		c.createSecret(ctx, "s3", s3.secretData())
		c.waitUntilReady(ctx, 3, 1)
		Expect(c.workload(ctx, Default).Create(ctx, secret.DeepCopy())).To(Succeed())
		c.writeNote(ctx, "saved")
		snapshot = c.saveSnapshot(ctx)
		c.writeNote(ctx, "lost")
		s, servers = c.watch(ctx), c.serverHosts(ctx)
		nodes = slices.Concat(servers, c.workerHosts(ctx))

		oldToken, oldAgentToken = c.secretValue(ctx, "-token", "value"), c.secretValue(ctx, "-agent-token", "value")
		oldAdmin = c.adminCertificate(ctx)
		expectSecretReadable(ctx)
		Expect(servers[0].apiStatus(ctx, oldAdmin)).To(Equal(http.StatusOK))
		Expect(servers[0].supervisorStatus(ctx, "node", oldAgentToken)).To(Equal(http.StatusOK))
	})

	It("get new tokens", func(ctx context.Context) {
		s.ask(ctx, "rotate", "token", s.name)
		s.awaitOperation(ctx, "Succeeded", "SwitchToken", "SetTokenOnServers")
		token, agentToken := s.secretValue(ctx, "-token", "value"), s.secretValue(ctx, "-agent-token", "value")
		for _, h := range nodes {
			Expect(h.sh(ctx, "cat /etc/rancher/k3s/config.yaml")).To(And(ContainSubstring(agentToken), Not(ContainSubstring(oldToken)), Not(ContainSubstring(oldAgentToken))))
		}
		Expect(nodes[3].sh(ctx, "cat /etc/rancher/k3s/config.yaml")).NotTo(ContainSubstring(token))
		s.expectNothingLost(ctx, usualGap)
	})

	It("get new CAs, and keep the old ones for as long as the worker is offline", func(ctx context.Context) {
		worker := nodes[3]
		s.ask(ctx, "rotate", "ca", s.name)
		s.awaitCondition(ctx, controlplanev1.OperationSucceededCondition, "UpdatingInPlace", "step 4 of")
		killControlPlaneManager(ctx)
		worker.sh(ctx, "systemctl stop k3s-agent")
		Expect(s.awaitOperation(ctx, "NodesOffline")).To(ContainSubstring(string(worker)))
		Expect(servers[0].apiStatus(ctx, oldAdmin)).To(Equal(http.StatusOK))
		worker.sh(ctx, "systemctl start k3s-agent")

		s.awaitOperation(ctx, "Succeeded", "DropOldCA")
		expectOldCredentialsRefused(ctx)
		for _, h := range nodes {
			Expect(h.sh(ctx, "cat /var/lib/rancher/k3s/agent/server-ca.crt")).To(ContainSubstring(s.secretValue(ctx, "-ca", "tls.crt")[:200]))
			Expect(h.sh(ctx, "grep -c BEGIN /var/lib/rancher/k3s/agent/client-ca.crt")).To(Equal("1"))
			Expect(h.sh(ctx, "cat /etc/rancher/k3s/config.yaml")).To(MatchRegexp(`K10[0-9a-f]{64}::`))
		}
		s.expectNothingLost(ctx, usualGap)
	})

	It("get new certificates, with new keys", func(ctx context.Context) {
		keys := func() (all []string) {
			var shown []*x509.Certificate
			for _, h := range nodes {
				shown = append(shown, h.certificateIn(ctx, "agent/client-kubelet.crt"), h.shownAt(ctx, Default, "10250"))
			}
			for _, h := range servers {
				shown = append(shown, h.certificateIn(ctx, "server/tls/client-admin.crt"), h.certificateIn(ctx, "server/tls/etcd/server-client.crt"), h.shownAt(ctx, Default, "6443"))
			}
			for _, certificate := range shown {
				all = append(all, string(certificate.RawSubjectPublicKeyInfo))
			}
			return all
		}
		before := keys()
		s.ask(ctx, "rotate", "certificates", s.name)
		s.awaitOperation(ctx, "Succeeded", "RotateOnServers")
		Expect(keys()).NotTo(ContainElement(BeElementOf(before)))
		s.expectNothingLost(ctx, usualGap)
	})

	It("get a new encryption key", func(ctx context.Context) {
		const keys = "grep -o '\"secret\":\"[^\"]*' /var/lib/rancher/k3s/server/cred/encryption-config.json | sha256sum; grep -o secret\\\": /var/lib/rancher/k3s/server/cred/encryption-config.json | wc -l"
		before := servers[0].sh(ctx, keys)
		s.ask(ctx, "rotate", "encryption-key", s.name)
		s.awaitOperation(ctx, "Succeeded", "UseKey", "ReencryptSecrets")
		for _, server := range servers {
			Expect(server.sh(ctx, keys)).To(And(Not(Equal(before)), Equal(servers[0].sh(ctx, keys)), HaveSuffix("\n1")))
		}
		expectSecretReadable(ctx)
		s.expectNothingLost(ctx, usualGap)
	})

	It("come back from a power cut, and take a new server and a new worker", func(ctx context.Context) {
		s.stopAsking()
		for _, h := range nodes {
			h.reboot(ctx, "--timeout", "0")
		}
		expectOldCredentialsRefused(ctx)
		s.waitFor(ctx, outcome{servers: 3, most: 3})
		s.waitUntilReady(ctx, 3, 1)
		s.expectHostsKept(ctx)

		gone := []string{string(servers[0]), string(nodes[3])}
		s.deleteMachines(ctx, gone...)
		s.waitFor(ctx, outcome{servers: 3, most: 4, gone: gone})
		Eventually(ctx, func(g Gomega) []string { return nodeNamesOf(s.machines(ctx, g)) }).ShouldNot(ContainElement(gone[1]))
		s.waitUntilReady(ctx, 3, 1)
		expectOldCredentialsRefused(ctx)
		expectSecretReadable(ctx)
		s.writes.allowGap(undoGap)
		s.writes.expectNoWriteLost(ctx, s.cluster)
	})

	It("are restored from a snapshot that is older than all rotations, which stay in effect", func(ctx context.Context) {
		old, worker := s.serverNames(ctx, Default), s.workerHosts(ctx)[0]
		Expect(s.restore(ctx, snapshot, "--in-place")).To(ContainSubstring(" is restored"))
		s.waitFor(ctx, outcome{servers: 3, most: 3})
		Expect(s.serverNames(ctx, Default)).To(Equal(old))
		s.expectNotes(ctx, "saved")
		expectOldCredentialsRefused(ctx)
		expectSecretReadable(ctx)

		By("restoring it onto a new server")
		s.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.Replicas, spec.Restore = new(int32(1)), &controlplanev1.Restore{ID: "anew", Snapshot: snapshot, SaveCurrent: new(false)}
		})
		s.awaitCondition(ctx, controlplanev1.RestoredCondition, "Succeeded", "anew")
		s.waitFor(ctx, outcome{servers: 1, most: 1, gone: old})
		expectOldCredentialsRefused(ctx)
		expectSecretReadable(ctx)
		// The worker is newer than the snapshot, and registers again at its next start.
		worker.sh(ctx, "systemctl restart k3s-agent")
		Eventually(ctx, func(g Gomega) error {
			return s.workload(ctx, g).Get(ctx, client.ObjectKey{Name: string(worker)}, &corev1.Node{})
		}).Should(Succeed())
	})
})
