package e2e

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/rand"
	certutil "k8s.io/client-go/util/cert"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

const ingressConfig = `
global
  maxconn 200
defaults
  mode http
  timeout connect 5s
  timeout client 60s
  timeout server 60s
listen gateway
  bind :443 ssl crt /srv/ingress.pem
  http-request deny if METH_CONNECT
  server gateway $GATEWAY ssl verify none
`

// startIngress ends TLS before the present management cluster's gateway, with a CA of its own. It gives its URL, and that CA.
func startIngress(ctx context.Context) (address string, ca []byte) {
	GinkgoHelper()
	ingress := createHost(ctx, "ingress-"+rand.String(4), nodeImage(ctx, lab.version))
	ingress.start(ctx)
	chain, key, err := certutil.GenerateSelfSignedCertKey(ingress.address(ctx), nil, nil)
	Expect(err).NotTo(HaveOccurred())
	ingress.sh(ctx, `printf %s "$1" >/srv/ingress.pem; printf %s "$2" >/srv/ingress.cfg; haproxy -D -f /srv/ingress.cfg`,
		string(chain)+string(key), strings.ReplaceAll(ingressConfig, "$GATEWAY", nodePortAddress(ctx)))
	_, ca = pem.Decode(chain)
	return "https://" + ingress.address(ctx), ca
}

