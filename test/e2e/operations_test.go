package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

// These helpers serve the specs of operations on a cluster's own hosts.

// ask runs a command of the plugin that makes a request, and does not wait for its outcome.
func (c *cluster) ask(ctx context.Context, args ...string) {
	GinkgoHelper()
	var earlier string
	if operation := c.controlPlane(ctx, Default).Status.Operation; operation != nil {
		earlier = operation.ID
	}
	Expect(c.plugin(ctx, append(args, "--wait=false")...)).Error().NotTo(HaveOccurred())
	Eventually(ctx, func(g Gomega) *controlplanev1.OperationStatus { return c.controlPlane(ctx, g).Status.Operation }).Should(HaveField("ID", Not(Equal(earlier))))
}

// awaitOperation follows the latest operation until it has ended so, and gives its last message. It kills our manager during each of the steps.
func (c *cluster) awaitOperation(ctx context.Context, phase string, killDuring ...string) (message string) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) string {
		condition, operation := c.condition(ctx, g, controlplanev1.OperationSucceededCondition), c.controlPlane(ctx, g).Status.Operation
		if condition.Message != message {
			message = condition.Message
			By(condition.Reason + ": " + message)
		}
		if condition.Reason != phase && (strings.Contains("Succeeded Failed Refused Ignored UpdateUndone UpdateFailed UpdateRefused", condition.Reason) || strings.Contains(message, "is not restored")) {
			StopTrying(message).Now()
		}
		for _, step := range operation.Steps {
			if len(killDuring) > 0 && step.Name == killDuring[0] && step.State != "Pending" {
				killDuring = killDuring[1:]
				killControlPlaneManager(ctx)
			}
		}
		return condition.Reason
	}).WithPolling(300 * time.Millisecond).WithTimeout(2 * longWait).Should(Equal(phase))
	Expect(killDuring).To(BeEmpty(), "the operation has no such steps")
	return message
}

// recoverFrom does what a person does: it runs the command, and then its file on the host.
func (c *cluster) recoverFrom(ctx context.Context, survivor host) (script []byte) {
	GinkgoHelper()
	file := filepath.Join(GinkgoT().TempDir(), "recover.sh")
	c.ask(ctx, "recover", c.name, "--from", string(survivor), "--yes", "--output", file)
	mustRun(ctx, "docker", "cp", file, string(survivor)+":/root/recover.sh")
	GinkgoWriter.Println(survivor.sh(ctx, "/root/recover.sh 2>&1"))
	script, err := os.ReadFile(file)
	Expect(err).NotTo(HaveOccurred())
	return script
}

func (c *cluster) secretValue(ctx context.Context, suffix, key string) string {
	GinkgoHelper()
	var secret corev1.Secret
	Expect(management.Get(ctx, c.key(suffix), &secret)).To(Succeed())
	return string(secret.Data[key])
}

// supervisorStatus asks one server whether it takes a user's password.
func (h host) supervisorStatus(ctx context.Context, user, password string) (int, error) {
	path := map[string]string{"server": "server-bootstrap", "node": "config"}[user]
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+h.address(ctx)+":6443/v1-k3s/"+path, nil)
	if err != nil {
		return 0, err
	}
	request.SetBasicAuth(user, password)
	return statusOf(request, nil)
}

// apiStatus asks one server for the Nodes, with a client's certificate.
func (h host) apiStatus(ctx context.Context, certificate tls.Certificate) (int, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+h.address(ctx)+":6443/api/v1/nodes", nil)
	if err != nil {
		return 0, err
	}
	return statusOf(request, &certificate)
}

func (c *cluster) adminCertificate(ctx context.Context) tls.Certificate {
	GinkgoHelper()
	admin := c.restConfig(ctx, Default)
	certificate, err := tls.X509KeyPair(admin.CertData, admin.KeyData)
	Expect(err).NotTo(HaveOccurred())
	return certificate
}

