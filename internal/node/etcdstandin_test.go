package node_test

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/node"
	"github.com/kthrees/cluster-api-k3s/internal/node/service"
	"github.com/kthrees/cluster-api-k3s/internal/node/supervisor"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan/merge"
	"github.com/kthrees/cluster-api-k3s/internal/staging/child"
)

const (
	serverDir = dataDir + "/server"
	etcdDir   = serverDir + "/db/etcd"
	// walPath says in a word what etcd's data is.
	walPath       = etcdDir + "/member/wal/0.wal"
	tombstonePath = etcdDir + "/tombstone"
	encryption    = serverDir + "/cred/encryption-config.json"
	holdPath      = configPath + ".d/zzz-kthrees-hold.yaml"
	joinPath      = configPath + ".d/zzz-kthrees-join.yaml"

	// harmPath lists the starts of k3s that would have done harm, and callsPath the commands that it was given.
	harmPath  = "/run/harm"
	callsPath = "/run/calls"
	// localPath and otherPath hold what this server and the other one list as etcd's members. Without one, there is no quorum.
	localPath = "/run/local.json"
	otherPath = "/run/other.json"
)

func init() {
	child.RunIfAsked()
	runNodeIfAsked("KTHREES_TEST_ETCD_IN", etcdNodeIn)
}

// runNodeIfAsked makes this process a node in the root that the variable names, killed after KTHREES_TEST_STEPS steps.
func runNodeIfAsked(variable string, newNode func(root string, steps io.Writer) node.Node) {
	root := os.Getenv(variable)
	if root == "" {
		return
	}
	steps, _ := strconv.Atoi(os.Getenv("KTHREES_TEST_STEPS"))
	if err := newNode(root, stepWriter(func(string) {
		if steps--; steps == 0 {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			select {}
		}
	})).Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}

// k3sScript stands in for k3s's reset and its snapshots, with the refusals and the leftovers of the real ones. Files in /run make it fail.
const k3sScript = `#!/bin/sh
case "$1" in server | etcd-snapshot) ;; *) echo "k3s version v1.34.3+k3s1"; exit ;; esac
echo "K3S_X=$K3S_X $*" >>run/calls
fatal() { echo "level=fatal msg=\"$1\""; exit 1; }
server=var/lib/rancher/k3s/server
for argument; do case "$argument" in
	--cluster-reset-restore-path=*) snapshot=${argument#*=} ;;
	--name=*) name=${argument#*=} ;;
	--etcd-snapshot-dir=*) directory=${argument#*=} ;;
	--etcd-s3=false) local=true ;;
	--server=) alone=true ;;
esac; done

if [ "$1" = etcd-snapshot ]; then
	[ ! -e run/no-snapshot ] || fatal "no space left"
	[ ! -e run/no-bucket ] || [ "$local" ] || fatal "failed to initialize S3 client"
	echo saved >"${directory:-$server/db/snapshots}/$name-one-$(wc -l <run/calls)"
	[ ! -e run/no-upload ] || fatal "context deadline exceeded"
	exit
fi

[ "$alone" ] && [ "$local" ] || fatal "cannot perform cluster-reset while server URL is set"
! grep -q '"Running":true' run/process.json || fatal "address already in use"
if [ "$snapshot" ]; then
	[ -s "$snapshot" ] || fatal "snapshot path does not exist"
	mkdir -p $server/db/etcd && mv $server/db/etcd $server/db/etcd-old-$$
	data=$(cat run/restored-as 2>/dev/null || echo restored)
	printf "the snapshot's" >$server/cred/encryption-config.json
	printf "the snapshot's" >$server/cred/ipsec.psk
else
	[ ! -e $server/db/reset-flag ] || fatal "membership was previously reset"
	data="reset $(cat $server/db/etcd/member/wal/0.wal)"
fi
mkdir -p $server/db/etcd/member/wal $server/tls-$$
printf half >$server/db/etcd/member/wal/0.wal
printf one-after >$server/db/etcd/name
touch $server/db/reset-flag
[ ! -e run/cut-reset ] || { kill -KILL $PPID; exec sleep 60; }
[ ! -e run/hang-reset ] || exec sleep 60
[ ! -e run/end-reset ] || exit 0
[ ! -e run/fail-reset ] || fatal "no bootstrap data for join-secret"
printf %s "$data" >$server/db/etcd/member/wal/0.wal
echo 'level=info msg="Managed etcd cluster membership has been reset, restart without --cluster-reset flag now"'
`

