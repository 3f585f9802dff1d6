package operation

import (
	"fmt"
	"time"

	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// The kinds of step that operations add to the plan's. The last two store the record too, and only then start their job.
const (
	RecordOperation plan.Kind = "RecordOperation"
	CheckSnapshot   plan.Kind = "CheckSnapshot"
	SaveSnapshot    plan.Kind = "SaveSnapshot"
)

// Step is an operation's next step, or what it waits for.
type Step struct {
	plan.Action
	// Record is to be stored. It is nil for a Wait.
	Record *Record
	Work   Work
}

// Work is the background job that a Step starts.
type Work struct {
	// Key tells this attempt from every other.
	Key string
	// SnapshotPrefix starts the name of the snapshot to save.
	SnapshotPrefix string
	// RestoreID and Snapshot say what to check. The checked copy's revision must lie above RevisionFloor.
	RestoreID, Snapshot string
	RevisionFloor       int64
}

// Job is the cluster's latest background job, as this process knows it.
type Job struct {
	Key     string
	Running bool
	// Failure is empty on success. Final is true if trying again cannot help.
	Failure string
	Final   bool
	// Saved is the snapshot that was taken. SHA256 and Revision are those of the copy that was checked.
	Saved, SHA256 string
	Revision      int64
}

// Attempts is the durable side of an operation's jobs. Each attempt is recorded before it starts,
// so that neither a restart nor a crash that the job itself causes can repeat it without pause.
type Attempts struct {
	Count int `json:"count,omitempty"`
	// Running is the kind of the attempt that has started, and whose outcome is not recorded yet.
	Running plan.Kind `json:"running,omitempty"`
	// StartedAt is when that attempt began.
	StartedAt time.Time `json:"startedAt,omitzero"`
	// Failures and Interruptions count since the last success.
	Failures      int       `json:"failures,omitempty"`
	Interruptions int       `json:"interruptions,omitempty"`
	Failure       string    `json:"failure,omitempty"`
	NotBefore     time.Time `json:"notBefore,omitzero"`
	// Inputs is a digest of what the attempt was made with. When that changes, the next attempt does not wait.
	Inputs string `json:"inputs,omitempty"`
}

// backoff doubles the pause after each failure.
type backoff struct{ first, longest time.Duration }

// key includes the time, since the count starts anew when an upgrade is taken back and asked for again.
func (a Attempts) key(operation string) string {
	return fmt.Sprint(operation, " #", a.Count, " at ", a.StartedAt.Unix())
}

func (a Attempts) started(kind plan.Kind, in Situation) Attempts {
	a.Count++
	a.Running, a.StartedAt, a.Inputs, a.NotBefore = kind, stamp(in.State.Now), in.Inputs, time.Time{}
	return a
}

func (a Attempts) mustPause(now time.Time, inputs string) bool {
	return now.Before(a.NotBefore) && a.Inputs == inputs
}

// outcome gives the job of the running attempt. If this process does not know it, the manager was restarted or the cluster paused.
func (a Attempts) outcome(operation string, latest Job) (job Job, interrupted bool) {
	if latest.Key != a.key(operation) {
		return Job{Failure: "the manager was interrupted before it had finished"}, true
	}
	return latest, false
}

func (a Attempts) ended(job Job, interrupted bool, now time.Time, pause backoff) Attempts {
	if job.Failure == "" {
		return Attempts{Count: a.Count}
	}
	if interrupted {
		a.Interruptions++
	}
	a.NotBefore = stamp(now.Add(min(pause.first<<min(a.Failures, 16), pause.longest)))
	a.Failures++
	a.Running, a.Failure = "", fmt.Sprintf("%.2000s", job.Failure)
	return a
}

// stamp gives a time as it will be read back.
func stamp(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }

func waitFor(why *plan.Why) Step { return Step{Action: plan.Action{Kind: plan.Wait, Why: *why}} }
