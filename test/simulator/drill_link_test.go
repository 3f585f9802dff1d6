package simulator

import (
	"regexp"
	"slices"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/internal/preflight"
	"github.com/kthrees/cluster-api-k3s/internal/probe"
	"github.com/kthrees/cluster-api-k3s/internal/procedure"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// siteLink is the link of a drill's site. Its nodes have theirs from the start, unless the exercise is to bring it.
type siteLink struct {
	linked, routed, cut bool
	// unlinked names the nodes that do not run the link's present revision.
	unlinked map[string]bool
	// bootsUnlinked is true if a new server fails to fetch kthrees-node. born gives when each of those was first seen.
	bootsUnlinked bool
	born          map[string]time.Time
}

func withLink(d *drill) { d.linked, d.routed = true, true }

// hasLink is also true while the node's k3s is down. A host that is cut off from its site is cut off from the gateway too.
func (w *world) hasLink(s *server) bool {
	return s != nil && w.linked && !w.cut && s.hasPower() && !s.cutOff && s.hasUserData && !s.released() && !w.unlinked[s.name]
}

func (d *drill) addLinkFacts(f *decision.Facts) {
	if !d.linked {
		return
	}
	f.Link = decision.LinkFacts{Enabled: true, Routed: d.routed, GatewayInstalled: true, GatewayRuns: true, GatewayChanged: d.began.Add(-time.Hour), Revision: "present"}
	f.Secrets.Link = &preflight.Secret{Owner: preflight.ControlPlane}
	for _, s := range d.nodes() {
		if d.bootsUnlinked && d.born[s.name].IsZero() {
			d.born[s.name], d.unlinked[s.name] = d.now, true
		}
		f.Link.Nodes = append(f.Link.Nodes, decision.LinkedNode{
			Machine: s.name, Server: !s.worker, Deleting: s.deleting, HasNode: s.hasNode, HeardFrom: s.hasNode && s.reportedUp,
			Registered: true, Up: d.hasLink(s), Current: true, Lost: d.lastAnswer,
		})
		if d.unlinked[s.name] {
			f.Link.Nodes[len(f.Link.Nodes)-1].Lost = d.born[s.name]
		}
	}
	if !d.routed && f.RoutesThroughLink() {
		d.expect(d.count(func(s *server) bool { return s.up() && staying(s) && s.reportedUp && d.unlinked[s.name] }) == 0, "gave up the direct route before every server had its link")
		d.routed, f.Link.Routed = true, true
	}
}

// overLink gives what a probe finds through the gateway, in the place of what it would at the endpoint.
func (d *drill) overLink(f *decision.Facts, direct probe.Result) probe.Result {
	if !d.routed {
		return direct
	}
	result := direct
	if d.count(d.hasLink) == 0 {
		why := plan.Because(plan.APIServerUnreachableReason, "No answer")
		result = probe.Result{Started: d.now, Finished: d.now, HadMachines: direct.HadMachines, NodesUnreadable: why, Etcd: plan.Etcd{Unreadable: why, Outage: plan.NoAnswer}}
	}
	if result.NodesUnreadable != nil && result.HadMachines {
		result.Site = &probe.Site{Reports: map[string]probe.NodeReport{}}
		for _, name := range f.Link.NodesToAsk() {
			result.Site.Reports[name] = probe.NodeReport{Serves: direct.NodesUnreadable == nil && d.node(name).up()}
		}
	}
	return result
}

var destructiveAdvice = regexp.MustCompile(`(?i)delete|clusterctl k3s re(cover|store)|spec\.restore`)

// brokenLinkRule names what is done or advised for a site that is only out of reach, or gives "".
func (d *drill) brokenLinkRule(a decision.Action) string {
	switch {
	case a.Reason == decision.SiteOfflineReason && slices.ContainsFunc(d.nodes(), d.hasLink):
		return "called a site offline that answers"
	case a.Kind == plan.RemoveMember && d.bootsUnlinked && d.count(func(s *server) bool { return s.serves() && d.hasLink(s) && s.name != a.Member.Machine }) == 0:
		return "removed the only server that carries the tunnel"
	case !d.cut || !d.routed || d.restoring():
	case slices.Contains([]plan.Kind{plan.DeleteMachine, plan.DeleteAll, plan.CreateMachine, plan.ReleaseHook, procedure.DeleteLost}, a.Kind),
		a.Record != nil && a.Record.Running() != nil && d.request.SaveCurrent:
		return "changed the servers of a site that is only out of reach"
	case a.Kind == plan.Wait && a.Reason != procedure.WaitingForResetReason && destructiveAdvice.MatchString(a.Message):
		return "advised something destructive for a site that is only out of reach"
	case a.Kind == plan.Wait && a.Reason != decision.SiteOfflineReason && !d.awaitsReset() && !d.isRestoreAsked():
		return "did not say that the site is out of reach"
	}
	return ""
}

func (d *drill) awaitsReset() bool {
	return d.ledger.Running() != nil && d.ledger.Running().AwaitsReset()
}

// resetJob is the survivor's part in a recovery over the link. It refuses while it has a quorum, as kthrees-node does.
func (d *drill) resetJob(a *procedureAttempt) (_ nodeplan.Result, answered bool) {
	s, id := d.machine(a.op.Machine), a.op.PlanID(a.op.Restore.Server)
	switch {
	case !d.hasLink(s):
		a.job.Problem = "its link is down"
		return nodeplan.Result{}, false
	case s.results[id].State.Ended():
		return s.results[id], true
	case !a.starts || !d.now.Before(a.op.Restore.StartBy):
		return nodeplan.Result{State: nodeplan.Unknown}, true
	case d.hasQuorum():
		return nodeplan.Result{State: nodeplan.Refused, Message: "It has a quorum"}, true
	}
	d.expect(d.now.Sub(d.askedAt) < 2*plan.Lasting, "reset etcd long after a person had asked for that")
	d.touch()
	d.reset(s)
	s.k3s.work = &work{Plan: nodeplan.Plan{ID: id}}
	d.finish(s, nodeplan.Succeeded)
	return nodeplan.Result{}, false
}

// damageData keeps k3s from starting on any server, until that has other data.
func damageData(d *drill) {
	withLink(d)
	for _, s := range d.servers {
		s.k3s.stopped, s.k3s.damaged = true, true
	}
}

func gainLink(d *drill) {
	d.linked, d.unlinked = true, map[string]bool{}
	for _, s := range d.nodes() {
		d.unlinked[s.name] = true
	}
}

func replaceByUnlinkedServer(d *drill) {
	withLink(d)
	d.bootsUnlinked, d.unlinked, d.born = true, map[string]bool{}, map[string]time.Time{d.servers[0].name: d.began}
	hostIsOutdated.strike(d)
}

var (
	linkIsCut = &mishap{name: "the link is cut for an hour", strike: func(d *drill) {
		d.cut = true
		d.after(time.Hour, func() { d.cut = false })
	}}
	restoreIsAskedForInVain = &mishap{name: "a restore onto new servers is asked for, and taken back before the link returns", strike: func(d *drill) {
		d.ask(older, true)
		d.after(30*time.Minute, func() { d.request = nil })
	}}
	linkMishaps = []*mishap{managerCrashes, siteReboots, managerIsAway, linkIsCut}
)

func hasEveryLink(d *drill) bool {
	return d.routed && !slices.ContainsFunc(d.nodes(), func(s *server) bool { return !d.hasLink(s) })
}
