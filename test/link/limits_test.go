package link_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/gateway"
	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/internal/link/session"
	"github.com/kthrees/cluster-api-k3s/internal/proxydial"
)

// send gives all that the public port answers to a text, until it closes the connection.
func (r *rig) send(text []byte, endsWriting bool) string {
	conn, err := tls.Dial("tcp", r.replicas[0].public.Host, r.public().TLS())
	r.Expect(err).NotTo(HaveOccurred())
	defer conn.Close()
	// The gateway may close it before it has read all.
	if _, _ = conn.Write(text); endsWriting {
		_ = conn.CloseWrite()
	}
	answer, _ := io.ReadAll(conn)
	return string(answer)
}

func FuzzThePublicPortGivesAStrangerNothing(f *testing.F) {
	const upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
	strangers := newSeed().Config(nil, namespace, "server", strings.Repeat("0", 32), true).Ticket
	for _, request := range []string{
		"GET /v1/link HTTP/1.1\r\nHost: a\r\n" + upgrade + "\r\n",
		"GET /v1/link HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer " + strangers + "\r\n" + upgrade + "\r\n",
		"GET /v1/connect HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer ______\r\n" + upgrade + "\r\n",
		"CONNECT site.invalid:6443 HTTP/1.1\r\nHost: a\r\nKthrees-Forwarded: true\r\nProxy-Authorization: Basic Og==\r\n\r\n",
		"CONNECT / HTTP/1.0\r\nProxy-Authorization: Basic !\r\n\r\n",
		"GET /v1/files/sites/server//tags HTTP/1.0\r\n\r\n",
		"GET /v1/files/sites/server/00/amd64 HTTP/1.0\r\nRange: bytes=0-,1-\r\n\r\n",
		"GET /v1/files/sites/server/x/..%2f..%2fetc%2fpasswd HTTP/1.0\r\n\r\n",
		"GET /v1/links HTTP/1.0\r\nAuthorization: Bearer \r\n\r\n",
		"GET /healthz HTTP/1.0\r\n\r\n", "OPTIONS * HTTP/1.0\r\n\r\n", "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", "\x00",
	} {
		f.Add([]byte(request))
	}
	f.Fuzz(func(t *testing.T, request []byte) {
		r := newRig(t, 1, nil)
		r.admit(newSeed(), "server", true)
		r.Expect(r.send(request, true)).To(MatchRegexp(`^(HTTP/1\.[01] [345]\d\d |$)`))
	})
}

func FuzzALinksFramesHarmNoOther(f *testing.F) {
	// Each is remotedialer's: an ID, a stream and a type, as varints, and then the body.
	for _, frame := range []string{"", "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff", "\x02\x02\x02\x00data", "\x02\x02\x04\x00tcp/site.invalid:22",
		"\x02\x02\x06error", "\x02\x00\x08other/1", "\x02\x00\x0aother/1", "\x02\x02\x0c", "\x02\x02\x0e", "\x02\x00\x10odd", "\x02\x00\x7f"} {
		f.Add([]byte(frame))
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		r, seed := newRig(t, 1, nil), newSeed()
		ticket := r.admit(seed, "server", true).config.Ticket
		socket, err := r.open(ticket)
		r.Expect(err).NotTo(HaveOccurred())
		// The gateway reads the frame before the request to close, and may close the link for it.
		_ = socket.WriteMessage(websocket.BinaryMessage, frame)
		_ = socket.WriteMessage(websocket.CloseMessage, nil)
		for err == nil {
			_, _, err = socket.ReadMessage()
		}
		r.Expect(r.open(ticket)).Error().NotTo(HaveOccurred())
	})
}

func TestACallerThatSaysTooLittleOrTooMuchIsDropped(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, nil)
	r.Expect(r.send([]byte("GET /v1/link HTTP/1.1\r\nHost: a\r\nA: "+strings.Repeat("a", 9<<10)+"\r\n\r\n"), false)).To(HavePrefix("HTTP/1.1 431"))
	silent, err := net.Dial("tcp", r.replicas[0].public.Host)
	r.Expect(err).NotTo(HaveOccurred())
	defer silent.Close()
	r.Expect(r.send([]byte("GET /v1/link HTTP/1.1\r\n"), false)).NotTo(ContainSubstring("101"))
	r.Expect(io.ReadAll(silent)).To(BeEmpty())
}

