package node_test

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

func (h *etcdHost) runKilled(steps int) {
	h.t.Helper()
	command := exec.Command(os.Args[0])
	command.Env = append(os.Environ(), "KTHREES_TEST_ETCD_IN="+h.root, "KTHREES_TEST_STEPS="+strconv.Itoa(steps))
	output, err := command.CombinedOutput()
	h.Expect(err).To(MatchError("signal: killed"), string(output))
}

func TestEtcdWorkKilledAfterEveryStep(t *testing.T) {
	for _, c := range []struct {
		name  string
		plan  func(*etcdHost) nodeplan.Plan
		state nodeplan.State
		// data is what the server ends with. If keeps is true, the old data is in previous.
		data  string
		keeps bool
	}{
		{"reset", (*etcdHost).resetPlan, nodeplan.Succeeded, "reset old", true},
		{"failed reset", func(h *etcdHost) nodeplan.Plan { h.write("/run/fail-reset", ""); return h.resetPlan() }, nodeplan.Unhealthy, "old", false},
		{"restore", (*etcdHost).restorePlan, nodeplan.Succeeded, "restored", true},
		{"undone restore", func(h *etcdHost) nodeplan.Plan { h.write("/run/restored-as", "max-podz"); return h.restorePlan() }, nodeplan.Undone, "old", false},
		{"rejoin", func(h *etcdHost) nodeplan.Plan { h.write("/run/controller", ""); return h.rejoinPlan() }, nodeplan.Succeeded, "joined", true},
		{"rejoin called off", (*etcdHost).rejoinPlan, nodeplan.Undone, "old", false},
	} {
		begin := func(t *testing.T) *etcdHost {
			h := newEtcdHost(t)
			h.begin(c.plan(h))
			if c.name == "rejoin called off" {
				h.Expect(h.CallOff(t.Context(), "etcd", 0)).To(Succeed())
			}
			return h
		}
		var steps []string
		undisturbed := begin(t)
		undisturbed.Log.SetOutput(stepWriter(func(line string) { steps = append(steps, line) }))
		wanted := undisturbed.finish("etcd")
		undisturbed.Expect(wanted.State).To(Equal(c.state), wanted.Message)
		undisturbed.Expect(len(steps)).To(BeNumerically(">", 8))

		for i, step := range steps {
			for _, powerCut := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s/step %d/power cut %t", c.name, i+1, powerCut), func(t *testing.T) {
					t.Parallel()
					t.Log(step)
					h := begin(t)
					h.runKilled(i + 1)
					if powerCut {
						h.boot()
					}

					result := h.finish("etcd")
					h.Expect(min(1, len(result.Saved))).To(Equal(min(1, len(wanted.Saved))), "whether a snapshot was saved")
					result.Saved = wanted.Saved
					h.Expect(result).To(Equal(wanted))
					if c.data == "joined" {
						h.expectSettled("joined " + h.other)
					} else {
						h.expectSettled(c.data)
					}
					h.Expect(h.names(ownDir + "/previous/etcd")).To(Equal(undisturbed.names(ownDir + "/previous/etcd")))
					if c.keeps {
						h.Expect(h.read(ownDir + "/previous/etcd/datastore/etcd/member/wal/0.wal")).To(Equal("old"))
						h.Expect(h.read(ownDir + "/previous/etcd/datastore/cred/encryption-config.json")).To(Equal("old"))
					}
				})
			}
		}
	}
}

func TestPowerCutInTheMiddleOfK3sReset(t *testing.T) {
	for _, c := range []struct {
		plan  func(*etcdHost) nodeplan.Plan
		cuts  int
		state nodeplan.State
		data  string
	}{
		{(*etcdHost).resetPlan, 2, nodeplan.Succeeded, "reset old"},
		{(*etcdHost).resetPlan, 3, nodeplan.Unhealthy, "old"},
		{(*etcdHost).restorePlan, 2, nodeplan.Succeeded, "restored"},
		{(*etcdHost).restorePlan, 3, nodeplan.Undone, "old"},
	} {
		h := newEtcdHost(t)
		h.begin(c.plan(h))
		h.write("/run/cut-reset", "")
		for range c.cuts {
			h.runKilled(0)
			h.Expect(h.read(walPath)).To(Equal("half"))
			h.boot()
			h.Expect(h.stand.process().Running).To(BeFalse())
		}
		h.remove("/run/cut-reset")
		h.Expect(h.finish("etcd").State).To(Equal(c.state))
		h.expectSettled(c.data)
	}
}
