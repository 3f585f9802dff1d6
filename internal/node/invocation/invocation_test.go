package invocation_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/node/invocation"
)

func hostWith(t *testing.T, files map[string]string) string {
	g, root := NewWithT(t), t.TempDir()
	for path, content := range files {
		g.Expect(os.MkdirAll(filepath.Dir(root+path), 0o755)).To(Succeed())
		g.Expect(os.WriteFile(root+path, []byte(content), 0o644)).To(Succeed())
	}
	return root
}

func TestFromUnit(t *testing.T) {
	root := hostWith(t, map[string]string{"/etc/default/k3s": "A=default\nB=default\n", "/k3s.env": "B='two words'\nMORE=\"--x 1\"\n"})
	const unit = "# /etc/systemd/system/k3s.service\n[Service]\nEnvironmentFile=-/etc/default/%N\nEnvironmentFile=-/absent\nEnvironmentFile=-/k3s.env\n" +
		"ExecStartPre=/bin/echo server\nExecStart=/usr/local/bin/k3s \\\n    server \\\n\t'--node-label' \\\n# a comment\n\t'a=b c' \\\n\n"
	for dropIn, wanted := range map[string][]string{
		"": {"--node-label", "a=b c"},
		"ExecStart=\nExecStart=/opt/k3s \\\n  server \\\n\n\n# /etc/systemd/system/k3s.service.d/next.conf\n[Service]\n": nil,
		"ExecStart=\nExecStart=/opt/k3s server $MORE $ABSENT --y=${B}\n":                                                 {"--x", "1", "--y=two words"},
		"ExecStart=\nExecStart=/bin/sh -c 'exec /opt/k3s server --z \"1 2\" 2>&1'\n":                                     {"--z", "1 2"},
	} {
		g := NewWithT(t)
		found, err := invocation.FromUnit(root, "k3s", unit+"[Service]\nEnvironment=\"C=3 4\" A=unit\n"+dropIn)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(found.Arguments).To(HaveExactElements(wanted))
		g.Expect(found.Environment()).To(Equal([]string{"A=default", "B=two words", "C=3 4", "MORE=--x 1"}))
	}
	_, err := invocation.FromUnit(root, "k3s", "ExecStart=/opt/k3s agent\n")
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("does not run k3s server")))
}

func TestOfOpenRC(t *testing.T) {
	g := NewWithT(t)
	root := hostWith(t, map[string]string{
		"/etc/conf.d/k3s": "export A=1\nmore=--x\n",
		"/etc/init.d/k3s": "#!/sbin/openrc-run\ndepend() {\n\twant cgroups\n}\ncommand=\"/usr/local/bin/k3s\"\n" +
			"command_args=\"server \\\n\t'--node-label' \\\n\t'a=b c' $more \\\n\n    >>/var/log/k3s.log 2>&1\"\nset -o allexport\nB='two words'\nset +o allexport\n",
	})
	found, err := invocation.OfOpenRC(t.Context(), root, "k3s")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(found.Arguments).To(Equal([]string{"--node-label", "a=b c", "--x"}))
	g.Expect(found.Environment()).To(ContainElements("A=1", "B=two words"))
	g.Expect(found.Variables).NotTo(HaveKey("more"))
}

func TestFlags(t *testing.T) {
	g := NewWithT(t)
	given := invocation.Invocation{Arguments: []string{"-s", "https://a", "--token=secret", "--node-ip", "a", "--cluster-init", "-i=b", "--agent-token", "other"}}
	g.Expect(given.Flag("node-ip")).To(Equal([]string{"a", "b"}))
	discreet := given.Discreet().Without("server")
	g.Expect(discreet.Arguments).To(Equal([]string{"--node-ip", "a", "--cluster-init", "-i=b"}))
	g.Expect(discreet.Environment()).To(Equal([]string{"K3S_AGENT_TOKEN=other", "K3S_TOKEN=secret"}))
}
