package simulator

import (
	"slices"
	"testing"
	"time"

	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// scenario is a history that chance comes to too seldom. The invariants judge it like any other.
type scenario struct {
	name    string
	site    site
	servers int
	script  func(*history)
}

func (s scenario) play(h *history) {
	h.site, h.s3 = s.site, true
	h.start(s.servers)
	h.decide(glitch{})
	s.script(h)
}

// until lets rounds go by, with no operator.
func (h *history) until(goal string, reached func() bool) {
	for i := 0; !reached(); i++ {
		h.expect(i < 200, "never saw "+goal)
		h.round(5 * time.Second)
	}
}

func (h *history) rounds(n int, pause time.Duration) {
	for range n {
		h.round(pause)
	}
}

// reconcileAlone takes steps while k3s and Cluster API do nothing.
func (h *history) reconcileAlone(n int) {
	for range n {
		h.decide(glitch{})
		h.pass(time.Minute)
	}
}

func (h *history) expect(holds bool, otherwise string) {
	if !holds {
		h.check(otherwise, h.lastMessage)
	}
}

// progressOf lets the named events happen to a server, as far as they can.
func (h *history) progressOf(s *server, names ...string) {
	for i := range progress {
		if slices.Contains(names, progress[i].name) && progress[i].can(h.world, s) {
			h.happen(occurrence{&progress[i], s})
		}
	}
}

// rollOut gives the first new Machine, which has yet to get its user data.
func (h *history) rollOut(flaw flaw) *server {
	h.newConfig(flaw)
	h.decide(glitch{})
	h.act()
	return h.servers[len(h.servers)-1]
}

func (h *history) untilPhase(id string, phase plan.RestorePhase) {
	h.until("the phase "+string(phase), func() bool { return h.entry(id).Phase == phase })
}

var joinEvents = []string{"gets user data", "joins as a learner", "is promoted", "registers its Node", "gets its nodeRef"}

var scenarios = slices.Concat(membershipScenarios, restoreScenarios, updateScenarios)

var membershipScenarios = []scenario{
	{name: "a typo never costs the only server its quorum", servers: 1, script: func(h *history) {
		typo := h.rollOut(crashesAtStart)
		h.rounds(20, time.Minute)
		h.expect(typo.memberID == 0, "let a server join that failed its trial run")
		h.settle()
	}},
	{name: "a successor flaps", servers: 1, script: func(h *history) {
		old, newcomer := h.servers[0], h.rollOut(crashesLater)
		h.until("a member removed", func() bool { return newcomer.removed || old.removed })
		h.expect(old.serves(), "left a server that flaps as the only voter")
	}},
	{name: "a successor runs for some seconds and then flaps", servers: 1, script: func(h *history) {
		old, newcomer := h.servers[0], h.rollOut(noFlaw)
		h.rounds(5, 2*time.Second)
		newcomer.config.flaw, h.config.flaw = crashesLater, crashesLater
		h.until("a member removed", func() bool { return newcomer.removed || old.removed })
		h.expect(old.serves(), "left a server that flaps as the only voter")
	}},
	{name: "a newcomer reboots", servers: 3, script: func(h *history) {
		newcomer := h.rollOut(noFlaw)
		h.progressOf(newcomer, joinEvents...)
		for _, newcomer.cutOff = range []bool{false, true, false} {
			h.decide(glitch{})
		}
		h.settle()
		h.expect(!newcomer.evicted, "evicted a server for one reboot")
	}},
	{name: "one probe misses a second voter that has no Node yet", servers: 1, script: func(h *history) {
		newcomer := h.rollOut(noFlaw)
		h.progressOf(newcomer, joinEvents[:3]...)
		h.decide(glitch{})
		h.decide(glitch{server: newcomer, health: plan.Unhealthy})
		h.settle()
		h.expect(!newcomer.evicted, "evicted a server for one slow probe")
	}},
	{name: "a newcomer joins after the last probe", servers: 3, script: func(h *history) {
		newcomer := h.rollOut(noFlaw)
		h.decide(glitch{})
		h.progressOf(newcomer, joinEvents...)
		h.report()
	}},
	{name: "a booting second server is deleted", servers: 1, script: func(h *history) {
		newcomer := h.rollOut(noFlaw)
		newcomer.hasUserData, newcomer.deleting, newcomer.drained = true, true, true
		h.reconcileAlone(1)
		h.progressOf(newcomer, joinEvents...)
	}},
	{name: "the only server is rejected", servers: 1, script: func(h *history) {
		h.servers[0].rejected = true
		h.expect(h.decide(glitch{}).Action.Reason == plan.OnlyServerReason, "did not say that it is the only server")
	}},
	{name: "the load balancer drops the only server", site: site{dropsDeleted: true}, servers: 1, script: func(h *history) {
		old := h.servers[0]
		old.deleting = true
		h.until("a successor take over", func() bool { return old.removed })
	}},
	{name: "two of three servers lose our hook", servers: 3, script: func(h *history) {
		for _, s := range h.servers[:2] {
			s.deleting, s.hooked = true, false
		}
		h.reconcileAlone(2)
	}},
	{name: "a server is down at two probes and runs in between", servers: 3, script: func(h *history) {
		h.servers[0].cutOff = true
		h.progressOf(h.servers[1], "is elected")
		h.decide(glitch{})
		h.pass(2 * lasting)
		h.servers[0].lastSeenWell = h.now
		h.decide(glitch{})
	}},
	{name: "one probe misses an unmatched member that etcd needs", site: site{anonymous: true}, servers: 3, script: func(h *history) {
		newcomer := h.rollOut(noFlaw)
		h.progressOf(newcomer, joinEvents[:3]...)
		newcomer.deleting, newcomer.drained, h.servers[0].cutOff = true, true, true
		h.decide(glitch{server: newcomer, health: plan.Unhealthy})
		h.act()
	}},
	{name: "the server that raised NOSPACE is lost with its Machine", servers: 3, script: func(h *history) {
		lost := h.servers[0]
		h.raise(plan.NoSpace, lost.memberID)
		lost.dead, lost.hasMachine = true, false
		h.settle()
	}},
	{name: "one server is corrupt and another is lost", servers: 3, script: func(h *history) {
		h.raise(plan.Corrupt, h.servers[0].memberID)
		destroy(h.world, h.servers[1])
		h.settle()
	}},
	{name: "k3s is slow to remove an orphan", site: site{fallback: true}, servers: 3, script: func(h *history) {
		destroy(h.world, h.servers[0])
		h.reconcileAlone(10)
		h.expect(h.servers[0].removalRequested, "left an orphan in etcd")
	}},
	{name: "k3s is slow to remove one of two deleted servers", site: site{fallback: true}, servers: 5, script: func(h *history) {
		for _, s := range h.servers[:2] {
			s.deleting, s.drained = true, true
		}
		h.reconcileAlone(3)
	}},
	{name: "someone else has asked k3s for a removal", site: site{fallback: true}, servers: 3, script: func(h *history) {
		h.servers[0].removalRequested, h.replicas = true, 5
		h.reconcileAlone(1)
	}},
}

var restoreScenarios = []scenario{
	{name: "restore A, a later B, and A again", servers: 1, script: func(h *history) {
		h.revision = 5 * bump
		for _, snapshot := range []string{older, newer, older} {
			h.untilPhase(h.ask(snapshot, false).ID, plan.Succeeded)
			h.endpointDown = true
			h.until("the end of the restore's steps", func() bool { return h.shownReason == plan.APIServerUnreachableReason })
			h.servers[len(h.servers)-1].dead, h.endpointDown = true, false
		}
	}},
	{name: "an obstacle comes between the save and the restore", servers: 1, script: func(h *history) {
		id := h.ask(older, true).ID
		h.until("the save", func() bool { return h.entry(id).Saved != "" })
		h.obstacles = []obstacle{templateMissing}
		h.rounds(12, time.Minute)
		h.obstacles = nil
		h.untilPhase(id, plan.Succeeded)
	}},
	{name: "an obstacle is there when the request comes", servers: 1, script: func(h *history) {
		id := h.ask(older, true).ID
		h.obstacles = []obstacle{templateMissing}
		h.rounds(10, time.Minute)
		h.obstacles = nil
		h.untilPhase(id, plan.Succeeded)
	}},
	{name: "an obstacle comes once the old servers go", servers: 1, script: func(h *history) {
		h.untilPhase(h.ask(older, false).ID, plan.RemovingServers)
		h.obstacles = []obstacle{templateMissing}
		h.rounds(10, time.Minute)
	}},
	{name: "the operation record is damaged as a restore with a version begins", servers: 1, script: func(h *history) {
		h.askWithVersion(older)
		wanted := h.version
		h.untilPhase(h.request.ID, plan.RemovingServers)
		h.secrets[operationRecord].damaged = true
		h.rounds(3, time.Minute)
		h.expect(h.version == wanted, "set back the version of a restore that runs")
	}},
	{name: "a backup brings back the record from before a restore", servers: 1, script: func(h *history) {
		h.untilPhase(h.ask(older, false).ID, plan.Succeeded)
		h.settle()
		h.operations = h.backups[1]
		h.settle()
	}},
	{name: "an old server without a Machine keeps answering", servers: 1, script: func(h *history) {
		h.servers[0].hasMachine = false
		h.untilPhase(h.ask(older, false).ID, plan.RemovingServers)
		h.rounds(5, time.Minute)
	}},
	{name: "an old server returns before the new one has restored", servers: 1, script: func(h *history) {
		old := h.servers[0]
		old.hasMachine, old.cutOff = false, true
		h.untilPhase(h.ask(older, false).ID, plan.Restoring)
		old.cutOff = false
		h.reconcileAlone(2)
	}},
}

func TestScenarios(t *testing.T) {
	for _, s := range scenarios {
		if newHistory(0).play(s.play) != nil {
			t.Errorf("%s:\n%s", s.name, replay(0, s.play))
		}
	}
}
