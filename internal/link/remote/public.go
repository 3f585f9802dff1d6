package remote

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/gorilla/websocket"

	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/internal/link/session"
	"github.com/kthrees/cluster-api-k3s/internal/proxydial"
)

// Public is a gateway as the internet sees it.
type Public struct {
	URL *url.URL
	// CA is trusted beside the system's own, in PEM.
	CA    []byte
	Proxy proxydial.Selector
}

// TLS verifies the gateway, or the ingress before it.
func (p Public) TLS() *tls.Config {
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	roots.AppendCertsFromPEM(p.CA)
	return &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
}

// Dial opens a TCP connection to the gateway, through the proxy.
func (p Public) Dial(ctx context.Context, _, address string) (net.Conn, error) {
	through, err := p.Proxy(&http.Request{URL: p.URL})
	if err != nil {
		return nil, fmt.Errorf("the proxy for %s is not a URL", p.URL)
	}
	return proxydial.Dial(ctx, through, address, nil)
}

// RefusedError is the answer of the gateway, or of an ingress, that has not opened a WebSocket.
type RefusedError struct{ Status int }

func (e *RefusedError) Error() string {
	return fmt.Sprintf("it answers %d %s", e.Status, http.StatusText(e.Status))
}

// Open opens a WebSocket with a ticket. config comes from TLS, and header may be empty.
func (p Public) Open(ctx context.Context, config *tls.Config, path, ticket string, header http.Header) (*websocket.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	// A Watched connection takes no deadline, so only closing it ends a handshake.
	stop := func() bool { return true }
	dialer := websocket.Dialer{
		TLSClientConfig: config, ReadBufferSize: session.ReadBuffer, WriteBufferPool: session.WriteBuffers,
		NetDialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := p.Dial(ctx, network, address)
			if err != nil {
				return nil, err
			}
			// Pings keep it alive, so TCP's own would only add to a site's traffic.
			if tcp, ok := conn.(*net.TCPConn); ok {
				_ = tcp.SetKeepAlive(false)
			}
			stop = context.AfterFunc(ctx, func() { _ = conn.Close() })
			return &session.Watched{Conn: conn}, nil
		},
	}
	header.Set("Authorization", "Bearer "+ticket)
	socket, response, err := dialer.DialContext(ctx, "wss://"+p.URL.Host+path, header)
	stop()
	if response != nil {
		_ = response.Body.Close()
		if err != nil {
			err = &RefusedError{response.StatusCode}
		}
	}
	return socket, err
}

// Forward serves as a proxy that leads to the gateway by WebSocket, which every ingress passes. It adds no ticket of its own,
// so another user of this machine gains nothing by it. It returns when the listener is closed.
func (p Public) Forward(listener net.Listener, failed func(error)) error {
	config := p.TLS()
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		socket, err := p.Open(r.Context(), config, link.ConnectPath, proxydial.Password(r), http.Header{})
		if err != nil {
			failed(err)
			http.Error(w, "the gateway opens no tunnel", http.StatusBadGateway)
			return
		}
		defer socket.Close()
		if near, err := proxydial.Accept(w, ""); err == nil {
			ctx, cancel := context.WithCancel(context.Background())
			defer cancel()
			go session.Ping(ctx, socket)
			session.Join(near, session.Stream(socket))
		}
	})}
	return server.Serve(listener)
}
