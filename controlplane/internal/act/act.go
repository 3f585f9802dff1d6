// Package act carries out decisions. Each step can be cut off at any point, and taken again.
package act

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kthrees/cluster-api-k3s/controlplane/internal/desired"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/jobs"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/observe"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/workload"
	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/internal/operation"
	"github.com/kthrees/cluster-api-k3s/internal/procedure"
	"github.com/kthrees/cluster-api-k3s/internal/update"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// Actor writes to the management cluster and to workload clusters.
type Actor struct {
	Client   client.Client
	Live     client.Client
	Recorder events.EventRecorder
	Prober   *workload.Prober
	Jobs     *jobs.Runner
	// NodePrograms is the directory that holds kthrees-node for each architecture.
	NodePrograms string
}

// scope is an Actor at work on one observed control plane.
type scope struct {
	*Actor
	*observe.Observation
	servers desired.Servers
	request ctrl.Request
}

func (a *Actor) scope(o *observe.Observation, p decision.Preflight) scope {
	return scope{
		Actor: a, Observation: o, request: ctrl.Request{NamespacedName: client.ObjectKeyFromObject(o.ControlPlane)},
		servers: desired.Servers{ControlPlane: o.ControlPlane, Cluster: observe.ClusterNameOf(o.ControlPlane), Spec: &o.Facts.Spec, Datastore: p.Datastore},
	}
}

// Step takes the Decision's Action. target is the one that its probe used.
func (a *Actor) Step(ctx context.Context, o *observe.Observation, d *decision.Decision, target workload.Target) (err error) {
	s, action := a.scope(o, d.Preflight), d.Action
	var created string
	switch action.Kind {
	case plan.Found:
		created, err = s.createFirstServer(ctx, action)
	case plan.CreateMachine:
		created, err = s.createServer(ctx, action.Action)
	case plan.MarkInitialized, decision.RecordRequest:
		err = s.storeBirth(ctx, action.Birth)
	case plan.DeleteMachine:
		err = s.deleteServer(ctx, action.Action)
	case plan.ExcludeNode:
		err = s.excludeNode(ctx, target, action.Action)
	case plan.MoveLeader:
		err = s.moveLeader(ctx, target, action.Action)
	case plan.RemoveMember:
		err = s.removeMember(ctx, target, d.State.Etcd, action.Action)
	case plan.DisarmAlarm:
		err = target.DisarmAlarm(ctx, d.State.Etcd, action.Alarm)
	case plan.ReleaseHook:
		s.releaseLeases(target, d.StaleLeaseHolders(action.Machine))
		err = s.releaseHook(ctx, s.Server(action.Machine))
	case plan.DeleteAll:
		err = s.deleteAll(ctx, d.State.Restore != nil)
	case plan.DeleteNodes:
		err = target.DeleteNodes(ctx, action.Nodes)
	case plan.RecordRestore, operation.RecordOperation:
		err = s.recordOperation(ctx, action)
	case operation.CheckSnapshot:
		err = s.checkSnapshot(ctx, action)
	case operation.SaveSnapshot:
		err = s.saveSnapshot(ctx, action)
	case decision.SettleVersion:
		err = s.settleVersion(ctx, action.Version)
	case update.StoreRecord, update.RunJob, update.Start:
		err = s.stepUpdate(ctx, d)
	case procedure.StoreRecord, procedure.RunJob:
		err = s.stepProcedure(ctx, action, target)
	case procedure.DeleteLost:
		err = s.deleteLost(ctx, action.Machine)
	case decision.Defragment, decision.UpdateMemberAddress:
		err = s.stepEtcdUpkeep(ctx, d, target)
	case plan.Finalize:
		// An event now would outlive the object.
		return s.finalize(ctx)
	default:
		err = fmt.Errorf("%s is no step", action.Kind)
	}
	if err == nil {
		s.announce(ctx, action.Action, created)
	}
	return err
}

func (s scope) announce(ctx context.Context, action plan.Action, created string) {
	message := action.Message
	if created != "" {
		message += ": Machine " + created
	}
	// Naming the Machine keeps the events of one step on different Machines from being counted as repeats of each other.
	var related runtime.Object
	if machine := s.Machine(cmp.Or(action.Machine, action.Member.Machine)); machine != nil {
		related = machine
	}
	ctrl.LoggerFrom(ctx).Info(message, "action", action.Kind)
	s.Recorder.Eventf(s.ControlPlane, related, corev1.EventTypeNormal, action.Reason, string(action.Kind), "%.1000s", message)
}
