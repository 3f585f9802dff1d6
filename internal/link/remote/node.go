// Package remote reaches nodes and API servers through the gateway, from inside the management cluster or from outside.
package remote

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/internal/node/cause"
	"github.com/kthrees/cluster-api-k3s/internal/proxydial"
)

const (
	dialTimeout = 20 * time.Second
	// maxAnswer keeps a node from filling its caller's memory.
	maxAnswer = 2 * link.MaxLogs
)

// ErrDown is worded the same for every cause, so that a lasting fault writes one status.
var ErrDown = errors.New("its link is down, or has broken off")

// Node is the way to one node's link.ControlService.
type Node struct {
	transport *http.Transport
}

// NewNode does not contact the node yet. gateway is the inner port, or a Forwarder. The ticket has no Right yet.
func NewNode(gateway url.URL, seed link.Seed, ticket link.Ticket) (*Node, error) {
	config, err := seed.ManagerTLS(ticket.ID)
	if err != nil {
		return nil, err
	}
	ticket.Right = link.ReachNode
	through := seed.ProxyURL(gateway, ticket)
	return &Node{&http.Transport{IdleConnTimeout: time.Minute, DialTLSContext: func(ctx context.Context, _, address string) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, dialTimeout)
		defer cancel()
		conn, err := proxydial.Dial(ctx, through, address, nil)
		if err != nil {
			return nil, err
		}
		secured := tls.Client(conn, config)
		if err := secured.HandshakeContext(ctx); err != nil {
			return nil, errors.Join(err, conn.Close())
		}
		return secured, nil
	}}}, nil
}

// Close drops the connections.
func (n *Node) Close() { n.transport.CloseIdleConnections() }

// Do gives the body of a good answer. body may be nil.
func (n *Node) Do(ctx context.Context, method, path string, query url.Values, body io.Reader) ([]byte, error) {
	address := url.URL{Scheme: "https", Host: "node.invalid", Path: path, RawQuery: query.Encode()}
	request, err := http.NewRequestWithContext(ctx, method, address.String(), body)
	if err != nil {
		return nil, err
	}
	response, err := n.transport.RoundTrip(request)
	if err != nil {
		return nil, ErrDown
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	switch {
	case err != nil:
		return nil, ErrDown
	case response.StatusCode != http.StatusOK:
		return nil, fmt.Errorf("on the host: %s", redact(link.Printable(string(answer)), link.MaxReportLine))
	}
	return answer, nil
}

// redact does again what the node has done, which only it can do in full.
func redact(text string, limit int) string { return cause.Redact(text, nil, limit) }

// Get reads an answer in JSON.
func Get[T any](ctx context.Context, n *Node, path string) (value T, err error) {
	answer, err := n.Do(ctx, http.MethodGet, path, nil, nil)
	if err == nil && json.Unmarshal(answer, &value) != nil {
		err = errors.New("the answer of its host cannot be read")
	}
	return value, err
}

// Report gives one that is fit to be shown.
func (n *Node) Report(ctx context.Context) (link.Report, error) {
	report, err := Get[link.Report](ctx, n, link.ReportPath)
	return report.Cleaned(redact), err
}

// ReachCluster has the node ask its cluster at an endpoint.
func (n *Node) ReachCluster(ctx context.Context, endpoint string) error {
	_, err := n.Do(ctx, http.MethodGet, link.EndpointPath, url.Values{"url": {endpoint}}, nil)
	return err
}

// Logs gives the last lines of each of the node's logs.
func (n *Node) Logs(ctx context.Context, lines int) ([]byte, error) {
	return n.Do(ctx, http.MethodGet, link.LogsPath, url.Values{"lines": {strconv.Itoa(lines)}}, nil)
}
