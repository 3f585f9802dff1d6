package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"

	"github.com/kthrees/cluster-api-k3s/internal/link"
)

// site is one workload cluster, behind a port of its own or behind its link. Its TLS is real, from the CAs that KThrees made.
type site struct {
	*fleet
	name   string
	port   int
	linked bool
	uplink uplink
	// tunnels takes the connections that come over the link.
	tunnels pipeListener

	mutex       sync.Mutex
	authorities *authorities
	hosts       []*host
	lastID      uint64
	leader      uint64
	s3Secret    *corev1.Secret
	pod         *corev1.Pod
	seed        link.Seed
	// serversChanged is closed, and made anew, when a server comes, goes or restarts.
	serversChanged chan struct{}
	// watched and asked are when the watch of its servers began and its etcd was last read.
	watched, asked time.Time
	// reacted gets the time of the next step of this kind.
	awaited step
	reacted chan time.Time
}

// host is a server or a worker. Its site's mutex guards it.
type host struct {
	*site
	node corev1.Node
	// id is also its etcd member's, and the last part of its address.
	id       uint64
	server   bool
	isMember bool
	// unlink is nil unless it keeps a link.
	unlink  context.CancelFunc
	upgrade upgrade
}

func (*host) Network() string  { return "bench" }
func (h *host) String() string { return h.node.Name }

// addressOf is only ever a name in a CONNECT request: nothing is sent to it.
func addressOf(id uint64) string { return fmt.Sprint("192.0.2.", id) }

func (s *site) listen(ctx context.Context) error {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", s.port))
	if err != nil {
		return err
	}
	server := &http.Server{Handler: s, ErrorLog: log.New(io.Discard, "", 0), TLSConfig: &tls.Config{
		GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
			s.mutex.Lock()
			defer s.mutex.Unlock()
			if s.authorities == nil {
				return nil, errors.New("no server has booted")
			}
			return s.authorities.api, nil
		},
	}}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	var accepted net.Listener = slowListener{listener, &s.uplink}
	if s.linked {
		s.tunnels = make(pipeListener)
		accepted = s.tunnels
	}
	go func() { _ = server.ServeTLS(accepted, "", "") }()
	return nil
}

// boot gives a Machine's host, and starts it unless it runs. A seeded Machine has its address already.
func (s *site) boot(ctx context.Context, machine *clusterv1.Machine) (_ *host, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if h := s.hostNamed(machine.Name); h != nil {
		return h, nil
	}
	if s.authorities == nil {
		if s.authorities, err = readAuthorities(ctx, s.live, s.name); err != nil {
			return nil, err
		}
	}
	h := &host{site: s, id: s.lastID + 1, server: util.IsControlPlaneMachine(machine)}
	if addresses := machine.Status.Addresses; len(addresses) > 0 {
		h.id = uint64(net.ParseIP(addresses[0].Address).To4()[3])
	}
	if s.linked {
		if err := h.keepLink(ctx, machine); err != nil {
			return nil, err
		}
	}
	h.node, h.isMember, s.lastID = newNode(machine, addressOf(h.id), h.server), h.server, max(s.lastID, h.id)
	if s.leader == 0 && h.server {
		s.leader = h.id
	}
	s.hosts = append(s.hosts, h)
	h.publish()
	s.note(serverBooted)
	return h, nil
}

func (s *site) destroy(machine string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if h := s.hostNamed(machine); h != nil {
		s.hosts = slices.DeleteFunc(s.hosts, func(other *host) bool { return other == h })
		if h.publish(); h.unlink != nil {
			h.unlink()
		}
	}
}

// hostNamed needs the mutex, as do hostsThat and publish.
func (s *site) hostNamed(name string) *host {
	if found := s.hostsThat(func(h *host) bool { return h.node.Name == name }); len(found) > 0 {
		return found[0]
	}
	return nil
}

func (s *site) hostsThat(fits func(*host) bool) []*host {
	return slices.DeleteFunc(slices.Clone(s.hosts), func(h *host) bool { return !fits(h) })
}

func isServer(h *host) bool { return h.server }

// publish tells the watch of the servers.
func (h *host) publish() {
	if h.server {
		close(h.serversChanged)
		h.serversChanged = make(chan struct{})
	}
}

func (s *site) size() (servers, all int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return len(s.hostsThat(isServer)), len(s.hosts)
}

func (s *site) seenSince(then time.Time) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.watched.After(then) && s.asked.After(then)
}
