package node_test

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

func TestUpdate(t *testing.T) {
	h := newHost(t)
	plan := h.wholePlan("max-pods=50")
	plan.Settings = append(plan.Settings, nodeplan.Setting{Key: nodeplan.LabelKey, To: value(nodeplan.List, "a=1")})
	result := h.apply(plan)
	h.Expect(result).To(Equal(nodeplan.Result{State: nodeplan.Succeeded, Restarted: true, Labels: nodeplan.ListChange{Added: []string{"a=1"}}}))

	h.Expect(h.read(configPath)).To(Equal("# mine\ntoken: \"join-secret\"\nkubelet-arg:\n- \"max-pods=50\"\nnode-label:\n- \"a=1\"\n"))
	h.Expect(h.read(envPath)).To(Equal("K3S_X='1'\nHTTP_PROXY='http://proxy'\n"))
	h.Expect(h.files()).To(And(
		HaveKeyWithValue(binaryPath, "-rwxr-xr-x "+sum(string(k3sBinary(newVersion)))),
		HaveKeyWithValue(dataDir+"/agent/images/images.tar", "-rw-r--r-- "+sum("images")),
		HaveKeyWithValue("/etc/changed", "-rw-r----- "+sum("new")),
		HaveKeyWithValue("/opt/deep/added", "-rw-r----- "+sum("new")),
		Not(HaveKey("/etc/removed")), Not(HaveKey(ContainSubstring("kthrees"))),
	))
	h.Expect(h.read("/run/commands")).To(Equal("pre " + oldVersion + " " + newVersion + "\npost Succeeded\n"))
	h.Expect(h.starts()).To(Equal(2))
	h.Expect(h.read(reloadsPath)).To(BeEmpty())
	h.Expect(h.ownFiles()).To(ConsistOf("kthrees-node", "history.json", "previous/whole/0-k3s", "previous/whole/2-config.yaml", "previous/whole/3-k3s.service.env",
		"previous/whole/4-changed", "previous/whole/5-removed", "previous/whole/datastore/etcd/member/data", "previous/whole/datastore/state.db"))

	// Asking again gives the stored result.
	h.Expect(h.stage(plan)).To(Equal(result))
	h.Expect(h.must(h.Start(t.Context(), plan.ID, 2))).To(Equal(result))
	h.Expect(h.must(h.Discard(t.Context(), plan.ID))).To(Equal(result))

	// Another plan with the same goal finds nothing to do.
	plan.ID = "again"
	h.Expect(h.apply(plan)).To(And(HaveField("State", nodeplan.Succeeded), HaveField("Restarted", false)))
	h.Expect(h.starts()).To(Equal(2))
	h.Expect(h.ownFiles()).To(ContainElement("previous/whole/0-k3s"))
}

func TestUndoQuotesK3sWithoutCredentials(t *testing.T) {
	h := newHost(t)
	plan := h.wholePlan("max-podz=50")
	plan.Settings = append(plan.Settings, nodeplan.Setting{Key: "etcd-s3-secret-key", To: value(nodeplan.String, "bucket-key")})
	plan.Files = append(plan.Files, nodeplan.File{Field: "registries", Path: text("/etc/rancher/k3s/registries.yaml"), To: content("configs: {r: {auth: {password: pull-word}}}")})
	var log string
	h.Log.SetOutput(stepWriter(func(line string) { log += line }))

	result := h.apply(plan)
	h.Expect(result).To(And(HaveField("State", nodeplan.Undone), HaveField("Restarted", true), HaveField("DatastoreRestored", true)))
	h.Expect(result.Message).To(And(ContainSubstring("k3s has exited 3 times"), ContainSubstring("unknown flag: --max-podz"), ContainSubstring("password: [redacted]")))
	h.Expect(result.Message + log + h.read(ownDir+"/history.json")).NotTo(MatchRegexp("join-secret|bucket-key|pull-word"))
	h.Expect(h.read("/run/commands")).To(HaveSuffix("post Undone\n"))
	h.Expect(h.read(ownDir + "/previous/whole/discarded-datastore/state.db")).To(ContainSubstring(newVersion))
}

func TestDatastoreOfOneServerAmongSeveralStays(t *testing.T) {
	h := newHost(t)
	plan := h.wholePlan("max-podz=50")
	plan.SaveDatastore = false
	h.Expect(h.apply(plan)).To(And(HaveField("State", nodeplan.Undone), HaveField("DatastoreRestored", false)))
	h.expectWrites(oldVersion, newVersion)
}

