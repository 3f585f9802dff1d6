// Package link tests real gateways against real resident nodes, on the loopback interface. It has a test for each line of docs/link-security.md.
// A server that names its host stands in for k3s, and the tests themselves for the manager.
package link_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/gorilla/websocket"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/util/keyutil"

	"github.com/kthrees/cluster-api-k3s/internal/gateway"
	"github.com/kthrees/cluster-api-k3s/internal/gateway/incluster"
	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/internal/link/remote"
	"github.com/kthrees/cluster-api-k3s/internal/node"
	"github.com/kthrees/cluster-api-k3s/internal/node/resident"
	"github.com/kthrees/cluster-api-k3s/internal/node/service"
	"github.com/kthrees/cluster-api-k3s/internal/proxydial"
)

const namespace = "sites"

func TestMain(m *testing.M) {
	SetDefaultEventuallyTimeout(time.Minute)
	// The hosts' own CAs are just the one of httptest's servers.
	server := httptest.NewTLSServer(nil)
	authorities, err := os.CreateTemp("", "ca")
	if err != nil || errors.Join(pem.Encode(authorities, &pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), os.Setenv("SSL_CERT_FILE", authorities.Name())) != nil {
		log.Fatal("cannot write the hosts' CAs")
	}
	server.Close()
	defer os.Remove(authorities.Name())
	m.Run()
}

// replica is a gateway that runs.
type replica struct {
	*gateway.Gateway
	public, inner url.URL
	stop          func()
}

// rig is a management cluster's gateway.
type rig struct {
	*WithT
	t        *testing.T
	identity *gateway.Identity
	programs string
	replicas []*replica
}

func newRig(t *testing.T, replicas int, edit func(*gateway.Limits)) *rig {
	r := &rig{WithT: NewWithT(t), t: t, programs: t.TempDir()}
	data, err := incluster.Complete(nil, "127.0.0.1")
	r.Expect(err).NotTo(HaveOccurred())
	r.identity, err = incluster.IdentityOf(data)
	r.Expect(err).NotTo(HaveOccurred())
	limits := gateway.DefaultLimits()
	if edit != nil {
		edit(&limits)
	}
	var inner []string
	for i := range replicas {
		r.replicas = append(r.replicas, &replica{Gateway: &gateway.Gateway{Programs: r.programs, Limits: limits, Log: logr.Discard(), Peers: func() []string {
			return slices.Concat(inner[:i], inner[i+1:])
		}}, public: url.URL{Scheme: "https", Host: "127.0.0.1:0"}, inner: url.URL{Scheme: "http", Host: "127.0.0.1:0"}})
		r.start(r.replicas[i])
		inner = append(inner, r.replicas[i].inner.Host)
	}
	return r
}

func (r *rig) start(g *replica) {
	g.Identity.Store(r.identity)
	public, publicErr := g.Listen(g.public.Host)
	inner, innerErr := g.Listen(g.inner.Host)
	r.Expect(errors.Join(publicErr, innerErr)).To(Succeed())
	g.public.Host, g.inner.Host = public.Addr().String(), inner.Addr().String()
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { _ = g.Serve(ctx, public, inner) })
	g.stop = func() { cancel(); serving.Wait() }
	r.t.Cleanup(g.stop)
}

func newSeed() link.Seed { return link.Seed(rand.Text() + rand.Text())[:link.SeedSize] }

// machine is one that the gateway knows. Its host is a directory.
type machine struct {
	*rig
	seed           link.Seed
	name, id, root string
	config         link.Config
	k3s            *httptest.Server
	// stop ends its resident program.
	stop func()
}

// admit does the manager's part. The node is to dial these URLs, or else the first replica.
func (r *rig) admit(seed link.Seed, name string, server bool, urls ...string) *machine {
	m := &machine{rig: r, seed: seed, name: name, id: link.Sum([]byte(rand.Text()))[:32], root: r.t.TempDir()}
	if len(urls) == 0 {
		urls = []string{r.replicas[0].public.String()}
	}
	m.config = seed.Config(urls, namespace, name, m.id, server)
	m.vouchFor(link.CAFile, r.identity.CA)
	m.write(link.ConfigPath, string(m.config.Marshal()))
	m.write("/run/.keep", "")
	return m
}

func (m *machine) vouchFor(name string, content []byte) {
	for _, g := range m.replicas {
		g.Admit(namespace, m.name, m.seed.Entry(m.id, link.Files{name: link.Sum(content)}))
	}
}

func (m *machine) write(path, content string) {
	m.Expect(os.MkdirAll(filepath.Dir(m.root+path), 0o755)).To(Succeed())
	m.Expect(os.WriteFile(m.root+path, []byte(content), 0o755)).To(Succeed())
}

func (m *machine) read(path string) string {
	content, _ := os.ReadFile(m.root + path)
	return string(content)
}

// program stands in for kthrees-node where the resident one runs another process.
const program = "#!/bin/sh\necho \"ran $*\"; cat\n"

