package gateway

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/internal/link/session"
	"github.com/kthrees/cluster-api-k3s/internal/proxydial"
)

const (
	// hedgeDelay is how long a way has before the next is tried beside it. A host that has lost its power just stays silent.
	hedgeDelay = time.Second
	// readyWait is how long a server that is not ready waits for one that is.
	readyWait = 2 * time.Second

	// forwardedHeader keeps a replica from asking its peers in turn. notReadyHeader is in the answer.
	forwardedHeader = "Kthrees-Forwarded"
	notReadyHeader  = "Kthrees-Not-Ready"
)

// tunnel is an open way to a node.
type tunnel struct {
	io.ReadWriteCloser
	ready bool
}

// way opens a tunnel.
type way func(ctx context.Context) (tunnel, error)

// serveConnect ignores the address in the request: the ticket alone says where a tunnel leads.
func (g *Gateway) serveConnect(w http.ResponseWriter, r *http.Request, public bool) {
	far, err := g.openTunnel(r.Context(), proxydial.Password(r), public, !public && r.Header.Get(forwardedHeader) != "")
	if err != nil {
		refuse(w, r, err)
		return
	}
	defer far.Close()
	var header string
	if !far.ready {
		header = notReadyHeader + ": true\r\n"
	}
	if near, err := proxydial.Accept(w, header); err == nil {
		session.Join(near, far)
	}
}

func (g *Gateway) serveWebSocketTunnel(w http.ResponseWriter, r *http.Request) {
	far, err := g.openTunnel(r.Context(), bearer(r), true, false)
	if err != nil {
		refuse(w, r, err)
		return
	}
	defer far.Close()
	if socket, err := upgrade(w, r, nil); err == nil {
		session.Join(session.Stream(socket), far)
	}
}

// openTunnel takes a ticket without an expiry only from inside, so that a cluster's kubeconfig is of no use on the internet.
func (g *Gateway) openTunnel(ctx context.Context, text string, public, forwarded bool) (tunnel, error) {
	ticket, err := link.ParseTicket(text)
	left := time.Until(ticket.Expires)
	if expires := !ticket.Expires.IsZero(); err != nil || (expires && left <= 0) || (public && (!expires || left > link.LongestTicket+time.Hour)) {
		return tunnel{}, errUnknown
	}
	var peers []string
	if !forwarded {
		peers = g.Peers()
	}
	ways, err := g.waysFor(ticket, text, peers)
	if err != nil {
		return tunnel{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, g.Limits.Patience)
	defer cancel()
	far, err := firstReady(ctx, ways)
	if err == nil && !ticket.Expires.IsZero() {
		far.ReadWriteCloser = expiring(far.ReadWriteCloser, time.Until(ticket.Expires))
	}
	return far, err
}

func (g *Gateway) waysFor(ticket link.Ticket, text string, peers []string) (ways []way, _ error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	turn, streams := 0, g.Limits.Streams
	// People must leave room for the controllers.
	if !ticket.Expires.IsZero() {
		streams /= 2
	}
	switch c, m := g.clusters[clusterName{ticket.Namespace, ticket.Cluster}], g.machineOf(ticket); {
	case ticket.Right == link.ReachAPI && c != nil:
		for _, l := range c.servers {
			ways = append(ways, through(l, link.APIService, streams))
		}
		c.turn++
		turn = c.turn
	case ticket.Right != link.ReachNode || m == nil:
		return nil, errUnknown
	case m.link != nil:
		ways = append(ways, through(m.link, link.ControlService, streams))
	}
	for _, peer := range peers {
		ways = append(ways, throughPeer(peer, text))
	}
	turn %= max(1, len(ways))
	return slices.Concat(ways[turn:], ways[:turn]), nil
}

func through(l *nodeLink, service string, limit int) way {
	return func(ctx context.Context) (tunnel, error) {
		s, err := l.open(service, limit)
		if err != nil {
			return tunnel{}, err
		}
		stop := context.AfterFunc(ctx, func() { _ = s.Close() })
		var state [1]byte
		if _, err := io.ReadFull(s, state[:]); !stop() || err != nil {
			_ = s.Close()
			return tunnel{}, errNoLink
		}
		return tunnel{s, state[0] == link.Ready}, nil
	}
}

func throughPeer(address, ticket string) way {
	return func(ctx context.Context) (tunnel, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return tunnel{}, errNoLink
		}
		request := &http.Request{Header: http.Header{}}
		request.SetBasicAuth("kthrees", ticket)
		status, header, err := proxydial.Connect(ctx, conn, address, http.Header{"Proxy-Authorization": request.Header["Authorization"], forwardedHeader: {"true"}})
		if err != nil || status != http.StatusOK {
			_ = conn.Close()
			return tunnel{}, errNoLink
		}
		return tunnel{conn, header.Get(notReadyHeader) == ""}, nil
	}
}

// firstReady tries the ways in order, and gives the first tunnel to a node that is ready, or else one to a node that is not.
// The manager needs even that, to learn from etcd that the quorum is lost.
func firstReady(ctx context.Context, ways []way) (best tunnel, failure error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type outcome struct {
		tunnel
		err error
	}
	outcomes := make(chan outcome)
	var settle <-chan time.Time
	failure = errNoLink
	for started, ended := 0, 0; ended < len(ways) && ctx.Err() == nil; {
		var hedge <-chan time.Time
		if started < len(ways) {
			go func(try way) {
				opened, err := try(ctx)
				select {
				case outcomes <- outcome{opened, err}:
				case <-ctx.Done():
					opened.discard()
				}
			}(ways[started])
			started, hedge = started+1, time.After(hedgeDelay)
		}
		select {
		case o := <-outcomes:
			switch ended++; {
			case errors.Is(o.err, errTooFast):
				failure = o.err
			case o.err != nil:
			case o.ready:
				go best.discard()
				return o.tunnel, nil
			case best.ReadWriteCloser == nil:
				best, settle = o.tunnel, time.After(readyWait)
			default:
				go o.discard()
			}
		case <-hedge:
		case <-settle:
			return best, nil
		case <-ctx.Done():
		}
	}
	if best.ReadWriteCloser != nil {
		failure = nil
	}
	return best, failure
}

func (t tunnel) discard() {
	if t.ReadWriteCloser != nil {
		_ = t.Close()
	}
}

// expiringTunnel ends with its ticket.
type expiringTunnel struct {
	io.ReadWriteCloser
	timer *time.Timer
}

func expiring(conn io.ReadWriteCloser, left time.Duration) io.ReadWriteCloser {
	return expiringTunnel{conn, time.AfterFunc(left, func() { _ = conn.Close() })}
}

func (t expiringTunnel) Close() error {
	t.timer.Stop()
	return t.ReadWriteCloser.Close()
}
