package cloudinit_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/pkg/userdata"
)

func TestABackupOfSQLiteIsPutWhereK3sLooks(t *testing.T) {
	const usual = "/var/lib/rancher/k3s"
	cloudInit := startCloudInit(t)
	for name, c := range map[string]struct {
		dataDir, backup string
		environment     []string
		files           []userdata.File
	}{
		"usual place": {dataDir: usual, backup: "data"},
		"drop-in":     {dataDir: "/data", backup: "data", files: []userdata.File{dropIn(`data-dir: "/data"`)}},
		"argument":    {dataDir: "/data", backup: "data", environment: []string{"INSTALL_K3S_EXEC=server --data-dir=/data --debug"}},
		"damaged":     {dataDir: usual, backup: "date"},
	} {
		t.Run(name, func(t *testing.T) {
			g, db := NewWithT(t), c.dataDir+"/server/db"
			m := cloudInit.write(g, encode(g, userdata.Node{
				Restore: &userdata.Restore{URL: "https://mirror/backup?a=1", SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte("data"))), SQLite: true},
				Files: append(c.files, userdata.File{Path: "/mirror/backup", Content: []byte(c.backup)},
					userdata.File{Path: db + "/state.db-wal", Content: []byte("stale")}, userdata.File{Path: db + "/etcd/name", Content: []byte("stale")}),
			}))
			m.equip(g, nil)
			g.Expect(os.WriteFile(m.root+"/bin/sync", []byte("#!/bin/sh\n"), 0o755)).To(Succeed())
			err := m.run(g, m.Script, c.environment...)
			if c.backup != "data" {
				g.Expect(m.read(g, marker)).To(HavePrefix("step: verify"))
				g.Expect([]string{m.root + "/k3s.enabled", m.root + db + "/state.db"}).NotTo(ContainElement(BeAnExistingFile()))
				return
			}
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(m.read(g, db+"/state.db")).To(Equal("data"))
			g.Expect(filepath.Glob(m.root + db + "/*")).To(ConsistOf(HaveSuffix("/state.db"), MatchRegexp(`/old-\d+-etcd$`), MatchRegexp(`/old-\d+-state.db-wal$`)))

			// User data that runs again after a reboot must not cost what was written since.
			g.Expect(os.WriteFile(m.root+db+"/state.db", []byte("later"), 0o600)).To(Succeed())
			g.Expect(os.Remove(m.root + sentinel)).To(Succeed())
			g.Expect(m.run(g, m.Script, c.environment...)).To(Succeed())
			g.Expect(m.read(g, db+"/state.db")).To(Equal("later"))
		})
	}
}
