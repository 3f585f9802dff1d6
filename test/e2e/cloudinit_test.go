package e2e

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

var _ = Describe("A worker that real cloud-init boots", Label("bootstrap", "cloud-init"), Ordered, ContinueOnFailure, func() {
	var (
		c      *cluster
		mirror bootstrapv1.Install
	)
	withoutCloud := func() (spec bootstrapv1.KThreesConfigSpec) {
		spec.ServerConfig.CloudProviderName, spec.AgentConfig.ProviderID = new(""), "nocloud://{{ v1.instance_id }}"
		return spec
	}
	fromMirror := func() bootstrapv1.KThreesConfigSpec {
		spec := withoutCloud()
		spec.Install, spec.PreK3sCommands = mirror, []string{"rm /usr/local/bin/k3s /opt/install.sh"}
		return spec
	}

	BeforeAll(func(ctx context.Context) {
		cloudInitImage(ctx)
		c = createCluster(ctx, "boot", clusterOptions{servers: 1, editControlPlane: withNetworkPolicy})
		site := startHost(ctx, c.name+"-mirror", "docker-registry")
		site.sh(ctx, `mkdir -p /srv/k3s/$1; cp /opt/install.sh /srv; cd /srv/k3s/$1; cp /usr/local/bin/k3s .
			sha256sum k3s >sha256sum-amd64.txt; busybox httpd -h /srv`, lab.version)
		url := "http://" + site.address(ctx)
		mirror = bootstrapv1.Install{ScriptURL: url + "/install.sh", ScriptSHA256: site.sh(ctx, "sha256sum /srv/install.sh | cut -c -64"), ArtifactURL: url + "/k3s"}
		c.waitUntilReady(ctx, 1, 0)
	})

	It("joins with jinja in its name, a user, gzip, and awkward files intact", func(ctx context.Context) {
		var everyByte []byte
		for b := range 256 {
			everyByte = append(everyByte, byte(b))
		}
		c.createSecret(ctx, "bytes", map[string]string{"password": "p{#ss {{ v1.region }}"})
		files := map[string]string{
			"/srv/a: b #1": "  indented\nno final newline", "/srv/crlf": "a\r\nb\r\n\n\n", "/srv/escape": "\x1b[1mgrüße\x1b[0m\n",
			"/srv/go.tmpl": "{{ template \"base\" . }} {{ name }}\n", "/srv/script": "echo ${#list[@]} {# kept #} '{%s}'\n",
		}
		spec := withoutCloud()
		for path, content := range files {
			spec.Files = append(spec.Files, bootstrapv1.File{Path: path, Content: content})
		}
		spec.Files = append(spec.Files,
			bootstrapv1.File{Path: "/srv/bytes", Encoding: bootstrapv1.Base64, Content: base64.StdEncoding.EncodeToString(everyByte), Owner: "1234:50", Permissions: "0640"},
			bootstrapv1.File{Path: "/srv/password", Owner: "ops", ContentFrom: &bootstrapv1.FileSource{Secret: &bootstrapv1.KeyReference{Name: "bytes", Key: "password"}}})
		files["/srv/bytes"], files["/srv/password"] = string(everyByte), "p{#ss {{ v1.region }}"
		spec.Compress, spec.AgentConfig.AirGapped = new(true), new(true)
		spec.AgentConfig.NodeName = `{{ ds.meta_data["local-hostname"] }}-{{ ds.meta_data.rack }}`
		spec.Users = []bootstrapv1.User{{Name: "ops", Groups: "adm", Sudo: "ALL=(ALL) NOPASSWD:ALL", SSHAuthorizedKeys: []string{"ssh-ed25519 AAAA ops"}}}
		spec.ExtraUserData = "bootcmd: ['echo {{ ds.meta_data.rack }} >/run/early']"

		h := c.bootByCloudInit(ctx, "joins", spec)
		Expect(h.outcome(ctx)).To(Equal("success"))
		h.sh(ctx, "grep -q application/x-gzip </var/lib/cloud/seed/nocloud/user-data")
		for path, content := range files {
			Expect(h.sh(ctx, `sha256sum <"$1"`, path)).To(HavePrefix(fmt.Sprintf("%x", sha256.Sum256([]byte(content)))), path)
		}
		Expect(h.sh(ctx, "stat -c '%u:%g %a' /srv/bytes; stat -c %U /srv/password; id -Gn ops; su ops -c 'sudo -n id -un'; cat /home/ops/.ssh/authorized_keys /run/early")).
			To(Equal("1234:50 640\nops\nops adm\nroot\nssh-ed25519 AAAA ops\nr7"))
		c.awaitMachineCondition(ctx, h, clusterv1.MachineNodeReadyCondition, clusterv1.MachineNodeReadyReason, "")
		Expect(c.machine(ctx, Default, string(h)).Status.NodeRef.Name).To(Equal(string(h) + "-r7"))
	})

	It("finds its files on a disk that cloud-init mounts over them", Label("data-disk"), func(ctx context.Context) {
		const path = "/var/lib/rancher/k3s/storage/note"
		spec := withoutCloud()
		spec.AgentConfig.AirGapped, spec.Files = new(true), []bootstrapv1.File{{Path: path, Content: "here", Owner: "1234"}}
		// cloud-init skips a device that does not exist, unless its name has a colon. The lab's image leaves the module out.
		spec.ExtraUserData = "mounts: [['data:disk', /var/lib/rancher/k3s/storage, tmpfs, defaults]]\ncloud_init_modules: [write-files, mounts, set_hostname]"
		h := c.bootByCloudInit(ctx, "disk", spec)
		Expect(h.outcome(ctx)).To(Equal("success"))
		Expect(h.sh(ctx, `cat "$1"; stat -c ' %u' "$1"; stat -f -c %T "$1"`, path)).To(Equal("here 1234\ntmpfs"))
	})

	It("is installed from a mirror by k3s's own install.sh", func(ctx context.Context) {
		h := c.bootByCloudInit(ctx, "mirrored", fromMirror())
		Expect(h.outcome(ctx)).To(Equal("success"))
		h.sh(ctx, "test -x /usr/local/bin/k3s-agent-uninstall.sh")
		c.awaitMachineCondition(ctx, h, clusterv1.MachineNodeReadyCondition, clusterv1.MachineNodeReadyReason, "")
		c.awaitMachineCondition(ctx, h, controlplanev1.MachineNodeUsableCondition, "Usable", "")
	})

	It("gets a marker and no sentinel when a checksum is wrong", func(ctx context.Context) {
		spec := fromMirror()
		spec.Install.BinarySHA256 = strings.Repeat("0", 64)
		h := c.bootByCloudInit(ctx, "tampered", spec)
		Expect(h.outcome(ctx)).To(MatchRegexp(`^step: verify\nreason: the k3s binary has the SHA-256 \w{64}, not 0{64}$`))
		h.sh(ctx, "test ! -e /run/cluster-api/bootstrap-success.complete -a ! -e /usr/local/bin/k3s")
		c.awaitMachineCondition(ctx, h, controlplanev1.MachineNodeUsableCondition, "NoNode", "/run/cluster-api/bootstrap-failed")
	})

	It("ends its boot before a late cloud controller, and says what it waits for", Label("late-cloud"), func(ctx context.Context) {
		h := c.bootByCloudInit(ctx, "tainted", bootstrapv1.KThreesConfigSpec{
			AgentConfig: bootstrapv1.KThreesAgentConfig{AirGapped: new(true)}, PostK3sCommands: []string{"systemctl is-active k3s-agent >/run/post"},
		})
		Expect(h.outcome(ctx)).To(Equal("success"))
		Expect(h.sh(ctx, "cat /run/post")).To(Equal("activating"))
		c.awaitMachineCondition(ctx, h, controlplanev1.MachineNodeUsableCondition, "Uninitialized", `cloudProviderName: ""`)
		Eventually(ctx, func(g Gomega) string { return c.condition(ctx, g, controlplanev1.NodesUsableCondition).Message }).Should(ContainSubstring(string(h)))

		node := &corev1.Node{}
		taints := func(g Gomega) []corev1.Taint {
			g.Expect(c.workload(ctx, g).Get(ctx, client.ObjectKey{Name: string(h)}, node)).To(Succeed())
			return node.Spec.Taints
		}
		Expect(taints(Default)).To(ContainElement(HaveField("Key", clusterv1.NodeUninitializedTaint.Key)))

		By("initializing the Node, as a cloud controller would")
		Eventually(ctx, func(g Gomega) error {
			node.Spec.Taints = slices.DeleteFunc(taints(g), func(taint corev1.Taint) bool { return strings.HasPrefix(taint.Key, "node.cloudprovider.") })
			node.Spec.ProviderID = "nocloud://" + string(h)
			return c.workload(ctx, g).Update(ctx, node)
		}).Should(Succeed())
		Eventually(ctx, taints).Should(BeEmpty())
		Eventually(ctx, h.try).WithArguments("systemctl is-active k3s-agent").Should(Equal("active"))
	})
})
