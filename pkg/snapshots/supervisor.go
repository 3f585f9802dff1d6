package snapshots

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"k8s.io/client-go/rest"

	"github.com/kthrees/cluster-api-k3s/internal/proxydial"
)

const (
	// pingInterval keeps a load balancer from closing the connection as idle, upon which k3s would cancel the snapshot.
	pingInterval = 5 * time.Second
	// pingTimeout is long because the answer shares the site's link with the upload.
	pingTimeout = 2 * time.Minute
)

// supervisor is one connection to k3s, so that every request reaches the same server behind a load balancer.
type supervisor struct {
	host, password string
	conn           *http.ClientConn
	timeout        time.Duration
}

type snapshotRequest struct {
	Operation string   `json:"operation"`
	Name      []string `json:"name"`
	// Retention is how many snapshots of that name are kept, and 0 keeps all.
	Retention int    `json:"retention"`
	S3        *Place `json:"s3,omitempty"`
}

type snapshotAnswer struct {
	status  int
	Created []string
	Message string
}

func dialSupervisor(ctx context.Context, admin *rest.Config, serverPassword string) (*supervisor, error) {
	endpoint, err := url.Parse(admin.Host)
	if err != nil {
		return nil, err
	}
	// The supervisor would go by a client certificate, and an administrator may not take snapshots.
	tlsConfig, err := rest.TLSConfigFor(rest.AnonymousClientConfig(admin))
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		Proxy: proxydial.OrEnvironment(admin.Proxy), DialContext: admin.Dial, TLSClientConfig: tlsConfig,
		ForceAttemptHTTP2: true, HTTP2: &http.HTTP2Config{SendPingTimeout: pingInterval, PingTimeout: pingTimeout},
	}
	ctx, cancel := context.WithTimeout(ctx, 40*time.Second)
	defer cancel()
	// Without a port, the scheme's own is taken.
	conn, err := transport.NewClientConn(ctx, endpoint.Scheme, net.JoinHostPort(endpoint.Hostname(), endpoint.Port()))
	if err != nil {
		return nil, fmt.Errorf("no server answers at %s: %w", admin.Host, err)
	}
	return &supervisor{host: admin.Host, password: serverPassword, conn: conn, timeout: admin.Timeout}, nil
}

func (s *supervisor) close() { _ = s.conn.Close() }

func (s *supervisor) ask(ctx context.Context, question snapshotRequest) (snapshotAnswer, error) {
	body, err := json.Marshal(question)
	if err != nil {
		return snapshotAnswer{}, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.host+"/db/snapshot", bytes.NewReader(body))
	if err != nil {
		return snapshotAnswer{}, err
	}
	request.SetBasicAuth("server", s.password)
	response, err := (&http.Client{Transport: s.conn, Timeout: s.timeout}).Do(request)
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(io.LimitReader(response.Body, 1<<20))
	}
	if err != nil {
		return snapshotAnswer{}, fmt.Errorf("no server answers at %s: %w", s.host, cmp.Or(errors.Unwrap(err), err))
	}
	answer := snapshotAnswer{status: response.StatusCode}
	_ = json.Unmarshal(body, &answer) // An answer in another form names no snapshot, and its status says the rest.
	return answer, nil
}
