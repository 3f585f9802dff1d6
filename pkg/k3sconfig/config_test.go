package k3sconfig_test

import (
	"os"
	"os/exec"
	"regexp"
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/userdata"
)

func render(g Gomega, spec string, in k3sconfig.Inputs) string {
	var parsed bootstrapv1.KThreesConfigSpec
	g.Expect(yaml.UnmarshalStrict([]byte("{"+spec+"}"), &parsed)).To(Succeed())
	in.Cluster.Endpoint = clusterv1.APIEndpoint{Host: "fd00::1", Port: 443}
	config, err := userdata.ConfigYAML(k3sconfig.Render(&parsed, in))
	g.Expect(err).NotTo(HaveOccurred())
	return config.Unrendered()
}

const uninitialized = "node.cluster.x-k8s.io/uninitialized:NoSchedule"

func TestAgent(t *testing.T) {
	for spec, want := range map[string]string{
		`serverConfig: {disableCloudController: false, tlsSan: [a], extraConfig: {disable: [a]}}`:       `kubelet-arg: [cloud-provider=external]`,
		`serverConfig: {cloudProviderName: ""}, agentConfig: {nodeLabels: [""]}`:                        ``,
		`agentConfig: {providerID: "a://b", kubeletArgs: [--cloud-provider=, v=1, v=1, fail-swap-on]}`:  `kubelet-arg: ["provider-id=a://b", --cloud-provider=, v=1, v=1, fail-swap-on=true], node-taint: [` + uninitialized + `]`,
		`agentConfig: {kubeletArgs: [v=1], extraConfig: {kubelet-arg+: v=2, selinux: false, v: 0}}`:     `kubelet-arg: [cloud-provider=external, v=1, v=2], selinux: false, v: 0`,
		`agentConfig: {nodeIP: 192.0.2.1, kubeletArgs: [v=1], extraConfig: {i: "no", kubelet-arg: []}}`: `kubelet-arg: [cloud-provider=external], node-ip: "no"`,
	} {
		g := NewWithT(t)
		g.Expect(render(g, spec, k3sconfig.Inputs{Role: k3sconfig.Agent})).To(MatchYAML(`{server: "https://[fd00::1]:443", `+want+"}"), spec)
	}
}

func TestAWorkerIsTaintedUntilClusterAPIHasSetUpItsNode(t *testing.T) {
	g := NewWithT(t)
	in := k3sconfig.Inputs{Role: k3sconfig.Agent, Cluster: k3sconfig.Cluster{Born: k3sconfig.Fixed{"disable-cloud-controller": "true"}}}
	for agent, want := range map[string]string{
		`{}`:                            uninitialized,
		`{nodeTaints: [a=b:NoExecute]}`: "a=b:NoExecute, " + uninitialized,
		`{extraConfig: {node-taint: [a=b:NoExecute]}}`: "a=b:NoExecute, " + uninitialized,
		`{nodeTaints: [` + uninitialized + `]}`:        uninitialized,
	} {
		g.Expect(render(g, "agentConfig: "+agent, in)).To(MatchYAML(`{server: "https://[fd00::1]:443", kubelet-arg: [cloud-provider=external], node-taint: [`+want+`]}`), agent)
	}
	in.Role = k3sconfig.JoiningServer
	g.Expect(render(g, ``, in)).NotTo(ContainSubstring("node-taint"))
}

func TestServer(t *testing.T) {
	g := NewWithT(t)
	in := k3sconfig.Inputs{Role: k3sconfig.FirstServer, Cluster: k3sconfig.Cluster{
		Token: "t", AgentPassword: "a", Network: k3sconfig.Network{Pods: []string{"fd00:1::/56", "10.1.0.0/16"}, Services: []string{"10.2.0.0/16"}},
	}}
	g.Expect(render(g, `serverConfig: {serviceCidr: 10.3.0.0/16, kubeAPIServerArg: [--anonymous-auth=false], secretsEncryption: false}`, in)).To(MatchYAML(`{
		cluster-init: true, token: t, agent-token: a, cluster-cidr: "fd00:1::/56,10.1.0.0/16", service-cidr: 10.3.0.0/16, tls-san: ["fd00::1"],
		disable-cloud-controller: true, secrets-encryption: false, kube-apiserver-arg: [--anonymous-auth=false], kubelet-arg: [cloud-provider=external]}`))
	g.Expect(render(g, ``, in)).To(And(ContainSubstring("anonymous-auth=true"), Not(ContainSubstring("tls-cipher-suites"))))

	in.Cluster.Adopted = true
	g.Expect(render(g, ``, in)).To(ContainSubstring("TLS_RSA_WITH_AES_256_GCM_SHA384"))

	in.Values = k3sconfig.Values{{Kind: k3sconfig.SecretKind, Name: "db", Key: "endpoint"}: []byte("postgres://db\n")}
	g.Expect(render(g, `serverConfig: {datastore: {secretName: db}}`, in)).To(And(HavePrefix(`datastore-endpoint: "postgres://db"`), Not(ContainSubstring("cluster-init"))))
}

// k3s hides some flags from its help, so those that it shows are the ones compared.
func TestFlagsAreThoseOfRealK3s(t *testing.T) {
	g := NewWithT(t)
	g.Expect(os.Getenv("KTHREES_K3S")).NotTo(BeEmpty(), "KTHREES_K3S is not set: run `make test`, which builds k3s")
	for role, excluded := range map[string]k3sconfig.Scope{"server": k3sconfig.AgentsOnly, "agent": k3sconfig.ServersOnly} {
		help, err := exec.Command(os.Getenv("KTHREES_K3S"), role, "--help").Output()
		g.Expect(err).NotTo(HaveOccurred())
		shown := regexp.MustCompile(`(?m)^ +--?([\w-]+)( value| [A-Z]+\b)?`).FindAllStringSubmatch(string(help), -1)
		g.Expect(len(shown)).To(BeNumerically(">", 30))
		for _, match := range shown {
			if name, takesValue := match[1], match[2] != ""; name != "help" {
				flag, known := k3sconfig.LookUpFlag(name)
				g.Expect(known && flag.Scope != excluded).To(BeTrue(), "%s knows %s", role, name)
				g.Expect(takesValue).To(Equal(flag.Type != k3sconfig.BoolFlag), "whether %s takes a value", name)
			}
		}
	}
}

func TestOnlyAServerThatJoinsEtcdHasATrialRun(t *testing.T) {
	g := NewWithT(t)
	userData := func(spec bootstrapv1.KThreesConfigSpec, role k3sconfig.Role, asked bool) string {
		data, err := k3sconfig.UserData(&spec, k3sconfig.Inputs{Role: role, Version: "v1.35.1+k3s1", TrialRun: asked})
		g.Expect(err).NotTo(HaveOccurred())
		return string(data)
	}
	var plain, external bootstrapv1.KThreesConfigSpec
	external.ServerConfig.Datastore = &bootstrapv1.Datastore{SecretName: "db"}

	withTrial := userData(plain, k3sconfig.JoiningServer, true)
	g.Expect(withTrial).To(ContainSubstring("trial-passed"))
	g.Expect(len(withTrial)).To(BeNumerically("<", 14<<10), "AWS takes 16 KiB, and the user needs some of it")
	g.Expect([]string{
		userData(plain, k3sconfig.JoiningServer, false), userData(external, k3sconfig.JoiningServer, true),
		userData(plain, k3sconfig.FirstServer, true), userData(plain, k3sconfig.RestoringServer, true), userData(plain, k3sconfig.Agent, true),
	}).NotTo(ContainElement(ContainSubstring("trial-passed")))
}
