package resident

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/link"
)

const (
	// maxStreams is above the gateway's own limit, and holds if the gateway has none.
	maxStreams = 600
	// readyTimeout is short because the gateway has other servers to ask.
	readyTimeout = 1500 * time.Millisecond
)

// offer is all that the gateway can make a node do. It takes no address.
func (r *resident) offer(service string) (conn net.Conn, err error) {
	stream := &stream{state: []byte{link.Ready}, done: sync.OnceFunc(func() { r.streams.Add(-1) })}
	switch {
	case r.streams.Add(1) > maxStreams:
		err = errors.New("too many streams")
	case service == link.ControlService:
		stream.Conn, err = r.control.dial()
	case service == link.APIService && r.config.IsServer():
		installed := r.installation()
		if !r.serves.get(func() (bool, time.Duration) {
			ctx, cancel := context.WithTimeout(context.Background(), readyTimeout)
			defer cancel()
			return installed.Serves(ctx), 2 * time.Second
		}) {
			stream.state[0] = link.NotReady
		}
		stream.Conn, err = net.DialTimeout("tcp", installed.APIAddress, readyTimeout)
	default:
		err = errors.New("no such service")
	}
	if err != nil {
		stream.done()
		return nil, err
	}
	return stream, nil
}

// stream begins with the node's state.
type stream struct {
	net.Conn
	state []byte
	done  func()
}

func (s *stream) Read(buffer []byte) (int, error) {
	if n := copy(buffer, s.state); n > 0 {
		s.state = nil
		return n, nil
	}
	return s.Conn.Read(buffer)
}

func (s *stream) Close() error {
	s.done()
	return s.Conn.Close()
}

// pipeListener lets the control service do without a port on the host.
type pipeListener struct {
	conns chan net.Conn
	ctx   context.Context
	close context.CancelFunc
}

func newPipeListener(ctx context.Context) *pipeListener {
	ctx, cancel := context.WithCancel(ctx)
	return &pipeListener{make(chan net.Conn), ctx, cancel}
}

func (l *pipeListener) dial() (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case l.conns <- far:
		return near, nil
	case <-l.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.close()
	return nil
}

func (*pipeListener) Addr() net.Addr { return &net.UnixAddr{Name: link.ControlService} }
