package simulator

import (
	"slices"

	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// event is something that can happen to one server without the controller.
type event struct {
	name  string
	can   func(*world, *server) bool
	apply func(*world, *server)
}

// progress is what k3s, etcd and Cluster API do by themselves.
var progress = append([]event{
	{"gets user data", func(w *world, s *server) bool {
		return s.hasMachine && !s.hasUserData && !s.deleting && !w.has(sourceUnavailable, cannotRender) && (s.restores == "" || w.entry(s.restores).Phase == plan.Restoring)
	}, func(w *world, s *server) { s.hasUserData, s.source, s.objects.source = true, w.source, w.source }},
	{"founds etcd", func(w *world, s *server) bool {
		return !w.initialized && boots(s) && s.config.flaw == noFlaw && w.count((*server).votes) == 0
	}, func(w *world, s *server) { w.join(s, voter); w.elect(s) }},
	{"restores its snapshot", func(_ *world, s *server) bool {
		return s.restores != "" && boots(s) && !s.removed && s.config.flaw == noFlaw && !s.deleting
	}, (*world).startFromSnapshot},
	{"connects to the database", func(w *world, s *server) bool {
		return w.external && w.initialized && boots(s) && s.config.flaw == noFlaw
	},
		func(w *world, s *server) { w.join(s, voter) }},
	{"joins as a learner", mayJoin, func(w *world, s *server) { w.join(s, learner) }},
	{"is promoted", func(w *world, s *server) bool { return s.learns() && s.up() && w.hasQuorum() }, func(_ *world, s *server) { s.membership = voter }},
	{"is dropped as a stuck learner", func(w *world, s *server) bool { return s.learns() && s.dead && w.hasQuorum() },
		func(_ *world, s *server) { s.membership = outside }},
	{"is removed by k3s", func(w *world, s *server) bool { return s.removalRequested && w.etcdRemoves(s) }, (*world).removeMember},
	{"registers its Node", func(w *world, s *server) bool {
		return s.serves() && !s.hasNode && !s.nodeDeleted && s.config.flaw != crashesAtStart && w.takesWrites()
	}, func(w *world, s *server) {
		s.hasNode, s.reportedUp = true, true
		w.staleNodes = slices.DeleteFunc(w.staleNodes, func(n plan.Node) bool { return n.Name == s.host })
	}},
	{"has its Node's status updated", func(w *world, s *server) bool { return s.hasNode && s.reportedUp != s.serves() && w.takesWrites() },
		func(_ *world, s *server) { s.reportedUp = s.serves() }},
	{"gets its nodeRef", func(w *world, s *server) bool { return s.hasMachine && s.hasNode && !s.hasNodeRef && w.hasQuorum() },
		func(_ *world, s *server) { s.hasNodeRef = true }},
	{"is elected", func(w *world, s *server) bool {
		return (w.leader == nil || !w.leader.serves()) && s.serves() && w.hasQuorum()
	}, (*world).elect},
	{"is drained", func(w *world, s *server) bool {
		return s.deleting && !s.drained && (len(w.alarms) == 0 || s.skipsDrain || !s.hooked || !s.hasNodeRef)
	}, func(_ *world, s *server) { s.drained = true }},
	{"loses the other hook", func(_ *world, s *server) bool { return s.drained && s.otherHook }, func(_ *world, s *server) { s.otherHook = false }},
	{"loses its host", func(_ *world, s *server) bool { return s.released() && s.drained && !s.otherHook }, destroy},
	{"fails its health check", func(w *world, s *server) bool {
		overdue := !s.hasNodeRef && w.now.Sub(s.created) > 4*bootTime
		return w.healthCheck && s.hasMachine && !s.rejected && !s.deleting && !s.isExempt() && (!s.up() || overdue || s.nodeDeleted)
	}, func(_ *world, s *server) { s.rejected = true }},
	{"passes its health check", func(_ *world, s *server) bool {
		return s.rejected && s.serves() && s.hasNodeRef && s.hasNode && !s.isExempt()
	},
		func(_ *world, s *server) { s.rejected = false }},
}, endpointProgress...)

func destroy(w *world, s *server) {
	s.dead, s.hasMachine, s.hasNode = true, false, false
	// A first server that is replaced takes its empty etcd with it.
	if w.external || !w.initialized {
		s.membership = outside
	}
}

func boots(s *server) bool {
	failsTrial := s.config.flaw == crashesAtStart && s.trialRun
	return s.membership == outside && s.hasUserData && s.up() && s.config.flaw != neverStarts && !failsTrial && (!s.removed || s.rejoins)
}

// mayJoin holds etcd's rules: one learner at a time, and none while a voter is unreachable.
func mayJoin(w *world, s *server) bool {
	if w.external || !w.initialized || !boots(s) || s.restores != "" {
		return false
	}
	voters := w.count((*server).votes)
	// The two races that no plan can win, as docs/operations.md says: beside a single voter,
	// a removed server returns, or a host that is about to go joins after all.
	if voters == 1 && (s.removed || (s.deleting && !w.now.Before(s.created.Add(bootTime)))) {
		return false
	}
	reaches := w.endpointAnswers()
	if s.joinAt != "" {
		reaches = w.count(func(other *server) bool { return other.serves() && other.address() == s.joinAt }) > 0
	}
	return reaches && w.count((*server).serves) == voters && w.count((*server).learns) == 0
}

// meddling is what users and health checks do. It takes no server down.
var meddling = []event{
	{"is deleted by hand", func(_ *world, s *server) bool { return s.hasMachine && !s.deleting }, func(_ *world, s *server) { s.deleting = true }},
	{"comes back", func(_ *world, s *server) bool { return s.cutOff }, func(_ *world, s *server) { s.cutOff = false }},
	{"is rejected though it works", func(w *world, s *server) bool { return w.healthCheck && s.hasMachine && !s.rejected }, func(_ *world, s *server) { s.rejected = true }},
	{"gets another hook", func(_ *world, s *server) bool { return s.hasMachine && !s.deleting }, func(_ *world, s *server) { s.otherHook = true }},
	{"loses its nodeRef in a move", func(_ *world, s *server) bool { return s.hasNodeRef }, func(w *world, _ *server) { w.dropStatus() }},
}

func (w *world) dropStatus() {
	w.marked = false
	for _, s := range slices.Concat(w.servers, w.workers) {
		s.hasNodeRef = false
	}
}

// faults may take the quorum with them.
var faults = []event{
	{"is cut off", func(_ *world, s *server) bool { return s.up() }, func(_ *world, s *server) { s.cutOff = true }},
	{"dies", func(_ *world, s *server) bool { return !s.dead }, func(_ *world, s *server) { s.dead = true }},
	{"is deleted by force", (*world).hasOthers, destroy},
	{"is missing from a backup", func(w *world, s *server) bool { return s.votes() && w.hasOthers(s) && !w.external }, func(_ *world, s *server) { s.hasMachine = false }},
	{"loses our hook by hand", func(_ *world, s *server) bool { return s.deleting && s.hooked }, func(_ *world, s *server) { s.hooked = false }},
}

func (w *world) hasOthers(s *server) bool { return s.hasMachine && w.count((*server).known) > 1 }

// nodeFaults are what kubectl delete node does. k3s removes the member too, unless its finalizer was taken off.
var nodeFaults = []event{
	{"has its Node deleted", func(w *world, s *server) bool {
		return s.hasNode && s.votes() && w.takesWrites() && !w.external && w.etcdRemoves(s)
	},
		func(w *world, s *server) { s.hasNode, s.nodeDeleted = false, true; w.removeMember(s) }},
	{"has its Node deleted by force", func(w *world, s *server) bool { return s.hasNode && w.takesWrites() },
		func(_ *world, s *server) { s.hasNode, s.nodeDeleted = false, true }},
}

// flapping is what a server with a flawed config does once it votes.
var flapping = []event{
	{"crashes or restarts", func(_ *world, s *server) bool { return s.crashed || (s.config.flaw >= crashesAtStart && s.serves()) },
		func(w *world, s *server) {
			// A quorum that returns begins with an election.
			had := w.hasQuorum()
			if s.crashed = !s.crashed; !had && w.hasQuorum() {
				w.term++
			}
		}},
}

var alarms = []event{
	{"raises NOSPACE", mayRaiseAlarm, func(w *world, s *server) { w.raise(plan.NoSpace, s.memberID) }},
	{"is found corrupt", func(w *world, s *server) bool {
		return mayRaiseAlarm(w, s) && !w.fallback && w.count((*server).serves) >= 3
	},
		func(w *world, s *server) { w.raise(plan.Corrupt, s.memberID) }},
	{"disagrees with the others, with no majority for either", func(w *world, s *server) bool { return mayRaiseAlarm(w, s) && !w.fallback },
		func(w *world, _ *server) { w.raise(plan.Corrupt, 0) }},
}

func mayRaiseAlarm(w *world, s *server) bool { return s.serves() && w.takesWrites() }

func (w *world) raise(kind plan.AlarmKind, member uint64) {
	w.alarms = []plan.Alarm{{Kind: kind, MemberID: member}}
}

// occurrence is an event that can happen now.
type occurrence struct {
	*event
	server *server
}

func (w *world) possible(events []event) []occurrence {
	w.servers = slices.DeleteFunc(w.servers, func(s *server) bool { return !s.hasMachine && !s.isMember() && s.dead })
	return w.possibleOn(w.servers, events)
}

func (w *world) possibleOn(nodes []*server, events []event) (all []occurrence) {
	for i := range events {
		for _, s := range nodes {
			if events[i].can(w, s) {
				all = append(all, occurrence{&events[i], s})
			}
		}
	}
	return all
}
