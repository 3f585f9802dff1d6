package node_test

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// runKilled runs the plan in a process that gets SIGKILL after the given number of steps.
func (h *host) runKilled(steps int) {
	h.t.Helper()
	command := exec.Command(os.Args[0])
	command.Env = append(os.Environ(), "KTHREES_TEST_RUN_IN="+h.root, "KTHREES_TEST_STEPS="+strconv.Itoa(steps))
	output, err := command.CombinedOutput()
	h.Expect(err).To(MatchError("signal: killed"), string(output))
}

func TestKilledAfterEveryStep(t *testing.T) {
	for _, c := range []struct {
		name, argument string
		state          nodeplan.State
		version        string
		writers        []string
	}{
		{"update", "max-pods=50", nodeplan.Succeeded, newVersion, []string{oldVersion, newVersion}},
		{"undo", "max-podz=50", nodeplan.Undone, oldVersion, []string{oldVersion}},
	} {
		var steps []string
		undisturbed := newHost(t)
		undisturbed.Log.SetOutput(stepWriter(func(line string) { steps = append(steps, line) }))
		wanted := undisturbed.files()
		result := undisturbed.apply(undisturbed.wholePlan(c.argument))
		undisturbed.Expect(result.State).To(Equal(c.state))
		undisturbed.Expect(len(steps)).To(BeNumerically(">", 20))
		if c.state == nodeplan.Succeeded {
			wanted = undisturbed.files()
		}

		for i, step := range steps {
			for _, powerCut := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s/step %d/power cut %t", c.name, i+1, powerCut), func(t *testing.T) {
					t.Parallel()
					t.Log(step)
					h := newHost(t)
					h.begin(h.wholePlan(c.argument))
					h.runKilled(i + 1)
					h.Expect(h.root + unitPath).To(BeAnExistingFile())
					if powerCut {
						h.boot()
					}

					h.Expect(h.finish("whole")).To(Equal(result))
					h.Expect(h.files()).To(Equal(wanted))
					h.Expect(h.ownFiles()).To(Equal(undisturbed.ownFiles()))
					h.Expect(manager{h.root}.process()).To(And(HaveField("Running", true), HaveField("Version", c.version), HaveField("Config", h.read(configPath))))
					h.expectWrites(c.writers...)
					h.Expect(h.read("/run/commands")).To(Equal(undisturbed.read("/run/commands")))
				})
			}
		}
	}
}

func TestUndoneAfterThreeInterruptions(t *testing.T) {
	h := newHost(t)
	before := h.files()
	plan := h.wholePlan("not-ready=1")
	h.begin(plan)
	for range 3 {
		journal := h.read(ownDir + "/journal.json")
		command := exec.Command(os.Args[0])
		command.Env = append(os.Environ(), "KTHREES_TEST_RUN_IN="+h.root)
		h.Expect(command.Start()).To(Succeed())
		h.Eventually(func() string { return h.read(ownDir + "/journal.json") }, "60s").Should(And(ContainSubstring(`"verifications"`), Not(Equal(journal))))
		h.Expect(command.Process.Kill()).To(Succeed())
		h.Expect(command.Wait()).To(MatchError("signal: killed"))
		h.boot()
	}
	h.Expect(h.finish(plan.ID)).To(And(HaveField("State", nodeplan.Undone), HaveField("Message", ContainSubstring("interrupted 3 times"))))
	h.Expect(h.files()).To(Equal(before))
	h.expectWrites(oldVersion)
}

func TestInterruptedCommandsAreNotRunTwice(t *testing.T) {
	reboot := []nodeplan.Text{text("echo reboot >>run/commands; kill -KILL $PPID")}
	after := text("echo $KTHREES_OUTCOME >>run/commands")
	for state, edit := range map[nodeplan.State]func(*nodeplan.Plan){
		nodeplan.Undone:    func(plan *nodeplan.Plan) { plan.PreCommands, plan.PostCommands = reboot, []nodeplan.Text{after} },
		nodeplan.Succeeded: func(plan *nodeplan.Plan) { plan.PostCommands = append(reboot, after) },
	} {
		h, plan := newHost(t), emptyPlan("commands")
		edit(&plan)
		h.begin(plan)
		h.runKilled(0)
		result := h.finish(plan.ID)
		h.Expect(result.State).To(Equal(state))
		h.Expect(strings.Contains(result.Message, "preCommands[0] was interrupted")).To(Equal(state == nodeplan.Undone))
		h.Expect(h.read("/run/commands")).To(Equal("reboot\n" + string(state) + "\n"))
	}
}