func describeGainedLink() {
	var s *site
	linkOf := func(ctx context.Context, h host) string {
		return h.sh(ctx, "cat /etc/rancher/kthrees/link.env /etc/systemd/system/kthrees-link.service 2>/dev/null || true; ls /opt/kthrees 2>/dev/null || true")
	}

	BeforeAll(func(ctx context.Context) {
		c := createCluster(ctx, "gain", clusterOptions{servers: 1, workers: 1})
		c.waitUntilReady(ctx, 1, 1)
		s = c.watch(ctx)
	})

	It("gives its logs through a Pod, and a person a kubeconfig with a direct route", func(ctx context.Context) {
		Expect(s.plugin(ctx, "logs", string(s.workerHosts(ctx)[0]))).To(And(ContainSubstring("start done"), ContainSubstring("==> k3s-agent <==")))
		kubeconfig := s.kubeconfigFor(ctx)
		Expect(os.ReadFile(kubeconfig)).NotTo(ContainSubstring("proxy-url"))
		s.expectViewer(ctx, kubeconfig)
	})

	It("is reached through a proxy of the user's own", func(ctx context.Context) {
		proxy := startConnectProxy(ctx, "site", "p@ss/word")
		s.createSecret(ctx, "proxy", map[string]string{"username": "site", "password": "p@ss/word\n"})
		blockSites(ctx)
		addRule(ctx, "POSTROUTING -d "+proxy.Hostname()+" -j ACCEPT")
		s.expectNoRoute(ctx)
		before := s.server(ctx).k3sProcess(ctx)
		s.update(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.Kubeconfig, spec.Restart = &controlplanev1.Kubeconfig{ProxyURL: proxy.String(), ProxySecretName: "proxy"}, &controlplanev1.Restart{ID: "by-proxy"}
		})
		Expect(s.server(ctx).k3sProcess(ctx)).NotTo(Equal(before))
		Expect(s.condition(ctx, Default, controlplanev1.EtcdAccessibleCondition).Reason).To(Equal("Direct"))
		s.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) { spec.Kubeconfig = nil })
		Eventually(ctx, s.secretValue).WithArguments("-kubeconfig", "value").ShouldNot(ContainSubstring("proxy-url"))
	})

	It("undoes a link that does not come up, and keeps its route", func(ctx context.Context) {
		cutLinks(ctx)
		s.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			withLink(spec)
			spec.Rollout.InPlace = &controlplanev1.InPlace{TimeoutSeconds: new(int32(60))}
		})
		Expect(s.awaitUpdates(ctx, "UpdateUndone")).To(ContainSubstring("cannot be reached"))
		Expect(linkOf(ctx, s.server(ctx))).To(BeEmpty())
		Expect(s.secretValue(ctx, "-kubeconfig", "value")).NotTo(ContainSubstring("proxy-url"))
	})

	It("gains the link, with no Machine replaced and no k3s restarted", func(ctx context.Context) {
		before := s.server(ctx).k3sProcess(ctx)
		s.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) { spec.Rollout.InPlace.Retry = "again" })
		s.awaitLinks(ctx, 2)
		s.awaitUpdates(ctx, "Updated")
		Expect(s.server(ctx).k3sProcess(ctx)).To(Equal(before))
		s.expectNothingLost(ctx, restartGap)
	})

	It("survives a move to a management cluster whose gateway is behind an ingress", Label("link-move"), func(ctx context.Context) {
		blockSites(ctx)
		second := useSecondCluster(ctx)
		address, ca := startIngress(ctx)
		mustRun(ctx, "env", "KTHREES_GATEWAY_URL="+address, "clusterctl", "init", "--bootstrap", "k3s", "--control-plane", "k3s", "--infrastructure", "docker", "--wait-providers")
		exposeGateway(ctx)
		mustRun(ctx, "kubectl", "patch", "--namespace", controlPlaneNamespace, "secret", gatewayName, "--patch", fmt.Sprintf(`{"stringData": {"ingress-ca.crt": %q}}`, ca))
		blockSites(ctx)

		first.use()
		s.update(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) { spec.Link.FallbackURLs = []string{address} })
		s.awaitLinks(ctx, 2)
		for _, h := range append(s.workerHosts(ctx), s.server(ctx)) {
			Expect(linkOf(ctx, h)).To(ContainSubstring(address))
		}
		mustRun(ctx, "clusterctl", "move", "--namespace", s.name, "--to-kubeconfig", filepath.Join(second.state, "management.kubeconfig"))
		second.use()
		DeferCleanup(func(ctx context.Context) {
			if second.use(); CurrentSpecReport().Failed() {
				saveEvidence(ctx, s.name+"-moved", s.cluster)
			}
			s.delete(ctx)
		})
		s.awaitLinks(ctx, 2)
		s.waitUntilReady(ctx, 1, 1)
		s.expectNoRoute(ctx)
		By("waiting for the nodes to drop the old gateway")
		for _, h := range append(s.workerHosts(ctx), s.server(ctx)) {
			Eventually(ctx, linkOf).WithArguments(h).Should(ContainSubstring("urls='" + address + "'"))
		}
		s.awaitUpdates(ctx, "Updated")

		Expect(s.plugin(ctx, "kubeconfig", s.name, "--user", "support")).Error().To(MatchError(ContainSubstring("--listen")))
		s.expectViewer(ctx, s.kubeconfigFor(ctx, "--listen", "127.0.0.1:0"))
		s.writes.expectNoWriteLost(ctx, s.cluster)

		By("turning the link off, which waits for a direct route")
		s.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) { spec.Link.Enabled = new(false) })
		s.awaitSettled(ctx, beFalseBecause("NoTunnel", "does not lead through the link"))
		Expect(linkOf(ctx, s.server(ctx))).NotTo(BeEmpty())
		addRule(ctx, "POSTROUTING -j ACCEPT")
		Eventually(ctx, func(g Gomega) {
			for _, machine := range s.machines(ctx, g) {
				g.Expect(machine.Annotations).NotTo(HaveKey("controlplane.cluster.x-k8s.io/kthrees-link"))
				g.Expect(linkOf(ctx, host(machine.Name))).To(BeEmpty())
			}
		}).WithTimeout(longWait).Should(Succeed())
	})
}

// startConnectProxy serves in this process, at the address of the lab's bridge, until the spec ends.
func startConnectProxy(ctx context.Context, user, password string) *url.URL {
	GinkgoHelper()
	listener, err := net.Listen("tcp", mustRun(ctx, "docker", "inspect", "--format", "{{.NetworkSettings.Networks.kind.Gateway}}", lab.managementNode)+":0")
	Expect(err).NotTo(HaveOccurred())
	wanted := "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != wanted {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		far, err := net.Dial("tcp", r.Host)
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer far.Close()
		near, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer near.Close()
		fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(far, near); far.Close() }()
		_, _ = io.Copy(near, far)
	})}
	go server.Serve(listener) //nolint:errcheck // It ends only when it is closed.
	DeferCleanup(server.Close)
	return &url.URL{Scheme: "http", Host: listener.Addr().String()}
}
