package decision

import (
	"cmp"
	"slices"

	"github.com/kthrees/cluster-api-k3s/internal/maintenance"
	"github.com/kthrees/cluster-api-k3s/internal/update"
	"github.com/kthrees/cluster-api-k3s/pkg/birth"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// Updates is how the work on running nodes stands.
type Updates struct {
	// InUse is false for a cluster that has never asked for such work.
	InUse bool
	// Next is that work's next step, even if another comes first.
	Next update.Step
	// Drift gives, by server, how it differs from the spec. State has only what replaces a server.
	Drift map[string][]string
	// ExpectsSilence is true while a server may be away because it restarts.
	ExpectsSilence bool
	// Deferral is set outside the maintenance windows, and under a hold.
	Deferral *maintenance.Deferral
}

// UsesUpdates reports whether the nodes' record is kept.
func (f *Facts) UsesUpdates() bool {
	return f.Managed() && (f.Updates.Policy.InUse() || f.Secrets.Updates != nil)
}

// NodeCluster is what a running node's files depend on.
func NodeCluster(f *Facts, record *birth.Record) k3sconfig.Cluster {
	cluster := k3sconfig.Cluster{Endpoint: f.Cluster.Endpoint}
	if record != nil {
		cluster.Network, cluster.Born, cluster.Adopted = record.Network, record.Fixed, record.Origin == birth.Adopted
	}
	return cluster
}

// deferReplacement lets a repair outside the window bring no new version, if a running server can be copied.
func (d *Decision) deferReplacement(f *Facts) {
	if d.Updates.Deferral = maintenance.Defer(f.Maintenance, f.Now); d.Updates.Deferral == nil {
		return
	}
	if d.State.Deferral = (&plan.Hold{Why: d.Updates.Deferral.Why}); f.UpgradePending() {
		d.State.Deferral.Like = f.ServerToCopy()
	}
}

// assessNodes judges the running nodes, and leaves to the plan only the servers that are to be replaced.
func (d *Decision) assessNodes(f *Facts, job update.Job) (*update.Situation, []update.Need) {
	in := &update.Situation{Facts: f.Updates, State: &d.State, Job: job, Cluster: NodeCluster(f, d.Birth), InvalidSpec: cmp.Or(d.CannotUpdate, d.UnsafeEtcdUpgrade)}
	if d.Updates.Deferral != nil {
		in.Deferral = &d.Updates.Deferral.Why
	}
	needs := in.Needs()
	for i := range d.State.Machines {
		m := &d.State.Machines[i]
		if !in.Policy.Servers || d.neverRan(f, m) {
			continue
		}
		m.Outdated = nil
		if j := slices.IndexFunc(needs, func(n update.Need) bool { return n.Name == m.Name }); j >= 0 && in.Policy.AllowReplacement {
			m.Outdated = needs[j].NewHost
		}
	}
	return in, needs
}

// neverRan reports whether a server is known to hold nothing, so that replacing it loses nothing.
func (d *Decision) neverRan(f *Facts, m *plan.Machine) bool {
	_, recorded := f.Updates.Record.Nodes[m.Name]
	known := d.State.NodesUnreadable == nil && d.CannotRecordUpdates == nil && !slices.ContainsFunc(d.State.Etcd.Members, func(m plan.Member) bool { return m.Machine == "" })
	member := d.State.MemberOf(m.Name)
	return !d.Initialized || (known && !recorded && m.Node == "" && (member == nil || member.Node == ""))
}

// withUpdates chooses between the plan's Action and the next step on a running node. Repairs and scaling go first,
// but not while a server restarts.
func (d *Decision) withUpdates(f *Facts, action Action, in *update.Situation, needs []update.Need) Action {
	next := d.nextUpdate(f, in, needs)
	d.Updates.Next, d.Updates.ExpectsSilence = next, in.ExpectsSilence()
	underWay := in.Record.Current != nil && !next.Idle && next.Reason != update.UpdateOverdueReason
	switch {
	case next.Kind == plan.Rest, d.Restoring && (action.Changes() || next.Kind != update.StoreRecord):
		return action
	case action.Changes() && !in.HoldsServers():
		return action
	case action.Changes(), action.Kind == plan.Rest, next.Changes():
		return updating(next)
	case action.Held:
		return action
	case underWay, action.Deferred && !next.Expected:
		return updating(next)
	}
	return action
}

func (d *Decision) nextUpdate(f *Facts, in *update.Situation, needs []update.Need) update.Step {
	obstacle := d.CannotRecordUpdates
	if f.Birth == nil {
		obstacle = cmp.Or(d.Credentials, plan.Awaiting(plan.WaitingForFirstServerReason, "The cluster has no server yet"))
	}
	if obstacle == nil {
		if step, ok := in.Settle(needs); ok {
			return step
		}
	}
	next := in.Next(needs)
	if obstacle = cmp.Or(obstacle, d.CannotProbe); obstacle != nil && (next.Kind != plan.Rest || d.CannotRecordUpdates != nil) {
		return update.Step{Action: plan.Action{Kind: plan.Wait, Why: *obstacle}}
	}
	return next
}

func updating(step update.Step) Action {
	action := planned(step.Action)
	action.Updates, action.Idle = step.Record, step.Idle
	return action
}
