package act

import (
	"context"
	"fmt"

	"github.com/kthrees/cluster-api-k3s/internal/bucket"
	"github.com/kthrees/cluster-api-k3s/internal/carrier"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/internal/procedure"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
)

// restore does the work on the nodes for one step of a restore in place.
func (j procedureJob) restore(ctx context.Context) (nodeplan.Result, error) {
	switch server := j.op.Restore.Server; j.op.Step {
	case procedure.CheckSnapshot:
		order, err := j.restoreOrder(ctx)
		if err != nil {
			return nodeplan.Result{}, err
		}
		return j.onServer(server, func(session carrier.Session) nodeplan.Result { return session.Stage(ctx, order) })
	case procedure.PrepareOthers:
		return j.onOthers(nodeplan.Running, func(session carrier.Session, n int) nodeplan.Result {
			if result := session.Stage(ctx, j.datastoreOrder(j.op.Restore.Others[n], j.op.RejoinPlan(n))); result.State != nodeplan.Staged {
				return result
			}
			return session.Begin(ctx)
		})
	case procedure.RestoreSnapshot:
		return j.onServer(server, func(session carrier.Session) nodeplan.Result { return session.Apply(ctx, j.starts) })
	case procedure.RejoinOthers:
		return j.onOthers("", func(session carrier.Session, _ int) nodeplan.Result {
			if j.op.Restore.Failure != "" {
				session.Cancel(ctx)
			}
			result := session.Apply(ctx, false)
			if !result.State.Ended() {
				return session.Cancel(ctx)
			}
			return result
		})
	}
	return nodeplan.Result{}, fmt.Errorf("%s is no job", j.op.Step)
}

func (j procedureJob) restoreOrder(ctx context.Context) (_ carrier.Order, err error) {
	var from *nodeplan.Source
	if j.op.Machine == "" {
		if j.Place == nil {
			return carrier.Order{}, j.Facts.Failures.S3
		}
		if from, err = (*bucket.Folder)(j.Place).Source(ctx, j.op.Snapshot, j.op.Timeout()); err != nil {
			return carrier.Order{}, err
		}
	}
	server := j.op.Restore.Server
	version := k3sversion.Canonical(j.Server(server.Machine).Spec.Version)
	return j.datastoreOrder(server, j.op.RestorePlan(j.servers.Datastore, version, j.Keyring.ForRestore(j.CurrentValues()), from)), nil
}

func (j procedureJob) datastoreOrder(server procedure.Server, work *nodeplan.Datastore) carrier.Order {
	return carrier.Order{Plan: nodeplan.Plan{
		Format: nodeplan.Format, ID: j.op.PlanID(server), Server: true, NodeName: server.Node, Endpoint: k3sconfig.EndpointURL(j.Facts.Cluster.Endpoint),
		Adopted: j.isAdopted(), Datastore: work, TimeoutSeconds: int(j.Facts.Updates.Policy.Timeout.Seconds()),
	}}
}

func (j procedureJob) onServer(server procedure.Server, work func(carrier.Session) nodeplan.Result) (nodeplan.Result, error) {
	by := anyWay
	if j.op.Restore.Down {
		by = linkOnly
	}
	session, end, err := j.openSession(carrier.Session{Node: server.Node, PlanID: j.op.PlanID(server), Attempt: j.op.Attempt, Report: j.report}, server.Machine, by)
	if err != nil {
		return nodeplan.Result{}, err
	}
	defer end()
	return work(session), nil
}

// onOthers stops at the first server whose answer is not the wanted one, unless that is empty.
func (j procedureJob) onOthers(wanted nodeplan.State, work func(carrier.Session, int) nodeplan.Result) (result nodeplan.Result, err error) {
	for n, other := range j.op.Restore.Others {
		if j.Server(other.Machine) == nil && wanted == "" {
			continue
		}
		result, err = j.onServer(other, func(session carrier.Session) nodeplan.Result { return work(session, n) })
		if err != nil || (wanted != "" && result.State != wanted) {
			result.Message = fmt.Sprintf("Machine %s would not join again: %s", other.Machine, result.Message)
			break
		}
	}
	return result, err
}
