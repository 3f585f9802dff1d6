package workload

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/kthrees/cluster-api-k3s/internal/proxydial"
)

const (
	// checkInterval is how often a watcher makes sure that the cluster still reads and writes. It holds two renewals
	// of a Lease, and two intervals and a probe fit in a minute.
	checkInterval  = 25 * time.Second
	reconnectPause = 10 * time.Second
	// headerTableSize holds the headers that stay the same. A larger table only fills up with dates and audit IDs, at 9 KB a cluster.
	headerTableSize = 1 << 10

	// A cluster whose database may be growing fast is probed every busyInterval. An idle one takes hours for busyWrites.
	busyWrites, busyInterval = 30_000, 5 * time.Minute
)

// clusterWatcher keeps one connection to a cluster, and calls for a probe when it sees a sign that the last one no longer holds.
// It reads no object, so that a cluster at rest costs next to no traffic and little memory.
type clusterWatcher struct {
	prober  *Prober
	request ctrl.Request
	admin   *rest.Config
	stop    context.CancelFunc
	// watches needs the Prober's mutex.
	watches [len(watchPaths)]watchState
}

// Watch keeps a watcher on a cluster, or ends it if there is no target.
func (p *Prober) Watch(request ctrl.Request, target *Target) {
	p.locked(request, func(c *cluster) {
		if old := c.watcher; old != nil {
			if target != nil && sameKubeconfig(old.admin, target.Admin) {
				return
			}
			old.stop()
		}
		if c.watcher, c.stalledLeases = nil, ""; target != nil {
			ctx, stop := context.WithCancel(p.running)
			c.watcher = &clusterWatcher{prober: p, request: request, admin: target.Admin, stop: stop}
			go c.watcher.start(ctx)
		}
	})
}

// expect calls for a probe unless the last one fits, and reports whether it did.
func (w *clusterWatcher) expect(fits func(*cluster) bool) (called bool) {
	w.prober.mutex.Lock()
	defer w.prober.mutex.Unlock()
	if c := w.prober.clusters[w.request]; c != nil && c.watcher == w && c.latest != nil && !fits(c) {
		c.expired = time.Now()
		w.prober.queue.Add(w.request)
		return true
	}
	return false
}

func (w *clusterWatcher) timeout() time.Duration { return Target{Admin: w.admin}.allow(stepTimeout) }

func (w *clusterWatcher) start(ctx context.Context) {
	config, err := adminTLS(w.admin)
	if err != nil {
		return // A probe meets the same error, and reports it.
	}
	// The parsed certificate serves one handshake, and would take 5 KB for as long as the connection lasts.
	if config.GetClientCertificate != nil {
		config.GetClientCertificate = func(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
			parsed, err := adminTLS(w.admin)
			if err != nil {
				return nil, err
			}
			return parsed.GetClientCertificate(request)
		}
	}
	w.connect(ctx, config)
}

// connect starts over whenever the connection is in doubt, so that the next may reach another server.
func (w *clusterWatcher) connect(ctx context.Context, config *tls.Config) {
	if ctx.Err() != nil {
		return
	}
	transport := &http.Transport{
		Proxy: proxydial.OrEnvironment(w.admin.Proxy), TLSClientConfig: config.Clone(), ForceAttemptHTTP2: true, DisableCompression: true,
		// The checks keep the connection alive, so TCP need not.
		DialContext:         (&net.Dialer{Timeout: w.timeout(), KeepAlive: -1}).DialContext,
		TLSHandshakeTimeout: w.timeout(), ResponseHeaderTimeout: w.timeout(), IdleConnTimeout: 2 * checkInterval,
		HTTP2: &http.HTTP2Config{MaxDecoderHeaderTableSize: headerTableSize},
	}
	authenticated, err := rest.HTTPWrappersForConfig(w.admin, transport)
	if err != nil {
		return
	}
	endpoint, _, err := rest.DefaultServerUrlFor(w.admin)
	if err != nil {
		return
	}
	w.follow(ctx, plainAPI{authenticated, strings.TrimSuffix(endpoint.String(), "/")}, func() {
		transport.CloseIdleConnections()
		time.AfterFunc(reconnectPause, func() { w.connect(ctx, config) })
	})
}

// follow keeps the watches open until a check fails. It runs on a timer, since a goroutine's stack for each cluster adds up.
func (w *clusterWatcher) follow(ctx context.Context, api plainAPI, ended func()) {
	ctx, end := context.WithCancel(ctx)
	context.AfterFunc(ctx, ended)
	var checkAfter func(last writeCheck)
	checkAfter = func(last writeCheck) {
		if check, err := w.check(ctx, api, last); err != nil {
			end()
			w.expect(func(c *cluster) bool {
				c.lostContact = true
				return c.latest.NodesUnreadable != nil
			})
		} else {
			time.AfterFunc(checkInterval, func() { checkAfter(check) })
		}
	}
	checkAfter(writeCheck{})
}

// check reads, because a watch stays open on a server that has lost the quorum or refuses writes.
func (w *clusterWatcher) check(ctx context.Context, api plainAPI, last writeCheck) (writeCheck, error) {
	checking, cancel := context.WithTimeout(ctx, w.timeout())
	defer cancel()
	check, err := last.next(checking, api)
	if err != nil {
		return check, err
	}
	w.expect(func(c *cluster) bool {
		if last.revision != 0 {
			c.stalledLeases = check.stalledLeases
		}
		busy := check.revision-c.latest.versions[serversWatch] > busyWrites && time.Since(c.latest.Finished) > busyInterval
		return c.latest.WritesStalled == (c.stalledLeases != "") && !busy
	})
	if w.expect(func(c *cluster) bool { return c.latest.NodesUnreadable == nil }) && last.revision != 0 {
		return check, errors.New("the watches may be behind, since a probe has failed")
	}
	w.keepWatching(ctx, api, last.revision)
	return check, nil
}

// plainAPI reads from an API server without client-go, whose clients a fleet could not afford for each cluster.
type plainAPI struct {
	http.RoundTripper
	url string
}

// open gives the body of an answer. Any status other than 200 and these is an error.
func (a plainAPI) open(ctx context.Context, path, accept string, tolerated ...int) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, a.url+path, http.NoBody)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", accept)
	response, err := a.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK && !slices.Contains(tolerated, response.StatusCode) {
		_ = response.Body.Close()
		return nil, fmt.Errorf("status %d", response.StatusCode)
	}
	return response.Body, nil
}
