package simulator

import (
	"github.com/kthrees/cluster-api-k3s/internal/probe"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// glitch is how a probe may be wrong. The zero value is a probe that sees the truth.
type glitch struct {
	// server is the one whose health is found to be health, whatever it is.
	server *server
	health plan.Health
	// timesOut makes the whole probe fail.
	timesOut bool
	// meetsFormer leads it to a server of the etcd that a restore has replaced, if one runs.
	meetsFormer bool
}

// probe gives what the controller's probe would find, and notes it so that decisions can be judged by it.
func (w *world) probe(g glitch) probe.Result {
	result := probe.Result{Started: w.now, Finished: w.now, HadMachines: w.count((*server).known) > 0}
	fail := func(outage plan.Outage, why *plan.Why) probe.Result {
		w.answeredProbe = outage != plan.NoAnswer
		result.NodesUnreadable, result.Etcd = why, plan.Etcd{Unreadable: why, Outage: outage}
		return result
	}
	w.forgetProbe()
	old := w.find(func(s *server) bool { return s.membership == former && w.behindEndpoint(s) })
	switch {
	case g.timesOut, !w.endpointAnswers() && old == nil:
		return fail(plan.NoAnswer, plan.Because(plan.APIServerUnreachableReason, "No answer"))
	case w.refusesUs:
		w.lastAnswer = w.now
		return fail(plan.Unauthorized, plan.Because(plan.CredentialsUnavailableReason, "The API server refuses our credentials"))
	case old != nil && (g.meetsFormer || !w.endpointAnswers()):
		w.lastAnswer = w.now
		result.Nodes, result.AllNodes, result.Revision = []plan.Node{old.node()}, []plan.Node{old.node()}, w.formerRevision
		result.Etcd.Members = []plan.Member{{ID: old.memberID, Name: old.memberName(), Address: old.address(), Leader: true, Health: plan.Healthy}}
		return result
	case !w.hasQuorum():
		for _, s := range w.where(func(s *server) bool { return s.serves() && !w.fallback }) {
			result.Leaderless = append(result.Leaderless, s.memberID)
		}
		return fail(plan.NoLeader, plan.Because(plan.QuorumLostReason, "No leader"))
	}

	w.lastAnswer = w.now
	w.readMembers(&result, g)
	if w.isCorrupt() {
		result.NodesUnreadable = plan.Because(plan.APIServerUnreachableReason, "The API server cannot read etcd")
		return result
	}
	for _, s := range w.where(func(s *server) bool { return s.hasNode && s.membership != former }) {
		result.Nodes = append(result.Nodes, s.node())
	}
	result.AllNodes = append(append([]plan.Node{}, result.Nodes...), w.staleNodes...)
	result.Revision, result.WritesStalled, result.EndpointPods = w.revision, len(w.alarms) > 0, w.endpointPods()
	return result
}

func (w *world) forgetProbe() {
	w.answeredProbe = true
	for _, s := range w.servers {
		s.seen = plan.Unknown
	}
}

func (s *server) node() plan.Node {
	return plan.Node{Name: s.host, Alive: s.reportedUp, Ready: s.reportedUp, Member: s.memberName()}
}

func (w *world) readMembers(result *probe.Result, g glitch) {
	// Without a direct route to etcd, health is what the Nodes last said, and neither leader nor alarms are seen.
	direct := !w.fallback && !w.external
	if result.Etcd.Indirect = w.fallback; direct {
		result.Term, result.Etcd.Alarms = w.term, w.alarms
	}
	for _, s := range w.where((*server).isMember) {
		switch {
		case s.learns(), !direct && !s.hasNode:
		case direct && s == g.server:
			s.seen = g.health
		case direct && s.up(), !direct && s.reportedUp:
			s.seen, s.lastSeenWell = plan.Healthy, w.now
		default:
			s.seen = plan.Unhealthy
		}
		if !w.external {
			result.Etcd.Members = append(result.Etcd.Members, plan.Member{
				ID: s.memberID, Name: s.memberName(), Address: s.address(), Learner: s.learns(), Leader: direct && s == w.leader,
				Health: s.seen, Problem: "does not answer", RemovalRequested: s.removalRequested,
			})
		}
	}
}