// etcdManager adds to manager what k3s makes of its settings and its data when it starts.
type etcdManager struct{ manager }

func etcdNodeIn(root string, steps io.Writer) node.Node {
	n := nodeIn(root, steps)
	n.Services = etcdManager{manager{root}}
	return n
}

func (m etcdManager) read(path string) string {
	content, _ := os.ReadFile(m.root + path)
	return string(content)
}

func (m etcdManager) has(path string) bool {
	_, err := os.Stat(m.root + path)
	return err == nil
}

func (m etcdManager) setting(key string) string {
	paths, _ := filepath.Glob(m.root + configPath + ".d/*.yaml")
	var files []merge.File
	for _, path := range append([]string{m.root + configPath}, paths...) {
		content, _ := os.ReadFile(path)
		files = append(files, merge.File{Content: content})
	}
	return strings.Join(merge.Values(files)[key], "")
}

func (m etcdManager) Status(name string) (service.Status, error) {
	// The service manager starts k3s again after an exit.
	if m.has("/run/respawn") {
		if err := m.Start(name); err != nil {
			return service.Status{}, err
		}
	}
	return m.manager.Status(name)
}

func (m etcdManager) Start(string) error {
	p, data := m.process(), m.read(walPath)
	harm := func(what string) error { return appendTo(m.root+harmPath, what+"\n", os.O_CREATE) }
	switch {
	case p.Running, m.setting("cluster-reset-restore-path") != "" && m.setting("cluster-reset") != "true":
		return nil
	case m.has(tombstonePath):
		return harm("started with a tombstone")
	case data == "half":
		return harm("started on half a datastore")
	case data == "" && m.setting("server") == "":
		return harm("founded an empty cluster")
	case data == "" && m.has(encryption), data == "old" && m.read(encryption) != "old":
		return harm("started with files that are newer than the datastore")
	case data == "" && (!m.has(otherPath) || m.has("/run/no-join")):
		return m.set(process{PID: p.PID + 1})
	case data == "":
		data = "joined " + m.setting("server")
		if err := errors.Join(os.MkdirAll(filepath.Dir(m.root+walPath), 0o755), os.WriteFile(m.root+walPath, []byte(data), 0o644),
			os.WriteFile(m.root+etcdDir+"/name", []byte("one-after"), 0o644)); err != nil {
			return err
		}
	}
	return errors.Join(os.RemoveAll(m.root+serverDir+"/db/reset-flag"), m.set(process{Running: true, PID: p.PID + 1, Version: oldVersion, Config: data}))
}

// etcdHost is a first server with the data "old", and another server that it can ask.
type etcdHost struct {
	*host
	stand etcdManager
	other string
}

func member(name, address string) supervisor.Member {
	return supervisor.Member{ID: 1, Name: name, PeerURLs: []string{"https://" + address + ":2380"}, ClientURLs: []string{"https://" + address + ":2379"}}
}

// The addresses are only listed, and never dialled. Those from 192.0.2.0/24 are no host's own.
var (
	self        = member("one-before", "127.0.0.1")
	otherBefore = member("two-before", "192.0.2.2")
	otherAfter  = member("two-after", "192.0.2.2")
	third       = member("three-before", "192.0.2.3")
)

var longAgo = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

func newEtcdHost(t *testing.T) *etcdHost { return newEtcdHostIn(t, t.TempDir()) }

