package node_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// strangerURL is that of a server of another cluster.
func strangerURL(t *testing.T) string {
	g := NewWithT(t)
	public, key, err := ed25519.GenerateKey(rand.Reader)
	g.Expect(err).NotTo(HaveOccurred())
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, key)
	g.Expect(err).NotTo(HaveOccurred())
	stranger := httptest.NewUnstartedServer(http.NotFoundHandler())
	stranger.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}}
	stranger.StartTLS()
	t.Cleanup(stranger.Close)
	return stranger.URL
}

func closedURL() string {
	closed := httptest.NewTLSServer(http.NotFoundHandler())
	closed.Close()
	return closed.URL
}

func TestANodeIsPointedOnlyAtAnEndpointOfItsOwnCluster(t *testing.T) {
	h, plan := newHost(t), emptyPlan("endpoint")
	_, endpoint, _ := strings.Cut(h.read(dataDir+"/agent/kubelet.kubeconfig"), `server: "`)
	endpoint, _, _ = strings.Cut(endpoint, `"`)
	point := func(id, url string) nodeplan.Plan {
		plan.ID, plan.Endpoint = id, url
		plan.Settings = []nodeplan.Setting{{Key: "server", To: value(nodeplan.String, url), FromUnknown: true, OnlyIfPresent: true, Restart: true}}
		return plan
	}
	stranger := strangerURL(t)
	h.Expect(h.apply(point("first", stranger))).To(Equal(nodeplan.Result{State: nodeplan.Succeeded}))
	h.Expect(h.read(configPath)).To(Equal(oldConfig))
	h.write(envPath, "K3S_URL=https://old\n")
	h.expectRefusal(point("variable", endpoint), "K3S_URL")

	h.write(configPath, "server: https://old\n")
	h.expectRefusal(point("stranger", stranger), "does not reach its cluster at "+stranger, "cluster's CA")
	h.expectRefusal(point("closed", closedURL()), "does not reach its cluster", "connection refused")
	h.Expect(h.apply(point("own", endpoint))).To(Equal(nodeplan.Result{State: nodeplan.Succeeded, Restarted: true}))
	h.Expect(h.read(configPath)).To(Equal("server: \"" + endpoint + "\"\n"))
}
