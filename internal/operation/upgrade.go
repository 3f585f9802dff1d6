package operation

import (
	"slices"
	"time"

	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// upgradeSnapshotLife is how old the snapshot may be when the upgrade takes its first step.
const upgradeSnapshotLife = time.Hour

var upgradeBackoff = backoff{first: time.Minute, longest: time.Hour}

// UpgradeSnapshot is the snapshot that rollout.snapshotBeforeUpgrade asks for.
type UpgradeSnapshot struct {
	// Version is the one that the upgrade goes to.
	Version  string    `json:"version"`
	Saved    string    `json:"saved,omitempty"`
	SavedAt  time.Time `json:"savedAt,omitzero"`
	Attempts Attempts  `json:"attempts,omitzero"`
}

func (u UpgradeSnapshot) name() string { return "upgrade to " + u.Version }

func (r Record) upgradeSnapshot(version string) UpgradeSnapshot {
	if r.UpgradeSnapshot == nil || r.UpgradeSnapshot.Version != version {
		return UpgradeSnapshot{Version: version}
	}
	return *r.UpgradeSnapshot
}

// AwaitsSnapshot says why a pending upgrade may not begin, or gives nil once its snapshot is in the bucket.
// failing is true when the wait may be long, so that repairs should not wait for it.
func (r Record) AwaitsSnapshot(in Situation) (why *plan.Why, failing bool) {
	s := in.State
	entry := r.upgradeSnapshot(s.Spec.Version)
	// Without a surge, the first step deletes a server. The snapshot must last until its replacement is made.
	underWay := len(s.Machines) < s.Spec.Replicas || slices.ContainsFunc(s.Machines, func(m plan.Machine) bool { return m.Deleting })
	switch attempts := entry.Attempts; {
	case entry.Saved != "" && (underWay || s.Now.Before(entry.SavedAt.Add(upgradeSnapshotLife))):
		return nil, false
	case in.Obstacle != nil:
		return in.Obstacle, true
	case attempts.Failures > 0 && attempts.Running == "":
		return plan.Because(plan.SnapshotFailedReason, "The upgrade to %s waits for a snapshot: %s. That is tried again at %s, or when the spec or the S3 Secret changes",
			entry.Version, attempts.Failure, attempts.NotBefore.Format(time.RFC3339)), true
	default:
		return plan.Awaiting(plan.WaitingForSnapshotReason, "Taking a snapshot before the upgrade to %s", entry.Version), attempts.Failures > 0
	}
}

// SaveBeforeUpgrade starts the snapshot, unless it runs already or must pause after a failure.
func (r Record) SaveBeforeUpgrade(in Situation) (Step, bool) {
	entry := r.upgradeSnapshot(in.State.Spec.Version)
	if in.Obstacle != nil || entry.Attempts.Running != "" || entry.Attempts.mustPause(in.State.Now, in.Inputs) {
		return Step{}, false
	}
	entry.Attempts = entry.Attempts.started(SaveSnapshot, in)
	step := r.storeUpgrade(SaveSnapshot, &entry, "Taking a snapshot before the upgrade to %s", entry.Version)
	step.Work = Work{Key: entry.Attempts.key(entry.name()), SnapshotPrefix: "pre-upgrade"}
	return step, true
}

// SettleUpgradeSnapshot records the outcome of an attempt, and forgets the snapshot once the spec asks for another version.
func (r Record) SettleUpgradeSnapshot(in Situation) (Step, bool) {
	if r.UpgradeSnapshot == nil {
		return Step{}, false
	}
	entry := *r.UpgradeSnapshot
	if entry.Version != in.State.Spec.Version {
		return r.storeUpgrade(RecordOperation, nil, "The spec no longer asks for %s, so a later upgrade takes a new snapshot", entry.Version), true
	}
	job, interrupted := entry.Attempts.outcome(entry.name(), in.Job)
	if entry.Attempts.Running == "" || job.Running {
		return Step{}, false
	}
	entry.Attempts = entry.Attempts.ended(job, interrupted, in.State.Now, upgradeBackoff)
	if job.Failure != "" {
		return r.storeUpgrade(RecordOperation, &entry, "The snapshot before the upgrade to %s has failed: %s", entry.Version, entry.Attempts.Failure), true
	}
	entry.Saved, entry.SavedAt = job.Saved, stamp(in.State.Now)
	return r.storeUpgrade(RecordOperation, &entry, "Snapshot %s holds the cluster as it was before the upgrade to %s", job.Saved, entry.Version), true
}

func (r Record) storeUpgrade(kind plan.Kind, entry *UpgradeSnapshot, format string, args ...any) Step {
	r.UpgradeSnapshot = entry
	return Step{Record: &r, Action: plan.Action{Kind: kind, Why: *plan.Because(plan.RollingOutReason, format, args...)}}
}
