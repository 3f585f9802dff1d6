package snapshots

import (
	"context"

	"github.com/kthrees/cluster-api-k3s/internal/etcdsnapshot"
	"github.com/kthrees/cluster-api-k3s/internal/snapshotcopy"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
)

// Fit is what a snapshot must suit.
type Fit struct {
	ServerPassword string
	Version        k3sversion.Version
	// Round counts this cluster's restore requests, from 1.
	Round int
}

// Stage checks a snapshot, and uploads the copy that a restore will use, which no retention can prune. It gives the copy's SHA-256.
// Like Prepare, it can crash the calling process.
func (p *Place) Stage(ctx context.Context, id, name string, fit Fit) (string, error) {
	var sum string
	if err := snapshotcopy.Make(ctx, p.folder(), id, name, func(file string) (err error) {
		sum, err = Prepare(file, fit)
		return err
	}); err != nil {
		return "", err
	}
	return sum, nil
}

// Prepare checks a snapshot's file and readies it for a restore. It gives the new SHA-256. An error completes "the snapshot ...".
// It opens the database in the calling process, which a corrupt one can crash.
func Prepare(name string, fit Fit) (sum string, err error) {
	prepared, err := etcdsnapshot.Prepare(name, etcdsnapshot.Options{
		ServerPassword: fit.ServerPassword, Version: fit.Version, Gap: int64(fit.Round) * etcdsnapshot.RevisionGap,
	})
	return prepared.SHA256, err
}
