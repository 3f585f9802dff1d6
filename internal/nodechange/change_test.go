package nodechange

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
)

var server = Node{Server: true, Cluster: k3sconfig.Cluster{Endpoint: clusterv1.APIEndpoint{Host: "site.example", Port: 6443}}}

// revision gives every source the same content.
func revision(g Gomega, config, content string) (Revision, k3sconfig.Values) {
	r, values := Revision{Version: "v1.35.1+k3s1", Sources: map[string]string{}}, k3sconfig.Values{}
	g.Expect(yaml.UnmarshalStrict([]byte("{"+config+"}"), &r.Config)).To(Succeed())
	eachSource(&r.Config, func(_ string, key k3sconfig.Key) {
		values[key], r.Sources[key.String()] = []byte(content), sum(content)
	})
	return r, values
}

func sum(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func TestWhatAChangeTakes(t *testing.T) {
	const audited = `serverConfig: {kubeAPIServerArg: [admission-control-config-file=/etc/k8s/admission.yaml]}, files: [{path: /etc/k8s/admission.yaml, content: "path: /opt/psa.yaml"}`
	for _, c := range []struct {
		was, is string
		class   Class
		reason  string
	}{
		{`agentConfig: {nodeLabels: [a=1, b=2], nodeTaints: ["a:NoSchedule", "b=1:NoSchedule"]}`, `agentConfig: {nodeLabels: [b=2, a=1], nodeTaints: ["b=1:NoSchedule", "a:NoSchedule"]}`, Keep, ""},
		{``, `serverConfig: {etcdSnapshots: {retention: 5}}`, Keep, ""},
		{``, `compress: true, install: {timeoutSeconds: 5, artifactURL: "https://a"}`, Keep, "spec.compress"},
		{`agentConfig: {nodeLabels: [a=1]}`, `agentConfig: {nodeLabels: [a=2], nodeTaints: ["a:NoSchedule"]}`, Apply, "nodeLabels"},
		{``, `files: [{path: /etc/motd, content: a}]`, Apply, "spec.files"},
		{`files: [{path: /var/lib/rancher/k3s/server/manifests/a.yaml, content: "hostPath: /etc"}]`, `files: [{path: /etc/motd}]`, Apply, "spec.files"},
		{``, `files: [{path: /etc/rancher/k3s/config.yaml.d/a.yaml, content: "debug: true"}]`, Restart, "spec.files"},
		{``, `files: [{path: /etc/systemd/system/k3s.service.d/a.conf}]`, Restart, "spec.files"},
		{`files: [{path: /var/lib/rancher/k3s/agent/etc/containerd/config.toml.tmpl}]`, ``, Restart, "spec.files"},
		{audited + `]`, audited + `, {path: /opt/psa.yaml}]`, Restart, "spec.files"},
		{audited + `]`, audited + `, {path: /opt/psa.yaml.txt}]`, Apply, "spec.files"},
		{`serverConfig: {etcdSnapshots: {retention: 3}}`, `serverConfig: {etcdSnapshots: {retention: 4}}`, Restart, "retention"},
		{``, `proxy: {httpProxy: "http://a"}`, Restart, "httpProxy"},
		{``, `install: {env: {CONTAINERD_LOG_LEVEL: debug}}`, Restart, "install.env"},
		{`install: {env: {K3S_RESOLV_CONF: /etc/own.conf}}`, `install: {env: {K3S_RESOLV_CONF: /etc/own.conf}}, files: [{path: /etc/own.conf}]`, Restart, "spec.files"},
		{``, `registries: {configs: {a: {authSecretName: a}}}`, Restart, "registries"},
		{``, `version: v1.35.2+k3s1`, Upgrade, "version is v1.35.1+k3s1, not v1.35.2+k3s1"},
		{``, `install: {env: {INSTALL_K3S_BIN_DIR: /opt/bin}}`, Replace, "spec.install.env[INSTALL_K3S_BIN_DIR]"},
		{``, `install: {env: {K3S_DATA_DIR: /data}}`, Replace, "data-dir"},
		{``, `version: v1.35.2+k3s1, preK3sCommands: [a]`, Replace, "spec.preK3sCommands"},
		{``, `agentConfig: {nodeIPFrom: {interface: eth1}}`, Replace, "spec.agentConfig.nodeIPFrom"},
		{``, `kernelModules: [a], sysctls: {a.b: c}, files: [{path: /etc/hosts, content: a, append: true}]`, Apply, "spec.sysctls"},
		{`files: [{path: /etc/hosts, content: a, append: true}]`, ``, Apply, "spec.files"},
		{`files: [{path: /etc/hosts}]`, `files: [{path: /etc/hosts, append: false}]`, Keep, ""},
		{``, `files: [{path: /etc/default/k3s, content: a, append: true}]`, Restart, "spec.files"},
		{``, `files: [{path: /etc/environment, content: PATH=/opt/bin, append: true}, {path: /opt/bin/a}]`, Apply, "spec.files"},
		{``, `hardening: CIS`, Restart, "spec.hardening"},
		{`hardening: CIS`, `hardening: CIS, serverConfig: {secretsEncryption: true}`, Keep, ""},
		{``, `ntp: {servers: [a]}`, Replace, "spec.ntp"},
		{``, `agentConfig: {nodeName: a}`, Replace, "spec.agentConfig.nodeName"},
		{``, `agentConfig: {nodeIP: 10.0.0.1}`, Replace, "spec.agentConfig.nodeIP"},
		{``, `agentConfig: {providerID: a}`, Replace, "spec.agentConfig.providerID"},
		{``, `agentConfig: {kubeletArgs: [--root-dir=/a]}`, Replace, "root-dir"},
		{``, `files: [{path: /etc/rancher/k3s/config.yaml.d/a.yaml, content: "snapshotter: native"}]`, Replace, "snapshotter"},
	} {
		t.Run(c.is, func(t *testing.T) {
			g := NewWithT(t)
			was, _ := revision(g, c.was, "a")
			is, _ := revision(g, c.is, "a")
			change := server.Classify("spec", was, is)
			g.Expect(change.Class).To(Equal(c.class), "%v", change.Reasons)
			g.Expect(strings.Join(change.Reasons, "; ")).To(ContainSubstring(c.reason))
			g.Expect(server.SameSpec(was, is)).To(Equal(c.reason == ""))
		})
	}
}

// A new field must be given a class on purpose, or an update would report it as delivered.
func TestEveryFieldHasAClass(t *testing.T) {
	inPlace := []string{"files", "install", "proxy", "registries", "agentConfig", "serverConfig", "version", "kernelModules", "sysctls", "hardening"}
	nothingToDo := []string{"stopOnCommandFailure", "compress"}
	var fields []string
	for field := range reflect.TypeFor[bootstrapv1.KThreesConfigSpec]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fields = append(fields, name)
	}
	NewWithT(t).Expect(fields).To(ConsistOf(append(append(inPlace, nothingToDo...), firstBootFields...)))
}

