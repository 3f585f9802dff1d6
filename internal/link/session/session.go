// Package session carries streams over one WebSocket, by rancher/remotedialer.
package session

import (
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
	"github.com/rancher/remotedialer"
	"github.com/sirupsen/logrus"
)

const (
	// PingInterval is under the 30 seconds after which some NATs and load balancers forget a connection.
	PingInterval = 25 * time.Second
	// Silence is how long a link may carry nothing before it counts as lost.
	Silence = 70 * time.Second
	// MaxMessage is twice what io.Copy writes at once.
	MaxMessage = 64 << 10
	// ReadBuffer is small, since a gateway has one for each link.
	ReadBuffer = 1 << 10
)

// WriteBuffers lets an idle link do without one.
var WriteBuffers = &sync.Pool{}

// remotedialer logs what the other end chooses.
func init() { logrus.SetOutput(io.Discard) }

// Offer gives the node's end of a stream, for the name of a service.
type Offer func(service string) (net.Conn, error)

// Session is one end of a link. Its connection must be a Watched one.
type Session struct {
	socket  *websocket.Conn
	streams *remotedialer.Session
	opened  atomic.Uint64
}

// New gives the gateway's end if offer is nil. A node that tries to open a stream then loses its link.
func New(socket *websocket.Conn, offer Offer) *Session {
	streams := remotedialer.NewClientSessionWithDialer(func(_, _ string) bool { return offer != nil }, socket, (&pairs{offer: offer}).dial)
	socket.SetReadLimit(MaxMessage)
	// remotedialer's handlers keep deadlines that only a ping renews, which a long transfer can hold up.
	socket.SetPingHandler(nil)
	socket.SetPongHandler(nil)
	return &Session{socket: socket, streams: streams}
}

// Serve returns when the link has ended.
func (s *Session) Serve() error {
	// With a context that has ended, remotedialer starts no timers. Its ping every 5 seconds would cost a site megabytes
	// a day, and its list of open streams, sent each minute, closes those that were opened while it was on its way.
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	_, err := s.streams.Serve(ended)
	s.Close()
	s.streams.Close()
	return err
}

// Close makes Serve return.
func (s *Session) Close() { _ = s.socket.Close() }

// Ping keeps a WebSocket alive until the context ends.
func Ping(ctx context.Context, socket *websocket.Conn) {
	ticker := time.NewTicker(PingInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			_ = socket.WriteControl(websocket.PingMessage, nil, time.Now().Add(Silence)) // The reader notices a link that is lost.
		}
	}
}
