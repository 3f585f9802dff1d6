package pod

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/kthrees/cluster-api-k3s/internal/carrier"
)

func TestOnlyACommandWithoutInputTriesWebSocketAndThenSPDY(t *testing.T) {
	g, upgrades := NewWithT(t), make(chan string, 3)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		upgrades <- r.Header.Get("Upgrade")
		w.WriteHeader(http.StatusBadRequest)
	}))
	defer server.Close()
	for stdin, want := range map[io.Reader][]string{nil: {"websocket", "SPDY/3.1"}, strings.NewReader("plan"): {"SPDY/3.1"}} {
		executor, err := (&Host{config: &rest.Config{}}).executor(&url.URL{Scheme: "http", Host: server.Listener.Addr().String()}, stdin)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(executor.StreamWithContext(t.Context(), remotecommand.StreamOptions{Stdin: stdin})).NotTo(Succeed())
		for _, upgrade := range want {
			g.Expect(upgrades).To(Receive(Equal(upgrade)))
		}
		g.Expect(upgrades).To(BeEmpty())
	}
}

func TestOnlyACommandWithoutBulkInputSendsPings(t *testing.T) {
	g := NewWithT(t)
	sentWith := func(stdin io.Reader) func() string {
		sent := gbytes.NewBuffer()
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: SPDY/3.1\r\nX-Stream-Protocol-Version: v4.channel.k8s.io\r\n\r\n")
				_, _ = io.Copy(sent, conn)
			}
		}))
		t.Cleanup(server.Close)
		executor, err := (&Host{config: &rest.Config{}}).executor(&url.URL{Scheme: "http", Host: server.Listener.Addr().String()}, stdin)
		g.Expect(err).NotTo(HaveOccurred())
		go executor.StreamWithContext(t.Context(), remotecommand.StreamOptions{Stdin: stdin}) //nolint:errcheck // The server never answers.
		contents := func() string { return string(sent.Contents()) }
		g.Eventually(contents, time.Minute).ShouldNot(BeEmpty())
		return contents
	}
	const pingFrame = "\x80\x03\x00\x06"
	bulk, plan := sentWith(carrier.Bulk{Reader: strings.NewReader("k3s")}), sentWith(strings.NewReader("plan"))
	g.Eventually(plan, time.Minute).Should(ContainSubstring(pingFrame))
	g.Consistently(bulk).ShouldNot(ContainSubstring(pingFrame))
}