// boot starts k3s's stand-in and the resident program. k3s is ready unless the host has /run/unready.
func (m *machine) boot() *machine {
	m.k3s = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/readyz" && m.read("/run/unready") != "" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprint(w, m.name)
		_, _ = io.Copy(w, r.Body)
	}))
	m.k3s.Config.ErrorLog = log.New(io.Discard, "", 0)
	m.k3s.StartTLS()
	m.t.Cleanup(m.k3s.Close)
	_, port, _ := net.SplitHostPort(m.k3s.Listener.Addr().String())
	key, err := keyutil.MarshalPrivateKeyToPEM(m.k3s.TLS.Certificates[0].PrivateKey)
	m.Expect(err).NotTo(HaveOccurred())
	m.write("/kubelet.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: m.k3s.Certificate().Raw}))+string(key))
	m.write("/var/lib/rancher/k3s/agent/kubelet.kubeconfig", fmt.Sprintf(
		"{clusters: [cluster: {server: %q, certificate-authority: %[2]q}], users: [user: {client-certificate: %[2]q, client-key: %[2]q}]}", m.k3s.URL, m.root+"/kubelet.pem"))
	m.write("/etc/rancher/k3s/config.yaml", "token: the-join-password\nhttps-listen-port: "+port+"\n")
	m.write(link.ProgramPath, program)

	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := resident.Run(ctx, m.root, m.root+link.ProgramPath, func() node.Node {
			return node.Node{Root: m.root, Services: services{m: m}, Log: log.New(io.Discard, "", 0)}
		}); err != nil {
			m.t.Error(err)
		}
	})
	m.stop = func() { cancel(); running.Wait() }
	m.t.Cleanup(m.stop)
	return m
}

// services stands in for systemd, on a host whose k3s runs.
type services struct {
	node.ServiceManager
	m *machine
}

func (services) Find(bool) (service.K3s, error) {
	return service.K3s{Name: "k3s", EnvironmentFile: "/k3s.env"}, nil
}
func (services) Status(string) (service.Status, error) {
	return service.Status{Active: true, PID: 1}, nil
}
func (s services) Tail(string, int) (string, error) { return s.m.read("/k3s.log"), nil }

// control is the manager's way to the node, through a replica.
func (m *machine) control(through *replica) *remote.Node {
	n, err := remote.NewNode(through.inner, m.seed, link.Ticket{Namespace: namespace, Machine: m.name, ID: m.id})
	m.Expect(err).NotTo(HaveOccurred())
	m.t.Cleanup(n.Close)
	return n
}

func (m *machine) answers() error {
	n := m.control(m.replicas[0])
	defer n.Close()
	_, err := n.Report(m.t.Context())
	return err
}

func (m *machine) awaitLink() *machine {
	m.t.Helper()
	m.Eventually(m.answers).Should(Succeed())
	return m
}

// problem is what the node says on its host.
func (m *machine) problem() string { return m.read(link.StatePath) }

// siteAddress is the same private one for every cluster. Nothing may ever dial it.
const siteAddress = "site.invalid:6443"

// askAPI does what Cluster API's client does with a kubeconfig's proxy-url, and gives the name of the server that answers.
func askAPI(proxy *url.URL, body string) (string, error) {
	transport := &http.Transport{Proxy: http.ProxyURL(proxy), TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}
	response, err := (&http.Client{Transport: transport}).Post("https://"+siteAddress, "", strings.NewReader(body))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return string(answer), err
}

func apiProxy(seed link.Seed, gateway url.URL, expires time.Time) *url.URL {
	return seed.ProxyURL(gateway, link.Ticket{Right: link.ReachAPI, Namespace: namespace, Expires: expires})
}

func (r *rig) askAPI(seed link.Seed) (string, error) {
	return askAPI(apiProxy(seed, r.replicas[0].inner, time.Time{}), "")
}

// connect gives the status with which a port answers a ticket.
func (r *rig) connect(gateway url.URL, ticket string) int {
	gateway.User = url.UserPassword("kthrees", ticket)
	conn, err := proxydial.Dial(r.t.Context(), &gateway, siteAddress, &tls.Config{InsecureSkipVerify: true})
	if refused, ok := errors.AsType[*proxydial.RefusedError](err); ok {
		return refused.Status
	}
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(conn.Close()).To(Succeed())
	return http.StatusOK
}

func (r *rig) public() remote.Public {
	return remote.Public{URL: &r.replicas[0].public, CA: r.identity.CA, Proxy: http.ProxyURL(nil)}
}

// open opens a link as a program of the test's own.
func (r *rig) open(ticket string) (*websocket.Conn, error) {
	socket, err := r.public().Open(r.t.Context(), r.public().TLS(), link.NodePath, ticket, http.Header{})
	if err == nil {
		r.t.Cleanup(func() { _ = socket.Close() })
	}
	return socket, err
}

func beRefusedWith(status int) OmegaMatcher { return MatchError(&remote.RefusedError{Status: status}) }

// recorder is a relay that keeps all that it passes on.
type recorder struct {
	address string
	mutex   sync.Mutex
	// sent has what each client has sent, and received what all were sent.
	sent     []*bytes.Buffer
	received bytes.Buffer
}

type lockedWriter struct {
	*sync.Mutex
	*bytes.Buffer
}

func (w lockedWriter) Write(data []byte) (int, error) {
	w.Lock()
	defer w.Unlock()
	return w.Buffer.Write(data)
}

func (r *rig) record(target string) *recorder {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.Expect(err).NotTo(HaveOccurred())
	r.t.Cleanup(func() { _ = listener.Close() })
	rec := &recorder{address: listener.Addr().String()}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, err := net.Dial("tcp", target)
			if err != nil {
				_ = near.Close()
				continue
			}
			sent := &bytes.Buffer{}
			rec.mutex.Lock()
			rec.sent = append(rec.sent, sent)
			rec.mutex.Unlock()
			pass := func(to, from net.Conn, kept *bytes.Buffer) {
				_, _ = io.Copy(to, io.TeeReader(from, lockedWriter{&rec.mutex, kept}))
				_ = to.Close()
			}
			go pass(far, near, sent)
			go pass(near, far, &rec.received)
		}
	}()
	return rec
}

func (rec *recorder) all() (text string) {
	rec.mutex.Lock()
	defer rec.mutex.Unlock()
	for _, sent := range rec.sent {
		text += sent.String()
	}
	return text + rec.received.String()
}