func TestAPlanHasOnlyTheKernelSettingsThatAreNew(t *testing.T) {
	g := NewWithT(t)
	was, _ := revision(g, `kernelModules: [a, b], sysctls: {a.kept: "1", a.changed: "1", a.dropped: "1"}, files: [{path: /etc/hosts, content: a, append: true}]`, "")
	is, _ := revision(g, `kernelModules: [b, c], sysctls: {a.kept: "1", a.changed: "2"}`, "")
	g.Expect(server.Plan(was, is, Inputs{})).To(And(HaveField("Modules", []string{"c"}), HaveField("Sysctls", map[string]string{"a.changed": "2"}), HaveField("Restart", false),
		HaveField("Files", ContainElement(And(HaveField("To", BeNil()), HaveField("AppendTo", Equal(&nodeplan.Text{Literal: []byte("/etc/hosts")})))))))
}

func TestAPasswordOfAUserIsNotFollowed(t *testing.T) {
	g := NewWithT(t)
	const config = `users: [{name: a, passwdFrom: {secret: {name: a, key: a}}}]`
	was, _ := revision(g, config, "old")
	is, _ := revision(g, config, "new")
	g.Expect(is.KeepingPasswords(was).Digest()).To(Equal(was.Digest()))
}

func TestAPlanNamesOnlyWhatChanges(t *testing.T) {
	g := NewWithT(t)
	const same = `{path: /srv/same, content: "{{ v1.region }}"}`
	was, _ := revision(g, `agentConfig: {nodeName: "{{ v1.local_hostname }}", kubeletArgs: [a=1]}, files: [`+same+`, {path: /srv/gone, content: old}]`, "")
	is, values := revision(g, `agentConfig: {nodeName: "{{ v1.local_hostname }}", kubeletArgs: [a=2]}, version: v1.35.2+k3s1, proxy: {httpsProxy: "http://proxy"},
		install: {artifactURL: "https://mirror/"}, files: [`+same+`, {path: /srv/new, encoding: base64, permissions: "0640", contentFrom: {secret: {name: a, key: a}}}]`, "bmV3")
	plan, err := server.Plan(was, is, Inputs{Values: values, PostCommands: []string{"echo {{ v1.region }}"}})
	g.Expect(err).NotTo(HaveOccurred())

	g.Expect(plan.Settings).To(HaveExactElements(HaveField("Key", "kubelet-arg")))
	g.Expect(literals(plan.Settings[0].To)).To(Equal([]string{"cloud-provider=external", "a=2"}))
	g.Expect(plan.Environment).To(ContainElement(And(HaveField("Key", "HTTPS_PROXY"), HaveField("Restart", true))))
	g.Expect(plan.Files).To(HaveExactElements(
		And(HaveField("From.SHA256", sum("old")), HaveField("To", BeNil())),
		And(HaveField("Field", "files[1]"), HaveField("From", BeNil()), HaveField("To.Literal", []byte("new")), HaveField("To.Mode", uint32(0o640))),
	))
	g.Expect(plan.K3s.Download.URL).To(Equal("https://mirror/v1.35.2%2Bk3s1"))
	g.Expect(plan.K3s.Download.Proxy).To(HaveKeyWithValue("HTTPS_PROXY", "http://proxy"))
	g.Expect(plan.PostCommands[0].Template).To(ContainSubstring("{{ v1"))
}

