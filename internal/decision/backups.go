package decision

import (
	"strings"
	"time"

	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
)

// ScheduledBackup starts the names of the backups of SQLite that the schedule calls for.
const ScheduledBackup = "scheduled"

// NextBackup gives when a cluster on SQLite is due for one, or zero. k3s keeps no schedule there, so we do.
func (d *Decision) NextBackup(f *Facts) time.Time {
	s := &d.State
	if d.Datastore != k3sconfig.SQLite || needsS3(f) != nil || d.Probe.Snapshots == nil || len(s.Machines) != 1 {
		return time.Time{}
	}
	schedule := k3sconfig.SnapshotSchedule(&f.Spec.Config)
	if schedule == nil {
		return time.Time{}
	}
	last := s.Machines[0].Created
	for _, backup := range d.Probe.Snapshots {
		if strings.HasPrefix(backup.Name, ScheduledBackup+"-") && backup.Problem == "" && backup.Time.After(last) {
			last = backup.Time
		}
	}
	return schedule.Next(last.UTC())
}

// BackupIsDue waits for other work on the server, which uses the same Pod and may restart k3s.
func (d *Decision) BackupIsDue(f *Facts) bool {
	due, op := d.NextBackup(f), f.Procedures.Record.Running()
	return !due.IsZero() && !f.Now.Before(due) && d.CannotUseS3 == nil && d.State.Machines[0].Alive &&
		!d.Restoring && f.Updates.Record.Current == nil && (op == nil || !op.Kind.ChangesMembers() || op.AwaitsMigration())
}
