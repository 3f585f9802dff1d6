package node_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/node"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

const (
	oldVersion = "v1.34.3+k3s1"
	newVersion = "v1.35.1+k3s1"
	oldConfig  = "# mine\ntoken: \"join-secret\"\nkubelet-arg:\n- \"max-pods=110\"\n"
)

// host is a single server in a directory of its own.
type host struct {
	*WithT
	node.Node
	t    *testing.T
	root string
}

func newHost(t *testing.T) *host { return newHostIn(t, t.TempDir()) }

func newHostIn(t *testing.T, root string) *host {
	h := &host{WithT: NewWithT(t), Node: nodeIn(root, io.Discard), t: t, root: root}
	for path, content := range map[string]string{
		ownDir + "/kthrees-node": "program", binaryPath: string(k3sBinary(oldVersion)), configPath: oldConfig, envPath: "K3S_X='1'\n",
		etcdData: "", sqliteData: "", dataDir + "/server/db/snapshots/one": "snapshot", "/etc/changed": "old", "/etc/removed": "old",
		dataDir + "/agent/etc/containerd/config.toml": "sandbox = 'rancher/pause:3.6'\n",
		configPath + ".d/port.yaml":                   "kubelet-arg+: healthz-port=" + h.serve() + "\n",
	} {
		h.write(path, content)
	}
	h.Expect(os.Chmod(root+binaryPath, 0o755)).To(Succeed())
	h.boot()
	return h
}

func (h *host) write(path, content string) {
	h.Expect(os.MkdirAll(filepath.Dir(h.root+path), 0o755)).To(Succeed())
	h.Expect(os.WriteFile(h.root+path, []byte(content), 0o644)).To(Succeed())
}

// read gives "" for a file that does not exist.
func (h *host) read(path string) string {
	content, _ := os.ReadFile(h.root + path)
	return string(content)
}

// boot starts k3s with whatever is on the disk.
func (h *host) boot() {
	h.Expect(h.Services.Stop("k3s")).To(Succeed())
	h.Expect(h.Services.Start("k3s")).To(Succeed())
}

func (h *host) starts() int { return strings.Count(h.read(startsPath), "\n") }

func sum(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

// files describes all that is on the host, but for the program's directory, the stand-ins' files and the datastore's content.
func (h *host) files() map[string]string {
	files := map[string]string{}
	h.Expect(filepath.Walk(h.root, func(path string, info fs.FileInfo, err error) error {
		switch path = strings.TrimPrefix(path, h.root); {
		case err != nil:
			return err
		case path == ownDir || path == "/run":
			return filepath.SkipDir
		case path == etcdData || path == sqliteData || path == configPath+".d/port.yaml" || strings.HasSuffix(path, ".kubeconfig"):
			files[path] = info.Mode().String()
		default:
			files[path] = info.Mode().String() + " " + sum(h.read(path))
		}
		return nil
	})).To(Succeed())
	return files
}

// ownFiles lists the program's directory, without its locks.
func (h *host) ownFiles() (names []string) {
	h.Expect(filepath.WalkDir(h.root+ownDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasSuffix(path, ".lock") {
			names = append(names, strings.TrimPrefix(path, h.root+ownDir+"/"))
		}
		return err
	})).To(Succeed())
	return names
}

func text(literal string) nodeplan.Text { return nodeplan.Text{Literal: []byte(literal)} }

func value(kind nodeplan.ValueKind, items ...string) *nodeplan.Value {
	v := &nodeplan.Value{Kind: kind}
	for _, item := range items {
		v.Items = append(v.Items, text(item))
	}
	return v
}

func content(literal string) *nodeplan.Content {
	return &nodeplan.Content{Text: text(literal), User: strconv.Itoa(os.Geteuid()), Group: strconv.Itoa(os.Getegid()), Mode: 0o640}
}

func emptyPlan(id string) nodeplan.Plan {
	return nodeplan.Plan{Format: nodeplan.Format, ID: id, Server: true, NodeName: "one", TimeoutSeconds: 60}
}

// bring does the carrier's part.
func (h *host) bring(name, content string) *nodeplan.Artifact {
	h.write(ownDir+"/incoming/"+sum(content), content)
	return &nodeplan.Artifact{Name: name, SHA256: sum(content), Size: int64(len(content))}
}

