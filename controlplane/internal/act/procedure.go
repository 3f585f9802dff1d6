package act

import (
	"context"
	"errors"
	"fmt"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/kthrees/cluster-api-k3s/controlplane/internal/jobs"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/workload"
	"github.com/kthrees/cluster-api-k3s/internal/bucket"
	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/internal/keyring"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/internal/procedure"
	"github.com/kthrees/cluster-api-k3s/internal/records"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
)

// procedureSlot holds the job of the operation that runs on the cluster's own hosts.
const procedureSlot jobs.Slot = "procedure"

// ProcedureJob gives the latest job of that operation.
func (a *Actor) ProcedureJob(request ctrl.Request) procedure.Job {
	status := a.Jobs.Status(request, procedureSlot)
	job := procedure.Job{Key: status.Key, Running: status.Running, Progress: status.Progress, Problem: status.Problem}
	if status.Node != nil {
		job.Node = *status.Node
	}
	if err := status.Err; err != nil {
		_, refused := errors.AsType[*keyring.RefusedError](err)
		_, rejected := errors.AsType[*workload.RejectedError](err)
		job.Failure, job.Final = err.Error(), refused || rejected || errors.Is(err, bucket.ErrNotFound)
	}
	return job
}

// procedureJob is one attempt at a step.
type procedureJob struct {
	scope
	op     procedure.Operation
	target workload.Target
	// starts is true if the server may begin its restore or its reset.
	starts bool
}

// stepProcedure stores the record before any job starts, so that a manager which is killed knows what may have been done.
func (s scope) stepProcedure(ctx context.Context, action decision.Action, target workload.Target) error {
	if err := s.storeRecord(ctx, records.ProcedureRecord, action.Procedures); err != nil {
		return err
	}
	if action.Kind != procedure.RunJob {
		s.Jobs.Cancel(s.request, procedureSlot)
		return nil
	}
	job := procedureJob{scope: s, op: *action.Procedures.Running(), target: target, starts: action.Starts}
	s.Jobs.Run(s.request, procedureSlot, job.op.JobKey(), func(ctx context.Context) jobs.Outcome {
		defer s.Prober.Expire(s.request)
		result, err := job.run(ctx)
		return jobs.Outcome{Node: &result, Err: err}
	})
	return nil
}

func (j procedureJob) report(progress, problem string) {
	j.Jobs.Report(j.request, procedureSlot, j.op.JobKey(), progress, problem)
}

func (j procedureJob) run(ctx context.Context) (nodeplan.Result, error) {
	switch j.op.Kind {
	case procedure.RestoreInPlace:
		return j.restore(ctx)
	case procedure.MigrateToEtcd:
		return j.migrate(ctx)
	case procedure.Recover:
		return j.reset(ctx)
	}
	return nodeplan.Result{}, j.change(ctx)
}

// change does a step that takes no node.
func (j procedureJob) change(ctx context.Context) error {
	ring := j.Keyring
	switch step := j.op.Step; step {
	case procedure.StoreNextValues:
		return j.storeNextValues(ctx)
	case procedure.ClearNextValues:
		return j.clearNextValues(ctx)
	case procedure.SwitchToken:
		// An earlier rotation has got past this step, and its record was lost. The servers may accept only the token before that.
		if ring.Next.Passwords[credentials.ServerToken] == j.ServerPassword {
			return nil
		}
		if next := ring.Next.Passwords[credentials.ServerToken]; next != "" {
			return j.target.SwitchToken(ctx, next)
		}
		return j.lostKeyring()
	case procedure.StoreToken:
		return j.storePasswords(ctx)
	case procedure.AddKey, procedure.UseKey, procedure.ReencryptSecrets:
		return j.target.AdvanceEncryption(ctx, step, func(progress string) { j.report(progress, "") })
	case procedure.AddCA:
		return j.target.ReplaceAuthorities(ctx, ring.Transition)
	case procedure.StoreBothCAs:
		return j.storeAuthorities(ctx, ring.Transition)
	case procedure.DropOldCA:
		return j.target.ReplaceAuthorities(ctx, ring.Next.Authorities)
	case procedure.StoreNewCA:
		return j.storeAuthorities(ctx, ring.Next.Authorities)
	case procedure.ReissueServingCert:
		return j.target.ReissueServingCertificate(ctx, nodeplan.KeyPair(j.ServerCA.PEM))
	case procedure.CheckEndpoint:
		if err := j.target.CheckEndpoint(ctx, j.op.EndpointURL()); err != nil || !j.Facts.Link.Routed {
			return err
		}
		return j.checkEndpointOnSite(ctx, j.op.EndpointURL())
	case procedure.SwitchCluster:
		moved := j.Cluster.DeepCopy()
		moved.Spec.ControlPlaneEndpoint = j.op.Endpoint
		return j.patchUnchanged(ctx, j.Cluster, moved)
	}
	return fmt.Errorf("%s is no job", j.op.Step)
}

// deleteLost skips the drain, since no kubelet is left that could end a Pod.
func (s scope) deleteLost(ctx context.Context, name string) error {
	machine := s.Server(name)
	return errors.Join(s.skipDrain(ctx, machine), s.delete(ctx, machine), s.releaseHook(ctx, machine))
}
