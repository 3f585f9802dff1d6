package link_test

import (
	"bytes"
	"crypto/rand"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/carrier"
	"github.com/kthrees/cluster-api-k3s/internal/carrier/linked"
	"github.com/kthrees/cluster-api-k3s/internal/gateway"
	"github.com/kthrees/cluster-api-k3s/internal/gateway/incluster"
	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/internal/link/remote"
	"github.com/kthrees/cluster-api-k3s/internal/link/session"
	"github.com/kthrees/cluster-api-k3s/internal/proxydial"
)

func TestAnyReplicaReachesAnyServer(t *testing.T) {
	t.Parallel()
	r, seed := newRig(t, 2, nil), newSeed()
	near := r.admit(seed, "near", true).boot().awaitLink()
	far := r.admit(seed, "far", true, r.replicas[1].public.String()).boot().awaitLink()
	servers := func() (names []string) {
		for range 4 {
			name, _ := r.askAPI(seed)
			names = append(names, name)
		}
		return slices.Compact(slices.Sorted(slices.Values(names)))
	}
	r.Eventually(servers).Should(Equal([]string{"far", "near"}))
	near.write("/run/unready", "true")
	r.Eventually(servers).Should(Equal([]string{"far"}))
	far.k3s.Close()
	r.Eventually(servers).Should(Equal([]string{"near"}), "one that is not ready can still tell why")

	r.replicas[1].stop()
	r.Eventually(far.answers).ShouldNot(Succeed())
	r.start(r.replicas[1])
	far.awaitLink()
}

func TestATunnelPassesOverAServerThatHasFallenSilent(t *testing.T) {
	t.Parallel()
	r, seed := newRig(t, 1, nil), newSeed()
	r.Expect(r.open(r.admit(seed, "silent", true).config.Ticket)).Error().NotTo(HaveOccurred())
	r.admit(seed, "running", true).boot().awaitLink()
	for range 2 {
		r.Expect(r.askAPI(seed)).To(Equal("running"))
	}
}

func TestMuchDataPassesBothWaysAndThroughTheForwarder(t *testing.T) {
	t.Parallel()
	r, seed := newRig(t, 1, func(l *gateway.Limits) { l.Backlog = 32 << 20 }), newSeed()
	m := r.admit(seed, "server", true).boot().awaitLink()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.Expect(err).NotTo(HaveOccurred())
	defer listener.Close()
	go r.public().Forward(listener, func(err error) { t.Error(err) }) //nolint:errcheck // It ends only when it is closed.
	n, err := remote.NewNode(url.URL{Scheme: "http", Host: listener.Addr().String()}, seed, link.Ticket{Namespace: namespace, Machine: m.name, ID: m.id, Expires: time.Now().Add(time.Hour)})
	r.Expect(err).NotTo(HaveOccurred())
	defer n.Close()
	host, large := linked.Host{Node: n}, []byte(program+"exit\n"+strings.Repeat(rand.Text(), 200_000))
	sum := link.Sum(large)

	r.Expect(host.Open(t.Context())).To(Equal(carrier.HostFacts{Architecture: runtime.GOARCH, DataDir: m.root + "/var/lib/rancher/k3s"}))
	r.Expect(host.HasProgram(t.Context(), link.Sum([]byte(program)))).To(BeTrue(), "the resident one needs no transfer")
	r.Expect(host.HasProgram(t.Context(), sum)).To(BeFalse())
	r.Expect(host.Receive(t.Context(), sum, 0, bytes.NewReader(large[:1000]))).To(Succeed())
	r.Expect(host.InstallProgram(t.Context(), sum)).To(BeFalse())
	r.Expect(host.Receive(t.Context(), sum, 0, bytes.NewReader(large[:1000]))).To(Succeed())
	r.Expect(host.Received(t.Context(), sum)).To(BeEquivalentTo(1000))
	r.Expect(host.Receive(t.Context(), sum, 900, bytes.NewReader(large[900:]))).To(Succeed())
	r.Expect(host.InstallProgram(t.Context(), sum)).To(BeTrue())
	r.Expect(host.Received(t.Context(), "..%2fplan.json")).Error().To(MatchError(ContainSubstring("SHA-256")))
	for range 40 {
		r.Expect(host.Run(t.Context(), bytes.NewReader(large[:1<<20]), "stage", "a b")).To(Equal(append([]byte("ran stage a b\n"), large[:1<<20]...)))
	}
}

func TestANodeFindsAFallbackAndKeepsTheProxyThatWorked(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, nil)
	// No proxy is used for a loopback address, so the gateway gets a name that only the proxy knows.
	data, err := incluster.Complete(nil, "gateway.invalid")
	r.Expect(err).NotTo(HaveOccurred())
	r.identity, err = incluster.IdentityOf(data)
	r.Expect(err).NotTo(HaveOccurred())
	r.replicas[0].Identity.Store(r.identity)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if proxydial.Password(request) != "proxy-password" || request.Host != "gateway.invalid:443" {
			w.WriteHeader(http.StatusForbidden)
		} else if far, err := net.Dial("tcp", r.replicas[0].public.Host); err == nil {
			near, _ := proxydial.Accept(w, "")
			session.Join(near, far)
		}
	}))
	defer proxy.Close()
	m := r.admit(newSeed(), "server", true, "https://old.invalid", "https://gateway.invalid")
	useProxy := func(password string) {
		m.write("/k3s.env", "HTTPS_PROXY='http://site:"+password+"@"+proxy.Listener.Addr().String()+"'\n")
	}
	useProxy("wrong-password")
	r.Eventually(m.boot().problem).Should(And(ContainSubstring("status 403"), Not(ContainSubstring("password"))))
	m.stop()
	useProxy("proxy-password")
	m.boot().awaitLink().stop()
	useProxy("wrong-password")
	m.boot().awaitLink()
}

