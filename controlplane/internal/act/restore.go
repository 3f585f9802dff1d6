package act

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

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
		return j.prepareOthers(ctx)
	case procedure.RestoreSnapshot:
		return j.onServer(server, func(session carrier.Session) nodeplan.Result { return session.Apply(ctx, j.starts) })
	case procedure.RejoinOthers:
		return nodeplan.Result{}, j.rejoinOthers(ctx)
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

// prepareOthers stops at the first server that does not wait for the restore.
func (j procedureJob) prepareOthers(ctx context.Context) (result nodeplan.Result, err error) {
	for n, other := range j.op.Restore.Others {
		result, err = j.onServer(other, func(session carrier.Session) nodeplan.Result {
			if staged := session.Stage(ctx, j.datastoreOrder(other, j.op.RejoinPlan(n))); staged.State != nodeplan.Staged {
				return staged
			}
			return session.Begin(ctx)
		})
		if err != nil || result.State != nodeplan.Running {
			result.Message = fmt.Sprintf("Machine %s would not join again: %s", other.Machine, result.Message)
			break
		}
	}
	return result, err
}

// rejoinOthers asks them all at once, so that one which does not answer keeps no other waiting.
func (j procedureJob) rejoinOthers(ctx context.Context) error {
	var others errgroup.Group
	for _, other := range j.op.Restore.Others {
		if j.Server(other.Machine) == nil {
			continue
		}
		others.Go(func() error {
			_, err := j.onServer(other, func(session carrier.Session) nodeplan.Result {
				if j.op.Restore.Failure != "" {
					session.CallOff(ctx)
				}
				if result := session.Apply(ctx, false); result.State.Ended() {
					return result
				}
				return session.Cancel(ctx)
			})
			return err
		})
	}
	return others.Wait()
}
