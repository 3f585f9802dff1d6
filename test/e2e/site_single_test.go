package e2e

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

// withShortLivedCertificates lasts for as long as the file does.
func withShortLivedCertificates(spec *bootstrapv1.KThreesConfigSpec) {
	spec.Files = append(spec.Files, bootstrapv1.File{Path: "/etc/default/k3s", Content: "CATTLE_NEW_SIGNED_CERT_EXPIRATION_DAYS=60\n"})
}

var _ = Describe("One server and a worker that must last", Label("site", "lasting"), Ordered, func() {
	var (
		s              *site
		server, worker host
	)

	BeforeAll(func(ctx context.Context) {
		c := createCluster(ctx, "last", clusterOptions{servers: 1, workers: 1, editControlPlane: func(spec *controlplanev1.KThreesControlPlaneSpec) {
			inPlace(spec)
			withShortLivedCertificates(&spec.KThreesConfigSpec)
			spec.Rollout.Maintenance = &controlplanev1.Maintenance{Hold: new(true)}
		}})
		c.waitUntilReady(ctx, 1, 1)
		s, server, worker = c.watch(ctx), c.serverHosts(ctx)[0], c.workerHosts(ctx)[0]
	})

	It("renew short-lived certificates unasked, once a hold no longer forbids it", func(ctx context.Context) {
		expiries := func(days int) OmegaMatcher {
			due := HaveField("Expiry.Time", BeTemporally("~", time.Now().AddDate(0, 0, days), time.Hour))
			return ContainElements(And(HaveField("Name", string(server)), due), And(HaveField("Name", string(worker)), due, HaveField("Estimated", HaveValue(BeFalse()))))
		}
		certificates := func(g Gomega) []controlplanev1.CertificateStatus { return s.controlPlane(ctx, g).Status.Certificates }
		Eventually(ctx, certificates).Should(expiries(60))
		s.awaitCondition(ctx, controlplanev1.CertificatesValidCondition, "RenewalBlocked", "hold")

		server.sh(ctx, ": >/etc/default/k3s")
		s.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) { spec.Rollout.Maintenance = nil })
		s.awaitUpdates(ctx, "Updated")
		Eventually(ctx, certificates).Should(expiries(365))
		Expect(server.shownAt(ctx, Default, "6443").NotAfter).To(BeTemporally("~", time.Now().AddDate(0, 0, 365), time.Hour))
		Expect(s.condition(ctx, Default, controlplanev1.CertificatesValidCondition).Status).To(Equal(metav1.ConditionTrue))
		s.expectNothingLost(ctx, restartGap)
	})

	It("refuse what cannot work, and touch nothing", func(ctx context.Context) {
		before := server.k3sProcess(ctx)
		s.ask(ctx, "rotate", "token", s.name, "--from-secret", "no-such-secret")
		Expect(s.awaitOperation(ctx, "Refused")).To(ContainSubstring("no-such-secret does not exist"))
		s.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.Recover = &controlplanev1.Recover{ID: "needless", From: string(server)}
		})
		s.awaitCondition(ctx, controlplanev1.OperationSucceededCondition, "Refused", "has its quorum")
		server.sh(ctx, "mkdir -p /var/lib/rancher/k3s/server/db/snapshots; head -c 99999 /dev/urandom >/var/lib/rancher/k3s/server/db/snapshots/damaged")
		_, err := s.restore(ctx, "damaged", "--in-place", "--machine", string(server))
		Expect(err).To(MatchError(ContainSubstring("its checksum does not fit")))
		Expect(server.k3sProcess(ctx)).To(Equal(before))
	})

	It("move to a new endpoint, after which the old one can go", func(ctx context.Context) {
		old, address := s.object(ctx, Default).Spec.ControlPlaneEndpoint.Host, unusedAddress(ctx)
		s.ask(ctx, "move-endpoint", s.name, address+":6443")
		s.awaitCondition(ctx, controlplanev1.OperationSucceededCondition, "OperationStepFailing", "Have its load balancer")
		s.onBalancer(ctx, "ip", "address", "add", address+"/32", "dev", "eth0")
		s.awaitOperation(ctx, "Succeeded", "PointWorkers")
		Expect(s.restConfig(ctx, Default).Host).To(Equal("https://" + address + ":6443"))
		Expect(worker.sh(ctx, "cat /etc/rancher/k3s/config.yaml")).To(And(ContainSubstring(address), Not(ContainSubstring(old+":"))))

		worker.sh(ctx, `ip route add blackhole "$1"; systemctl restart k3s-agent`, old)
		s.waitUntilReady(ctx, 1, 1)
		Expect(s.condition(ctx, Default, controlplanev1.InputsCurrentCondition).Status).To(Equal(metav1.ConditionTrue))
		s.expectNothingLost(ctx, restartGap)
	})

	It("keep every write when the server comes back with a new address", func(ctx context.Context) {
		s.stopAsking()
		old, now := s.moveToNewAddress(ctx, server)
		s.awaitCondition(ctx, controlplanev1.SettledCondition, "ServerAddressChanged", "clusterctl k3s recover")
		Expect(s.settled(ctx, Default).Message).To(And(ContainSubstring(old), ContainSubstring(now)))
		s.recoverFrom(ctx, server)
		s.awaitOperation(ctx, "Succeeded")
		s.reportNodeAddress(ctx, server)
		s.waitFor(ctx, outcome{servers: 1, most: 1})
		s.waitUntilReady(ctx, 1, 1)
		s.expectHostsKept(ctx)
		s.writes.allowGap(longWait)
		s.writes.expectNoWriteLost(ctx, s.cluster)
	})

	It("are restored in place from a snapshot on the server's disk", func(ctx context.Context) {
		s.expectRestoreInPlace(ctx, server, 1, 1)
	})
})

// expectRestoreInPlace goes back to a snapshot on one server's disk, with our manager killed in the middle.
func (s *site) expectRestoreInPlace(ctx context.Context, from host, servers, workers int) {
	GinkgoHelper()
	s.writeNote(ctx, "saved")
	snapshot := from.saveLocally(ctx)
	s.writeNote(ctx, "lost")
	seen := s.revision(ctx)
	s.ask(ctx, "restore", s.name, "--snapshot", snapshot, "--in-place", "--machine", string(from), "--yes")
	Expect(s.awaitOperation(ctx, "Succeeded", "RestoreSnapshot")).To(ContainSubstring("is in snapshot pre-restore-"))
	s.waitFor(ctx, outcome{servers: servers, most: servers})
	s.waitUntilReady(ctx, servers, workers)
	s.expectNotes(ctx, "saved")
	Expect(s.revision(ctx)).To(BeNumerically(">", seen+1_000_000))
	s.expectHostsKept(ctx)
}
