package decision

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"time"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/maintenance"
	"github.com/kthrees/cluster-api-k3s/internal/probe"
	"github.com/kthrees/cluster-api-k3s/internal/update"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// RenewalBlockedReason is that of CertificatesValid when a hold or the windows keep a renewal from coming in time.
const RenewalBlockedReason = "RenewalBlocked"

const (
	// parallelReadings is how many of a cluster's workers are asked for their certificates at once.
	parallelReadings = 10
	// firstReadingPause follows a failed reading, and doubles with each further one, up to a day.
	firstReadingPause = time.Minute

	// A hold is reported from holdWarning before a renewal is due. A window must open renewalMargin before the expiry.
	holdWarning, renewalMargin = 30 * plan.Day, 7 * plan.Day
)

// Worker is one that runs k3s and has a Node.
type Worker struct {
	Name, Node string
	Created    time.Time
	// AliveSince is when its Node's readiness last changed. It is zero while the Node does not report.
	AliveSince time.Time
	// Expiry is that of its certificates, as its Machine has it. It is Estimated until they have been read.
	Expiry    time.Time
	Estimated bool
}

// WorkerToRead is a worker whose certificate is to be read.
type WorkerToRead struct {
	Worker
	// Restarted is true if an update has just ended there, so that the answer is waited for.
	Restarted bool
}

// WorkersToRead chooses the next few workers, those that we have restarted first. Each reading costs the site traffic.
func (d *Decision) WorkersToRead(f *Facts, workers []Worker, readings probe.Readings) []WorkerToRead {
	if !d.State.APIAnswers || d.Restoring {
		return nil
	}
	var restarted, others []WorkerToRead
	for _, w := range workers {
		last, record := readings.Of(w.Name, w.Created), f.Updates.Record
		restart := record.Nodes[w.Name].RestartedAt
		// A time from a clock that runs ahead would call for one reading after the other.
		unseen := func(event time.Time) bool { return last.At.Before(event) && !event.After(f.Now) }
		mayBeRenewed := !f.Now.Before(update.RenewalStart(w.Expiry)) && unseen(w.AliveSince)
		switch {
		case record.Current != nil && record.Current.Machine == w.Name && record.Current.Phase == update.Applying:
		// Readings are kept in memory. An earlier manager has long since seen a restart that is over a day old.
		case unseen(restart) && f.Now.Sub(restart) < plan.Day:
			restarted = append(restarted, WorkerToRead{Worker: w, Restarted: true})
		case w.AliveSince.IsZero(), f.Now.Before(w.Created):
		case last.Failures > 0 && f.Now.Sub(last.At) < min(firstReadingPause<<min(last.Failures-1, 11), plan.Day):
		case last.Failures > 0, w.Estimated && last.At.IsZero(), mayBeRenewed, isTurnOf(w.Name, f.Now, last.At, readings.Since):
			others = append(others, WorkerToRead{Worker: w})
		}
	}
	all := slices.Concat(restarted, others)
	return all[:min(len(all), parallelReadings)]
}

// isTurnOf gives each worker its own moment of the day, so that a manager's restart does not read a whole fleet.
func isTurnOf(name string, now, lastRead, since time.Time) bool {
	sum := sha256.Sum256([]byte(name))
	moment := time.Duration(binary.BigEndian.Uint64(sum[:]) % uint64(plan.Day))
	turn := now.Add(-moment).Truncate(plan.Day).Add(moment)
	return turn.After(lastRead) && turn.After(since)
}

// RenewalBlocked says why the schedule lets no restart renew a Machine's certificates in good time, or gives nil.
func RenewalBlocked(schedule *controlplanev1.Maintenance, machine string, expiry, now time.Time) *plan.Why {
	start := update.RenewalStart(expiry)
	if now.Before(start.Add(-holdWarning)) {
		return nil
	}
	if now.After(start) {
		start = now
	}
	const problem = "The certificates of Machine %s expire at %s, and only a restart of k3s renews them. "
	when := expiry.UTC().Format(time.RFC3339)
	switch deferral := maintenance.Defer(schedule, start); {
	case deferral == nil:
	case deferral.Until.IsZero():
		return plan.Because(RenewalBlockedReason, problem+"%s", machine, when, deferral.Message)
	case deferral.Until.After(expiry.Add(-renewalMargin)):
		return plan.Because(RenewalBlockedReason, problem+"No maintenance window opens before %s, which leaves less than a week. "+
			"Add an earlier one to spec.rollout.maintenance.windows", machine, when, deferral.Until.UTC().Format(time.RFC3339))
	}
	return nil
}

// ServerExpiry gives what the probe has read of a server's certificates, or zero. k3s issues and renews them together, so one stands for all.
func (d *Decision) ServerExpiry(machine string) time.Time {
	if member := d.State.MemberOf(machine); member != nil {
		return member.Expiry
	}
	// During a restore, the server that answers may be another.
	if m := d.State.Machine(machine); m != nil && m.Alive && len(d.State.Machines) == 1 {
		return d.Probe.ServerExpiry
	}
	return time.Time{}
}
