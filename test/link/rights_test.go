package link_test

import (
	"bufio"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/carrier/linked"
	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/internal/link/remote"
	"github.com/kthrees/cluster-api-k3s/internal/link/session"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/internal/proxydial"
)

func TestANodesCredentialOpensOnlyItsOwnLink(t *testing.T) {
	t.Parallel()
	r, seed := newRig(t, 1, nil), newSeed()
	server, worker := r.admit(seed, "server", true).boot().awaitLink(), r.admit(seed, "worker", false)
	for _, ticket := range []string{server.config.Ticket, worker.config.Ticket} {
		r.Expect(r.connect(r.replicas[0].inner, ticket)).To(Equal(http.StatusProxyAuthRequired))
		r.Expect(r.connect(r.replicas[0].public, ticket)).To(Equal(http.StatusProxyAuthRequired))
	}
	for _, ticket := range []string{
		strings.Replace(worker.config.Ticket, "worker_sites", "server_sites", 1),
		strings.NewReplacer("_worker_", "_server_", worker.id, server.id).Replace(worker.config.Ticket),
		newSeed().Config(nil, namespace, "server", server.id, true).Ticket,
		seed.Sign(link.Ticket{Right: link.ReachNode, Namespace: namespace, Machine: "server", ID: server.id}),
	} {
		r.Expect(r.open(ticket)).Error().To(beRefusedWith(http.StatusUnauthorized))
	}
	r.Expect(server.answers()).To(Succeed())
}

func TestAWorkerCarriesNoTunnel(t *testing.T) {
	t.Parallel()
	r, seed := newRig(t, 1, nil), newSeed()
	r.admit(seed, "worker", false).boot().awaitLink()
	r.Expect(r.askAPI(seed)).Error().To(MatchError(ContainSubstring("Service Unavailable")))
}

func TestANodeCanOpenNoStream(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, nil)
	socket, err := r.open(r.admit(newSeed(), "server", true).config.Ticket)
	r.Expect(err).NotTo(HaveOccurred())
	s := session.New(socket, nil)
	r.Expect(s.Open(link.ControlService)).Error().NotTo(HaveOccurred())
	r.Expect(s.Serve()).To(MatchError(ContainSubstring("close 1006")), "the gateway has closed the link")
}

func TestADeletedMachinesCredentialStopsAtOnce(t *testing.T) {
	t.Parallel()
	r, seed := newRig(t, 1, nil), newSeed()
	r.admit(seed, "other", false)
	server := r.admit(seed, "server", true).boot().awaitLink()
	open, err := proxydial.Dial(t.Context(), apiProxy(seed, r.replicas[0].inner, time.Time{}), siteAddress, nil)
	r.Expect(err).NotTo(HaveOccurred())
	defer open.Close()

	r.replicas[0].Revoke(namespace, "server")
	r.Expect(r.askAPI(seed)).Error().To(HaveOccurred())
	r.Expect(io.ReadAll(open)).To(BeEmpty())
	r.Eventually(server.problem).Should(ContainSubstring("401"))
	r.admit(seed, "server", true)
	r.Expect(r.open(server.config.Ticket)).Error().To(beRefusedWith(http.StatusUnauthorized), "a later Machine has the same name")
}

func TestAClustersCredentialReachesNoOtherAtTheSameAddress(t *testing.T) {
	t.Parallel()
	r, north, south := newRig(t, 1, nil), newSeed(), newSeed()
	r.admit(north, "north", true).boot().awaitLink()
	other := r.admit(south, "south", true).boot().awaitLink()
	for range 4 {
		r.Expect(r.askAPI(north)).To(Equal("north"))
		r.Expect(r.askAPI(south)).To(Equal("south"))
	}
	for _, ticket := range []string{
		north.Sign(link.Ticket{Right: link.ReachNode, Namespace: namespace, Machine: "south", ID: other.id}),
		north.Sign(link.Ticket{Right: link.ReachAPI, Namespace: "elsewhere"}),
		newSeed().Sign(link.Ticket{Right: link.ReachAPI, Namespace: namespace}),
	} {
		r.Expect(r.connect(r.replicas[0].inner, ticket)).To(Equal(http.StatusProxyAuthRequired))
	}
}

