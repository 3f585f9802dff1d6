package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

const etcdQuota = 32 << 20

// withSmallEtcd also keeps k3s running while no Lease can be renewed. It would exit, and disarm its alarm as it starts again.
func withSmallEtcd(spec *controlplanev1.KThreesControlPlaneSpec) {
	server, noElection := &spec.KThreesConfigSpec.ServerConfig, []string{"leader-elect=false"}
	server.ExtraConfig = map[string]apiextensionsv1.JSON{"etcd-arg": {Raw: fmt.Appendf(nil, `["quota-backend-bytes=%d"]`, etcdQuota)}}
	server.KubeControllerManagerArgs, server.KubeSchedulerArgs, server.KubeCloudControllerManagerArgs = noElection, noElection, noElection
	spec.KThreesConfigSpec.Files = []bootstrapv1.File{
		{Path: "/etc/default/k3s", Content: "CATTLE_ELECTION_LEASE_DURATION=20m\nCATTLE_ELECTION_RENEW_DEADLINE=15m\n"},
	}
}

var _ = Describe("Three servers whose etcd runs out of space", Label("lifecycle", "nospace"), Ordered, func() {
	var (
		c       *cluster
		writes  *writer
		servers []string
		// etcd and removed belong to the first server, which stays, and to the last.
		etcd    *clientv3.Client
		removed uint64
	)
	alarms := func(ctx context.Context) ([]*etcdserverpb.AlarmMember, error) {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		list, err := etcd.AlarmList(ctx)
		if err != nil {
			return nil, err
		}
		return list.Alarms, nil
	}

	BeforeAll(func(ctx context.Context) {
		c = createCluster(ctx, "full", clusterOptions{servers: 3, editControlPlane: withSmallEtcd})
		c.waitUntilReady(ctx, 3, 0)
		c.waitFor(ctx, outcome{servers: 3, most: 3})
		servers, writes = c.serversByAge(ctx), c.startWriter(ctx)
		etcd = etcdClient(ctx, servers[0])
		list, err := etcdClient(ctx, servers[2]).MemberList(ctx)
		Expect(err).NotTo(HaveOccurred())
		removed = list.Header.MemberId
	})
	JustAfterEach(func(ctx context.Context) { writes.expectNoWriteLost(ctx, c) })

	It("say so within a minute, and lose no Machine until there is space again", NodeTimeout(2*longWait), func(ctx context.Context) {
		writes.allowGap(4 * time.Minute)
		check := healthCheck(c.name, c.name, clusterv1.MachineControlPlaneLabel, "NeverSet", corev1.ConditionTrue)
		Expect(management.Create(ctx, check)).To(Succeed())

		By("filling etcd")
		workload := c.workload(ctx, Default)
		Eventually(ctx, func() error {
			return workload.Create(ctx, &corev1.ConfigMap{
				ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespacePublic, GenerateName: "ballast-"},
				BinaryData: map[string][]byte{"zeros": make([]byte, 900<<10)},
			})
		}).WithPolling(50 * time.Millisecond).Should(MatchError(ContainSubstring("database space exceeded")))
		outOfSpace := func(g Gomega) {
			for _, conditionType := range []string{clusterv1.AvailableCondition, controlplanev1.SettledCondition} {
				condition := c.condition(ctx, g, conditionType)
				g.Expect(condition).To(beFalseBecause("EtcdOutOfSpace", "NOSPACE"))
				g.Expect(condition.Message).NotTo(MatchRegexp(`(?i)(^|[.;:,] |\b(and|or|then) )(delete|replace) (\S+ )?Machine`))
			}
		}
		Eventually(ctx, outOfSpace).WithTimeout(time.Minute).Should(Succeed())

		By("asking for a scale-down and then a remediation, which would delete Machines if they could")
		mustRun(ctx, "kubectl", "annotate", "--namespace", c.name, "machine", servers[1], clusterv1.DeleteMachineAnnotation+"=yes")
		c.scale(ctx, 1)
		c.expectServersStay(ctx, 15*time.Second, servers...)
		mustRun(ctx, "kubectl", "annotate", "--namespace", c.name, "machine", servers[2], clusterv1.RemediateMachineAnnotation+"=yes")
		c.awaitMachineCondition(ctx, host(servers[2]), clusterv1.MachineHealthCheckSucceededCondition, clusterv1.MachineHealthCheckHasRemediateAnnotationReason, "")
		c.expectServersStay(ctx, 15*time.Second, servers...)
		outOfSpace(Default)

		By("making space, as an operator would")
		Expect(workload.DeleteAllOf(ctx, &corev1.ConfigMap{}, client.InNamespace(metav1.NamespacePublic))).To(Succeed())
		status, err := etcd.Status(ctx, etcd.Endpoints()[0])
		Expect(err).NotTo(HaveOccurred())
		Expect(etcd.Compact(ctx, status.Header.Revision, clientv3.WithCompactPhysical())).Error().NotTo(HaveOccurred())
		for _, server := range servers {
			member := etcdClient(ctx, server)
			Eventually(ctx, func(g Gomega) int64 {
				g.Expect(member.Defragment(ctx, member.Endpoints()[0])).Error().NotTo(HaveOccurred())
				status, err := member.Status(ctx, member.Endpoints()[0])
				g.Expect(err).NotTo(HaveOccurred())
				return status.DbSize
			}).Should(BeNumerically("<", etcdQuota/2))
		}
		Expect(etcd.AlarmDisarm(ctx, &clientv3.AlarmMember{})).Error().NotTo(HaveOccurred())
		c.waitFor(ctx, outcome{servers: 1, most: 3, gone: servers[1:]})
	})

	It("take writes again after a removed member has left its alarm behind", NodeTimeout(longWait), func(ctx context.Context) {
		writes.allowGap(90 * time.Second)
		raised, err := etcdserverpb.NewMaintenanceClient(etcd.ActiveConnection()).Alarm(ctx,
			&etcdserverpb.AlarmRequest{Action: etcdserverpb.AlarmRequest_ACTIVATE, Alarm: etcdserverpb.AlarmType_NOSPACE, MemberID: removed})
		Expect(raised, err).To(HaveField("Alarms", ConsistOf(HaveField("MemberID", removed))))
		Eventually(ctx, alarms).Should(BeEmpty())
		c.waitFor(ctx, outcome{servers: 1, most: 1})
	})
})

// etcdClient talks to one server's member, with the client certificate that k3s keeps there.
func etcdClient(ctx context.Context, server string) *clientv3.Client {
	GinkgoHelper()
	read := func(name string) []byte {
		return []byte(host(server).sh(ctx, `cat "/var/lib/rancher/k3s/server/tls/etcd/$1"`, name))
	}
	certificate, err := tls.X509KeyPair(read("client.crt"), read("client.key"))
	Expect(err).NotTo(HaveOccurred())
	authorities := x509.NewCertPool()
	Expect(authorities.AppendCertsFromPEM(read("server-ca.crt"))).To(BeTrue())
	etcd, err := clientv3.New(clientv3.Config{
		Endpoints:   []string{"https://" + net.JoinHostPort(host(server).address(ctx), "2379")},
		TLS:         &tls.Config{Certificates: []tls.Certificate{certificate}, RootCAs: authorities},
		DialTimeout: requestTimeout,
	})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(etcd.Close)
	return etcd
}
