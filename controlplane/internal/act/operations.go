package act

import (
	"context"
	"errors"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/jobs"
	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/internal/operation"
	"github.com/kthrees/cluster-api-k3s/internal/staging"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
)

const (
	// snapshotSlot holds the job that checks or saves a snapshot. A cluster has one at a time.
	snapshotSlot jobs.Slot = "snapshot"
	unstageSlot  jobs.Slot = "unstage"

	saveTimeout    = 30 * time.Minute
	unstageTimeout = time.Minute
)

// SnapshotJob gives the cluster's latest job of an operation.
func (a *Actor) SnapshotJob(request ctrl.Request) operation.Job {
	status := a.Jobs.Status(request, snapshotSlot)
	job := operation.Job{Key: status.Key, Running: status.Running, Saved: status.Saved, SHA256: status.SHA256, Revision: status.Revision}
	if status.Err != nil {
		job.Failure = status.Err.Error()
		_, job.Final = errors.AsType[*staging.UnfitError](status.Err)
	}
	return job
}

func (s scope) recordOperation(ctx context.Context, action decision.Action) error {
	if err := s.storeRecord(ctx, credentials.OperationRecord, action.Record); err != nil || len(action.Unstage) == 0 {
		return err
	}
	s.Jobs.Cancel(s.request, snapshotSlot)
	if place := s.Place; place != nil {
		// It is not tried again: a copy that stays behind only takes up space.
		s.Jobs.Run(s.request, unstageSlot, "", func(ctx context.Context) (outcome jobs.Outcome) {
			ctx, cancel := context.WithTimeout(ctx, unstageTimeout)
			defer cancel()
			for _, id := range action.Unstage {
				outcome.Err = errors.Join(outcome.Err, place.Unstage(ctx, id))
			}
			return outcome
		})
	}
	return nil
}

// startJob records the attempt first, so that it counts even if it brings the manager down.
func (s scope) startJob(ctx context.Context, action decision.Action, work func(context.Context) jobs.Outcome) error {
	if err := s.recordOperation(ctx, action); err != nil {
		return err
	}
	s.Jobs.Run(s.request, snapshotSlot, action.Work.Key, work)
	return nil
}

func (s scope) checkSnapshot(ctx context.Context, action decision.Action) error {
	version, err := k3sversion.Parse(s.Facts.Spec.Version)
	if err != nil {
		return err
	}
	place, work := s.Place, action.Work
	request := staging.Request{ID: work.RestoreID, Snapshot: work.Snapshot, ServerPassword: s.ServerPassword, Version: version, Floor: work.RevisionFloor}
	if request.SQLite = s.servers.Datastore == k3sconfig.SQLite; len(s.Keyring.Previous) > 0 {
		request.Credentials = new(s.Keyring.ForRestore(s.CurrentValues()))
	}
	return s.startJob(ctx, action, func(ctx context.Context) jobs.Outcome {
		staged, err := staging.Stage(ctx, place, request)
		return jobs.Outcome{Err: err, SHA256: staged.SHA256, Revision: staged.Revision}
	})
}

func (s scope) saveSnapshot(ctx context.Context, action decision.Action) error {
	place, admin, password := s.Place, s.Admin, s.ServerPassword
	return s.startJob(ctx, action, func(ctx context.Context) (outcome jobs.Outcome) {
		if s.servers.Datastore == k3sconfig.SQLite {
			outcome.Saved, outcome.Err = s.backUp(ctx, action.Work.SnapshotPrefix)
			return outcome
		}
		ctx, cancel := context.WithTimeout(ctx, saveTimeout)
		defer cancel()
		outcome.Saved, outcome.Err = place.Save(ctx, admin, password, action.Work.SnapshotPrefix)
		return outcome
	})
}

// settleVersion drops the note of a version that was set for a restore, and sets the version if one is given.
func (s scope) settleVersion(ctx context.Context, version string) error {
	settled := s.ControlPlane.DeepCopy()
	delete(settled.Annotations, controlplanev1.VersionBeforeRestoreAnnotation)
	if version != "" {
		settled.Spec.Version = version
	}
	return s.patchUnchanged(ctx, s.ControlPlane, settled)
}
