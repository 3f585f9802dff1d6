package node_test

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/node"
	"github.com/kthrees/cluster-api-k3s/internal/node/service"
	"github.com/kthrees/cluster-api-k3s/internal/sqlitesnapshot/kinetest"
)

const (
	sqliteConfig = "# mine\ntoken: \"join-secret\"\n"
	// dataKey says in a word what the SQLite data is.
	dataKey = "/registry/data"
	// restoredPath is the last snapshot that k3s was given to restore.
	restoredPath = "/run/restored.db"
)

func init() { runNodeIfAsked("KTHREES_TEST_SQLITE_IN", sqliteNodeIn) }

// sqliteManager starts k3s on SQLite unless there is data of etcd. Each such start writes a key, and acknowledges it in startsPath.
type sqliteManager struct{ etcdManager }

func sqliteNodeIn(root string, steps io.Writer) node.Node {
	n := nodeIn(root, steps)
	n.Services = sqliteManager{etcdManager{manager{root}}}
	return n
}

func (m sqliteManager) Status(name string) (service.Status, error) { return m.manager.Status(name) }

func (m sqliteManager) Start(name string) error {
	p := m.process()
	harm := func(what string) error { return appendTo(m.root+harmPath, what+"\n", os.O_CREATE) }
	switch {
	case p.Running, m.setting("cluster-reset-restore-path") != "":
		return nil
	case m.has(walPath):
		return m.etcdManager.Start(name)
	case m.setting("cluster-init") == "true":
		return harm("began k3s's own migration")
	case !m.has(sqliteData):
		return harm("founded an empty cluster")
	}
	db, err := kinetest.Open(m.root + sqliteData)
	if err != nil {
		return err
	}
	defer db.Close()
	state, err := db.State()
	data, key := state.Keys[dataKey], fmt.Sprintf("/registry/start-%d.", p.PID+1)
	if m.has(encryption) && m.read(encryption) != data {
		return harm("started with files that are newer than the datastore")
	} else if !m.has(encryption) {
		err = errors.Join(err, os.WriteFile(m.root+encryption, []byte(data), 0o644))
	}
	return errors.Join(err, db.Put(key, "acknowledged"), appendTo(m.root+startsPath, data+" "+key+"\n", os.O_CREATE),
		m.set(process{Running: true, PID: p.PID + 1, Version: oldVersion, Config: data}))
}

// sqliteHost is an only server with the data "old".
type sqliteHost struct{ *etcdHost }

func newSQLiteHost(t *testing.T) sqliteHost {
	h := sqliteHost{newEtcdHost(t)}
	h.Node = sqliteNodeIn(h.root, io.Discard)
	// Some releases of k3s name a member even on SQLite.
	h.remove(etcdDir + "/member")
	h.write(configPath, sqliteConfig)
	h.write(binaryPath, strings.Replace(k3sScript, "\tdata=$(cat run/restored-as", "\tcp \"$snapshot\" ."+restoredPath+"\n\tdata=$(cat run/restored-as", 1))
	h.list(localPath, self)
	h.fill(h.root+sqliteData, "old")
	h.boot()
	return h
}

func (h sqliteHost) fill(path, data string) {
	db, err := kinetest.Open(path)
	h.Expect(err).NotTo(HaveOccurred())
	server := `{"metadata": {"labels": {"node-role.kubernetes.io/control-plane": "true"}}, "status": {"nodeInfo": {"kubeletVersion": "` + oldVersion + `"}}}`
	h.Expect(errors.Join(db.Put("/bootstrap/"+sum("join-secret")[:12], string(h.bootstrapData("join-secret"))),
		db.Put("/registry/minions/one", server), db.Put(dataKey, data), db.Close())).To(Succeed())
}

func (h sqliteHost) state(path string) kinetest.State {
	h.t.Helper()
	h.Expect(path).To(BeARegularFile())
	state, err := kinetest.Read(path)
	h.Expect(err).NotTo(HaveOccurred())
	return state
}

func (h sqliteHost) stateOfArchive(content string) kinetest.State {
	archive, err := zip.NewReader(strings.NewReader(content), int64(len(content)))
	h.Expect(err).NotTo(HaveOccurred())
	file, err := archive.Open("state.db")
	h.Expect(err).NotTo(HaveOccurred())
	database, err := io.ReadAll(file)
	path := filepath.Join(h.t.TempDir(), "db")
	h.Expect(errors.Join(err, os.WriteFile(path, database, 0o600))).To(Succeed())
	return h.state(path)
}

// acknowledged gives the keys that k3s has written to the data "old".
func (h sqliteHost) acknowledged() (keys []string) {
	for line := range strings.Lines(h.read(startsPath)) {
		if key, ok := strings.CutPrefix(line, "old "); ok {
			keys = append(keys, strings.TrimSpace(key))
		}
	}
	h.Expect(keys).NotTo(BeEmpty())
	return keys
}

func (h sqliteHost) expectEveryWriteIn(path string) {
	h.t.Helper()
	state := h.state(h.root + path)
	for _, key := range h.acknowledged() {
		h.Expect(state.Keys).To(HaveKey(key))
	}
}

// expectRunsOn also checks that the plan has left nothing but what it is meant to.
func (h sqliteHost) expectRunsOn(data, config string, inDatastore ...string) {
	h.t.Helper()
	h.Expect(h.stand.process()).To(And(HaveField("Running", true), HaveField("Config", data)))
	h.Expect(h.read(configPath)).To(Equal(config))
	h.Expect(h.names(filepath.Dir(configPath))).To(ConsistOf("config.yaml", "config.yaml.d"))
	h.Expect(h.names(configPath + ".d")).To(ConsistOf("port.yaml"))
	h.Expect(h.names(serverDir)).To(ConsistOf("cred", "db", "tls"))
	h.Expect(h.names(serverDir + "/db")).To(ConsistOf(append(inDatastore, "etcd-old-1", "snapshots")))
	h.Expect(slices.DeleteFunc(h.ownFiles(), func(name string) bool { return strings.HasPrefix(name, "previous/") })).To(ConsistOf("kthrees-node", "history.json"))
}

func (h sqliteHost) runKilled(steps int) {
	h.t.Helper()
	command := exec.Command(os.Args[0])
	command.Env = append(os.Environ(), "KTHREES_TEST_SQLITE_IN="+h.root, "KTHREES_TEST_STEPS="+strconv.Itoa(steps))
	output, err := command.CombinedOutput()
	h.Expect(err).To(MatchError("signal: killed"), string(output))
}
