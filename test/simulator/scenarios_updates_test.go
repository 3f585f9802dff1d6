package simulator

import (
	"slices"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/update"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

var updateScenarios = slices.Concat(interruptions(), orderScenarios, failureScenarios, recordScenarios, versionScenarios, replacementScenarios)

// inPlace begins with the strategy InPlace, and with every node recorded.
func inPlace(name string, servers, workers int, script func(*history)) scenario {
	return scenario{name: name, servers: servers, site: site{updatesNodes: true, workerCount: workers}, script: func(h *history) {
		h.inPlace, h.maxUnavailable = true, 1
		if h.act(); servers > 0 {
			h.rounds(2, time.Second)
		}
		script(h)
	}}
}

func (s scenario) withoutEtcd() scenario {
	s.site.external = true
	return s
}

// await is until, at the pace of a node.
func (h *history) await(goal string, reached func() bool) {
	for i := 0; !reached(); i++ {
		h.expect(i < 100, "never saw "+goal)
		h.round(stepTime)
	}
}

// reach gives the node whose update has come to that phase.
func (h *history) reach(phase update.Phase) *server {
	h.await("the phase "+string(phase), func() bool { return h.record.Current != nil && h.record.Current.Phase == phase })
	return h.node(h.record.Current.Machine)
}

func (h *history) awaitReason(reason string) {
	h.round(time.Second)
	h.await(reason, func() bool { return h.shownReason == reason })
}

func (h *history) awaitRest() {
	h.round(time.Second)
	h.await("every node updated", func() bool { return h.shownReason == plan.SettledReason && h.nodesAreSettled() })
}

func (h *history) otherServer(than *server) *server {
	return h.find(func(s *server) bool { return s != than && s != h.leader })
}

// interruptions each strike just before a node would be told to begin. The invariants then see to it that it does not.
func interruptions() (all []scenario) {
	add := func(name string, onWorker bool, strike func(*history, *server)) {
		all = append(all, inPlace(name+" just before a node begins", 3, 1, func(h *history) {
			if h.deployment.config.argument++; !onWorker {
				h.newArgument()
			}
			s := h.reach(update.Preparing)
			h.carry()
			strike(h, s)
			h.reconcileAlone(3)
			h.expect(s.marks == update.Marks{}, "kept the marks of an update that waits")
		}))
	}
	add("another server is cut off", false, func(h *history, s *server) { h.otherServer(s).cutOff = true })
	add("someone else updates a server", false, func(h *history, s *server) { h.otherServer(s).busyElsewhere = true })
	add("etcd runs out of space", false, func(h *history, s *server) { h.raise(plan.NoSpace, s.memberID) })
	add("a hold is set", false, func(h *history, _ *server) { h.onHold = true })
	add("the source goes", false, func(h *history, _ *server) { h.obstacles = []obstacle{sourceUnavailable} })
	add("the spec cannot be rendered", false, func(h *history, _ *server) { h.obstacles = []obstacle{cannotRender} })
	add("the spec changes", false, func(h *history, _ *server) { h.newLabel() })
	add("the endpoint fails", true, func(h *history, _ *server) { h.endpointDown = true })
	add("a server is deleted", true, func(h *history, s *server) { h.otherServer(s).deleting = true })
	add("the worker falls silent", true, func(_ *history, s *server) { s.cutOff, s.reportedUp = true, false })
	add("the worker is deleted", true, func(_ *history, s *server) { s.deleting = true })
	return all
}

var orderScenarios = []scenario{
	inPlace("three servers and a worker restart once", 3, 1, func(h *history) {
		h.leader = h.servers[0]
		h.askForRestart()
		h.awaitRest()
		used := h.restartID
		h.askForRestart()
		h.reach(update.Applying)
		h.restartID = used
		h.awaitRest()
	}),
	inPlace("a restart is asked for during an update", 1, 0, func(h *history) {
		h.newLabel()
		h.reach(update.Applying)
		h.askForRestart()
		h.awaitRest()
	}),
	inPlace("the only server restarts beside its workers", 1, 2, func(h *history) {
		h.workers[1].userExempt = true
		h.newArgument()
		h.awaitRest()
	}),
	inPlace("a restart is asked for while a worker has yet to come up", 1, 0, func(h *history) {
		h.addWorker().cutOff = true
		h.askForRestart()
		h.awaitRest()
	}),
	inPlace("the marks cannot be set", 1, 0, func(h *history) {
		h.patchesFail = true
		h.newArgument()
		h.rounds(8, stepTime)
		h.settle()
	}),
	inPlace("a drain takes long", 1, 0, func(h *history) {
		h.drainHangs = true
		h.newArgument()
		h.rounds(6, stepTime)
	}),
	inPlace("two servers cannot spare one", 2, 0, func(h *history) {
		h.newArgument()
		h.awaitReason(plan.QuorumAtRiskReason)
	}),
	inPlace("two servers with a database can", 2, 0, func(h *history) {
		h.newArgument()
		h.awaitRest()
	}).withoutEtcd(),
	inPlace("a worker is updated twice, and a source that is not followed gets new content", 1, 1, func(h *history) {
		for range 2 {
			h.deployment.config.label++
			h.source++
			h.awaitRest()
		}
	}),
	inPlace("an offline worker holds up no other", 1, 3, func(h *history) {
		h.maxUnavailable, h.workers[0].cutOff = 3, true
		h.deployment.config.label++
		h.reach(update.Staging).cutOff = true
		h.await("the last worker updated", func() bool { return h.workers[2].config == h.deployment.config })
	}),
	inPlace("the only worker is offline", 1, 1, func(h *history) {
		h.workers[0].cutOff = true
		h.deployment.config.label++
		h.awaitReason(update.NodeUnreachedReason)
	}),
	inPlace("a change that no host holds", 1, 1, func(h *history) {
		h.compressed, h.deployment.compressed = true, true
		h.awaitRest()
		h.expect(len(h.workers[0].results) == 0, "touched a node for nothing")
	}),
	inPlace("a source gets new content, and goes", 1, 1, func(h *history) {
		h.followSources, h.inPlace, h.source = true, false, 1
		h.awaitRest()
		h.source, h.obstacles = 2, []obstacle{sourceUnavailable}
		h.awaitReason(plan.SourceUnavailableReason)
	}),
	inPlace("someone edits a server's objects", 1, 0, func(h *history) {
		h.servers[0].objects.config.label++
		h.rounds(2, time.Second)
	}),
	inPlace("a change waits for its window", 1, 0, func(h *history) {
		h.openWindow(10*time.Minute, 10*time.Minute)
		h.newArgument()
		h.awaitRest()
	}),
	inPlace("a new server is restarted twice", 1, 0, func(h *history) {
		h.replicas = 3
		h.awaitRest()
		h.leader = h.servers[0]
		h.servers[2].fallsIll = true
		h.newArgument()
		h.awaitReason(update.UpdateUndoneReason)
	}),
}
