package integration

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/test/internal/testbed"
)

func withLink(spec *controlplanev1.KThreesControlPlaneSpec) {
	spec.Link = &controlplanev1.Link{Enabled: new(true)}
}

func (s *site) proxyURL() string {
	config, err := clientcmd.Load(s.secret("c-kubeconfig").Data["value"])
	s.Expect(err).NotTo(HaveOccurred())
	return config.Clusters[config.Contexts[config.CurrentContext].Cluster].ProxyURL
}

func TestALinkedClusterGetsNoServerWithoutAGateway(t *testing.T) {
	s := newSite(t)
	controlPlane := s.addControlPlane(withLink)
	s.expectCondition(controlPlane, controlplanev1.LinkedCondition, "NoGateway", "KTHREES_GATEWAY_URL")
	s.expectCondition(controlPlane, settled, "NoGateway")
	s.Expect(s.servers()).To(BeEmpty())
}

func TestEachNodeOfALinkedClusterIsBornWithItsOwnCredential(t *testing.T) {
	s, gateway := openSite(t), fmt.Sprint("127.0.0.1:", deadPort)
	runWith(t, testbed.ControlPlane, "--gateway-url=https://"+gateway, "--gateway-inner-address="+gateway, "--gateway-namespace="+s.namespace)
	controlPlane := s.addControlPlane(withLink)
	ticketOf := func(config *bootstrapv1.KThreesConfig) (string, link.Ticket) {
		node := s.node(config)
		s.Expect(node.commands).To(ContainElement(ContainSubstring(link.ScriptPath + " boot")))
		held, err := link.ParseConfig([]byte(node.files[link.ConfigPath]))
		s.Expect(held, err).To(HaveField("URLs", ConsistOf("https://"+gateway)))
		ticket, err := link.ParseTicket(held.Ticket)
		s.Expect(err).NotTo(HaveOccurred())
		return held.Ticket, ticket
	}
	server, config := s.firstServer()
	serverText, serverTicket := ticketOf(config)
	s.Expect(serverTicket).To(And(HaveField("Right", link.LinkServer), HaveField("Machine", server.Name)))
	s.initialize()
	worker, config := s.addMachine("worker", asWorker, bootstrapv1.KThreesConfigSpec{})
	workerText, workerTicket := ticketOf(config)
	s.Expect(workerTicket).To(And(HaveField("Right", link.LinkWorker), HaveField("Cluster", serverTicket.Cluster), HaveField("ID", Not(Equal(serverTicket.ID)))))
	s.Expect(current(s, worker)()).To(HaveField("Annotations", HaveKeyWithValue(link.Annotation, HavePrefix(workerTicket.Cluster+"."+workerTicket.ID))))

	proxy, err := url.Parse(s.proxyURL())
	s.Expect(proxy, err).To(HaveField("Host", gateway))
	proxyText, _ := proxy.User.Password()
	s.Expect(link.ParseTicket(proxyText)).To(Equal(link.Ticket{Right: link.ReachAPI, Namespace: s.namespace, Cluster: serverTicket.Cluster}))
	s.expectCondition(controlPlane, controlplanev1.LinkedCondition, "GatewayUnavailable")

	s.delete(s.secret("c-k3s-link"))
	s.expectCondition(controlPlane, controlplanev1.LinkedCondition, "CredentialsUnavailable", "c-k3s-link")
	s.expectNoSecret("c-k3s-link")
	s.Expect(s.proxyURL()).To(Equal(proxy.String()))

	for _, provider := range testbed.Providers() {
		log, err := os.ReadFile(filepath.Join(bed.Dir, string(provider)+".log"))
		s.Expect(string(log), err).NotTo(Or(ContainSubstring(serverText), ContainSubstring(workerText), ContainSubstring(proxyText)))
	}
}

func TestTheUsersProxyStaysInTheKubeconfig(t *testing.T) {
	s := newSite(t)
	s.runningCluster()
	seeded, given := fmt.Sprint("http://seeded@127.0.0.1:", deadPort), fmt.Sprint("http://127.0.0.1:", deadPort)
	config, err := clientcmd.Load(s.kubeconfigExpiringIn(24 * time.Hour))
	s.Expect(err).NotTo(HaveOccurred())
	config.Clusters[config.Contexts[config.CurrentContext].Cluster].ProxyURL = seeded
	aged := s.secret("c-kubeconfig")
	aged.Data["value"], err = clientcmd.Write(*config)
	s.Expect(api.Update(s.ctx, aged), err).To(Succeed())
	s.Eventually(func() time.Time { return s.clientCertificate().NotAfter }).Should(BeTemporally(">", time.Now().AddDate(0, 11, 0)))
	s.Expect(s.proxyURL()).To(Equal(seeded))

	s.patch(s.controlPlane(), `{spec: {kubeconfig: {proxyURL: "`+given+`", proxySecretName: proxy}}}`)
	s.expectCondition(s.controlPlane(), controlplanev1.CredentialsAvailableCondition, "SourceUnavailable", "spec.kubeconfig.proxySecretName")
	s.Expect(s.proxyURL()).To(Equal(seeded))
	s.create(&corev1.Secret{ObjectMeta: s.named("proxy"), StringData: map[string]string{"username": "site\r\n", "password": "p@ss\n"}})
	s.Eventually(s.proxyURL).Should(Equal(fmt.Sprint("http://site:p%40ss@127.0.0.1:", deadPort)))
	s.patch(s.controlPlane(), `{spec: {kubeconfig: null}}`)
	s.Eventually(s.proxyURL).Should(BeEmpty())
}