// workloadAt goes past the load balancer, to one server.
func (c *cluster) workloadAt(ctx context.Context, g Gomega, server host) client.Client {
	config := c.restConfig(ctx, g)
	config.Host, config.ServerName = "https://"+server.address(ctx)+":6443", "kubernetes"
	workload, err := client.New(config, client.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	return workload
}

// statusOf trusts any server, and shows the certificate even if that does not ask for its CA. What is tested is whom the server trusts.
func statusOf(request *http.Request, certificate *tls.Certificate) (int, error) {
	config := &tls.Config{InsecureSkipVerify: true}
	if certificate != nil {
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return certificate, nil }
	}
	response, err := (&http.Client{Timeout: requestTimeout, Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}).Do(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

// shownAt gives the certificate that a host shows on a port.
func (h host) shownAt(ctx context.Context, g Gomega, port string) *x509.Certificate {
	conn, err := (&tls.Dialer{Config: &tls.Config{InsecureSkipVerify: true}}).DialContext(ctx, "tcp", net.JoinHostPort(h.address(ctx), port))
	g.Expect(err).NotTo(HaveOccurred())
	defer conn.Close()
	return conn.(*tls.Conn).ConnectionState().PeerCertificates[0]
}

// certificateIn reads one from k3s's data directory.
func (h host) certificateIn(ctx context.Context, file string) *x509.Certificate {
	GinkgoHelper()
	chain, err := certutil.ParseCertsPEM([]byte(h.sh(ctx, `cat "/var/lib/rancher/k3s/$1"`, file)))
	Expect(err).NotTo(HaveOccurred())
	return chain[0]
}

func (c *cluster) serverHosts(ctx context.Context) (hosts []host) {
	for _, name := range c.serversByAge(ctx) {
		hosts = append(hosts, host(name))
	}
	return hosts
}

// saveLocally has k3s take a snapshot on a server's disk, and gives its name.
func (h host) saveLocally(ctx context.Context) string {
	GinkgoHelper()
	return h.sh(ctx, "k3s etcd-snapshot save --name local --etcd-snapshot-compress >&2; cd /var/lib/rancher/k3s/server/db/snapshots; ls -t local-* | head -n 1")
}

// moveToNewAddress restarts a host, and gives its address to another meanwhile, as DHCP may. The load balancer is told, as DNS would be.
func (c *cluster) moveToNewAddress(ctx context.Context, h host) (old, now string) {
	GinkgoHelper()
	old = h.address(ctx)
	mustRun(ctx, "docker", "kill", string(h))
	for taken := ""; taken != old; {
		filler := mustRun(ctx, "docker", "run", "--detach", "--network", "kind", lab.pauseImage)
		DeferCleanup(func(ctx context.Context) { mustRun(ctx, "docker", "rm", "--force", filler) })
		taken = host(filler).address(ctx)
	}
	mustRun(ctx, "docker", "start", string(h))
	now = h.address(ctx)

	file, balancer := filepath.Join(GinkgoT().TempDir(), "haproxy.cfg"), c.name+"-lb"
	mustRun(ctx, "docker", "cp", balancer+":/usr/local/etc/haproxy/haproxy.cfg", file)
	mustRun(ctx, "sed", "--in-place", "s/"+old+":/"+now+":/", file)
	mustRun(ctx, "docker", "cp", file, balancer+":/usr/local/etc/haproxy/haproxy.cfg")
	mustRun(ctx, "docker", "kill", "--signal", "HUP", balancer)
	// The Docker provider reports a host's addresses only once.
	mustRun(ctx, "kubectl", "patch", "--namespace", c.name, "devmachine", c.machine(ctx, Default, string(h)).Spec.InfrastructureRef.Name, "--subresource=status", "--type=merge",
		"--patch", h.addressesPatch(ctx))
	return old, now
}

// reportNodeAddress does what a cloud controller does. The Docker provider sets a Node's addresses only once.
func (c *cluster) reportNodeAddress(ctx context.Context, h host) {
	GinkgoHelper()
	patch := client.RawPatch(types.MergePatchType, []byte(h.addressesPatch(ctx)))
	Eventually(ctx, func(g Gomega) error {
		return c.workload(ctx, g).Status().Patch(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: string(h)}}, patch)
	}).Should(Succeed())
}

func (h host) addressesPatch(ctx context.Context) string {
	return `{"status":{"addresses":[{"type":"Hostname","address":"` + string(h) + `"},{"type":"InternalIP","address":"` + h.address(ctx) + `"}]}}`
}

// onBalancer runs busybox in the load balancer's network.
func (c *cluster) onBalancer(ctx context.Context, args ...string) {
	GinkgoHelper()
	mustRun(ctx, "docker", append([]string{"run", "--rm", "--privileged", "--network", "container:" + c.name + "-lb", "--entrypoint", "/busybox", lab.pauseImage}, args...)...)
}