// wholePlan changes one thing of each kind. With the argument max-podz, k3s crashes.
func (h *host) wholePlan(kubeletArgument string) nodeplan.Plan {
	plan := emptyPlan("whole")
	plan.SaveDatastore = true
	plan.K3s = &nodeplan.K3s{From: oldVersion, To: newVersion, Binary: h.bring("k3s", string(k3sBinary(newVersion))), Images: h.bring("images.tar", "images")}
	plan.Settings = []nodeplan.Setting{{Key: "kubelet-arg", From: value(nodeplan.List, "max-pods=110"), To: value(nodeplan.List, kubeletArgument), Restart: true}}
	plan.Environment = []nodeplan.Setting{{Key: "HTTP_PROXY", To: value(nodeplan.String, "http://proxy"), Restart: true}}
	plan.Files = []nodeplan.File{
		{Field: "files[0]", Path: text("/etc/changed"), From: &nodeplan.Written{SHA256: sum("old")}, To: content("new")},
		{Field: "files[1]", Path: text("/etc/removed"), From: &nodeplan.Written{SHA256: sum("old")}},
		{Field: "files[2]", Path: text("/opt/deep/added"), To: content("new")},
	}
	plan.PreCommands = []nodeplan.Text{text(`echo "pre $KTHREES_FROM_VERSION $KTHREES_TO_VERSION" >>run/commands`)}
	plan.PostCommands = []nodeplan.Text{text(`echo "post $KTHREES_OUTCOME" >>run/commands`)}
	return plan
}

func (h *host) must(result nodeplan.Result, err error) nodeplan.Result {
	h.t.Helper()
	h.Expect(err).NotTo(HaveOccurred())
	return result
}

func (h *host) stage(plan nodeplan.Plan) nodeplan.Result { return h.must(h.Stage(h.t.Context(), plan)) }
func (h *host) status(id string) nodeplan.Result         { return h.must(h.Status(h.t.Context(), id, 1, 0)) }

func (h *host) begin(plan nodeplan.Plan) {
	h.t.Helper()
	h.Expect(h.stage(plan)).To(Equal(nodeplan.Result{State: nodeplan.Staged}))
	h.Expect(h.must(h.Start(h.t.Context(), plan.ID, 1)).State).To(Equal(nodeplan.Running))
}

func (h *host) finish(id string) nodeplan.Result {
	h.t.Helper()
	h.Expect(h.Run(h.t.Context())).To(Succeed())
	return h.status(id)
}

func (h *host) apply(plan nodeplan.Plan) nodeplan.Result {
	h.t.Helper()
	h.begin(plan)
	return h.finish(plan.ID)
}

// at calls act once, when the program logs a step that contains the given words.
func (h *host) at(words string, act func()) {
	h.Log.SetOutput(stepWriter(func(line string) {
		if act != nil && strings.Contains(line, words) {
			act()
			act = nil
		}
	}))
	h.t.Cleanup(func() { h.Expect(act).To(BeNil(), "no step said %q", words) })
}

// expectRefusal also checks that the host is untouched, and that the plan cannot be started.
func (h *host) expectRefusal(plan nodeplan.Plan, words ...string) {
	h.t.Helper()
	before := h.files()
	result := h.stage(plan)
	h.Expect(result.State).To(Equal(nodeplan.Refused), result.Message)
	for _, word := range words {
		h.Expect(result.Message).To(ContainSubstring(word))
	}
	h.Expect(h.must(h.Start(h.t.Context(), "whole", 1)).State).To(Equal(nodeplan.Unknown))
	h.Expect(h.files()).To(Equal(before))
}

// expectWrites checks that the datastore has every write that the given versions acknowledged, and no other.
func (h *host) expectWrites(versions ...string) {
	h.t.Helper()
	var writes string
	for line := range strings.Lines(h.read(startsPath)) {
		for _, version := range versions {
			if strings.HasPrefix(line, version) {
				writes += line
			}
		}
	}
	h.Expect(h.read(etcdData)).To(Equal(writes))
	h.Expect(h.read(sqliteData)).To(Equal(writes))
}