func newEtcdHostIn(t *testing.T, root string) *etcdHost {
	h := &etcdHost{host: &host{WithT: NewWithT(t), Node: etcdNodeIn(root, io.Discard), t: t, root: root}, stand: etcdManager{manager{root}}}
	local, other := h.supervise(localPath), h.supervise(otherPath)
	h.other = other.URL
	ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: local.Certificate().Raw}))
	for path, content := range map[string]string{
		ownDir + "/kthrees-node": "program", binaryPath: k3sScript, envPath: "K3S_X='1'\n",
		configPath: "cluster-init: true\ntoken: \"K10" + sum("ca") + "::server:join-secret\"\n",
		walPath:    "old", etcdDir + "/name": self.Name, encryption: "old", serverDir + "/db/etcd-old-1/mine": "a person's", serverDir + "/db/snapshots/other": "",
		serverDir + "/tls/server-ca.crt": ca, dataDir + "/agent/server-ca.crt": ca, serverDir + "/tls/oidc-ca.crt": "a person's",
		dataDir + "/agent/etc/containerd/config.toml": "",
		configPath + ".d/port.yaml":                   fmt.Sprintf("kubelet-arg+: healthz-port=%s\nhttps-listen-port: %s\n", h.serve(), local.URL[strings.LastIndex(local.URL, ":")+1:]),
	} {
		h.write(path, content)
	}
	h.Expect(errors.Join(os.Chmod(root+binaryPath, 0o755), os.Chtimes(root+encryption, longAgo, longAgo))).To(Succeed())
	h.boot()
	t.Cleanup(func() { h.Expect(h.read(harmPath)).To(BeEmpty()) })
	return h
}

func (h *etcdHost) list(path string, members ...supervisor.Member) {
	content, _ := json.Marshal(map[string]any{"members": members})
	h.write(path+".new", string(content))
	h.Expect(os.Rename(h.root+path+".new", h.root+path)).To(Succeed())
}

func (h *etcdHost) remove(path string) { h.Expect(os.RemoveAll(h.root + path)).To(Succeed()) }

// supervise stands in for the port at which a k3s is joined.
func (h *etcdHost) supervise(path string) *httptest.Server {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if path == otherPath && h.stand.has("/run/controller") {
			h.control()
		}
		user, password, _ := r.BasicAuth()
		switch members := h.read(path); {
		case path == localPath && !h.stand.process().Running:
			w.WriteHeader(http.StatusBadGateway)
		case r.URL.Path == "/ping":
		case members == "" || r.URL.Path == "/readyz" && h.stand.has("/run/no-api"):
			w.WriteHeader(http.StatusServiceUnavailable)
		case user != "server" || password != "join-secret":
			w.WriteHeader(http.StatusUnauthorized)
		default:
			_, _ = io.WriteString(w, members)
		}
	}))
	h.t.Cleanup(server.Close)
	return server
}

// control does the controller's part: it removes the member once the host is ready for that, and restores once k3s has stopped.
func (h *etcdHost) control() {
	switch listed := h.read(otherPath); {
	case strings.Contains(listed, self.Name) && strings.Contains(h.read(ownDir+"/journal.json"), "awaitingRemoval") && h.stand.has(holdPath):
		h.list(otherPath, otherBefore)
		if h.stand.process().Running {
			h.write(tombstonePath, "")
		}
	case !strings.Contains(listed, self.Name) && !h.stand.process().Running:
		h.list(otherPath, otherAfter)
	}
}

// names lists a directory.
func (h *etcdHost) names(directory string) (names []string) {
	entries, _ := os.ReadDir(h.root + directory)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// expectSettled checks that k3s runs on the given data, and that the plan has left nothing but what it is meant to.
func (h *etcdHost) expectSettled(data string) {
	h.t.Helper()
	h.Expect(h.stand.process()).To(And(HaveField("Running", true), HaveField("Config", data)))
	h.Expect(h.read(walPath)).To(Equal(data))
	h.Expect(h.names(configPath + ".d")).To(ConsistOf("port.yaml"))
	h.Expect(h.names(serverDir)).To(ConsistOf("cred", "db", "tls"))
	h.Expect(h.names(serverDir + "/db")).To(ConsistOf("etcd", "etcd-old-1", "snapshots"))
	h.Expect(h.read(serverDir + "/tls/oidc-ca.crt")).To(Equal("a person's"))
	h.Expect(slices.DeleteFunc(h.ownFiles(), func(name string) bool { return strings.HasPrefix(name, "previous/") })).To(ConsistOf("kthrees-node", "history.json"))
	if data == "old" {
		h.Expect(h.names(serverDir + "/cred")).To(ConsistOf("encryption-config.json"))
		h.Expect(h.read(encryption)).To(Equal("old"))
		h.Expect(os.Stat(h.root + encryption)).To(HaveField("ModTime()", BeTemporally("==", longAgo)))
	}
}
