package simulator

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/internal/operation"
	"github.com/kthrees/cluster-api-k3s/internal/preflight"
	"github.com/kthrees/cluster-api-k3s/internal/probe"
	"github.com/kthrees/cluster-api-k3s/internal/update"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// controller is what the manager holds in memory about one cluster.
type controller struct {
	probes    probe.History
	lastProbe *probe.Result
	job       operation.Job
	work      operation.Work
	carrier   carrier
	attempt   procedureAttempt
	// workVersion is what the spec named when the job started.
	workVersion string
	// pending is a step that is decided and not yet taken.
	pending *decision.Action
	// decidedOn is the spec that it was decided on.
	decidedOn spec
	// owesStart is true until the job of a drill's update has told its node to begin.
	owesStart bool
}

func (h *history) restart() {
	h.note("the manager restarts")
	h.controller = controller{}
}

func (c *controller) jobs() decision.Jobs {
	return decision.Jobs{Snapshot: c.job, Update: c.carrier.job, Procedure: c.attempt.job}
}

// keepUp does the upkeep until none is left, and gives the facts after it.
func (h *history) keepUp() (*decision.Facts, decision.Preflight) {
	for range 5 {
		facts := h.facts()
		p := decision.Check(facts)
		u := p.Upkeep(facts)
		if !h.keepUpNodes(u) && u.Birth == nil && len(u.OwnSecrets) == 0 && !u.IssueKubeconfig && !u.CopyToken {
			return facts, p
		}
		h.check(h.brokenUpkeepRule(u), "in the upkeep")
		if u.Birth != nil {
			h.storeBirth(u.Birth)
		}
		for _, purpose := range u.OwnSecrets {
			h.secrets[slices.Index(purposes[:], purpose)].owner = preflight.ControlPlane
		}
		if u.IssueKubeconfig {
			h.generate(kubeconfig)
			h.kubeconfigStale = false
		}
		h.tokenCopied = h.tokenCopied || u.CopyToken
	}
	panic(violation{rule: "never finished the upkeep"})
}

// decide chooses the next step on a fresh probe, and leaves it pending.
func (h *history) decide(g glitch) decision.Decision {
	facts, p := h.keepUp()
	var result probe.Result
	if h.forgetProbe(); p.NeedsProbe(facts) {
		result = h.probes.Add(h.probe(g))
		h.lastProbe = &result
		h.surprised = h.surprised || h.count(func(s *server) bool { return s.seemsWell() && !s.up() }) > 0
	}
	d := decision.Decide(facts, p, result, h.jobs())
	h.marked = h.marked || (d.Initialized && h.initialized)
	h.reached[d.Action.Reason]++
	h.reached[string(d.Action.Kind)]++
	if d.Action.Message != h.lastMessage {
		h.note("we decide %s: %s", d.Action.Kind, d.Action.Message)
	}
	h.lastMessage, h.shownReason = d.Action.Message, d.Action.Reason
	h.check(cmp.Or(h.brokenAdviceRule(d.Action.Why), h.brokenRule(d.Action)), d.Action.Message)
	if h.pending = nil; d.Action.Changes() {
		h.pending, h.decidedOn = &d.Action, h.spec
	}
	return d
}

// reconcile takes the pending step, or decides on one. Whatever happens between the two makes the decision stale.
func (h *history) reconcile(g glitch) {
	if h.pending == nil {
		h.decide(g)
	} else {
		h.act()
	}
}

// report decides on the last probe, however old. A step or a new refusal needs a fresh probe.
func (h *history) report() {
	if h.pending != nil || h.lastProbe == nil {
		return
	}
	facts, p := h.keepUp()
	if action := decision.Decide(facts, p, *h.lastProbe, h.jobs()).Action; action.Changes() || action.IsNewRefusal(h.shownReason) {
		h.decide(glitch{})
	} else {
		h.shownReason = action.Reason
		h.check(h.brokenAdviceRule(action.Why), action.Message)
	}
}