func TestANodeReadsTheHostsCAsOnlyForAnIngress(t *testing.T) {
	t.Parallel()
	r, seed := newRig(t, 1, nil), newSeed()
	proxy := httputil.NewSingleHostReverseProxy(&r.replicas[0].public)
	proxy.Transport = &http.Transport{TLSClientConfig: r.public().TLS()}
	ingress := httptest.NewUnstartedServer(proxy)
	ingress.Config.ErrorLog = log.New(io.Discard, "", 0)
	ingress.StartTLS()
	t.Cleanup(ingress.Close)
	for address, matcher := range map[string]OmegaMatcher{ingress.URL: ContainSubstring("hostCAs"), r.replicas[0].public.String(): Not(ContainSubstring("hostCAs"))} {
		m := r.admit(seed, strings.ToLower(rand.Text()), false, address).boot().awaitLink()
		r.Expect(m.read("/opt/kthrees/route.json")).To(And(ContainSubstring(`"ca"`), matcher))
	}
}

func TestANodeTriesAnEndpointForTheManager(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, nil)
	m := r.admit(newSeed(), "server", true).boot().awaitLink()
	node := m.control(r.replicas[0])
	r.Expect(node.ReachCluster(t.Context(), m.k3s.URL)).To(Succeed())
	r.Expect(node.ReachCluster(t.Context(), r.replicas[0].public.String())).To(MatchError(ContainSubstring("no valid certificate of the cluster's CA")))
}

func TestAReportHasNoCredentialAndNoControlCharacter(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, nil)
	m := r.admit(newSeed(), "worker", false)
	m.write("/run/unready", "true")
	m.write(link.BootLogPath, "preK3sCommands running\ndownload retrying \x1b[2Jcould not fetch https://me:hunter2@mirror/k3s with "+string(m.config.Key)+"\n")
	m.write("/k3s.log", `level=info msg="Waiting to retrieve agent configuration; server is not ready: the-join-password: failed to retrieve configuration from server: forbidden"`+"\n")
	r.Expect(m.boot().awaitLink().control(r.replicas[0]).Report(t.Context())).To(Equal(link.Report{
		Step: "download", State: link.BootRetrying, Problem: "[2Jcould not fetch https://mirror/k3s with [redacted]",
		Refused: true, Cause: "Waiting to retrieve agent configuration; server is not ready: [redacted]: failed to retrieve configuration from server: forbidden",
	}))
}

func TestTheBootRunsOnlyAProgramForWhichTheManagerVouches(t *testing.T) {
	t.Parallel()
	for _, downloader := range []string{"curl", "wget"} {
		r := newRig(t, 1, nil)
		r.Expect(os.WriteFile(filepath.Join(r.programs, runtime.GOARCH), []byte(program), 0o600)).To(Succeed())
		m := r.admit(newSeed(), "server", true)
		m.write("/bin/sleep", "#!/bin/sh\n")
		m.write("/bin/systemctl", "#!/bin/sh\necho \"$*\" >>$KTHREES_ROOT/systemctl.log\n")
		m.write("/etc/systemd/system/.keep", "")
		m.write("/var/log/.keep", "")
		for tool := range strings.FieldsSeq("cat chmod cut grep gzip mkdir mv rm sha256sum sync uname wc " + downloader) {
			path, err := exec.LookPath(tool)
			r.Expect(err).NotTo(HaveOccurred())
			r.Expect(os.Symlink(path, m.root+"/bin/"+tool)).To(Succeed())
		}
		script := func(step string) (string, error) {
			command := exec.Command("/bin/sh", "-c", link.Script, "link.sh", step)
			command.Env = []string{"PATH=" + m.root + "/bin", "KTHREES_ROOT=" + m.root}
			output, err := command.CombinedOutput()
			return string(output), err
		}

		r.replicas[0].stop()
		_, err := script("run")
		r.Expect(err).To(HaveOccurred())
		r.Expect(script("boot")).To(BeEmpty(), "a gateway that is down fails no boot")
		r.Expect(m.read("/systemctl.log")).To(Equal("enable --quiet kthrees-link\nrestart --no-block kthrees-link\n"))
		r.start(r.replicas[0])
		expectRefusal := func(why string) {
			output, _ := script("run")
			r.Expect(output).To(ContainSubstring("does not vouch"), why)
			r.Expect(m.root + link.ProgramPath).NotTo(BeAnExistingFile())
		}
		expectRefusal("there is no tag for it")
		m.vouchFor("another", []byte(program))
		expectRefusal("the tag is for another architecture")
		m.vouchFor(runtime.GOARCH, []byte(program))
		r.Expect(os.Rename(m.root+"/bin/cut", m.root+"/cut")).To(Succeed())
		expectRefusal("the host cannot check the tag")
		r.Expect(os.Rename(m.root+"/cut", m.root+"/bin/cut")).To(Succeed())

		m.write("/opt/kthrees/new.gz", strings.Repeat("damaged", 1000))
		_, err = script("run")
		r.Expect(err).To(HaveOccurred())
		r.Expect(m.root + "/opt/kthrees/new.gz").NotTo(BeAnExistingFile())
		m.write("/opt/kthrees/tags", "those of an earlier release")
		m.write("/opt/kthrees/new.gz", "what has arrived of that")
		r.Expect(script("run")).To(Equal("ran link\n"))
		r.replicas[0].stop()
		r.Expect(script("run")).To(Equal("ran link\n"))
		r.Expect(script("stop")).To(BeEmpty())
		r.Expect(m.root + "/etc/systemd/system/kthrees-link.service").NotTo(BeAnExistingFile())
	}
}