func TestThePublicPortTakesOnlyTicketsThatExpire(t *testing.T) {
	t.Parallel()
	r, seed := newRig(t, 1, nil), newSeed()
	r.admit(seed, "server", true).boot().awaitLink()
	public, now := r.replicas[0].public, time.Now()
	for _, expires := range []time.Time{{}, now.Add(-time.Second), now.Add(2 * link.LongestTicket)} {
		r.Expect(askAPI(apiProxy(seed, public, expires), "")).Error().To(MatchError(ContainSubstring("Proxy Authentication Required")))
	}
	r.Expect(askAPI(apiProxy(seed, public, now.Add(time.Hour)), "")).To(Equal("server"))

	var open net.Conn
	r.Eventually(func() (err error) {
		open, err = proxydial.Dial(t.Context(), apiProxy(seed, public, time.Now().Add(2*time.Second)), siteAddress, r.public().TLS())
		return err
	}).Should(Succeed())
	defer open.Close()
	r.Expect(io.ReadAll(open)).To(BeEmpty(), "a tunnel ends with its ticket")
}

// rogue is a gateway in an attacker's hands. It has the real one's certificate, and gives the link of the node that dials it.
func (r *rig) rogue() (address string, links <-chan *session.Session) {
	sessions := make(chan *session.Session, 10)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path != link.NodePath {
			proxy := httputil.NewSingleHostReverseProxy(&r.replicas[0].public)
			proxy.Transport = &http.Transport{TLSClientConfig: r.public().TLS()}
			proxy.ServeHTTP(w, request)
		} else if socket, err := (&websocket.Upgrader{}).Upgrade(w, request, nil); err == nil {
			s := session.New(socket, nil)
			sessions <- s
			_ = s.Serve()
		}
	}))
	server.TLS, server.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{r.identity.Certificate}}, log.New(io.Discard, "", 0)
	server.StartTLS()
	r.t.Cleanup(server.Close)
	return server.URL, sessions
}

func TestANodeDialsOnlyItsOwnAPI(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, nil)
	var dialled atomic.Bool
	till := httptest.NewUnstartedServer(nil)
	till.Config.ConnState = func(net.Conn, http.ConnState) { dialled.Store(true) }
	till.Start()
	defer till.Close()
	address, links := r.rogue()
	for _, server := range []bool{true, false} {
		r.admit(newSeed(), fmt.Sprint("node-", server), server, address).boot()
		s := <-links
		firstByte := func(service string) error {
			stream, err := s.Open(service)
			r.Expect(err).NotTo(HaveOccurred())
			defer stream.Close()
			_, err = stream.Read(make([]byte, 1))
			return err
		}
		address := till.Listener.Addr().String()
		for _, service := range []string{"tcp/" + address, "unix//run/k3s/containerd/containerd.sock", link.APIService + "/" + address} {
			r.Expect(firstByte(service)).To(MatchError("a stream takes no address"))
		}
		r.Expect(firstByte(address)).To(MatchError("no such service"))
		r.Expect(firstByte(link.APIService) == nil).To(Equal(server))
	}
	r.Expect(dialled.Load()).To(BeFalse())
}

func TestANodeTakesOrdersOnlyFromItsManager(t *testing.T) {
	t.Parallel()
	r, seed := newRig(t, 1, nil), newSeed()
	address, links := r.rogue()
	m, other := r.admit(seed, "server", true, address).boot(), r.admit(seed, "worker", false)
	m.write(nodeplan.ProgramPath("/var/lib/rancher/k3s"), "#!/bin/sh\necho >>"+m.root+"/ran\n")
	s := <-links
	order := func(config *tls.Config, err error) error {
		r.Expect(err).NotTo(HaveOccurred())
		stream, err := s.Open(link.ControlService)
		r.Expect(err).NotTo(HaveOccurred())
		defer stream.Close()
		r.Expect(stream.Read(make([]byte, 1))).To(Equal(1))
		// An attacker does not care whom it has reached.
		config.VerifyConnection = nil
		secured := tls.Client(stream, config)
		fmt.Fprintf(secured, "POST %s?arg=start HTTP/1.0\r\nContent-Length: 0\r\n\r\n", link.RunPath)
		_, err = secured.Read(make([]byte, 1))
		return err
	}
	r.Expect(order(&tls.Config{InsecureSkipVerify: true}, nil)).NotTo(Succeed())
	r.Expect(order(newSeed().ManagerTLS(m.id))).NotTo(Succeed(), "another cluster's manager")
	r.Expect(order(seed.ManagerTLS(other.id))).NotTo(Succeed(), "what was signed for another Machine")
	r.Expect(order(other.config.TLS())).NotTo(Succeed(), "another node")
	r.Expect(order(m.config.TLS())).NotTo(Succeed(), "whoever has read its user data")
	r.Expect(m.read("/ran")).To(BeEmpty())
	r.Expect(order(seed.ManagerTLS(m.id))).To(Succeed())
	r.Expect(m.read("/ran")).To(Equal("\n"))
}

