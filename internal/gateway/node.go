package gateway

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gorilla/websocket"

	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/internal/link/session"
)

// nodeLink is one node's connection.
type nodeLink struct {
	*session.Session
	server            bool
	revision, program string

	streams atomic.Int64
	// behind counts the streams that may have unread data, and backlog the bytes that have arrived and not been read since none had.
	behind, backlog atomic.Int64
}

var checksum = regexp.MustCompile(`^[0-9a-f]{0,64}$`)

func bearer(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

func (g *Gateway) serveNode(w http.ResponseWriter, r *http.Request) {
	ticket, err := link.ParseTicket(bearer(r))
	g.mutex.Lock()
	m := g.machineOf(ticket)
	g.mutex.Unlock()
	l := &nodeLink{server: ticket.Right == link.LinkServer, revision: r.Header.Get(link.RevisionHeader), program: r.Header.Get(link.ProgramHeader)}
	switch {
	case err != nil || m == nil || (ticket.Right != link.LinkServer && ticket.Right != link.LinkWorker):
		refuse(w, r, errUnknown)
		return
	case !m.links.Allow():
		refuse(w, r, errTooFast)
		return
	case !checksum.MatchString(l.revision) || !checksum.MatchString(l.program):
		http.Error(w, "the revision and the program must be checksums", http.StatusBadRequest)
		return
	}
	socket, err := upgrade(w, r, func(size int) error { return l.arrived(size, g.Limits.Backlog) })
	if err != nil {
		return
	}
	l.Session = session.New(socket, nil)
	// Returning frees the request, and the stack that the handshake has grown.
	go g.hold(m, l)
}

func (g *Gateway) hold(m *machine, l *nodeLink) {
	log := g.Log.WithValues("Machine", m.namespace+"/"+m.name)
	g.mutex.Lock()
	if g.machines[m.machineName] == m {
		g.attach(m, l)
	} else {
		go l.Close()
	}
	g.mutex.Unlock()
	log.V(2).Info("A link is up")
	if err := l.Serve(); errors.Is(err, errBacklog) || errors.Is(err, websocket.ErrReadLimit) {
		log.Info("A link has broken a limit, and is closed", "limit", err.Error())
	}
	log.V(2).Info("A link is down")
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if m.link == l {
		g.detach(m)
	}
}

var upgrader = websocket.Upgrader{ReadBufferSize: session.ReadBuffer, WriteBufferPool: session.WriteBuffers}

func upgrade(w http.ResponseWriter, r *http.Request, onRead func(int) error) (*websocket.Conn, error) {
	return upgrader.Upgrade(watchedWriter{w, onRead}, r, nil)
}

// watchedWriter hands the WebSocket a session.Watched connection.
type watchedWriter struct {
	http.ResponseWriter
	onRead func(int) error
}

func (w watchedWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := http.NewResponseController(w.ResponseWriter).Hijack()
	return &session.Watched{Conn: conn, OnRead: w.onRead}, buffered, err
}

var errBacklog = errors.New("the node sends more than its tunnels take")

// arrived bounds what a node can make the gateway hold. remotedialer asks a sender to pause, and buffers without end if it does not.
func (l *nodeLink) arrived(size int, limit int64) error {
	if l.behind.Load() == 0 {
		l.backlog.Store(0)
	}
	if l.backlog.Add(int64(size)) > limit {
		return errBacklog
	}
	return nil
}

// stream is one tunnel through a link.
type stream struct {
	io.ReadWriteCloser
	link *nodeLink
	// filled is true if the last read may have left data behind. The node's first byte is read alone, and does not count.
	filled bool

	mutex            sync.Mutex
	isBehind, closed bool
}

func (l *nodeLink) open(service string, limit int) (*stream, error) {
	if l.streams.Add(1) > int64(limit) {
		l.streams.Add(-1)
		return nil, errTooFast
	}
	conn, err := l.Open(service)
	if err != nil {
		l.streams.Add(-1)
		return nil, err
	}
	return &stream{ReadWriteCloser: conn, link: l}, nil
}

// Read counts the stream as behind from when it gives data, until it is read again after a read that has emptied it.
func (s *stream) Read(buffer []byte) (int, error) {
	s.setBehind(s.filled)
	n, err := s.ReadWriteCloser.Read(buffer)
	s.filled = n == len(buffer) && n > 1
	s.link.backlog.Add(-int64(n))
	s.setBehind(true)
	return n, err
}

func (s *stream) setBehind(is bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch is = is && !s.closed; {
	case is && !s.isBehind:
		s.link.behind.Add(1)
	case !is && s.isBehind:
		s.link.behind.Add(-1)
	}
	s.isBehind = is
}

func (s *stream) Close() error {
	s.mutex.Lock()
	if !s.closed {
		s.closed = true
		s.link.streams.Add(-1)
	}
	s.mutex.Unlock()
	s.setBehind(false)
	return s.ReadWriteCloser.Close()
}
