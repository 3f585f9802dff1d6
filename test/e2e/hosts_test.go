package e2e

import (
	"context"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
)

// host is a container that a spec runs without the Docker provider. It is removed when the spec ends.
type host string

// createHost does not start it.
func createHost(ctx context.Context, name, image string) host {
	GinkgoHelper()
	mustRun(ctx, "docker", "create", "--tty", "--name", name, "--hostname", name, "--network", "kind",
		"--privileged", "--cgroupns", "private", "--tmpfs", "/run", "--tmpfs", "/tmp", "--volume", "/var", image)
	DeferCleanup(func(ctx context.Context) {
		if CurrentSpecReport().Failed() {
			logs, _ := host(name).try(ctx, "tail -n 40 /var/log/cloud-init-output.log; journalctl --no-pager --lines 60")
			GinkgoWriter.Println(logs)
		}
		if !CurrentSpecReport().Failed() || os.Getenv("KEEP") == "" {
			mustRun(ctx, "docker", "rm", "--force", "--volumes", name)
		}
	})
	return host(name)
}

// startHost starts a host for a site's services, with these Debian packages.
func startHost(ctx context.Context, name string, packages ...string) host {
	GinkgoHelper()
	h := createHost(ctx, name, imageWith(ctx, packages...))
	h.start(ctx)
	return h
}

func (h host) start(ctx context.Context) {
	GinkgoHelper()
	mustRun(ctx, "docker", "start", string(h))
	Eventually(ctx, func() (string, error) { return h.try(ctx, "systemctl is-active multi-user.target") }).Should(Equal("active"))
}

func imageWith(ctx context.Context, packages ...string) string {
	GinkgoHelper()
	return mustRun(ctx, lab.script, append([]string{"image-with"}, packages...)...)
}

func (h host) try(ctx context.Context, script string, args ...string) (string, error) {
	return run(ctx, "docker", append([]string{"exec", string(h), "sh", "-ec", script, "sh"}, args...)...)
}

func (h host) sh(ctx context.Context, script string, args ...string) string {
	GinkgoHelper()
	output, err := h.try(ctx, script, args...)
	Expect(err).NotTo(HaveOccurred())
	return output
}

func (h host) address(ctx context.Context) string {
	GinkgoHelper()
	return mustRun(ctx, "docker", "inspect", "--format", "{{.NetworkSettings.Networks.kind.IPAddress}}", string(h))
}

// reboot keeps the host's address, to which its etcd member is tied. Docker gives out the lowest free one, so those below are taken first.
func (h host) reboot(ctx context.Context, flags ...string) {
	GinkgoHelper()
	for own := netip.MustParseAddr(h.address(ctx)); ; {
		filler := mustRun(ctx, "docker", "run", "--detach", "--network", "kind", lab.pauseImage)
		DeferCleanup(func(ctx context.Context) { mustRun(ctx, "docker", "rm", "--force", filler) })
		if own.Less(netip.MustParseAddr(host(filler).address(ctx))) {
			break
		}
	}
	mustRun(ctx, "docker", append([]string{"restart", string(h)}, flags...)...)
}

// apply applies YAML in the cluster's namespace.
func (c *cluster) apply(ctx context.Context, manifest string, flags ...string) {
	GinkgoHelper()
	path := filepath.Join(GinkgoT().TempDir(), "manifest.yaml")
	Expect(os.WriteFile(path, []byte(strings.NewReplacer("$CLUSTER", c.name, "$VERSION", lab.version).Replace(manifest)), 0o600)).To(Succeed())
	Eventually(ctx, func() error {
		_, err := run(ctx, "kubectl", append([]string{"apply", "--namespace", c.name, "--filename", path}, flags...)...)
		return err
	}).Should(Succeed())
}

func (c *cluster) createSecret(ctx context.Context, name string, data map[string]string) {
	GinkgoHelper()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: c.name, Name: name}, StringData: data}
	Expect(management.Create(ctx, secret)).To(Succeed())
}

