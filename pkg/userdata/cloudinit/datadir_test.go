package cloudinit_test

import (
	"os"
	"os/exec"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/pkg/userdata"
)

// The end-to-end specs cover a disk that hides the files, which takes a real mount.
func TestFilesFollowAnotherDataDirectoryAndService(t *testing.T) {
	const (
		dataDir = "/var/lib/rancher/k3s"
		guard   = ".service.d/10-kthrees-stay-removed.conf"
	)
	cloudInit := startCloudInit(t)
	for command, want := range map[string]struct{ dataDir, unit string }{
		"true":                          {dataDir, "k3s"},
		"export K3S_DATA_DIR=/data":     {"/data", "k3s"},
		"export INSTALL_K3S_NAME=north": {dataDir, "k3s-north"},
		"export K3S_DATA_DIR=/other; echo 'data-dir: \"/data\"' >>." + userdata.ConfigPath: {"/data", "k3s"},
	} {
		g := NewWithT(t)
		m := cloudInit.write(g, encode(g, userdata.Node{DataDir: dataDir, PreCommands: []string{command}, Files: []userdata.File{
			{Path: dataDir + "/server/tls/it's a.key", Content: []byte("key"), Permissions: "0600"},
			{Path: "/etc/systemd/system/k3s" + guard, Content: []byte("[ -e " + dataDir + "/server/db/etcd/tombstone ]\n")},
		}}))
		m.equip(g, nil)
		refuse, err := exec.LookPath("false")
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(os.Remove(m.root + "/bin/mount")).To(Succeed())
		g.Expect(os.Symlink(refuse, m.root+"/bin/mount")).To(Succeed())

		g.Expect(m.run(g, m.Script)).To(Succeed(), command)
		g.Expect(os.Stat(m.root+want.dataDir+"/server/tls/it's a.key")).To(HaveField("Mode()", os.FileMode(0o600)), command)
		g.Expect(m.read(g, "/etc/systemd/system/"+want.unit+guard)).To(Equal("[ -e "+want.dataDir+"/server/db/etcd/tombstone ]\n"), command)
	}
}