func (h *history) act() {
	if action := h.pending; action != nil {
		h.pending = nil
		h.note("WE ACT: %s", action.Kind)
		h.harmless(string(action.Kind), func() { h.perform(*action) })
	}
}

// perform does what the controller's actions would.
func (h *history) perform(a decision.Action) {
	if a.Kind == plan.Found {
		// Every trace of an earlier cluster is lost, so this one is another.
		h.initialized, h.adopted, h.servers = false, false, nil
		for purpose := range kubeconfig {
			if !h.secrets[purpose].exists() {
				h.generate(purpose)
			}
		}
	}
	if a.Birth != nil {
		h.storeBirth(a.Birth)
	}
	if a.Record != nil {
		h.storeOperations(*a.Record)
	}
	machine, member := h.machine(a.Machine), h.member(a.Member.ID)
	if a.Evicts && member != nil {
		member.evicted = true
	}
	switch a.Kind {
	case plan.Found, plan.CreateMachine:
		h.create(a)
	case plan.DeleteMachine:
		if machine != nil {
			machine.deleting = true
		}
	case plan.ReleaseHook:
		if machine != nil {
			machine.hooked = false
		}
	case plan.DeleteAll:
		for _, s := range h.where((*server).known) {
			s.deleting, s.hooked = true, false
		}
	case plan.ExcludeNode:
		if machine != nil {
			h.exclude(machine)
		}
	case plan.MoveLeader:
		if s := h.member(a.Successor.ID); s != nil && s.serves() && h.hasQuorum() {
			h.elect(s)
			h.probes.LeaderMoved()
		}
	case plan.RemoveMember:
		if member != nil && h.fallback {
			member.removalRequested = h.takesWrites()
		} else if member != nil && h.etcdRemoves(member) {
			h.removeMember(member)
		}
	case plan.DisarmAlarm:
		h.alarms = slices.DeleteFunc(slices.Clone(h.alarms), func(alarm plan.Alarm) bool { return alarm == a.Alarm })
	case plan.DeleteNodes:
		h.staleNodes = slices.DeleteFunc(h.staleNodes, func(n plan.Node) bool { return slices.Contains(a.Nodes, n.Name) })
	case operation.CheckSnapshot, operation.SaveSnapshot:
		h.startJob(a.Work)
	case update.StoreRecord, update.RunJob, update.Start:
		h.stepUpdate(a)
	case decision.SettleVersion:
		if h.versionChange = nil; a.Version != "" {
			h.version, _ = k3sversion.Parse(a.Version)
			h.versionFor = ""
		}
	}
}

func (h *history) create(a decision.Action) {
	s := h.addServer(a.FailureDomain)
	s.trialRun, s.joinAt = a.TrialRun, a.JoinAt
	if like := h.find(func(other *server) bool { return other.name == a.Like }); like != nil {
		s.config, s.version, s.template = like.config, like.version, like.template
		s.objects = s.holds()
	}
	if a.Restore != nil {
		if s.restores = a.Restore.ID; h.reusesHosts {
			s.host = reusedHost
		}
	}
}

// operationOf tells series of attempts apart. New inputs start a new one.
func (s spec) operationOf(work operation.Work) string {
	if work.SnapshotPrefix == "pre-upgrade" {
		return fmt.Sprint("upgrade to ", s.version, s.edits)
	}
	return fmt.Sprint("restore ", s.edits)
}

func (h *history) startJob(work operation.Work) {
	h.job, h.work, h.workVersion = operation.Job{Key: work.Key, Running: true}, work, h.decidedOn.version.String()
	a := &h.attempts
	if name := h.decidedOn.operationOf(work); a.operation != name {
		a.operation, a.count = name, 0
	}
	a.count, a.last, a.keys = a.count+1, h.now, append(a.keys, work.Key)
}