// addMachineWithoutProvider adds a worker Machine whose providerID is nocloud://<name>, and gives its user data.
// The spec plays its infrastructure provider.
func (c *cluster) addMachineWithoutProvider(ctx context.Context, name string, spec bootstrapv1.KThreesConfigSpec) []byte {
	GinkgoHelper()
	Expect(management.Create(ctx, &bootstrapv1.KThreesConfig{ObjectMeta: metav1.ObjectMeta{Namespace: c.name, Name: name}, Spec: spec})).To(Succeed())
	c.apply(ctx, strings.ReplaceAll(`
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DevMachine
metadata: {name: $NAME, annotations: {cluster.x-k8s.io/paused: ""}}
spec: {providerID: "nocloud://$NAME", backend: {docker: {}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: $NAME, annotations: {machine.cluster.x-k8s.io/exclude-node-draining: ""}}
spec:
  clusterName: $CLUSTER
  version: $VERSION
  bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KThreesConfig, name: $NAME}}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: DevMachine, name: $NAME}
`, "$NAME", name))
	DeferCleanup(func(ctx context.Context) {
		// The Docker provider adds its finalizer even to what it must leave alone.
		mustRun(ctx, "kubectl", "delete", "--namespace", c.name, "machine", name, "--wait=false")
		Eventually(ctx, func() (string, error) {
			_, _ = run(ctx, "kubectl", "patch", "--namespace", c.name, "devmachine", name, "--type=merge", `--patch={"metadata":{"finalizers":null}}`)
			// Cluster API does not watch a paused object.
			_, _ = run(ctx, "kubectl", "annotate", "--namespace", c.name, "machine", name, "--overwrite", "e2e.kthrees.io/woken="+time.Now().String())
			return run(ctx, "kubectl", "get", "--namespace", c.name, "machine", name, "--ignore-not-found")
		}).Should(BeEmpty())
	})

	var data corev1.Secret
	Eventually(ctx, func() error { return management.Get(ctx, client.ObjectKey{Namespace: c.name, Name: name}, &data) }).Should(Succeed())
	return data.Data["value"]
}

// bootByCloudInit boots a new worker with its user data as a NoCloud seed. The host's instance ID is its name.
func (c *cluster) bootByCloudInit(ctx context.Context, name string, spec bootstrapv1.KThreesConfigSpec) host {
	GinkgoHelper()
	name = c.name + "-" + name
	userData := c.addMachineWithoutProvider(ctx, name, spec)
	cloud := GinkgoT().TempDir()
	seed := filepath.Join(cloud, "seed", "nocloud")
	Expect(os.MkdirAll(seed, 0o755)).To(Succeed())
	Expect(os.WriteFile(filepath.Join(seed, "user-data"), userData, 0o600)).To(Succeed())
	Expect(os.WriteFile(filepath.Join(seed, "meta-data"), []byte("instance-id: "+name+"\nlocal-hostname: "+name+"\nrack: r7\n"), 0o600)).To(Succeed())

	h := createHost(ctx, name, cloudInitImage(ctx))
	mustRun(ctx, "docker", "cp", cloud+"/.", name+":/var/lib/cloud")
	mustRun(ctx, "docker", "start", name)
	c.reportProvisioned(ctx, name)
	return h
}

// cloudInitImage has ipset, without which k3s skips its network policy controller.
func cloudInitImage(ctx context.Context) string {
	GinkgoHelper()
	return imageWith(ctx, "cloud-init", "sudo", "ipset")
}

func (c *cluster) reportProvisioned(ctx context.Context, name string) {
	GinkgoHelper()
	mustRun(ctx, "kubectl", "patch", "--namespace", c.name, "devmachine", name, "--subresource=status", "--type=merge",
		`--patch={"status":{"initialization":{"provisioned":true}}}`)
	// Cluster API does not watch a paused object.
	mustRun(ctx, "kubectl", "annotate", "--namespace", c.name, "machine", name, "e2e.kthrees.io/provisioned=true")
}

// outcome waits for the end of the boot, and gives "success" or the failure marker.
func (h host) outcome(ctx context.Context) (outcome string) {
	GinkgoHelper()
	Eventually(ctx, func() (err error) {
		outcome, err = h.try(ctx, "test -f /var/lib/cloud/instance/boot-finished -o -f /run/cloud-init/result.json; cat /run/cluster-api/bootstrap-*")
		return err
	}).WithTimeout(longWait / 2).Should(Succeed())
	return outcome
}

func (c *cluster) machine(ctx context.Context, g Gomega, name string) *clusterv1.Machine {
	machine := &clusterv1.Machine{}
	g.Expect(management.Get(ctx, client.ObjectKey{Namespace: c.name, Name: name}, machine)).To(Succeed())
	return machine
}

func (c *cluster) awaitMachineCondition(ctx context.Context, name host, conditionType, reason, words string) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) *metav1.Condition {
		return meta.FindStatusCondition(c.machine(ctx, g, string(name)).Status.Conditions, conditionType)
	}).Should(And(HaveField("Reason", reason), HaveField("Message", ContainSubstring(words))))
}
