package simulator

import (
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/maintenance"
	"github.com/kthrees/cluster-api-k3s/internal/update"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

var versionScenarios = []scenario{
	inPlace("an upgrade follows its snapshot, and the workers follow the servers", 1, 1, func(h *history) {
		h.snapshotFirst = true
		h.upgradeBoth(1, 0)
		h.awaitRest()
	}),
	inPlace("a snapshot grows old during a drain, and the next fails", 1, 0, func(h *history) {
		h.snapshotFirst, h.drainHangs = true, true
		h.upgradeBoth(1, 0)
		s := h.reach(update.Preparing)
		h.bucketDown, h.drainHangs = true, false
		h.pass(time.Hour)
		h.awaitReason(plan.SnapshotFailedReason)
		h.expect(s.marks == update.Marks{}, "kept the marks of an update that waits")
		h.settle()
	}),
	inPlace("a server with a database is upgraded", 1, 0, func(h *history) {
		h.upgradeBoth(1, 0)
		h.awaitRest()
	}).withoutEtcd(),
	inPlace("an upgrade is taken back after its first server", 3, 0, func(h *history) {
		old := h.version
		h.upgradeBoth(1, 0)
		first := h.reach(update.Applying)
		h.version = old
		h.awaitRest()
		h.expect(len(first.results) == 2, "did not bring back a server that was done")
	}),
	inPlace("an upgrade is taken back too late, while a Machine of the old version has yet to boot", 3, 1, func(h *history) {
		old := h.version
		h.moveVersion(0, 2)
		h.awaitRest()
		h.version, h.replicas = old, 4
		straggler := h.addServer("a")
		straggler.cutOff = true
		h.awaitReason(plan.WaitingForServerReason)
		h.expect(h.decide(glitch{}).Updates.Next.Reason == plan.InvalidSpecReason, "stood ready to downgrade")
	}),
	inPlace("an upgrade is taken back while the last old server is being deleted", 3, 0, func(h *history) {
		old := h.version
		h.upgradeBoth(0, 2)
		h.await("one server left", func() bool { return h.record.Current == nil && h.count(h.isOutdated) == 1 })
		h.find(h.isOutdated).deleting, h.version = true, old
		h.expect(h.decide(glitch{}).Updates.Next.Reason == plan.InvalidSpecReason, "stood ready to downgrade")
	}),
	inPlace("an unsafe upgrade of etcd holds up no restart", 1, 0, func(h *history) {
		h.upgradeBoth(1, 0)
		h.awaitRest()
		h.upgradeBoth(1, 0)
		h.askForRestart()
		h.await("the restart", func() bool { return len(h.servers[0].restartedFor) == 1 })
	}),
	inPlace("a move hides the servers of the oldest version", 3, 0, func(h *history) {
		h.version.Patch = 3
		h.awaitRest()
		h.upgradeBoth(1, 0)
		first := h.reach(update.Applying)
		h.await("the first server done", func() bool { return h.record.Current == nil })
		h.dropStatus()
		first.hasNodeRef = true
		h.upgradeBoth(1, 0)
		h.withoutStatuses(6)
	}),
	inPlace("workers ask for a version that the servers lack", 1, 1, func(h *history) {
		h.deployment.version.Minor++
		h.awaitReason(plan.InvalidSpecReason)
		h.deployment.version, h.servers[0].template = h.version, 1
		h.upgradeBoth(0, 2)
		h.rounds(8, stepTime)
	}),
}

// withoutStatuses lets our jobs run while Cluster API does nothing.
func (h *history) withoutStatuses(steps int) {
	for range steps {
		h.carry()
		h.reconcileAlone(1)
	}
}

var replacementScenarios = []scenario{
	inPlace("a change that needs a new host waits until replacement is allowed", 1, 0, func(h *history) {
		old := h.servers[0]
		for _, needHost := range []func(){func() { h.config.revision++ }, func() { h.config.revision, h.template = 0, 1 }} {
			needHost()
			h.newLabel()
			h.awaitReason(update.NeedsNewHostReason)
		}
		h.template, h.allowReplacement, h.onHold, old.aged = 0, true, true, true
		h.awaitReason(maintenance.OnHoldReason)
		h.onHold, h.obstacles = false, []obstacle{templateMissing}
		h.rounds(6, time.Second)
		h.obstacles = nil
		h.awaitRest()
	}),
	inPlace("a first server that never answers at the endpoint is replaced", 0, 0, func(h *history) {
		h.endpointDown = true
		first := h.servers[0]
		h.await("its nodeRef", func() bool { return first.hasNodeRef })
		h.newLabel()
		h.await("its deletion", func() bool { return first.deleting })
	}),
	inPlace("a server that never ran is replaced", 1, 0, func(h *history) {
		h.replicas, h.onHold = 3, true
		h.misspell()
		h.rounds(4, time.Second)
		h.compressed = true
		h.rounds(2, time.Second)
		h.revert()
		h.awaitRest()
	}),
	inPlace("the spec changes while a server that votes has no Node yet", 3, 0, func(h *history) {
		h.servers[2].hasNode, h.servers[2].hasNodeRef = false, false
		h.loseRecord()
		h.newLabel()
		h.reconcileAlone(4)
	}),
	inPlace("the spec changes while the only server has no Node yet", 1, 0, func(h *history) {
		h.servers[0].hasNode, h.servers[0].hasNodeRef = false, false
		h.loseRecord()
		h.newLabel()
		h.reconcileAlone(3)
	}).withoutEtcd(),
	inPlace("a server that has run loses its Node, and its status", 3, 0, func(h *history) {
		s := h.otherServer(nil)
		s.cutOff, s.hasNode, s.hasNodeRef = true, false, false
		h.newLabel()
		h.reconcileAlone(2)
		h.recordDamaged = true
		h.reconcileAlone(2)
	}),
	inPlace("a hold binds a rolling upgrade, and no repair", 3, 0, func(h *history) {
		h.inPlace, h.onHold, h.healthCheck = false, true, true
		h.upgradeBoth(0, 2)
		h.awaitReason(maintenance.OnHoldReason)
		lost := h.otherServer(nil)
		lost.dead = true
		h.await("the repair", func() bool { return !lost.hasMachine && h.count((*server).serves) == 3 })
		h.settle()
	}),
	inPlace("a replacement that has begun ends under a hold", 3, 0, func(h *history) {
		h.inPlace = false
		h.newLabel()
		h.await("a fourth server", func() bool { return h.count((*server).known) == 4 })
		h.onHold = true
		h.await("three servers", func() bool { return h.count((*server).known) == 3 })
	}),
	inPlace("a worker that cannot be reached holds up no rolling upgrade", 1, 1, func(h *history) {
		h.inPlace, h.snapshotFirst, h.workers[0].refusesPod = false, true, true
		h.askForRestart()
		h.await("the worker's turn", func() bool { return isUpdated(h.world, h.workers[0]) })
		h.upgradeBoth(0, 2)
		h.await("a new server", func() bool { return h.count((*server).known) == 2 })
	}),
}
