package node_test

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// outcome waits for the program that runs in the background to end a plan.
func (h *tokenHost) outcome(plan nodeplan.Plan) nodeplan.Result {
	h.t.Helper()
	h.Eventually(func() bool { return h.status(plan.ID).State.Ended() }, "60s").Should(BeTrue())
	return h.status(plan.ID)
}

// standBy leaves the program watching.
func (h *tokenHost) standBy() (stop func(), ended <-chan error) {
	h.t.Helper()
	h.begin(standbyPlan())
	stop, ended = h.service()
	h.Expect(h.outcome(standbyPlan())).To(Equal(nodeplan.Result{State: nodeplan.Succeeded}))
	return stop, ended
}

func TestStandbyChangesNothingBeforeTheRotation(t *testing.T) {
	h := newTokenHost(t)
	before := h.files()
	_, ended := h.standBy()
	h.Expect(os.Stat(h.root + guardPath)).To(HaveField("Mode()", os.FileMode(0o600)))
	written := func() (any, error) {
		info, err := os.Stat(h.root + ownDir)
		return info.ModTime(), err
	}
	idle, err := written()
	h.Expect(err).NotTo(HaveOccurred())

	h.write(exitOncePath, "")
	h.boot()
	h.Eventually(h.k3s.process, "60s").Should(HaveField("Running", true))
	h.Consistently(written, "200ms").Should(Equal(idle))
	h.Expect(ended).NotTo(Receive())
	h.Expect(h.starts()).To(Equal(3))
	after := h.files()
	h.Expect(after).To(HaveKey(unitPath))
	delete(after, unitPath)
	h.Expect(after).To(Equal(before))
}

func TestPlansRunWhileAServerStandsBy(t *testing.T) {
	h := newTokenHost(t)
	_, ended := h.standBy()
	other := emptyPlan("other")
	other.Restart = true
	h.begin(other)
	h.Expect(h.outcome(other).State).To(Equal(nodeplan.Succeeded))
	h.Expect(h.root + guardPath).To(BeAnExistingFile())

	h.rotate(true)
	h.begin(switchPlan())
	h.Eventually(ended, "60s").Should(Receive(BeNil()))
	h.Expect(h.status("switch").State).To(Equal(nodeplan.Succeeded))
	h.expectRotated()
}

func TestOnlyOneProcessWatches(t *testing.T) {
	h := newTokenHost(t)
	_, first := h.standBy()
	_, second := h.service()
	h.Eventually(func() int { return len(first) + len(second) }, "60s").Should(Equal(1))
	h.Consistently(func() int { return len(first) + len(second) }, "100ms").Should(Equal(1))
	h.Expect(h.root + unitPath).To(BeAnExistingFile())
}

func TestTheWatchingProgramLeavesAPlanToItsSuccessor(t *testing.T) {
	h := newTokenHost(t)
	_, ended := h.standBy()
	h.write("/run/program", "newer")
	h.Expect(os.Rename(h.root+"/run/program", h.root+ownDir+"/kthrees-node")).To(Succeed())
	h.begin(emptyPlan("other"))
	h.Eventually(ended, "60s").Should(Receive(MatchError(ContainSubstring("another kthrees-node"))))
	h.Expect(h.status("other").State).To(Equal(nodeplan.Running))
}

func TestThePresentPasswordsEndAStandby(t *testing.T) {
	h := newTokenHost(t)
	_, ended := h.standBy()
	h.begin(tokenPlan("cancel", true, nodeplan.Token{Password: "server-old", AgentPassword: "agent-old"}))
	h.Eventually(ended, "60s").Should(Receive(BeNil()))
	h.Expect(h.status("cancel")).To(Equal(nodeplan.Result{State: nodeplan.Succeeded}))
	h.Expect(h.ownFiles()).NotTo(ContainElement("guard.json"))
	h.Expect(h.starts()).To(Equal(2))
}

// newStrandedHost has stood by, and booted with the old token after the rotation.
// With a peer, it has answered the manager's call itself, and gets its credentials from a server that still runs with the old token.
func newStrandedHost(t *testing.T, peer bool) *tokenHost {
	h := newTokenHost(t)
	stop, _ := h.standBy()
	stop()
	if peer {
		h.write(peerPath, h.read(bootstrapPath))
	}
	h.rotate(peer)
	h.boot()
	h.Expect(h.k3s.process().Running).To(BeFalse())
	return h
}

func TestStandbyKilledAfterEveryStep(t *testing.T) {
	for name, peer := range map[string]bool{"alone": false, "with a peer": true} {
		t.Run(name, func(t *testing.T) {
			undisturbed := newStrandedHost(t, peer)
			steps := undisturbed.stepsOf(func() { undisturbed.Expect(undisturbed.Run(t.Context())).To(Succeed()) })
			undisturbed.expectRotated()
			undisturbed.Expect(steps).To(And(ContainElement(ContainSubstring("gone on to the new token")), Not(ContainElement(MatchRegexp("(server|agent)-(old|new)")))))
			undisturbed.Expect(undisturbed.apply(switchPlan()).State).To(Equal(nodeplan.Succeeded))
			undisturbed.expectRotated()

			afterEveryStep(t, steps, func(t *testing.T, steps int, powerCut bool) {
				h := newStrandedHost(t, peer)
				h.runKilled(steps)
				if powerCut {
					h.boot()
				}
				_, ended := h.service()
				h.Eventually(ended, "60s").Should(Receive(BeNil()))
				h.expectRotated()
			})
		})
	}
}

func TestPasswordsThatAPlanCouldNotSaveAreSavedLater(t *testing.T) {
	h, plan := newTokenHost(t), switchPlan()
	plan.TimeoutSeconds, plan.ForwardOnly = 1, false
	h.rotate(false)
	h.write(noSavePath, "")
	h.begin(plan)
	stop, _ := h.service()
	h.Expect(h.outcome(plan)).To(And(HaveField("State", nodeplan.Unhealthy), HaveField("Message", ContainSubstring("not saved to the datastore"))))
	stop()
	h.boot()
	h.Expect(h.k3s.process().Running).To(BeFalse())

	h.Expect(os.Remove(h.root + noSavePath)).To(Succeed())
	h.Expect(h.Run(t.Context())).To(Succeed())
	h.expectRotated()
}

func TestATokenThatTheDatastoreLacksIsReportedWithoutIt(t *testing.T) {
	h := newTokenHost(t)
	h.begin(switchPlan())
	h.service()
	h.Expect(h.outcome(switchPlan())).To(And(HaveField("State", nodeplan.Unhealthy), HaveField("Message", HaveSuffix("different token than [redacted]"))))
}

func TestAnotherPlansRestartAfterTheRotationIsCured(t *testing.T) {
	h, other := newTokenHost(t), emptyPlan("other")
	other.Restart = true
	_, ended := h.standBy()
	h.rotate(false)
	h.begin(other)
	h.Eventually(ended, "60s").Should(Receive(BeNil()))
	h.Expect(h.status(other.ID).State).To(Equal(nodeplan.Unhealthy))
	h.expectRotated()
}
