package simulator

import (
	"slices"

	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/internal/update"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// brokenBeginRule judges the moment at which a node begins, which may be well after the decision.
func (w *world) brokenBeginRule(s *server, p nodePlan) string {
	alone := !s.worker && !w.external && w.count((*server).isMember) == 1
	switch {
	case slices.ContainsFunc(w.nodes(), func(other *server) bool { return other.run != nil && !other.dead }):
		return "updated two nodes at once"
	case !isUpdated(w, s) || w.record.Current.Phase != update.Applying:
		return "let a node begin behind the record's back"
	case p.savesDatastore && !alone:
		return "would put back the datastore of one server among several"
	case !p.savesDatastore && alone && p.from.version != p.to.version && w.count((*server).known) == 1:
		return "upgraded the only server without saving its datastore"
	}
	return ""
}

// starting applies a rule to the node that is told to begin.
func starting(holds func(w *world, s *server, p nodePlan) bool) func(*world, decision.Action) bool {
	return func(w *world, a decision.Action) bool { return holds(w, w.node(a.Machine), planOf(a.Updates)) }
}

func (w *world) anyServer(match func(*server) bool) bool {
	return w.count(func(s *server) bool { return s.hasMachine && match(s) }) > 0
}

func (w *world) owesRestart(s *server) bool {
	return w.record.Restart != nil && w.record.Restart.ID == w.restartID && !slices.Contains(w.endedRestarts, w.restartID) &&
		slices.Contains(w.awaitRestart, s.name) && !slices.Contains(s.restartedFor, w.restartID)
}

// awaitsUpdate is true only if nothing at all stands between a server and the spec.
func (w *world) awaitsUpdate(s *server) bool {
	_, recorded := w.heldBy(s)
	free := w.inPlace && len(w.obstacles) == 0 && s.version == w.version && s.config.revision == w.config.revision && s.template == w.template && (!s.aged || !w.allowReplacement)
	return recorded && staying(s) && (w.owesRestart(s) || (free && s.config != w.config))
}

var startRules = []rule{
	{"began on a node whose content is not recorded", starting(func(_ *world, s *server, _ nodePlan) bool { return s.wasRecorded })},
	{"began beside a server that was down, joining or leaving", starting(func(w *world, s *server, _ nodePlan) bool {
		return s.worker || w.count(func(other *server) bool {
			return (other.hasMachine || other.isMember()) && (!other.seemsWell() || other.removalRequested)
		}) == 0
	})},
	{"began while a server was being deleted, or updated by someone else", starting(func(w *world, s *server, _ nodePlan) bool {
		return !w.anyServer(func(other *server) bool { return other.deleting || (other != s && other.busyElsewhere) })
	})},
	{"began on one of two voters", starting(func(w *world, s *server, _ nodePlan) bool {
		return s.worker || w.external || w.count((*server).votes) != 2
	})},
	{"began on a node that is not heard from, or is being deleted", starting(func(_ *world, s *server, _ nodePlan) bool { return s.reportedUp && !s.deleting })},
	{"began while the API took no writes", starting(func(w *world, _ *server, _ nodePlan) bool { return w.apiAnswers() })},
	{"began during a restore", starting(func(w *world, _ *server, _ nodePlan) bool { return !w.restoring() })},
	{"began before the drain had ended", starting(func(w *world, _ *server, _ nodePlan) bool { return !w.drainHangs })},
	{"began outside the window, or under a hold", starting(func(w *world, _ *server, _ nodePlan) bool { return !w.isDeferred() })},
	{"restarted the leader of several", starting(func(w *world, s *server, p nodePlan) bool {
		return !p.restarts() || w.fallback || w.external || s != w.leader || w.count((*server).votes) == 1
	})},
	{"updated a worker before the servers", starting(func(w *world, s *server, _ nodePlan) bool { return !s.worker || !w.anyServer(w.awaitsUpdate) })},
	{"let a worker overtake a server", starting(func(w *world, s *server, p nodePlan) bool {
		return !s.worker || p.from.version == p.to.version || !w.anyServer(func(other *server) bool {
			return k3sversion.Compare(p.to.version, other.version) > 0 && (other.version != w.version || p.to.version.Minor > other.version.Minor)
		})
	})},
	{"brought a node what nobody asks for", starting(func(w *world, s *server, p nodePlan) bool {
		asked := w.wanted()
		if s.worker {
			asked = s.objects.withSource(w.source)
		}
		fresh := !w.has(sourceUnavailable)
		return p.to == p.from || (fresh && w.followSources && p.to == p.from.withSource(w.source)) ||
			(fresh && w.inPlace && p.to == asked && p.to.withSource(0) != p.from.withSource(0) && (s.worker || !w.has(cannotRender, fixedValueChanged)))
	})},
	{"applied part of a spec that needs a new host", starting(func(w *world, s *server, p nodePlan) bool {
		replaced := s.template != w.template || (s.aged && w.allowReplacement)
		return p.from.config.revision == p.to.config.revision && (s.worker || !replaced || p.from.withSource(0) == p.to.withSource(0))
	})},
	{"tried again what a node had undone", starting(func(w *world, s *server, p nodePlan) bool {
		return !slices.Contains(w.undone, undoneUpdate{p.to, s.worker, w.asks})
	})},
	{"downgraded a server after the last had left that version", starting(func(w *world, s *server, p nodePlan) bool {
		return s.worker || k3sversion.Compare(p.to.version, s.version) >= 0 || w.anyServer(func(other *server) bool { return other.version == p.to.version && other.hasNode })
	})},
	{"skipped a minor version", starting(func(w *world, s *server, p nodePlan) bool {
		return s.worker || p.to.version == s.version || !w.anyServer(func(other *server) bool { return p.to.version.Minor > other.version.Minor+1 })
	})},
	{"began an upgrade that had to wait", starting(func(w *world, s *server, p nodePlan) bool {
		return s.worker || p.to.version == s.version || w.mayUpgrade()
	})},
	{"restarted a node for a request that was done or withdrawn", starting(func(w *world, s *server, p nodePlan) bool {
		return p.restartID == "" || (p.restartID == w.restartID && !slices.Contains(s.restartedFor, p.restartID) && !slices.Contains(w.endedRestarts, p.restartID))
	})},
}

// opens applies a rule to the step that chooses a node.
func opens(holds func(w *world, s *server) bool) func(*world, decision.Action) bool {
	return func(w *world, a decision.Action) bool { return w.record.Current != nil || holds(w, w.node(a.Machine)) }
}

// leavesServersAlone is false while a server restarts, or may put its datastore back. A restore replaces every server anyway.
func leavesServersAlone(w *world, _ decision.Action) bool {
	return w.restoring() || !w.anyServer(func(s *server) bool {
		return s.run != nil && !s.dead && (s.run.savesDatastore || (s.run.restarts() && w.now.Sub(s.run.start.sent) < patience))
	})
}

var serversStay = rule{"added or removed a server while one was being updated", leavesServersAlone}

// hasRun is true if a server is, or once was, known to have had a Node.
func (s *server) hasRun() bool { return s.hasNode || s.hasNodeRef || s.wasRecorded }

func (w *world) mayReplace() bool { return !w.isDeferred() && (!w.inPlace || w.allowReplacement) }

var updateRules = map[plan.Kind][]rule{
	update.Start: startRules,
	update.RunJob: {
		{"started a job without the birth record or a kubeconfig", func(w *world, _ decision.Action) bool {
			return w.secrets[birthRecord].usable() && w.secrets[kubeconfig].usable()
		}},
		{"chose the leader before another server", opens(func(w *world, s *server) bool {
			return s != w.leader || w.fallback || w.external || !w.anyServer(func(other *server) bool {
				return other != s && other.hasNode && other.reportedUp && w.awaitsUpdate(other)
			})
		})},
		{"touched a node outside the window, or under a hold", opens(func(w *world, _ *server) bool { return !w.isDeferred() })},
		{"chose a node that is not heard from", opens(func(_ *world, s *server) bool { return s.reportedUp })},
	},
	plan.CreateMachine: {
		serversStay,
		{"began a replacement that is not allowed now", func(w *world, _ decision.Action) bool {
			return w.mayReplace() || w.count(staying) < w.replicas
		}},
		{"brought a new version outside the window", func(w *world, a decision.Action) bool {
			return !w.isDeferred() || a.Like != "" || a.Restore != nil || w.oldTemplateGone || w.anyServer(func(s *server) bool { return s.version == w.version }) ||
				!w.anyServer(func(s *server) bool { return s.hasNodeRef && !s.evicted })
		}},
	},
	plan.DeleteMachine: {
		serversStay,
		{"replaced a server that is to be updated in place", func(w *world, a decision.Action) bool {
			s := w.machine(a.Machine)
			needsHost := s.config.revision != w.config.revision || w.needsNewMachine(s)
			return !w.inPlace || !w.initialized || a.Remediation != nil || w.count((*server).known) > w.replicas || !s.hasRun() || (w.allowReplacement && needsHost)
		}},
		{"replaced a working server outside the window", func(w *world, a decision.Action) bool {
			return !w.isDeferred() || a.Remediation != nil || w.count((*server).known) > w.replicas || !w.seemsToServe(w.machine(a.Machine))
		}},
	},
	plan.RemoveMember: {
		serversStay,
		{"evicted a server for the restarts that we had asked for", func(w *world, a decision.Action) bool {
			s := w.member(a.Member.ID)
			return !a.Evicts || s.evicted || len(s.results) == 0
		}},
	},
	plan.ReleaseHook: {serversStay},
	plan.Wait: {
		{"said that a snapshot was being taken while none was", func(w *world, a decision.Action) bool {
			saved := w.operations.UpgradeSnapshot
			return a.Reason != plan.WaitingForSnapshotReason || w.restoring() || (saved != nil && saved.Attempts.Running != "")
		}},
	},
	plan.Rest: {
		{"rested while a restart was shown as pending", func(w *world, _ decision.Action) bool {
			return w.record.Restart == nil || len(w.record.Restart.Pending) == 0 ||
				slices.ContainsFunc(w.workers, func(s *server) bool { return s.deleting && slices.Contains(w.record.Restart.Pending, s.name) })
		}},
		{"rested before every node held what it should", func(w *world, _ decision.Action) bool {
			return !slices.ContainsFunc(w.nodes(), func(s *server) bool {
				stale := w.followSources && s.source != w.source
				waits := w.inPlace && s.overwritten && !w.isBehind(s) && !s.holdsItsObjects()
				return !s.deleting && (s.run != nil || stale || waits || w.owesRestart(s))
			})
		}},
	},
}

var updateRecordRules = []rule{
	{"overwrote an update record that we cannot read", func(w *world, a decision.Action) bool { return a.Updates == nil || !w.recordDamaged }},
	{"recorded what a node does not hold", func(w *world, a decision.Action) bool {
		return a.Updates == nil || !slices.ContainsFunc(w.nodes(), func(s *server) bool {
			revision, recorded := a.Updates.HeldBy(s.name)
			if u := a.Updates.Current; !recorded || (u != nil && u.Machine == s.name && u.Phase == update.Applying) {
				return false
			}
			held := contentOf(revision).onHost()
			// A new record knows only the source that the node was booted with.
			if w.recordWasLost && held.source == s.objects.source {
				held.source = s.source
			}
			return held != s.holds() || s.run != nil || (!s.worker && s.memberID == 0)
		})
	}},
}
