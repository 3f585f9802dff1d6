package session

import (
	"errors"
	"io"
	"net"
	"time"

	"github.com/gorilla/websocket"
)

// Watched is a connection that fails once a read or a write has made no progress for Silence. It takes no other deadline.
type Watched struct {
	net.Conn
	// OnRead, unless it is nil, hears of all that arrives. Its error ends the connection.
	OnRead func(size int) error
}

func (w *Watched) Read(buffer []byte) (int, error) {
	_ = w.Conn.SetReadDeadline(time.Now().Add(Silence))
	n, err := w.Conn.Read(buffer)
	if err == nil && w.OnRead != nil {
		err = w.OnRead(n)
	}
	return n, err
}

func (w *Watched) Write(data []byte) (int, error) {
	_ = w.Conn.SetWriteDeadline(time.Now().Add(Silence))
	return w.Conn.Write(data)
}

// SetDeadline does nothing.
func (*Watched) SetDeadline(time.Time) error { return nil }

// SetReadDeadline does nothing.
func (*Watched) SetReadDeadline(time.Time) error { return nil }

// SetWriteDeadline does nothing.
func (*Watched) SetWriteDeadline(time.Time) error { return nil }

// Stream gives the messages of a WebSocket as one stream of bytes.
func Stream(socket *websocket.Conn) io.ReadWriteCloser {
	socket.SetReadLimit(MaxMessage)
	return &stream{socket: socket}
}

type stream struct {
	socket  *websocket.Conn
	message io.Reader
}

func (s *stream) Read(buffer []byte) (n int, err error) {
	for n == 0 && err == nil {
		if s.message == nil {
			if _, s.message, err = s.socket.NextReader(); err != nil {
				return 0, err
			}
		}
		if n, err = s.message.Read(buffer); errors.Is(err, io.EOF) {
			s.message, err = nil, nil
		}
	}
	return n, err
}

func (s *stream) Write(data []byte) (int, error) {
	return len(data), s.socket.WriteMessage(websocket.BinaryMessage, data)
}

func (s *stream) Close() error { return s.socket.Close() }

// Join copies between two connections until either ends, and closes both.
func Join(a, b io.ReadWriteCloser) {
	pass := func(to, from io.ReadWriteCloser) {
		// Hiding WriteTo and ReadFrom keeps each write within io.Copy's buffer, and so under MaxMessage.
		_, _ = io.Copy(struct{ io.Writer }{to}, struct{ io.Reader }{from})
		_, _ = a.Close(), b.Close()
	}
	go pass(a, b)
	pass(b, a)
}
