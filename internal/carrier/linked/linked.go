// Package linked reaches a node's host over its link, which needs neither k3s nor the cluster's API.
package linked

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/carrier"
	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/internal/link/remote"
)

// openTimeout allows for three round trips on a bad link.
const openTimeout = 20 * time.Second

// Host implements carrier.Host.
type Host struct{ Node *remote.Node }

// Open asks each time, since a link can end at any moment.
func (h Host) Open(ctx context.Context) (carrier.HostFacts, error) {
	ctx, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	facts, err := remote.Get[link.Facts](ctx, h.Node, link.FactsPath)
	return carrier.HostFacts(facts), err
}

// Run implements carrier.Host.
func (h Host) Run(ctx context.Context, stdin io.Reader, arguments ...string) ([]byte, error) {
	return h.Node.Do(ctx, http.MethodPost, link.RunPath, url.Values{"arg": arguments}, stdin)
}

// Received implements carrier.Host.
func (h Host) Received(ctx context.Context, sha256 string) (int64, error) {
	return remote.Get[int64](ctx, h.Node, link.IncomingPath+sha256)
}

// Receive implements carrier.Host.
func (h Host) Receive(ctx context.Context, sha256 string, offset int64, content io.Reader) error {
	_, err := h.Node.Do(ctx, http.MethodPut, link.IncomingPath+sha256, url.Values{"offset": {strconv.FormatInt(offset, 10)}}, content)
	return err
}

// HasProgram implements carrier.Host.
func (h Host) HasProgram(ctx context.Context, sha256 string) (bool, error) {
	return remote.Get[bool](ctx, h.Node, link.InstalledPath+sha256)
}

// InstallProgram implements carrier.Host.
func (h Host) InstallProgram(ctx context.Context, sha256 string) (bool, error) {
	if _, err := h.Node.Do(ctx, http.MethodPut, link.InstalledPath+sha256, nil, nil); err != nil {
		return false, err
	}
	return h.HasProgram(ctx, sha256)
}

// Leave has nothing to remove.
func (Host) Leave(context.Context) error { return nil }
