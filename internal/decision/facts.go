package decision

import (
	"slices"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/operation"
	"github.com/kthrees/cluster-api-k3s/internal/preflight"
	"github.com/kthrees/cluster-api-k3s/internal/procedure"
	"github.com/kthrees/cluster-api-k3s/internal/update"
)

// Facts is all that the management cluster holds about a control plane.
type Facts struct {
	preflight.Facts
	FailureDomains []string
	// Workers counts the Machines and MachinePools that must go before the servers do.
	Workers int
	// WorkerNodes gives each worker Machine's Node.
	WorkerNodes map[string]string
	// FailedGates gives, by server, a readiness gate of the user's that it has not passed.
	FailedGates map[string]string

	// Operations is the stored record, which is empty if there is none.
	Operations operation.Record
	// Request is the restore request in the spec, and VersionChange the version that came with one. Both may be nil.
	Request       *operation.Request
	VersionChange *operation.VersionChange
	// Inputs is a digest of the spec and the S3 Secret.
	Inputs string

	Procedures  procedure.Facts
	Updates     update.Facts
	Maintenance *controlplanev1.Maintenance

	Link LinkFacts

	UpkeepFacts
}

// Restores gives all operations, and whether a restore is asked for or runs.
// That takes the birth record: without it, nobody can tell whether a request has run.
func (f *Facts) Restores() (record operation.Record, restoring bool) {
	if f.Birth == nil {
		return operation.Record{}, false
	}
	record = f.Operations.Including(f.Birth.Restores)
	return record, f.isRestoreOpen(record) || record.Running() != nil
}

// isRestoreOpen is false for an ID that a restore in place has used, so that taking inPlace away deletes no server.
func (f *Facts) isRestoreOpen(record operation.Record) bool {
	return record.IsOpen(f.Request) && !slices.Contains(f.Procedures.Record.Used(f.Birth.Procedures), procedure.RestoreName(f.Request.ID))
}

// Jobs are a cluster's latest background jobs.
type Jobs struct {
	Snapshot  operation.Job
	Update    update.Job
	Procedure procedure.Job

	Defragmentation DefragmentationJob
}
