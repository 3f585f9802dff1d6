package decision

import (
	"cmp"
	"slices"

	"github.com/kthrees/cluster-api-k3s/internal/maintenance"
	"github.com/kthrees/cluster-api-k3s/internal/preflight"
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
	return f.Managed() && (f.Updates.Policy.InUse() || f.Secrets.Updates != nil || f.UsesProcedures() || f.Link.inUse())
}

// KeepsItsServers reports whether no server can be made or replaced, since all of them run and are updated only in place.
func (f *Facts) KeepsItsServers() bool {
	mayGo := func(s preflight.Server) bool { return s.Node == "" || s.Rejected || s.Deleting }
	return f.Updates.Policy.Servers && !f.Updates.Policy.AllowReplacement && len(f.Servers) == f.Spec.Replicas && !slices.ContainsFunc(f.Servers, mayGo)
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
	in.LinkChanges = f.linkChanges()
	if d.Updates.Deferral != nil {
		in.Deferral = &d.Updates.Deferral.Why
	}
	d.excuseRestarts(in.Record)
	d.reserveNodes(f, in)
	// A server too many would have one that runs deleted, should the outdated one come up meanwhile.
	if in.Policy.Servers && !in.Policy.AllowReplacement {
		d.State.Spec.MaxSurge = 0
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

// excuseRestarts keeps a new server from being evicted as one that flaps, for restarts that we have asked for.
func (d *Decision) excuseRestarts(record update.Record) {
	for i := range d.State.Etcd.Members {
		if member := &d.State.Etcd.Members[i]; record.Nodes[member.Machine].Restarted {
			member.History.Drops, member.History.Elections = 0, 0
		}
	}
}

// neverRan reports whether a server is known to hold nothing, so that replacing it loses nothing. The plan replaces none while Nodes cannot be read.
func (d *Decision) neverRan(f *Facts, m *plan.Machine) bool {
	_, recorded := f.Updates.Record.Nodes[m.Name]
	known := d.CannotRecordUpdates == nil && !slices.ContainsFunc(d.State.Etcd.Members, func(m plan.Member) bool { return m.Machine == "" })
	member := d.State.MemberOf(m.Name)
	return !d.Initialized || (known && !recorded && m.Node == "" && (member == nil || member.Node == "") && !d.State.Serves(*m))
}

// withUpdates chooses between the plan's Action and the next step on a running node. Repairs and scaling go first,
// but not while a server restarts.
func (d *Decision) withUpdates(action Action, in *update.Situation) Action {
	next := d.Updates.Next
	// The plan's refusals name the remedy for an outage, so only a restart may hide one.
	explainsWait := in.ExpectsSilence() || (in.Record.Current != nil && !next.Idle && action.Expected)
	switch {
	case next.Kind == plan.Rest, d.Restoring && (action.Changes() || next.Kind != update.StoreRecord):
		return action
	case action.Changes() && !in.HoldsServers() && !d.mayHideRestart():
		return action
	case action.Changes(), action.Kind == plan.Rest, next.Changes():
		return updating(next)
	case action.Held:
		return action
	case next.Held, explainsWait, action.Deferred && !next.Expected:
		return updating(next)
	}
	return action
}

// mayHideRestart reports whether a record that cannot be read may say that no server can come or go.
// A mark ends at its deadline, and the only server may put its datastore back after that.
func (d *Decision) mayHideRestart() bool {
	servers := d.State.Machines
	return d.CannotRecordUpdates != nil && (len(servers) == 1 || slices.ContainsFunc(servers, func(m plan.Machine) bool { return m.Busy }))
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
