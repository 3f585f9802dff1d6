package simulator

import (
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/maintenance"
	"github.com/kthrees/cluster-api-k3s/internal/update"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// cutPowerIn gives the node that has lost its power in that step of its update.
func (h *history) cutPowerIn(step runStep) *server {
	s := h.reach(update.Applying)
	h.await("that step", func() bool { return s.run != nil && s.run.step == step })
	cutPower(h.world, s)
	return s
}

// failLate has the only server resume an upgrade long after its deadline, and undo it, while more servers are asked for.
func (h *history) failLate(meanwhile func()) {
	h.servers[0].fallsIll = true
	h.upgradeBoth(1, 0)
	s := h.cutPowerIn(restarting)
	h.replicas = 3
	h.rounds(15, 2*time.Minute)
	meanwhile()
	s.poweredOff = false
	h.rounds(6, stepTime/2)
	h.settle()
}

var failureScenarios = []scenario{
	inPlace("a typo stops at the first server, and a revert ends the wait", 3, 1, func(h *history) {
		h.misspell()
		h.awaitReason(update.UpdateUndoneReason)
		h.obstacles = []obstacle{sourceUnavailable}
		h.rounds(2, time.Second)
		h.obstacles = nil
		h.pass(2 * time.Hour)
		h.rounds(6, time.Second)
		h.revert()
		h.awaitRest()
		h.misspell()
		h.reach(update.Applying)
	}),
	inPlace("an undo stays unhealthy, and the user asks again", 1, 0, func(h *history) {
		h.servers[0].fallsIll, h.servers[0].staysIll = true, true
		h.newArgument()
		h.awaitReason(update.UpdateFailedReason)
		h.rounds(6, time.Second)
		h.askForRetry()
		h.awaitRest()
	}),
	inPlace("a worker that has undone its update is deleted", 1, 2, func(h *history) {
		h.workers[0].fallsIll = true
		h.deployment.config.argument++
		h.awaitReason(update.UpdateUndoneReason)
		h.workers[0].deleting = true
		h.reconcileAlone(2)
		h.rounds(8, time.Second)
	}),
	inPlace("a worker is deleted before its outcome is known", 1, 2, func(h *history) {
		h.healthCheck, h.maxUnavailable = true, 2
		h.deployment.config.argument++
		h.cutPowerIn(restarting).dead = true
		h.awaitReason(update.UpdateFailedReason)
	}),
	inPlace("a worker dies before it has its update", 1, 1, func(h *history) {
		h.deployment.config.label++
		h.reach(update.Staging).dead = true
		h.settle()
	}),
	inPlace("a refusal is tried again after a pause", 1, 0, func(h *history) {
		h.servers[0].diskFull = true
		h.newLabel()
		h.awaitReason(update.UpdateRefusedReason)
		h.servers[0].diskFull = false
		h.pass(time.Hour)
		h.awaitRest()
	}),
	inPlace("a start is lost, and the next arrives after the manager has restarted", 1, 0, func(h *history) {
		h.newArgument()
		h.nextStart = lost
		s := h.reach(update.Applying)
		h.reach(update.Staging)
		h.nextStart = late
		h.reach(update.Applying)
		h.restart()
		h.rounds(3, time.Second)
		h.receive(s)
		h.awaitRest()
	}),
	inPlace("power fails in an undo", 3, 0, func(h *history) {
		h.misspell()
		s := h.cutPowerIn(undoing)
		h.restart()
		h.rounds(3, time.Minute)
		s.poweredOff = false
		h.awaitReason(update.UpdateUndoneReason)
	}),
	inPlace("a server dies in its update", 3, 0, func(h *history) {
		h.newArgument()
		h.cutPowerIn(restarting).dead = true
		h.settle()
	}),
	inPlace("the quorum is lost while an update is called off", 3, 0, func(h *history) {
		h.newLabel()
		s := h.reach(update.Staging)
		h.revert()
		s.dead, h.leader.dead = true, true
		h.awaitReason(plan.QuorumLostReason)
	}),
	inPlace("a server is deleted while another restarts", 5, 0, func(h *history) {
		h.newArgument()
		h.otherServer(h.reach(update.Applying)).deleting = true
		h.rounds(4, time.Second)
		h.recordDamaged = true
		h.rounds(4, time.Second)
	}),
	inPlace("the only server is deleted during its update", 1, 0, func(h *history) {
		h.newArgument()
		h.reach(update.Applying).deleting = true
		h.settle()
	}),
	inPlace("the only server dies in its upgrade, and is deleted", 1, 0, func(h *history) {
		h.upgradeBoth(0, 2)
		s := h.cutPowerIn(restarting)
		s.dead, s.deleting = true, true
		h.settle()
	}),
	inPlace("a second server joins before the first begins its upgrade", 1, 0, func(h *history) {
		old := h.servers[0]
		h.upgradeBoth(0, 2)
		h.reach(update.Staging)
		h.replicas = 3
		h.awaitRest()
		h.expect(len(old.results) == 1, "did not upgrade the first server")
	}),
	inPlace("the only server puts its datastore back long after its deadline", 1, 0, func(h *history) { h.failLate(func() {}) }),
	inPlace("the only server does so while the record cannot be read", 1, 0, func(h *history) { h.failLate(func() { h.recordDamaged = true }) }),
	inPlace("the only server runs its new version, and never tells", 1, 0, func(h *history) {
		h.upgradeBoth(0, 2)
		h.reach(update.Applying).refusesPod, h.replicas = true, 3
		h.await("three servers", func() bool { return h.count((*server).serves) == 3 })
	}),
	inPlace("the record is lost while a worker waits", 1, 1, func(h *history) {
		h.onHold = true
		h.deployment.config.label++
		h.awaitReason(maintenance.OnHoldReason)
		h.loseRecord()
		h.onHold, h.followSources, h.source = false, true, 1
		h.rounds(20, stepTime)
		h.followSources = false
		h.settle()
	}),
	inPlace("the only server dies in its upgrade, and a snapshot is restored", 1, 0, func(h *history) {
		h.upgradeBoth(0, 2)
		h.cutPowerIn(restarting).dead = true
		h.ask(older, false)
		h.awaitRest()
	}),
	inPlace("a worker's failure holds up no server", 1, 1, func(h *history) {
		h.deployment.config.flaw = neverStarts
		h.awaitReason(update.UpdateUndoneReason)
		h.config.label++
		h.await("the server updated", func() bool { return h.servers[0].config == h.config })
	}),
	inPlace("a worker's update holds up no scaling", 1, 1, func(h *history) {
		h.deployment.config.argument++
		h.cutPowerIn(restarting)
		h.replicas = 3
		h.until("three servers", func() bool { return h.count((*server).serves) == 3 })
	}),
}
