package workload

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/proxydial"
)

// errEndpoint marks an attempt that reached no working server, and so says nothing about an etcd member.
var errEndpoint = errors.New("the endpoint does not answer")

// routeError means that the direct route cannot work on this cluster, whatever the state of its members.
type routeError struct{ problem string }

func (e *routeError) Error() string { return e.problem }

// tunnel opens a connection to an address as a k3s server sees it. The server's CONNECT handler,
// which its API server uses for egress, serves an administrator too.
func (t Target) tunnel(ctx context.Context, address string) (_ net.Conn, err error) {
	conn, err := t.dialEndpoint(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errEndpoint, err)
	}
	header := http.Header{}
	if t.Admin.BearerToken != "" {
		header.Set("Authorization", "Bearer "+t.Admin.BearerToken)
	}
	code, _, err := proxydial.Connect(ctx, conn, address, header)
	switch {
	case err != nil:
	case code == http.StatusOK:
		return conn, nil
	case code == http.StatusBadGateway:
		err = fmt.Errorf("the server cannot reach %s", address)
	case code == http.StatusServiceUnavailable || code == http.StatusInternalServerError:
		err = fmt.Errorf("%w: status %d", errEndpoint, code)
	default:
		err = &routeError{fmt.Sprintf("the endpoint answers CONNECT with status %d", code)}
	}
	_ = conn.Close()
	return nil, err
}

func (t Target) dialEndpoint(ctx context.Context) (*tls.Conn, error) {
	began := time.Now()
	endpoint, err := url.Parse(t.Admin.Host)
	if err != nil {
		return nil, err
	}
	config, err := t.adminTLS()
	if err != nil {
		return nil, err
	}
	proxy, err := proxydial.OrEnvironment(t.Admin.Proxy)(&http.Request{URL: endpoint})
	if err != nil {
		return nil, errors.New("HTTPS_PROXY is not a URL")
	}
	// An https proxy is verified by the kubeconfig's CAs, as client-go does it.
	conn, err := proxydial.Dial(ctx, proxy, proxydial.Address(endpoint), config)
	if err != nil {
		return nil, err
	}
	config.ServerName = cmp.Or(config.ServerName, endpoint.Hostname())
	secured, err := handshake(ctx, conn, config)
	if err == nil && t.connections != nil {
		t.connections.setup.Store(int64(time.Since(began)))
	}
	return secured, err
}

func handshake(ctx context.Context, conn net.Conn, config *tls.Config) (*tls.Conn, error) {
	secured := tls.Client(conn, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return secured, nil
}
