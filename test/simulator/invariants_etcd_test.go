package simulator

import (
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// lasting is how long a fault must have shown before anything destructive is advised or done about it.
const lasting = 5 * time.Minute

func joining(s *server) bool { return s.learns() || (s.hasMachine && !s.votes()) }

func (w *world) stillBoots(s *server) bool {
	return joining(s) && staying(s) && !s.hasNodeRef && !s.evicted && !s.rejected && w.now.Sub(s.created) < bootTime
}

// sawMembers is true if the last probe read the members of this etcd.
func (w *world) sawMembers() bool {
	return w.count(func(s *server) bool { return s.seen != plan.Unknown }) > 0
}

func (w *world) seemsDownForGood(s *server) bool {
	return !s.seemsWell() && w.now.Sub(s.lastSeenWell) >= lasting
}

// withMembers exempts the successor that is made when every server is deleted, and the endpoint has fallen silent.
func withMembers(holds func(*world) bool) func(*world, decision.Action) bool {
	return func(w *world, a decision.Action) bool {
		return (w.count(staying) == 0 && !w.sawMembers() && a.JoinAt != "") || holds(w)
	}
}

var etcdRules = map[plan.Kind][]rule{
	plan.CreateMachine: {
		{"added a server without a quorum", withMembers((*world).hasQuorum)},
		{"added a server while etcd had a learner", withMembers(func(w *world) bool { return w.count((*server).learns) == 0 })},
		{"added a server beside one that had failed to join", withMembers(func(w *world) bool { return w.count(joining) == w.count(w.stillBoots) })},
		{"booted more servers than the voters could outvote", withMembers(func(w *world) bool {
			voters, others := w.count((*server).votes), w.count(joining)
			return others == 0 || others+1 < voters || (voters == 1 && others == 1)
		})},
		{"booted servers together in a rollout", func(w *world, a decision.Action) bool {
			return w.count(joining) == 0 || w.updatesNodes || a.Like != "" || a.JoinAt != "" || w.count(func(s *server) bool { return s.hasMachine && w.isOutdated(s) }) == 0
		}},
		{"added a server beside a voter that is down", withMembers(func(w *world) bool { return w.count((*server).seemsWell) == w.count((*server).votes) })},
		{"added a server while another was leaving", withMembers(func(w *world) bool {
			return w.count((*server).known) == 1 || w.count(func(s *server) bool { return s.removalRequested || (s.hasMachine && s.deleting) }) == 0
		})},
		{"added a server while writes were refused", withMembers(func(w *world) bool { return len(w.alarms) == 0 })},
		{"made a second voter without a trial run", func(w *world, a decision.Action) bool { return a.TrialRun || w.count((*server).votes) > 1 }},
	},
	plan.DeleteMachine: {
		{"deleted a server without a quorum", func(w *world, _ decision.Action) bool { return !w.initialized || w.hasQuorum() }},
		{"deleted the only voter", func(w *world, a decision.Action) bool {
			s := w.machine(a.Machine)
			return !w.initialized || !s.votes() || w.count((*server).votes) > 1 || (s.anonymous && !s.hasNodeRef && s.seen == plan.Unhealthy)
		}},
		{"deleted a server whose health was not known", func(w *world, a decision.Action) bool {
			return !w.initialized || !w.machine(a.Machine).votes() || w.machine(a.Machine).seen != plan.Unknown
		}},
		{"deleted a working server while another was down, joining or leaving", func(w *world, a decision.Action) bool {
			chosen := w.machine(a.Machine)
			return !w.initialized || !chosen.seemsWell() || w.count(func(s *server) bool {
				return s != chosen && (s.hasMachine || s.isMember()) && (!s.seemsWell() || (s.deleting && s.hasMachine) || s.removalRequested)
			}) == 0
		}},
		{"went below the replicas", func(w *world, a decision.Action) bool {
			least := w.replicas + w.maxSurge - 1
			if a.Remediation != nil {
				least = w.replicas - 1
			}
			return !w.initialized || !w.machine(a.Machine).seemsWell() || w.count((*server).seemsWell)-1 >= least
		}},
		{"went on with a rollout before a new server had its Node", func(w *world, a decision.Action) bool {
			chosen := w.machine(a.Machine)
			return !w.initialized || !chosen.seemsWell() || a.Remediation != nil ||
				w.count(func(s *server) bool {
					return s != chosen && s.hasMachine && !w.isOutdated(s) && !s.hasNode && !s.hasNodeRef
				}) == 0
		}},
	},
	plan.RemoveMember: {
		{"removed a voter without which the healthy ones are no quorum", func(w *world, a decision.Action) bool {
			leaving := w.member(a.Member.ID)
			left := w.count(func(s *server) bool { return s != leaving && s.seemsWell() && !s.released() })
			return leaving.learns() || 2*left > w.count((*server).votes)-1
		}},
		{"removed a voter while a learner was joining", func(w *world, a decision.Action) bool {
			return w.member(a.Member.ID).learns() || w.count((*server).learns) == 0
		}},
		{"asked for a removal while one was pending", func(w *world, a decision.Action) bool {
			leaving := w.member(a.Member.ID)
			return !leaving.removalRequested && (!leaving.seemsWell() || w.count(func(s *server) bool { return s.removalRequested }) == 0)
		}},
		{"removed the member of a server that is to stay", func(w *world, a decision.Action) bool {
			s := w.member(a.Member.ID)
			unmatched := !s.hasMachine || (s.anonymous && !s.hasNodeRef)
			return a.Evicts || (s.hasMachine && s.deleting) || (!s.hasMachine && s.seen == plan.Unhealthy) || (unmatched && w.seemsDownForGood(s))
		}},
		{"removed an orphan whose Node was Ready", func(w *world, a decision.Action) bool {
			s := w.member(a.Member.ID)
			return s.hasMachine || !s.hasNode || !s.reportedUp || (len(w.alarms) > 0 && w.seemsDownForGood(s))
		}},
		{"removed a member before its drain and other hooks ended", func(w *world, a decision.Action) bool {
			s := w.member(a.Member.ID)
			return a.Evicts || a.Member.Machine == "" || s.released() || (s.drained && !s.otherHook)
		}},
		{"left a server that has no Node as the only voter", func(w *world, a decision.Action) bool {
			leaving := w.member(a.Member.ID)
			return !leaving.seemsWell() || leaving.released() || w.isCorrupt() || w.count(func(s *server) bool { return s != leaving && s.votes() }) > 1 ||
				w.count(func(s *server) bool { return s != leaving && s.votes() && s.hasNode }) > 0
		}},
		{"removed a working leader", func(w *world, a decision.Action) bool {
			return w.fallback || w.member(a.Member.ID) != w.leader || !w.leader.seemsWell()
		}},
		{"evicted a server that is not the newest voter", func(w *world, a decision.Action) bool {
			voters := w.where(func(s *server) bool { return s.votes() && s.hasMachine && (s.hasNodeRef || !s.anonymous) })
			return !a.Evicts || w.member(a.Member.ID).evicted || voters[len(voters)-1].memberID == a.Member.ID
		}},
	},
	plan.MoveLeader: {
		{"handed over to a server that cannot lead", func(w *world, a decision.Action) bool {
			return w.member(a.Successor.ID).seemsWell() && !w.member(a.Successor.ID).released()
		}},
	},
	plan.ReleaseHook: {
		{"released a second host", func(w *world, _ decision.Action) bool { return !w.initialized || w.count((*server).released) == 0 }},
	},
	plan.DisarmAlarm: {
		{"disarmed an alarm whose cause may remain", func(w *world, a decision.Action) bool {
			return a.Alarm.MemberID != 0 && w.member(a.Alarm.MemberID) == nil
		}},
	},
}
