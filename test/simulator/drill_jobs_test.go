package simulator

import (
	"slices"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/internal/procedure"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
)

// procedureAttempt is the manager's background job for a step of an operation.
type procedureAttempt struct {
	job procedure.Job
	op  procedure.Operation
	// starts is true until the job has used its leave to have a server begin.
	starts bool
}

const noAnswer = "the cluster does not answer"

// tryJob has the job try once, and reports whether that may have changed anything.
func (d *drill) tryJob() bool {
	a := &d.attempt
	if !a.job.Running {
		return false
	}
	switch a.job.Problem, a.job.Running = "", false; a.op.Kind {
	case procedure.RestoreInPlace:
		result, answered := d.restoreJob(a)
		a.job.Node, a.job.Running = result, !answered
	case procedure.Recover:
		result, answered := d.resetJob(a)
		a.job.Node, a.job.Running = result, !answered
	case procedure.MigrateToEtcd:
		d.migrationJob(a.op, &a.job)
	default:
		d.rotationJob(a.op, &a.job)
	}
	d.note("the job of %s: %+v", a.op.Step, a.job)
	return a.job.Problem == ""
}

func (d *drill) rotationJob(op procedure.Operation, job *procedure.Job) {
	if op.Step == procedure.SwitchToken && d.ring.Next.Passwords[credentials.ServerToken] == d.password() {
		return
	}
	switch op.Step {
	case procedure.StoreNextValues:
		if err := d.storeNextValues(op.Kind); err != nil {
			job.Failure, job.Final = err.Error(), true
		}
		return
	case procedure.ClearNextValues:
		if op.Kind == procedure.RotateCA {
			d.ring.Next.Authorities, d.ring.Transition = nil, nil
		} else {
			d.ring.Next.Passwords = nil
		}
	case procedure.StoreToken:
		job.Running = !d.storePassword()
	case procedure.StoreBothCAs:
		d.storeAuthorities(d.ring.Transition)
	case procedure.StoreNewCA:
		d.storeAuthorities(d.ring.Next.Authorities)
	case procedure.SwitchCluster:
		d.endpoint = op.Endpoint.Host
	default:
		if s := d.answering(); s == nil {
			job.Failure = noAnswer
		} else {
			d.askK3s(s, op, job)
		}
	}
	if job.Failure == "" {
		d.touch()
	}
}

func (d *drill) askK3s(s *server, op procedure.Operation, job *procedure.Job) {
	next := d.ring.Next.Passwords[credentials.ServerToken]
	accepted := s.k3s.runs.password == d.password()
	switch op.Step {
	case procedure.ReissueServingCert:
		d.store.servingCA = d.secretCAs()
		return
	case procedure.CheckEndpoint:
		if d.nextEndpointDown || !slices.Contains(d.store.servingNames, op.Endpoint.Host) {
			job.Failure = noAnswer
		}
		return
	case procedure.SwitchToken:
		accepted = accepted || s.k3s.runs.password == next
	}
	if !accepted {
		job.Failure = "k3s refuses the server token"
		return
	}
	switch op.Step {
	case procedure.SwitchToken:
		d.save(s)
		d.store.password = next
	case procedure.AddCA:
		d.save(s)
		d.store.cas = d.rootsOf(d.ring.Transition[credentials.ServerCA])
	case procedure.DropOldCA:
		d.expect(!slices.ContainsFunc(d.nodes(), func(s *server) bool {
			return s.hasJoined() && !s.dead && !s.deleting && !s.k3s.runs.cas.accepts(d.nextCAs())
		}),
			"dropped the old CA before every node had the new one")
		d.expect(len(d.strangers) == 0, "dropped the old CA beside a Node that no plan reaches")
		d.save(s)
		d.store.cas = d.nextCAs()
	default:
		ask, done := procedure.NextEncryptionStage(op.Step, d.encryptionStages())
		if ask != "" && !d.enterStage(s, ask) {
			job.Failure, job.Final = "k3s refuses the stage "+string(ask), true
		}
		job.Running = !done && job.Failure == ""
	}
}

// restoreJob does not answer while a node that it needs is out of reach.
func (d *drill) restoreJob(a *procedureAttempt) (_ nodeplan.Result, answered bool) {
	op := a.op
	reach := func(server procedure.Server) *server {
		if s := d.machine(server.Machine); d.reaches(s) {
			return s
		}
		a.job.Problem = "its host does not answer"
		return nil
	}
	if op.Step == procedure.PrepareOthers || op.Step == procedure.RejoinOthers {
		return d.othersJob(op, reach)
	}
	s, id, starts := reach(op.Restore.Server), op.PlanID(op.Restore.Server), a.starts
	switch a.starts = false; {
	case s == nil, s.k3s.work != nil:
		return nodeplan.Result{}, false
	case s.results[id].State.Ended():
		return s.results[id], true
	case op.Step == procedure.CheckSnapshot && op.Snapshot == damaged:
		return nodeplan.Result{State: nodeplan.Refused, Message: "The snapshot is damaged"}, true
	case op.Step == procedure.CheckSnapshot:
		d.orders[id] = nodeplan.Plan{ID: id, Datastore: op.RestorePlan(d.birth.Fixed.Datastore(), d.version.String(), d.ring.ForRestore(d.values), nil)}
	case starts:
		d.expect(d.orders[id].Datastore != nil, "began a restore whose check had failed")
		d.begin(s, d.orders[id])
		return nodeplan.Result{}, false
	}
	return nodeplan.Result{State: nodeplan.Staged, Revision: d.restoredRevision(d.orders[id].Datastore.Restore), Member: s.memberName()}, true
}

func (d *drill) othersJob(op procedure.Operation, reach func(procedure.Server) *server) (result nodeplan.Result, answered bool) {
	for n, other := range op.Restore.Others {
		if op.Step == procedure.RejoinOthers && d.machine(other.Machine) == nil {
			continue
		}
		s, id := reach(other), op.PlanID(other)
		switch {
		case s == nil:
			return result, false
		case op.Step == procedure.RejoinOthers && s.awaitsRemoval() && op.Restore.Failure != "":
			d.finish(s, nodeplan.Undone)
		case op.Step == procedure.RejoinOthers && s.awaitsRestoreWhileDown() && op.Restore.Failure != "":
			s.k3s.held = false
			d.finish(s, nodeplan.Undone)
		case op.Step == procedure.RejoinOthers && s.k3s.work != nil:
			return result, false
		case op.Step == procedure.RejoinOthers:
		case s.results[id].State.Ended():
			return s.results[id], true
		case s.k3s.work != nil && s.k3s.work.ID != id:
			return nodeplan.Result{State: nodeplan.Refused, Message: "Another plan runs"}, true
		case s.k3s.work == nil:
			d.begin(s, nodeplan.Plan{ID: id, Datastore: op.RejoinPlan(n)})
			return result, false
		default:
			result.State = nodeplan.Running
		}
	}
	return result, true
}