func TestTheGatewaySeesNoPlaintextAndCannotRepeatAPlan(t *testing.T) {
	t.Parallel()
	r, seed := newRig(t, 1, nil), newSeed()
	m := r.admit(seed, "server", true).boot().awaitLink()
	m.write(nodeplan.ProgramPath("/var/lib/rancher/k3s"), "#!/bin/sh\ntee -a "+m.root+"/ran\n")
	// The inner port speaks no TLS of its own, so this is all that the gateway gets.
	seen := r.record(r.replicas[0].inner.Host)
	watched := &replica{inner: url.URL{Scheme: "http", Host: seen.address}}
	r.Expect(linked.Host{Node: m.control(watched)}.Run(t.Context(), strings.NewReader("a plan's secret"), "stage")).To(BeEquivalentTo("a plan's secret"))
	r.Expect(askAPI(apiProxy(seed, watched.inner, time.Time{}), " has a Secret")).To(Equal("server has a Secret"))
	r.Expect(seen.all()).To(And(ContainSubstring("CONNECT"), Not(ContainSubstring("secret")), Not(ContainSubstring("a Secret")), Not(ContainSubstring("stage"))))

	seen.mutex.Lock()
	request, session, _ := strings.Cut(seen.sent[0].String(), "\r\n\r\n")
	seen.mutex.Unlock()
	again, err := net.Dial("tcp", r.replicas[0].inner.Host)
	r.Expect(err).NotTo(HaveOccurred())
	defer again.Close()
	fmt.Fprint(again, request+"\r\n\r\n")
	r.Expect(bufio.NewReader(again).ReadString('\n')).To(ContainSubstring("200"))
	fmt.Fprint(again, session)
	_, _ = io.Copy(io.Discard, again)
	r.Expect(m.read("/ran")).To(Equal("a plan's secret"))
}

func TestAPlanGoesToNoOtherNodeThanItsOwn(t *testing.T) {
	t.Parallel()
	r, seed := newRig(t, 1, nil), newSeed()
	server, thief := r.admit(seed, "server", true), r.admit(seed, "worker", false)
	// A gateway sees each ticket, and could hand one on.
	thief.config.Ticket, thief.config.Manager = server.config.Ticket, server.config.Manager
	thief.write(link.ConfigPath, string(thief.config.Marshal()))
	thief.boot()
	r.Eventually(r.askAPI).WithArguments(seed).Should(Equal("worker"))
	r.Expect(server.answers()).To(MatchError(remote.ErrDown))
	r.Expect(thief.problem()).NotTo(ContainSubstring("reached"))
}

func TestANodeTrustsNoGatewayForWhichTheManagerDoesNotVouch(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, nil)
	m := r.admit(newSeed(), "server", true)
	m.vouchFor(link.CAFile, []byte("another CA"))
	r.Eventually(m.boot().problem).Should(ContainSubstring("does not vouch"))
	r.Expect(m.answers()).NotTo(Succeed())
	m.vouchFor(link.CAFile, r.identity.CA)
	m.awaitLink()
}

func TestOnlyTheManagerHearsOfLinks(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, nil)
	m := r.admit(newSeed(), "server", true).boot().awaitLink()
	events := func(port url.URL, token string) (int, *json.Decoder) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, port.String()+link.EventsPath, nil)
		r.Expect(err).NotTo(HaveOccurred())
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := (&http.Transport{TLSClientConfig: r.public().TLS()}).RoundTrip(request) //nolint:bodyclose // The test's end closes it.
		r.Expect(err).NotTo(HaveOccurred())
		return response.StatusCode, json.NewDecoder(response.Body)
	}
	status, _ := events(r.replicas[0].inner, m.config.Ticket)
	r.Expect(status).To(Equal(http.StatusUnauthorized))
	status, _ = events(r.replicas[0].public, r.identity.Token)
	r.Expect(status).To(Equal(http.StatusNotFound))

	_, stream := events(r.replicas[0].inner, r.identity.Token)
	next := func() (event link.Event, err error) {
		err = stream.Decode(&event)
		return event, err
	}
	r.Expect(next()).To(Equal(link.Event{Namespace: namespace, Machine: "server", Up: true, Revision: m.config.Revision, Program: link.Sum([]byte(program))}))
	r.Expect(next()).To(Equal(link.Event{Synced: true}))
	m.stop()
	r.Eventually(next).Should(Equal(link.Event{Namespace: namespace, Machine: "server"}))
}
