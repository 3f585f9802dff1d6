package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/internal/link/remote"
	"github.com/kthrees/cluster-api-k3s/internal/link/session"
)

// patience only bounds a failure.
const patience = 10 * time.Minute

// fleet holds links as resident nodes do, with their TLS, pings and backoff. Each is a cluster of its own, and carries no tunnel.
type fleet struct {
	gateway  *replica
	up, lost atomic.Int64
}

func (f *fleet) start(ctx context.Context) error {
	public := remote.Public{URL: &f.gateway.public, CA: f.gateway.ca, Proxy: func(*http.Request) (*url.URL, error) { return nil, nil }}
	trust := public.TLS()
	var registering errgroup.Group
	registering.SetLimit(16)
	for i := range *links {
		registering.Go(func() error {
			_, config, err := f.gateway.register(ctx, newSeed(), fmt.Sprint("site-", i))
			go f.hold(ctx, public, trust, config)
			return err
		})
	}
	return registering.Wait()
}

func (f *fleet) hold(ctx context.Context, public remote.Public, trust *tls.Config, config link.Config) {
	var backoff remote.Backoff
	for ctx.Err() == nil {
		began := time.Now()
		if socket, err := public.Open(ctx, trust, link.NodePath, config.Ticket, http.Header{link.RevisionHeader: {config.Revision}, link.ProgramHeader: {link.Sum(nil)}}); err == nil {
			f.up.Add(1)
			pinging, stop := context.WithCancel(ctx)
			go session.Ping(pinging, socket)
			_ = session.New(socket, func(string) (net.Conn, error) { return nil, errors.ErrUnsupported }).Serve()
			stop()
			f.up.Add(-1)
			f.lost.Add(1)
		}
		time.Sleep(backoff.Next(time.Since(began)))
	}
}

// await returns once exactly this many have their link.
func (f *fleet) await(ctx context.Context, count int) error {
	if wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, patience, true, func(context.Context) (bool, error) { return f.up.Load() == int64(count), nil }) != nil {
		return fmt.Errorf("%d links are up, and not %d", f.up.Load(), count)
	}
	return nil
}