func TestNewConnectionsAreLimitedInNumberAndRate(t *testing.T) {
	t.Parallel()
	for _, limit := range []func(*gateway.Limits){func(l *gateway.Limits) { l.Connections = 1 }, func(l *gateway.Limits) { l.AcceptRate = 1.0 / 3600 }} {
		r, seed := newRig(t, 1, limit), newSeed()
		r.Expect(r.open(r.admit(seed, "first", true).config.Ticket)).Error().NotTo(HaveOccurred())
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		r.Expect(r.public().Open(ctx, r.public().TLS(), link.NodePath, r.admit(seed, "second", true).config.Ticket, http.Header{})).Error().To(HaveOccurred())
		cancel()
	}
}

func TestOneMachineIsLimited(t *testing.T) {
	t.Parallel()
	r, seed := newRig(t, 1, func(l *gateway.Limits) { l.MachineRate, l.MachineBurst, l.Streams = 0, 3, 2 }), newSeed()
	config := r.admit(seed, "eager", false).config
	ticket, download := config.Ticket, []byte("GET "+link.FilesPath+config.Machine+"/tags HTTP/1.0\r\n\r\n")
	for _, status := range []string{"200", "200", "200", "429"} {
		r.Expect(r.send(download, false)).To(HavePrefix("HTTP/1.0 " + status))
	}
	first, err := r.open(ticket)
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(r.open(ticket)).Error().NotTo(HaveOccurred())
	third, err := r.open(ticket)
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(r.open(ticket)).Error().To(beRefusedWith(http.StatusTooManyRequests))
	_, _, err = first.ReadMessage()
	r.Expect(err).To(HaveOccurred(), "a Machine has one link")
	_ = third.WriteMessage(websocket.BinaryMessage, append([]byte("\x02\x00\x10"), make([]byte, session.MaxMessage)...))
	_, _, err = third.ReadMessage()
	r.Expect(err).To(HaveOccurred())

	r.admit(seed, "server", true).boot()
	proxy := apiProxy(seed, r.replicas[0].inner, time.Time{})
	var open net.Conn
	for range 2 {
		r.Eventually(func() (err error) {
			open, err = proxydial.Dial(t.Context(), proxy, siteAddress, nil)
			return err
		}).Should(Succeed())
		defer open.Close()
		r.Expect(askAPI(apiProxy(seed, r.replicas[0].inner, time.Now().Add(time.Hour)), "")).Error().To(MatchError(ContainSubstring("Too Many Requests")), "people get half")
	}
	r.Expect(r.askAPI(seed)).Error().To(MatchError(ContainSubstring("Too Many Requests")))
	r.Expect(open.Close()).To(Succeed())
	r.Eventually(r.askAPI).WithArguments(seed).Should(Equal("server"))
}

func TestANodeCannotFillTheGatewaysMemory(t *testing.T) {
	t.Parallel()
	r, seed := newRig(t, 1, nil), newSeed()
	socket, err := r.open(r.admit(seed, "server", true).config.Ticket)
	r.Expect(err).NotTo(HaveOccurred())
	sent := make(chan int)
	go func() {
		// It answers the first stream, and then ignores every request to pause.
		_, _, err := socket.ReadMessage()
		frame, total := append([]byte("\x02\x02\x02\x00R"), make([]byte, 32<<10)...), 0
		for ; err == nil && total < 1<<30; total += len(frame) {
			err = socket.WriteMessage(websocket.BinaryMessage, frame)
		}
		sent <- total
	}()
	r.Eventually(func() error {
		stalled, err := net.Dial("tcp", r.replicas[0].inner.Host)
		r.Expect(err).NotTo(HaveOccurred())
		t.Cleanup(func() { _ = stalled.Close() })
		request := &http.Request{Header: http.Header{}}
		request.SetBasicAuth("kthrees", seed.Sign(link.Ticket{Right: link.ReachAPI, Namespace: namespace}))
		status, _, err := proxydial.Connect(t.Context(), stalled, siteAddress, http.Header{"Proxy-Authorization": request.Header["Authorization"]})
		if status != http.StatusOK {
			return errors.Join(err, errors.New("no tunnel yet"))
		}
		return nil
	}).Should(Succeed())
	r.Expect(<-sent).To(BeNumerically("~", gateway.DefaultLimits().Backlog, 48<<20), "the rest is in the kernel's buffers")
}
