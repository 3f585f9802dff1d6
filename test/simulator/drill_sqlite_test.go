package simulator

import (
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/internal/probe"
	"github.com/kthrees/cluster-api-k3s/internal/procedure"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
)

// backupPeriod is that of k3s's default schedule.
const backupPeriod = 12 * time.Hour

// sqliteBackups are those of SQLite in the bucket.
type sqliteBackups struct {
	scheduledBackups []probe.Snapshot
	// savedFor is the last request that one was taken for.
	savedFor string
}

// isBornOnSQLite goes by the birth record, as a new server's config does.
func (w *world) isBornOnSQLite() bool { return w.birth.Fixed.Datastore() == k3sconfig.SQLite }

func (d *drill) keepBackups(f *decision.Facts) {
	if !d.shown.BackupIsDue(f) {
		return
	}
	d.expect(d.isBornOnSQLite() && !d.restoring() && d.record.Current == nil && d.find((*server).known).k3s.work == nil, "backed up a server that was being worked on")
	if n := len(d.scheduledBackups); n > 0 {
		d.expect(d.scheduledBackups[n-1].Time.Before(d.now.Truncate(backupPeriod)), "took a scheduled backup twice")
	}
	d.scheduledBackups = append(d.scheduledBackups, probe.Snapshot{Name: decision.ScheduledBackup + "-1", Time: d.now})
}

func (d *drill) migrationJob(op procedure.Operation, job *procedure.Job) {
	s, id := d.find((*server).known), op.PlanID(op.Restore.Server)
	switch {
	case op.Step == procedure.StoreDatastore:
		d.expect(!d.sqlite, "took a server on SQLite for one on etcd")
		record := d.birth
		record.Fixed = record.Fixed.WithDatastore(k3sconfig.Etcd)
		d.storeBirth(&record)
	case op.Step == procedure.SaveBackup && (!d.reaches(s) || !d.sqlite):
		job.Failure = "the server gives no backup of SQLite"
	case op.Step == procedure.SaveBackup:
		job.Node.Saved, d.savedFor = "pre-migration", op.Name()
	case !d.reaches(s) || s.k3s.work != nil:
		job.Running, job.Problem = true, "its host does not answer"
	case s.results[id].State.Ended():
		job.Node = s.results[id]
	default:
		d.expect(d.savedFor == op.Name() || !d.sqlite, "moved the data to etcd without a backup")
		d.begin(s, nodeplan.Plan{ID: id, Datastore: &nodeplan.Datastore{Migrate: &nodeplan.Migrate{}}})
		job.Running = true
	}
}

// restartOnSQLite has a backup fall due while the server is being worked on.
func restartOnSQLite(d *drill) {
	d.inPlace = true
	d.askForRestart()
	d.now = d.now.Truncate(backupPeriod).Add(backupPeriod - 3*time.Second)
	d.after(time.Minute, func() {}) // Keeps the drill going until then.
}

// isBackedUp spares a server that has restored a backup since.
func isBackedUp(d *drill) bool {
	return d.sqlite && (len(d.scheduledBackups) == 1 || len(d.restored) > 0)
}
