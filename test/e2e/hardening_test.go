package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

// The nodes share this machine's kernel. So no module is loaded, and the only settings are the network's and those of which a node has a private copy.
var _ = Describe("A hardened site", Label("fleet", "hardened"), Ordered, func() {
	var c *cluster
	const hostState = "cat /etc/shells /proc/sys/net/ipv4/tcp_keepalive_time | tail -n 3"
	setHost := func(spec *bootstrapv1.KThreesConfigSpec, value string) {
		spec.Sysctls = map[string]bootstrapv1.SysctlValue{"net.ipv4.tcp_keepalive_time": bootstrapv1.SysctlValue(value)}
		spec.Files = []bootstrapv1.File{{Path: "/etc/shells", Content: "/bin/site-" + value, Append: new(true)}}
	}
	runPrivileged := func(ctx context.Context) error {
		return c.workload(ctx, Default).Create(ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "privileged"}, Spec: corev1.PodSpec{
			Containers: []corev1.Container{{Name: "pause", Image: lab.pauseImage, SecurityContext: &corev1.SecurityContext{Privileged: new(true)}}},
		}}, client.DryRunAll)
	}
	beRefused := MatchError(ContainSubstring(`violates PodSecurity "restricted`))

	BeforeAll(func(ctx context.Context) {
		c = createCluster(ctx, "hardened", clusterOptions{servers: 1, workers: 1,
			editControlPlane: func(spec *controlplanev1.KThreesControlPlaneSpec) {
				inPlace(spec)
				setHost(&spec.KThreesConfigSpec, "601")
				spec.KThreesConfigSpec.Hardening, spec.KThreesConfigSpec.AgentConfig.NodeIPFrom = bootstrapv1.CIS, &bootstrapv1.NodeIPSource{Interface: "eth0"}
			},
			editWorkers: func(spec *bootstrapv1.KThreesConfigSpec) {
				spec.Hardening, spec.AgentConfig.NodeIPFrom = bootstrapv1.CIS, &bootstrapv1.NodeIPSource{Subnets: []string{"198.51.100.0/24"}}
				spec.PreK3sCommands = []string{"ip address add 198.51.100.7/32 dev eth0"}
			},
		})
		c.waitUntilReady(ctx, 1, 1)
	})

	It("refuses a privileged Pod, audits that, and keeps its certificates and Secrets private", func(ctx context.Context) {
		server := c.server(ctx)
		Expect(runPrivileged(ctx)).To(beRefused)
		Eventually(ctx, server.try).WithArguments(`grep '"name":"privileged"' /var/log/kubernetes/audit/audit.log`).Should(ContainSubstring(`"code":403`))
		Expect(server.sh(ctx, "stat -c %a /var/log/kubernetes/audit/audit.log /var/lib/rancher/k3s/server/tls/*.crt | sort -u")).To(Equal("600"))
		Expect(server.sh(ctx, "k3s secrets-encrypt status")).To(ContainSubstring("Encryption Status: Enabled"))
		for _, h := range append(c.workerHosts(ctx), server) {
			Expect(h.sh(ctx, "cat /proc/sys/kernel/panic /etc/rancher/k3s/config.yaml")).To(And(HavePrefix("10\n"), ContainSubstring("protect-kernel-defaults: true")))
		}
	})

	It("has the addresses that were picked on its hosts", func(ctx context.Context) {
		server := c.server(ctx)
		Expect(server.sh(ctx, "cat /etc/rancher/k3s/config.yaml.d/*node-ip.yaml")).To(Equal("node-ip: '" + server.address(ctx) + "'"))
		Expect(c.nodes(ctx, Default)).To(ContainElement(HaveField("Status.Addresses", ContainElement(corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: "198.51.100.7"}))))
	})

	It("gets a new sysctl and new appended lines in place, once and with no restart", func(ctx context.Context) {
		server := c.server(ctx)
		before := server.k3sProcess(ctx)
		Expect(server.sh(ctx, hostState)).To(HaveSuffix("sh\n/bin/site-601\n601"))
		c.update(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) { setHost(&spec.KThreesConfigSpec, "602") })
		Expect(server.sh(ctx, hostState)).To(HaveSuffix("sh\n/bin/site-602\n602"))
		Expect(server.k3sProcess(ctx)).To(Equal(before))
	})

	It("loses and gains the profile in place", func(ctx context.Context) {
		server := c.server(ctx)
		c.update(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.KThreesConfigSpec.Hardening, spec.KThreesConfigSpec.ServerConfig.SecretsEncryption = "", new(true)
		})
		Expect(runPrivileged(ctx)).To(Succeed())
		server.sh(ctx, "chmod 644 /var/lib/rancher/k3s/server/tls/*.crt")
		c.update(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) { spec.KThreesConfigSpec.Hardening = bootstrapv1.CIS })
		Expect(runPrivileged(ctx)).To(beRefused)
		Expect(server.sh(ctx, "stat -c %a /var/lib/rancher/k3s/server/tls/*.crt | sort -u")).To(Equal("600"))
		Expect(server.sh(ctx, hostState)).To(HaveSuffix("sh\n/bin/site-602\n602"))
		Expect(c.server(ctx)).To(Equal(server))
	})
})
