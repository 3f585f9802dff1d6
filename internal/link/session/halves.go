package session

import (
	"context"
	"errors"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A stream is two of remotedialer's connections, one for each direction. A connection has a single flag for "I have paused you"
// and "you have paused me". So a reader that is behind could never write again, as HTTP/2 and exec must.
const (
	outputHalfName = "output"
	inputHalfName  = "input"

	// drainTime is how long a service has for the last of its input, once its output has ended.
	drainTime = 30 * time.Second
)

// Open starts a stream. That the node has no such service shows only when it is read.
func (s *Session) Open(service string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), Silence)
	defer cancel()
	number := strconv.FormatUint(s.opened.Add(1), 10)
	output, err := s.streams.Dial(ctx, service, outputHalfName+"/"+number)
	if err != nil {
		return nil, err
	}
	input, err := s.streams.Dial(ctx, service, inputHalfName+"/"+number)
	if err != nil {
		return nil, errors.Join(err, output.Close())
	}
	// What a node sent the wrong way would pile up unread.
	go func() {
		_, _ = input.Read(make([]byte, 1))
		_ = input.Close()
	}()
	return gatewayEnd{output, input}, nil
}

// gatewayEnd reads from the service's output.
type gatewayEnd struct {
	net.Conn
	input net.Conn
}

func (e gatewayEnd) Write(data []byte) (int, error) { return e.input.Write(data) }
func (e gatewayEnd) Close() error                   { return errors.Join(e.input.Close(), e.Conn.Close()) }

// pairs gives both halves of a stream the same connection to the service, whichever arrives first.
type pairs struct {
	offer Offer
	// waiting maps a stream's number to the function that gives that connection.
	waiting sync.Map
}

func (p *pairs) dial(_ context.Context, service, half string) (net.Conn, error) {
	direction, number, _ := strings.Cut(half, "/")
	if direction != outputHalfName && direction != inputHalfName {
		return nil, errors.New("a stream takes no address")
	}
	connect, isSecond := p.waiting.LoadOrStore(number, sync.OnceValues(func() (net.Conn, error) { return p.offer(service) }))
	if isSecond {
		p.waiting.Delete(number)
	}
	conn, err := connect.(func() (net.Conn, error))()
	if err != nil {
		return nil, err
	}
	if direction == outputHalfName {
		return outputHalf{conn}, nil
	}
	ended, end := context.WithCancel(context.Background())
	return inputHalf{conn, ended.Done(), end}, nil
}

type outputHalf struct{ net.Conn }

func (outputHalf) Write([]byte) (int, error) { return 0, errors.ErrUnsupported }

// Close leaves the connection to the input's half, which may still have data for it.
func (h outputHalf) Close() error {
	time.AfterFunc(drainTime, func() { _ = h.Conn.Close() })
	return nil
}

type inputHalf struct {
	net.Conn
	ended <-chan struct{}
	end   func()
}

func (h inputHalf) Read([]byte) (int, error) {
	<-h.ended
	return 0, io.EOF
}

// Write hides that the service has stopped reading, since its last output has yet to be passed on. The end of that ends the stream.
func (h inputHalf) Write(data []byte) (int, error) {
	_, _ = h.Conn.Write(data)
	return len(data), nil
}

func (h inputHalf) Close() error {
	h.end()
	return h.Conn.Close()
}
