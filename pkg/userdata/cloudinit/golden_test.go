package cloudinit_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/pkg/userdata"
)

var update = flag.Bool("update", false, "rewrite the golden file")

const token = "K10abc::server:not-a-real-token"

func firstServer() userdata.Node {
	return userdata.Node{
		Config: []userdata.Setting{
			{Key: "cluster-init", Value: userdata.Bool(true)},
			{Key: "token", Value: userdata.Secret(token)},
			{Key: "node-name", Value: userdata.String(`{{ ds.meta_data["local-hostname"] }}`)},
			{Key: "https-listen-port", Value: userdata.Int(6443)},
			{Key: "tls-san", Value: userdata.List("192.0.2.10", "api.example.com")},
		},
		Files: []userdata.File{
			{Path: "/etc/motd", Content: []byte("Welcome.\n")},
			{Path: "/srv/app/key", Content: []byte{0, 1, 2}, Owner: "1000:50", Permissions: "0640", Verbatim: true},
		},
		PreCommands:  []string{"export INSTALL_K3S_BIN_DIR=/opt/bin", "echo ${#PATH}"},
		PostCommands: []string{"echo {{ v1.region }} >/etc/region"},
	}
}

func TestGolden(t *testing.T) {
	g := NewWithT(t)
	const golden = "testdata/first-server.yaml"
	userData := encode(g, firstServer())
	if *update {
		g.Expect(os.WriteFile(golden, userData, 0o644)).To(Succeed())
	}
	want, err := os.ReadFile(golden)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(userData)).To(Equal(string(want)), "if the change is meant, run with -update")

	m := startCloudInit(t).write(g, want)
	g.Expect(m.read(g, userdata.ConfigPath)).To(Equal(`cluster-init: true
token: "` + token + `"
node-name: "web7.test"
https-listen-port: 6443
tls-san:
- "192.0.2.10"
- "api.example.com"
`))
	g.Expect(os.Stat(m.root + userdata.ConfigPath)).To(HaveField("Mode()", os.FileMode(0o600)))
	g.Expect(m.Commands).To(Equal([]string{
		"sh /etc/kthrees/bootstrap.sh own 0640 '1000:50' '/srv/app/key' || exit 1",
		"export INSTALL_K3S_BIN_DIR=/opt/bin",
		"echo ${#PATH}",
		"INSTALL_K3S_VERSION=v1.35.1+k3s1 sh /etc/kthrees/bootstrap.sh install server || exit 1 # writes /run/cluster-api/bootstrap-success.complete",
		"echo north >/etc/region",
	}))
	g.Expect(strings.Join(writeWithoutJinja(g, t.TempDir(), want).Commands, "\n")).NotTo(ContainSubstring(token))
}
