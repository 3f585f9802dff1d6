package node_test

import (
	"encoding/json"
	"errors"
	"os"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/internal/node"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// linkHost has a link whose service is a script. Each start of it notes the program, and says that it was reached unless that is "broken".
func linkHost(t *testing.T) (*host, link.Config) {
	h, config := newHost(t), link.Seed("seed").Config([]string{"https://gateway.example.com"}, "sites", "one", "id", true)
	h.write("/etc/systemd/system/.keep", "")
	h.write("/run/bin/systemctl", "#!/bin/sh\n[ \"$1\" != restart ] || cat \"$KTHREES_ROOT\""+link.ProgramPath+" >\"$KTHREES_ROOT/run/resident\"\n")
	h.write("/run/bin/sync", "#!/bin/sh\n")
	h.Expect(errors.Join(os.Chmod(h.root+"/run/bin/systemctl", 0o755), os.Chmod(h.root+"/run/bin/sync", 0o755))).To(Succeed())
	t.Setenv("PATH", h.root+"/run/bin:"+os.Getenv("PATH"))
	var residing sync.WaitGroup
	t.Cleanup(residing.Wait)
	residing.Go(func() {
		for ; t.Context().Err() == nil; time.Sleep(5 * time.Millisecond) {
			program := h.read("/run/resident")
			state := link.State{Machine: config.Machine, Revision: config.Revision, Program: sum(program), Reached: program != "broken", Problem: "no route to host"}
			content, _ := json.Marshal(state)
			_ = os.WriteFile(h.root+link.StatePath, content, 0o600)
		}
	})
	return h, config
}

func linkPlan(id string, config []byte) nodeplan.Plan {
	plan := emptyPlan(id)
	plan.Link = &nodeplan.Link{Config: config}
	return plan
}

func TestTheLinkIsSetUpUpdatedAndRemoved(t *testing.T) {
	h, config := linkHost(t)
	h.write(ownDir+"/previous/upgrade/0-k3s", "the last k3s")
	before := h.files()
	for _, program := range []string{"first", "second"} {
		h.write(ownDir+"/kthrees-node", program)
		h.Expect(h.apply(linkPlan(program, config.Marshal()))).To(Equal(nodeplan.Result{State: nodeplan.Succeeded}))
		h.Expect([]string{h.read(link.ProgramPath), h.read("/run/resident")}).To(HaveEach(program))
		h.Expect(h.read(link.ConfigPath)).To(BeEquivalentTo(config.Marshal()))
	}
	h.Expect(h.apply(linkPlan("remove", nil))).To(Equal(nodeplan.Result{State: nodeplan.Succeeded}))
	h.Expect(os.Remove(h.root + "/opt")).To(Succeed())
	h.Expect(h.files()).To(Equal(before))
	h.Expect(h.starts()).To(Equal(1))
	h.Expect(h.ownFiles()).To(ConsistOf("kthrees-node", "history.json", "previous/upgrade/0-k3s"))

	mixed := linkPlan("whole", config.Marshal())
	mixed.Restart = true
	h.expectRefusal(mixed, "can change nothing else")
	h.expectRefusal(linkPlan("whole", []byte("urls=''")), "lacks")
}

func TestALinkThatTheManagerDoesNotReachIsUndoneAfterAKillAtAnyStep(t *testing.T) {
	for _, hadOne := range []bool{false, true} {
		for kill, steps := 0, 0; kill <= steps; kill++ {
			h, config := linkHost(t)
			if hadOne {
				h.Expect(h.apply(linkPlan("first", config.Marshal())).State).To(Equal(nodeplan.Succeeded))
			}
			before, plan := h.files(), linkPlan("broken", config.Marshal())
			h.write(ownDir+"/kthrees-node", "broken")
			plan.TimeoutSeconds = 1
			if h.begin(plan); kill == 0 {
				h.Log.SetOutput(stepWriter(func(string) { steps++ }))
			} else {
				h.runKilled(kill)
			}
			h.Expect(h.finish(plan.ID)).To(And(HaveField("State", nodeplan.Undone), HaveField("Message", HavePrefix("the link has not come up"))))
			h.Expect(h.files()).To(Equal(before), "after step %d", kill)
			if hadOne {
				h.Expect(h.read("/run/resident")).To(Equal("program"))
			}
		}
	}
}

func TestAReportNamesWhyK3sKeepsExiting(t *testing.T) {
	h, now := newHost(t), time.Now()
	var reporter node.Reporter
	report := func(after time.Duration) link.Report {
		now = now.Add(after)
		return reporter.Report(t.Context(), h.Installation(true), now)
	}
	h.write(link.BootLogPath, "install running\nstart done\n")
	h.Expect(report(0)).To(And(HaveField("State", link.BootDone), HaveField("Exits", 0)))
	h.boot()
	h.Expect(report(time.Hour).Exits).To(BeZero(), "a restart long ago is no exit")

	h.write(configPath, oldConfig+"- max-podz=30\n")
	h.boot()
	h.Expect(report(time.Second)).To(And(HaveField("Exits", BeNumerically(">", 1)), HaveField("Cause", And(ContainSubstring("max-podz"), Not(ContainSubstring("join-secret"))))))
	h.Expect(h.Installation(true).Logs(10)).To(And(ContainSubstring("start done"), ContainSubstring("max-podz"), Not(ContainSubstring("join-secret"))))
}

func TestTheDataDirectoryIsFoundOnTheHost(t *testing.T) {
	h := newHost(t)
	h.Expect(h.Installation(true)).To(And(HaveField("DataDir", h.root+dataDir), HaveField("APIAddress", "127.0.0.1:6443")))
	h.write(configPath+".d/data.yaml", "data-dir: /data/k3s\nbind-address: 192.0.2.7\nhttps-listen-port: 7443\n")
	h.Expect(h.Installation(true)).To(And(HaveField("DataDir", h.root+"/data/k3s"), HaveField("APIAddress", "192.0.2.7:7443")))
}
