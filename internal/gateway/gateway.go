// Package gateway is the management cluster's end of the link. It holds the nodes' connections, and passes bytes that it cannot read.
package gateway

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/net/netutil"
	"golang.org/x/time/rate"

	"github.com/kthrees/cluster-api-k3s/internal/link"
)

// Limits are those of one replica. docs/link-security.md states DefaultLimits.
type Limits struct {
	// Connections bounds those on each port, and AcceptRate the new ones in a second on the public port.
	Connections int
	AcceptRate  rate.Limit
	// Patience is how long a caller has for TLS, and then for its request.
	Patience time.Duration
	// MachineRate and MachineBurst bound one Machine's new links, and apart from those its downloads.
	MachineRate  rate.Limit
	MachineBurst int
	// Streams bounds the tunnels through one link, and Backlog the bytes of theirs that wait for a slow reader.
	Streams int
	Backlog int64
}

// DefaultLimits gives those of a gateway in a cluster.
func DefaultLimits() Limits {
	return Limits{Connections: 50_000, AcceptRate: 500, Patience: 10 * time.Second, MachineRate: 1, MachineBurst: 20, Streams: 500, Backlog: 64 << 20}
}

// maxHeader is what net/http is told. It allows 4 KiB more.
const maxHeader = 4 << 10

// Identity is what the gateway has from its Secret.
type Identity struct {
	Certificate tls.Certificate
	// CA is what nodes are to trust, in PEM.
	CA []byte
	// Token is the manager's, for link.EventsPath.
	Token string
}

// Gateway is one replica.
type Gateway struct {
	// Programs is the directory that holds kthrees-node for each architecture.
	Programs string
	Limits   Limits
	Log      logr.Logger
	// Peers gives the inner addresses of the other replicas.
	Peers func() []string
	// Identity must be set before Serve.
	Identity atomic.Pointer[Identity]

	mutex       sync.Mutex
	machines    map[machineName]*machine
	clusters    map[clusterName]*cluster
	subscribers map[chan link.Event]struct{}
	// packed maps an architecture to a function that gives its program, compressed.
	packed sync.Map
}

// Serve takes nodes and people on the public listener, and the management cluster's controllers on the inner one, until the context ends.
func (g *Gateway) Serve(ctx context.Context, public, inner net.Listener) error {
	outside, inside := http.NewServeMux(), http.NewServeMux()
	outside.HandleFunc("GET "+link.NodePath, g.serveNode)
	outside.HandleFunc("GET "+link.ConnectPath, g.serveWebSocketTunnel)
	outside.HandleFunc("GET "+link.FilesPath+"{namespace}/{machine}/{id}/{file}", g.serveFile)
	inside.HandleFunc("GET "+link.EventsPath, g.serveEvents)
	inside.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})

	public = tls.NewListener(&pacedListener{public, ctx, rate.NewLimiter(g.Limits.AcceptRate, max(1, int(g.Limits.AcceptRate)))}, &tls.Config{
		MinVersion: tls.VersionTLS12, NextProtos: []string{"http/1.1"},
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return &g.Identity.Load().Certificate, nil },
	})
	ended := make(chan error, 2)
	for listener, handler := range map[net.Listener]http.Handler{public: g.withTunnels(outside, true), inner: g.withTunnels(inside, false)} {
		server := &http.Server{
			Handler: handler, ReadTimeout: g.Limits.Patience, WriteTimeout: 3 * g.Limits.Patience, MaxHeaderBytes: maxHeader, DisableGeneralOptionsHandler: true,
			// Anyone on the internet could write to this log.
			ErrorLog: log.New(io.Discard, "", 0), BaseContext: func(net.Listener) context.Context { return ctx },
		}
		server.SetKeepAlivesEnabled(false)
		defer server.Close()
		go func() { ended <- server.Serve(listener) }()
	}
	defer g.dropLinks()
	select {
	case <-ctx.Done():
	case err := <-ended:
		if ctx.Err() == nil {
			return err
		}
	}
	return nil
}

// Listen opens a port with the limit on connections.
func (g *Gateway) Listen(address string) (net.Listener, error) {
	// Nodes send pings, so TCP's own would only add to a site's traffic.
	listener, err := (&net.ListenConfig{KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 2 * time.Minute}}).Listen(context.Background(), "tcp", address)
	if err != nil {
		return nil, err
	}
	return netutil.LimitListener(listener, g.Limits.Connections), nil
}

func (g *Gateway) withTunnels(others http.Handler, public bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect {
			g.serveConnect(w, r, public)
		} else {
			others.ServeHTTP(w, r)
		}
	})
}

// pacedListener bounds the handshakes in a second, and with Patience the connections of callers that are not known.
type pacedListener struct {
	net.Listener
	ctx     context.Context
	limiter *rate.Limiter
}

func (l *pacedListener) Accept() (net.Conn, error) {
	if err := l.limiter.Wait(l.ctx); err != nil {
		return nil, err
	}
	return l.Listener.Accept()
}

// The refusals. None tells an unknown caller more than that it is one.
var (
	errUnknown = errors.New("the credential is not valid")
	errTooFast = errors.New("too many requests")
	errNoLink  = errors.New("no node that could take this has a link")
)

func refuse(w http.ResponseWriter, r *http.Request, err error) {
	status := http.StatusServiceUnavailable
	switch {
	case errors.Is(err, errTooFast):
		status = http.StatusTooManyRequests
	case errors.Is(err, errUnknown) && r.Method == http.MethodConnect:
		status = http.StatusProxyAuthRequired
	case errors.Is(err, errUnknown):
		status = http.StatusUnauthorized
	}
	http.Error(w, err.Error(), status)
}