func TestUnhealthyAfterUndo(t *testing.T) {
	h := newHost(t)
	plan := h.wholePlan("max-podz=50")
	plan.TimeoutSeconds = 2
	h.at("undoing", func() { h.write(dataDir+"/agent/etc/containerd/config.toml", `sandbox_image = "absent/pause:1"`) })
	h.Expect(h.apply(plan)).To(And(HaveField("State", nodeplan.Unhealthy), HaveField("Message", MatchRegexp("max-podz.*still not healthy.*absent/pause:1"))))
}

func TestFailingCommands(t *testing.T) {
	report := text(`echo "$KTHREES_OUTCOME" >>run/commands`)
	for name, c := range map[string]struct {
		pre, post []nodeplan.Text
		message   string
		starts    int
	}{
		"before":  {pre: []nodeplan.Text{text("true"), text("exit 7"), report}, post: []nodeplan.Text{text("false"), report}, message: "preCommands[1] failed with exit status 7", starts: 1},
		"timeout": {pre: []nodeplan.Text{text("sleep 600")}, post: []nodeplan.Text{report}, message: "preCommands[0] had not ended after 1s", starts: 1},
		"after":   {post: []nodeplan.Text{text("exit 3"), report}, message: "postCommands[0] failed with exit status 3", starts: 3},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t)
			before, plan := h.files(), h.wholePlan("max-pods=50")
			plan.PreCommands, plan.PostCommands = c.pre, c.post
			if name == "timeout" {
				plan.TimeoutSeconds = 1
			}
			h.Expect(h.apply(plan)).To(And(HaveField("State", nodeplan.Undone), HaveField("Message", ContainSubstring(c.message))))
			h.Expect(h.read("/run/commands")).To(Equal("Undone\n"))
			h.Expect(h.starts()).To(Equal(c.starts))
			h.Expect(h.files()).To(Equal(before))
		})
	}
}

func TestEditsAfterStaging(t *testing.T) {
	h := newHost(t)
	plan := h.wholePlan("max-pods=50")
	h.begin(plan)
	h.write("/etc/changed", "mine")
	h.Expect(h.finish(plan.ID)).To(And(HaveField("State", nodeplan.Refused), HaveField("Message", ContainSubstring("/etc/changed was edited"))))
	h.Expect(h.read("/run/commands")).To(BeEmpty())

	h = newHost(t)
	plan = h.wholePlan("max-pods=50")
	plan.PreCommands = []nodeplan.Text{text("echo 'debug: true' >>." + configPath)}
	h.Expect(h.apply(plan).State).To(Equal(nodeplan.Succeeded))
	h.Expect(h.read(configPath)).To(HaveSuffix("- \"max-pods=50\"\ndebug: true\n"))
}

func TestFilesWithoutRestart(t *testing.T) {
	h := newHost(t)
	h.Expect(os.Symlink("changed", h.root+"/etc/link")).To(Succeed())
	plan := emptyPlan("first")
	plan.Files = []nodeplan.File{
		{Field: "files[0]", Path: text("/etc/link"), From: &nodeplan.Written{SHA256: sum("old")}, To: content("new")},
		{Field: "files[1]", Path: text("/etc/systemd/system/other.service"), To: content("unit")},
	}
	h.Expect(h.apply(plan)).To(Equal(nodeplan.Result{State: nodeplan.Succeeded}))
	h.Expect(os.Readlink(h.root + "/etc/link")).To(Equal("changed"))
	h.Expect(h.read("/etc/changed")).To(Equal("new"))
	h.Expect(h.read(reloadsPath)).To(Equal("reload\n"))

	// What this program wrote is no edit, even if the caller has lost track of it.
	plan.ID, plan.Files[0].To = "second", content("newer")
	h.Expect(h.apply(plan).State).To(Equal(nodeplan.Succeeded))
	h.Expect(h.ownFiles()).To(ConsistOf("kthrees-node", "history.json", "previous/second/0-changed"))

	plan.ID, plan.Files[0].To, plan.PostCommands = "third", content("newest"), []nodeplan.Text{text("false")}
	h.Expect(h.apply(plan)).To(And(HaveField("State", nodeplan.Undone), HaveField("Restarted", false)))
	h.Expect(h.read("/etc/changed")).To(Equal("newer"))
	h.Expect(h.starts()).To(Equal(1))
}

func TestBinaryInPlaceButNotRunning(t *testing.T) {
	h := newHost(t)
	h.write(binaryPath, string(k3sBinary(newVersion)))
	plan := emptyPlan("version")
	plan.K3s = &nodeplan.K3s{To: newVersion, Binary: &nodeplan.Artifact{Name: "k3s", SHA256: sum("never brought"), Size: 1}}
	h.Expect(h.apply(plan)).To(Equal(nodeplan.Result{State: nodeplan.Succeeded, Restarted: true}))
}
