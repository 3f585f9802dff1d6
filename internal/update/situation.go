package update

import (
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/nodechange"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// Facts is what the management cluster holds about a cluster's nodes. All but Policy is empty unless that is in use or a record exists.
type Facts struct {
	Policy Policy
	Record Record
	// Machines lists the servers first, each group from oldest to newest.
	Machines []Machine
	// ExemptAll is true while an operation may take the API away.
	ExemptAll bool
}

// Machine is a server or a worker.
type Machine struct {
	Name   string
	Server bool
	// Node is empty until Cluster API has found it. Alive is true while Cluster API hears from it.
	Node            string
	Alive, Deleting bool
	HasUserData     bool
	// Expiry is that of its certificates.
	Expiry          time.Time
	ExpiryEstimated bool

	// Objects is what the Machine and its KThreesConfig say. Its sources are those of the user data, and are read only until the node is recorded.
	Objects nodechange.Revision
	// Overwritten is true while Cluster API has put the wanted spec of a worker in those objects.
	Overwritten bool

	// Wanted is the spec that the node should hold. It is nil for a worker whose update Cluster API has not asked for.
	Wanted *Target
	// Refreshed is the spec that the node holds. It is nil unless sources are followed.
	Refreshed *Target
	// Template and Due say why a server needs a new host, as nodechange.HostDrift does.
	Template, Due []string

	// Marks are those that we have put on the Machine.
	Marks Marks
	// UserExempt is true if the user has exempted it from health checks.
	UserExempt bool
}

// Target is a spec with the present content of its sources.
type Target struct {
	nodechange.Revision
	// Problem is why a source cannot be read.
	Problem string
}

// Job is the background job of the cluster's update, as this process knows it.
type Job struct {
	Key string
	// Result is nil until the job has ended.
	Result *nodeplan.Result
	// Progress is what it does, and Problem why its last try failed.
	Progress, Problem string
}

// Situation is all that the next step depends on.
type Situation struct {
	Facts
	State   *plan.State
	Job     Job
	Cluster k3sconfig.Cluster
	// InvalidSpec is why the servers may not get the spec, and Deferral why no work may begin now.
	InvalidSpec, Deferral *plan.Why
	// Reserved is true while an operation runs. Nodes then get nothing but its Task, which may be nil.
	Reserved bool
	Task     *Task
	// KeepsRenewing lets certificates be renewed all the same, since an operation may wait for months for a node that is offline.
	KeepsRenewing bool
	// LinkChanges gives, by Machine, the revision of the link that its node should be given.
	LinkChanges map[string]string
}

func (in *Situation) machine(name string) *Machine {
	for i := range in.Machines {
		if in.Machines[i].Name == name {
			return &in.Machines[i]
		}
	}
	return nil
}

// nodeOf prefers the probe's word on a server, since Cluster API's lags behind a restart and is lost in a move.
func (in *Situation) nodeOf(m *Machine) (name string, alive bool) {
	if server := in.State.Machine(m.Name); server != nil {
		if member := in.State.MemberOf(m.Name); server.Node == "" && member != nil {
			return member.Node, member.NodeReady
		}
		return server.Node, server.Alive
	}
	return m.Node, m.Alive
}

// The reasons of an update's steps and waits. docs/conditions.md gives the remedy for each.
const (
	UpdatingReason       = "UpdatingInPlace"
	NeedsNewHostReason   = "NeedsNewHost"
	NodeUnreachedReason  = "NodeUnreached"
	UpdateRefusedReason  = "UpdateRefused"
	UpdateUndoneReason   = "UpdateUndone"
	UpdateFailedReason   = "UpdateFailed"
	UpdateOverdueReason  = "UpdateOverdue"
	RecordingNodesReason = "RecordingNodes"
	// RestartingServerReason is that of NodesUpdated while a server may be away for its update. No alert fires then.
	RestartingServerReason = "RestartingServer"
)

// The kinds of step.
const (
	// StoreRecord only stores the record.
	StoreRecord plan.Kind = "StoreUpdateRecord"
	// RunJob stores the record if there is a new one, and starts the job of the Current update's phase. It never has a node begin.
	RunJob plan.Kind = "RunUpdateJob"
	// Start is RunJob for the one step that has the node begin.
	Start plan.Kind = "StartUpdate"
)

// Step is the next step, or what it waits for.
type Step struct {
	plan.Action
	// Record is to be stored. It is nil if the stored one stays.
	Record *Record
	// Idle is true for a Wait that only an edit, an event or the clock can end.
	Idle bool
}

func waitFor(why *plan.Why) Step { return Step{Action: plan.Action{Kind: plan.Wait, Why: *why}} }

func idleFor(why *plan.Why) Step {
	step := waitFor(why)
	step.Idle = true
	return step
}

func (in *Situation) store(kind plan.Kind, record Record, why *plan.Why) Step {
	record.dropUnused(in.State.Now)
	step := Step{Record: &record, Action: plan.Action{Kind: kind, Why: *why}}
	if record.Current != nil && kind != StoreRecord {
		step.Machine = record.Current.Machine
	}
	return step
}

func prefixed(sentence string, why *plan.Why) *plan.Why {
	return &plan.Why{Reason: why.Reason, Message: sentence + ". " + why.Message, Expected: why.Expected}
}