func TestNewContentOfASecretIsComparedWithTheUserData(t *testing.T) {
	for _, boot := range []string{``, `compress: true,`, `format: ignition,`, `format: ignition, compress: true,`} {
		t.Run(boot, func(t *testing.T) {
			g := NewWithT(t)
			config := boot + `serverConfig: {datastore: {secretName: database}}, files: [{path: /srv/key, contentFrom: {secret: {name: a, key: a}}}]`
			was, old := revision(g, config, "old-grüße")
			is, values := revision(g, config, "rotated")
			userData, err := k3sconfig.UserData(&was.Config, k3sconfig.Inputs{Role: server.Role(), Version: was.Version, Cluster: server.Cluster, Values: old})
			g.Expect(err).NotTo(HaveOccurred())

			change := server.Classify("spec", was, is)
			g.Expect(change).To(Equal(Change{Restart, []string{"the content of Secret a, Secret database changed"}}))
			plan, err := server.Plan(was, is, Inputs{Values: values, Written: server.WrittenFiles(userData)})
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(plan.Files).To(HaveLen(4))
			g.Expect(plan.Files).To(HaveEach(And(HaveField("From.SHA256", sum("old-grüße")), HaveField("To.Literal", []byte("rotated")))))
			g.Expect(plan.Settings).To(HaveExactElements(nodeplan.Setting{
				Key: "datastore-endpoint", FromUnknown: true, Restart: true, To: &nodeplan.Value{Kind: nodeplan.String, Items: []nodeplan.Text{{Literal: []byte("rotated")}}},
			}))
			g.Expect(json.Marshal(is)).NotTo(ContainSubstring("rotated"))
		})
	}
}

func TestADatastoreThatGainsACertificateHasItsSettings(t *testing.T) {
	g := NewWithT(t)
	is, values := revision(g, `serverConfig: {datastore: {secretName: database}}`, "a")
	endpoint := k3sconfig.Key{Kind: k3sconfig.SecretKind, Name: "database", Key: "endpoint"}.String()
	was := Revision{Version: is.Version, Config: is.Config, Sources: map[string]string{endpoint: is.Sources[endpoint]}}
	plan, err := server.Plan(was, is, Inputs{Values: values})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(plan.Settings).To(ConsistOf(HaveField("Key", "datastore-cafile"), HaveField("Key", "datastore-certfile"), HaveField("Key", "datastore-keyfile")))
	g.Expect(plan.Files).To(HaveLen(3))
}

func TestAnAdoptedNodesFilesAreThoseOfItsUserData(t *testing.T) {
	g, adopted := NewWithT(t), server
	adopted.Cluster.Adopted = true
	was, _ := revision(g, `files: [{path: /a, content: old}, {path: /b, content: "{{ v1.region }}"}]`, "")
	is, _ := revision(g, ``, "")
	const userData = "## template: jinja\n#cloud-config\nwrite_files:\n- path: /a\n  content: |\n    old\n- path: /b\n  content: |\n    {{ v1.region }}\n"
	plan, err := adopted.Plan(was, is, Inputs{Written: adopted.WrittenFiles([]byte(userData))})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(plan.Files).To(HaveExactElements(HaveField("From.SHA256", sum("old\n")), HaveField("From", Equal(&nodeplan.Written{}))))
}

func TestARestartIsLeftToTheHostOnlyIfItsSourcesAreUnknown(t *testing.T) {
	g := NewWithT(t)
	const config = `registries: {configs: {a: {authSecretName: a}}}`
	was, _ := revision(g, config, "old")
	is, values := revision(g, config, "new")
	g.Expect(server.Plan(was, is, Inputs{Values: values})).To(HaveField("Restart", true))
	was.Sources = nil
	g.Expect(server.Plan(was, is, Inputs{Values: values})).To(And(HaveField("Restart", false), HaveField("Files", ContainElement(HaveField("Restart", true)))))
}

func TestAVersionComesFromWhereTheInstallerGotIt(t *testing.T) {
	for config, mirror := range map[string]string{``: "https://github.com/k3s-io/k3s/releases", `install: {env: {GITHUB_URL: "https://mirror/releases"}}`: "https://mirror/releases"} {
		g := NewWithT(t)
		was, _ := revision(g, config, "")
		is := was
		is.Version = "v1.35.2+k3s1"
		g.Expect(server.Plan(was, is, Inputs{})).To(HaveField("K3s.Download.URL", mirror+"/download/v1.35.2%2Bk3s1"))
	}
}
