package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"

	"github.com/kthrees/cluster-api-k3s/internal/kubeconfig"
	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/internal/link/remote"
	"github.com/kthrees/cluster-api-k3s/internal/records"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
)

// ticketLife is that of a ticket which a command makes for itself. It outlasts every command's own timeout.
const ticketLife = time.Hour

// siteLink is the way to a linked cluster from this machine, which may be outside the management cluster.
type siteLink struct {
	link.Record
	namespace string
	public    remote.Public
	listener  net.Listener
	// failure is the last of the gateway's, which a client of the local proxy is not told.
	failure atomic.Pointer[error]
}

// linkOf gives nil for a cluster without the link.
func (m management) linkOf(ctx context.Context, cluster string) (*siteLink, error) {
	record, err := records.Link(ctx, credentials.Store{Reader: m, Cluster: m.key(cluster)})
	if unusable, ok := errors.AsType[*credentials.UnusableError](err); (ok && unusable.Missing) || (err == nil && len(record.URLs) == 0) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	address, err := link.ParseURL(record.URLs[0])
	return &siteLink{Record: record, namespace: m.namespace, public: remote.Public{URL: address, CA: record.CA, Proxy: http.ProxyFromEnvironment}}, err
}

// listen starts a proxy on this machine that leads to the gateway, and gives its URL.
func (l *siteLink) listen(address string) (_ url.URL, err error) {
	if l.listener, err = net.Listen("tcp", address); err != nil {
		return url.URL{}, err
	}
	go l.public.Forward(l.listener, func(err error) { l.failure.Store(&err) }) //nolint:errcheck // It ends only when it is closed.
	return url.URL{Scheme: "http", Host: l.listener.Addr().String()}, nil
}

// end closes the proxy, and adds to an error what the gateway has said. It takes a nil receiver.
func (l *siteLink) end(err error) error {
	if l == nil {
		return err
	}
	if l.listener != nil {
		_ = l.listener.Close()
	}
	if failure := l.failure.Load(); err != nil && failure != nil {
		return fmt.Errorf("%w; the gateway at %s opens no tunnel: %w", err, l.public.URL, *failure)
	}
	return err
}

func (l *siteLink) apiProxy(gateway url.URL, expires time.Time) *url.URL {
	return l.Seed.ProxyURL(gateway, link.Ticket{Right: link.ReachAPI, Namespace: l.namespace, Expires: expires})
}

// isRouted reads the cluster's kubeconfig, and reports whether that leads through the gateway.
func (m management) isRouted(ctx context.Context, cluster string) (*rest.Config, bool, error) {
	store := credentials.Store{Reader: m, Cluster: m.key(cluster)}
	admin, err := store.RESTConfig(ctx)
	if err != nil {
		return nil, false, err
	}
	secret, err := store.Secret(ctx, credentials.Kubeconfig)
	return admin, err == nil && kubeconfig.ProxyOf(secret.Data, admin).Source == kubeconfig.FromLink, err
}

// withAdmin lends the administrator's access to a cluster. A linked one's own kubeconfig works only inside the management cluster.
func (m management) withAdmin(ctx context.Context, cluster string, use func(*rest.Config) error) error {
	admin, routed, err := m.isRouted(ctx, cluster)
	var site *siteLink
	if routed {
		site, err = m.linkOf(ctx, cluster)
	}
	if err != nil {
		return err
	}
	if site != nil {
		local, err := site.listen("127.0.0.1:0")
		if err != nil {
			return err
		}
		admin.Proxy = http.ProxyURL(site.apiProxy(local, time.Now().Add(ticketLife)))
	}
	return site.end(use(admin))
}
