package health_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/node/health"
	"github.com/kthrees/cluster-api-k3s/internal/node/service"
)

// world is what the stand-ins for the service, kubelet and the API answer.
type world struct {
	ready, version       string
	renewed              time.Time
	kubelet              int
	endpointGone, flaky  bool
	inactive, restarting bool
}

func checkerFor(t *testing.T, w world) health.Checker {
	g := NewWithT(t)
	var reads atomic.Int32
	api := httptest.NewTLSServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/api/v1/nodes/one":
			if reads.Add(1)%2 == 0 && w.flaky {
				out.WriteHeader(http.StatusTooManyRequests)
			}
			fmt.Fprintf(out, `{"status": {"conditions": [{"type": "Ready", "status": %q}], "nodeInfo": {"kubeletVersion": %q}}}`, w.ready, w.version)
		case "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/one":
			fmt.Fprintf(out, `{"spec": {"renewTime": %q}}`, w.renewed.Format(time.RFC3339Nano))
		default:
			if w.endpointGone {
				panic(http.ErrAbortHandler)
			}
			out.WriteHeader(http.StatusUnauthorized)
		}
	}))
	kubelet := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) { out.WriteHeader(w.kubelet) }))
	t.Cleanup(api.Close)
	t.Cleanup(kubelet.Close)

	directory := t.TempDir()
	key, err := x509.MarshalPKCS8PrivateKey(api.TLS.Certificates[0].PrivateKey)
	g.Expect(err).NotTo(HaveOccurred())
	pair := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: api.Certificate().Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	g.Expect(os.Mkdir(directory+"/agent", 0o700)).To(Succeed())
	g.Expect(os.WriteFile(directory+"/tls.pem", pair, 0o600)).To(Succeed())
	g.Expect(os.WriteFile(directory+"/agent/kubelet.kubeconfig", fmt.Appendf(nil,
		"clusters:\n- cluster: {server: %q, certificate-authority: %[2]q}\nusers:\n- user: {client-certificate: %[2]q, client-key: %[2]q}\n", api.URL, directory+"/tls.pem"), 0o600)).To(Succeed())

	pid := 1
	return health.Checker{
		DataDir: directory, NodeName: "one", Endpoint: api.URL, K3s: service.K3s{Name: "k3s"},
		Config: map[string][]string{"docker": {"true"}, "kubelet-arg": {"healthz-bind-address=0.0.0.0", "--healthz-port=" + kubelet.URL[strings.LastIndex(kubelet.URL, ":")+1:]}},
		Pace:   health.Pace{Interval: 10 * time.Millisecond, Steady: 30 * time.Millisecond},
		Status: func(string) (service.Status, error) {
			if w.restarting {
				pid++
			}
			return service.Status{Active: !w.inactive, PID: pid}, nil
		},
	}
}

func TestAwait(t *testing.T) {
	restart := time.Now()
	for name, c := range map[string]struct {
		edit func(*world)
		// before is true if the node was like that before the update too.
		before  bool
		failure string
	}{
		"healthy":                  {edit: func(*world) {}},
		"every other read fails":   {edit: func(w *world) { w.flaky = true }},
		"was not Ready":            {edit: func(w *world) { w.ready = "False" }, before: true},
		"endpoint did not answer":  {edit: func(w *world) { w.endpointGone = true }, before: true},
		"kubelet did not answer":   {edit: func(w *world) { w.kubelet = http.StatusNotFound }, before: true},
		"not Ready":                {edit: func(w *world) { w.ready = "Unknown" }, failure: "the Node one is not Ready"},
		"endpoint":                 {edit: func(w *world) { w.endpointGone = true }, failure: "endpoint no longer answers"},
		"kubelet":                  {edit: func(w *world) { w.kubelet = http.StatusInternalServerError }, failure: "/healthz answers 500"},
		"version":                  {edit: func(w *world) { w.version = "old" }, failure: "reports version old, not new"},
		"Lease":                    {edit: func(w *world) { w.renewed = restart.Add(-time.Second) }, failure: "has not renewed the Lease"},
		"service":                  {edit: func(w *world) { w.inactive = true }, failure: "k3s is not active"},
		"healthy between restarts": {edit: func(w *world) { w.restarting = true }, failure: "k3s has exited 3 times"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			before := world{ready: "True", version: "new", renewed: restart.Add(time.Second), kubelet: http.StatusOK}
			after := before
			c.edit(&after)
			checker := checkerFor(t, after)
			expected := health.Expectation{Baseline: checkerFor(t, before).Observe(t.Context()), Version: "new", RestartedAt: restart}
			if c.before {
				expected.Baseline = checker.Observe(t.Context())
			}
			if c.failure == "" {
				g.Expect(checker.Await(t.Context(), expected, time.Minute)).To(Succeed())
			} else {
				g.Expect(checker.Await(t.Context(), expected, 200*time.Millisecond)).To(MatchError(ContainSubstring(c.failure)))
			}
		})
	}
}

func TestAwaitFollowsACAThatChangesMeanwhile(t *testing.T) {
	g := NewWithT(t)
	checker := checkerFor(t, world{ready: "True", kubelet: http.StatusOK})
	kubeconfig := checker.DataDir + "/agent/kubelet.kubeconfig"
	renewed, err := os.ReadFile(kubeconfig)
	g.Expect(err).NotTo(HaveOccurred())
	// The first mention of the file is the CA's.
	g.Expect(os.WriteFile(kubeconfig, []byte(strings.Replace(string(renewed), checker.DataDir+"/tls.pem", os.DevNull, 1)), 0o600)).To(Succeed())
	g.Expect(checker.Await(t.Context(), health.Expectation{}, 200*time.Millisecond)).To(MatchError(ContainSubstring("the Node one cannot be read")))

	checks := 0
	checker.Status = func(string) (service.Status, error) {
		if checks++; checks == 3 {
			g.Expect(os.WriteFile(kubeconfig, renewed, 0o600)).To(Succeed())
		}
		return service.Status{Active: true, PID: 1}, nil
	}
	g.Expect(checker.Await(t.Context(), health.Expectation{}, time.Minute)).To(Succeed())
}
