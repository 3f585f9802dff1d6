package workload

import (
	"bytes"
	"context"
	"crypto/tls"
	"net/http"
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/go-logr/logr"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/kthrees/cluster-api-k3s/internal/proxydial"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
)

// connections are those to one cluster, with one set of credentials.
type connections struct {
	admin  *rest.Config
	etcdCA *credentials.Authority
	// adminTLS and etcdTLS must be cloned before use.
	adminTLS, etcdTLS func() (*tls.Config, error)

	api     pool[apiSession]
	members pool[session]
	// setup is how long the latest connection took to open, which is two round trips.
	setup atomic.Int64
	// apiReached is true once an API server has shown its certificate. Only a tunnel's setup is timed.
	apiReached atomic.Bool
}

func newConnections(t Target) *connections {
	admin, etcdCA := t.Admin, t.EtcdCA
	return &connections{
		admin: admin, etcdCA: etcdCA,
		adminTLS: sync.OnceValues(func() (*tls.Config, error) { return adminTLS(admin) }),
		etcdTLS:  sync.OnceValues(func() (*tls.Config, error) { return etcdTLS(etcdCA) }),
	}
}

// serve reports whether they have a target's credentials. They may be nil.
func (c *connections) serve(t Target) bool {
	return c != nil && sameKubeconfig(c.admin, t.Admin) && (c.etcdCA == nil) == (t.EtcdCA == nil) &&
		(c.etcdCA == nil || bytes.Equal(c.etcdCA.PEM.Certificate, t.EtcdCA.PEM.Certificate))
}

func (c *connections) hasConnected() bool { return c.setup.Load() != 0 || c.apiReached.Load() }

// close does nothing to nil.
func (c *connections) close() {
	if c != nil {
		c.api.close()
		c.members.close()
	}
}

// connected gives a target that the Prober has not prepared connections which are not kept.
func (t Target) connected() Target {
	if t.connections == nil {
		t.connections = newConnections(t)
		t.connections.close()
	}
	return t
}

// sameKubeconfig compares the proxies by their URLs, since no two functions are equal.
func sameKubeconfig(a, b *rest.Config) bool {
	plainA, plainB := *a, *b
	plainA.Proxy, plainB.Proxy = nil, nil
	return reflect.DeepEqual(plainA, plainB) && proxydial.Text(a.Proxy) == proxydial.Text(b.Proxy)
}

func adminTLS(admin *rest.Config) (*tls.Config, error) {
	config, err := rest.TLSConfigFor(admin)
	if config == nil && err == nil {
		config = &tls.Config{MinVersion: tls.VersionTLS12}
	}
	return config, err
}

func (t Target) adminTLS() (*tls.Config, error) {
	config, err := t.connected().connections.adminTLS()
	return config.Clone(), err
}

// apiSession is one connection to one API server.
type apiSession struct {
	corev1client.CoreV1Interface
	transport *http.Transport
}

func (s apiSession) Close() error {
	s.transport.CloseIdleConnections()
	return nil
}

// dialAPI connects only at the first request.
func (t Target) dialAPI(context.Context) (session apiSession, err error) {
	tlsConfig, err := t.adminTLS()
	if err != nil {
		return session, err
	}
	tlsConfig.VerifyConnection = func(tls.ConnectionState) error {
		t.connections.apiReached.Store(true)
		return nil
	}
	// The last two settings end a connection on which a request was still hanging when the session was closed.
	session.transport = &http.Transport{
		Proxy: proxydial.OrEnvironment(t.Admin.Proxy), TLSClientConfig: tlsConfig, ForceAttemptHTTP2: true,
		TLSHandshakeTimeout: t.allow(stepTimeout), IdleConnTimeout: idleLife,
	}
	endpoint, _, err := rest.DefaultServerUrlFor(t.Admin)
	if err != nil {
		return session, err
	}
	authenticated, err := rest.HTTPWrappersForConfig(t.Admin, toHost{session.transport, endpoint.Host})
	if err != nil {
		return session, err
	}
	endpoint.Host = hostInMetrics
	session.CoreV1Interface, err = corev1client.NewForConfigAndClient(&rest.Config{Host: endpoint.String(), QPS: -1}, &http.Client{Transport: authenticated})
	return session, err
}

// hostInMetrics stands for every workload cluster. client-go would keep a series for each host that it has ever asked.
const hostInMetrics = "workload.invalid"

type toHost struct {
	http.RoundTripper
	host string
}

func (t toHost) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.URL.Host, request.Host = t.host, t.host
	return t.RoundTripper.RoundTrip(request)
}

// askAPIServer puts a question to whichever server answers first.
func askAPIServer[T any](ctx context.Context, t Target, ask func(context.Context, corev1client.CoreV1Interface) (T, error)) (T, error) {
	t = t.connected()
	// client-go would log an error for each attempt that is called off. The caller reports those that matter.
	return firstAnswer(logr.NewContext(ctx, logr.Discard()), t, attempts, func(ctx context.Context, _ int) (answer T, _ error) {
		err := t.connections.api.use(ctx, "", t.dialAPI, func(api apiSession) (err error) {
			answer, err = ask(ctx, api)
			return err
		})
		return answer, err
	})
}
