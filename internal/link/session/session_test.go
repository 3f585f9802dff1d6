package session_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/link/session"
)

// patience only bounds a failure.
const patience = time.Minute

// openStream gives both ends of one, over a real WebSocket.
func openStream(t *testing.T) (atGateway, atNode io.ReadWriteCloser) {
	g := NewWithT(t)
	near, far := net.Pipe()
	node := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if socket, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
			_ = session.New(socket, func(string) (net.Conn, error) { return near, nil }).Serve()
		}
	}))
	t.Cleanup(node.Close)
	socket, response, err := websocket.DefaultDialer.Dial(strings.Replace(node.URL, "http", "ws", 1), nil)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(response.Body.Close()).To(Succeed())
	gateway := session.New(socket, nil)
	t.Cleanup(gateway.Close)
	go gateway.Serve() //nolint:errcheck // It ends only when it is closed.
	stream, err := gateway.Open("service")
	g.Expect(err).NotTo(HaveOccurred())
	time.AfterFunc(patience, func() { _, _ = stream.Close(), far.Close() })
	return stream, far
}

func TestAReaderThatIsBehindCanStillAnswerAndLosesNothing(t *testing.T) {
	content := bytes.Repeat([]byte(rand.Text()), 1<<20)
	for _, fromNode := range []bool{false, true} {
		g := NewWithT(t)
		sender, reader := openStream(t)
		if fromNode {
			sender, reader = reader, sender
		}
		answered, sent := make(chan error, 1), make(chan error, 1)
		go func() {
			_, err := io.ReadFull(sender, make([]byte, len("ping")))
			answered <- err
		}()
		hasAnswer := make(chan struct{})
		go func() {
			_, err := io.Copy(struct{ io.Writer }{sender}, struct{ io.Reader }{bytes.NewReader(content)})
			<-hasAnswer
			sent <- errors.Join(err, sender.Close())
		}()
		g.Consistently(sent, "500ms").ShouldNot(Receive())
		go reader.Write([]byte("ping")) //nolint:errcheck // The answer tells.
		g.Eventually(answered, patience/2).Should(Receive(Succeed()), "from the node: %t", fromNode)
		close(hasAnswer)
		got, err := io.ReadAll(reader)
		g.Expect(bytes.Equal(got, content), err).To(BeTrue())
		g.Expect(<-sent).To(Succeed())
	}
}
