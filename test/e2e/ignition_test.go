package e2e

import (
	"context"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
)

// layeringInstaller does what k3s's installer does on Fedora CoreOS, where the SELinux policy arrives with the next boot.
const layeringInstaller = `#!/bin/sh
mkdir -p /etc/yum.repos.d && echo '[rancher-k3s-common-stable]' >/etc/yum.repos.d/rancher-k3s-common.repo
export INSTALL_K3S_SKIP_START="${INSTALL_K3S_SKIP_START:-true}"
exec /opt/install.sh
`

var _ = Describe("A worker that real Ignition sets up", Label("bootstrap", "ignition"), Ordered, ContinueOnFailure, func() {
	var c *cluster
	specFor := func(name string) (spec bootstrapv1.KThreesConfigSpec) {
		spec.Format, spec.ServerConfig.CloudProviderName = bootstrapv1.Ignition, new("")
		spec.AgentConfig = bootstrapv1.KThreesAgentConfig{AirGapped: new(true), ProviderID: "nocloud://" + c.name + "-" + name}
		spec.PreK3sCommands = []string{"echo pre >>/srv/order", "export NOTE=kept"}
		spec.PostK3sCommands = []string{"echo post $NOTE >>/srv/order"}
		return spec
	}
	expectJoined := func(ctx context.Context, h host) {
		GinkgoHelper()
		Eventually(ctx, func() (string, error) {
			return h.try(ctx, "cat /run/cluster-api/bootstrap-* /srv/order")
		}).WithTimeout(longWait / 2).Should(Equal("success\npre\npost kept"))
		c.awaitMachineCondition(ctx, h, clusterv1.MachineNodeReadyCondition, clusterv1.MachineNodeReadyReason, "")
	}

	BeforeAll(func(ctx context.Context) {
		imageWith(ctx, "ignition")
		c = createCluster(ctx, "ignition", clusterOptions{servers: 1})
		c.waitUntilReady(ctx, 1, 0)
	})

	It("joins with a user and its files, from a compressed config", func(ctx context.Context) {
		spec := specFor("joins")
		spec.Compress, spec.Users = new(true), []bootstrapv1.User{{Name: "ops", Groups: "adm"}}
		spec.Files = []bootstrapv1.File{{Path: "/srv/a: b #1", Content: "a\r\n${#b} {{ .c }}", Owner: "ops", Permissions: "4750"}}
		h := c.bootByIgnition(ctx, "joins", spec)
		expectJoined(ctx, h)
		Expect(h.sh(ctx, `id -Gn ops; stat -c '%U %a' "$1"; cat "$1"`, spec.Files[0].Path)).To(Equal("ops adm\nops 4750\n" + spec.Files[0].Content))
	})

	It("reboots for the SELinux policy, and goes on from the install", func(ctx context.Context) {
		spec := specFor("reboots")
		spec.AgentConfig.AirGappedInstallScriptPath = "/opt/layering.sh"
		spec.Files = []bootstrapv1.File{{Path: "/opt/layering.sh", Content: layeringInstaller, Permissions: "0755"}}
		h := c.bootByIgnition(ctx, "reboots", spec)

		// A container that reboots only stops.
		Eventually(ctx, run).WithArguments("docker", "inspect", "--format", "{{.State.Running}}", string(h)).Should(Equal("false"))
		mustRun(ctx, "docker", "start", string(h))
		expectJoined(ctx, h)
		Expect(h.sh(ctx, "systemctl is-enabled k3s-agent kthrees-resume")).To(Equal("enabled\ndisabled"))
	})
})

// bootByIgnition lets Ignition write to the root of a running host, in place of an initramfs, and then boots that host anew.
func (c *cluster) bootByIgnition(ctx context.Context, name string, spec bootstrapv1.KThreesConfigSpec) host {
	GinkgoHelper()
	name = c.name + "-" + name
	config := filepath.Join(GinkgoT().TempDir(), "config.ign")
	Expect(os.WriteFile(config, c.addMachineWithoutProvider(ctx, name, spec), 0o600)).To(Succeed())

	h := startHost(ctx, name, "ignition")
	mustRun(ctx, "docker", "cp", config, name+":/config.ign")
	// Debian builds Ignition to relabel for SELinux, which the host lacks.
	h.sh(ctx, `mkdir -p /etc/selinux/none/contexts/files; touch /etc/selinux/none/contexts/files/file_contexts
		echo SELINUXTYPE=none >/etc/selinux/config; ln -s /bin/true /usr/local/bin/setfiles`)
	// On a first boot, systemd itself enables the units that Ignition has preset.
	h.sh(ctx, `for stage in fetch files; do
			IGNITION_CONFIG_FILE=/config.ign /usr/lib/dracut/modules.d/30ignition/ignition -platform file -root / -stage $stage -log-to-stdout >&2
		done
		systemctl preset kthrees-bootstrap.service`)
	mustRun(ctx, "docker", "restart", name)
	c.reportProvisioned(ctx, name)
	return h
}
