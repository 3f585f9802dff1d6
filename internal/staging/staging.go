// Package staging checks a snapshot before a restore, and stores the copy that the new server downloads.
// The database is opened only in a child process, since a corrupt one crashes the process that opens it.
package staging

import (
	"context"

	"github.com/kthrees/cluster-api-k3s/internal/bucket"
	"github.com/kthrees/cluster-api-k3s/internal/etcdsnapshot"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/internal/snapshotcopy"
	"github.com/kthrees/cluster-api-k3s/internal/staging/child"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
	"github.com/kthrees/cluster-api-k3s/pkg/snapshots"
)

// Request names a restore, its snapshot, and what the snapshot must suit.
type Request struct {
	ID, Snapshot, ServerPassword string
	Version                      k3sversion.Version
	// Floor is the highest etcd revision that clients are known to have been given.
	Floor int64
	// SQLite is true if the cluster keeps its data there, and the snapshot must be a backup of that.
	SQLite bool
	// Credentials, if set, take the place of the snapshot's own and of ServerPassword.
	Credentials *nodeplan.Credentials
}

// Staged describes the stored copy.
type Staged struct {
	SHA256 string
	// Revision is the least that the restored cluster will have.
	Revision int64
}

// UnfitError is a lasting verdict on a snapshot: it is missing, damaged, too large, or of another token, minor version or kind of datastore.
type UnfitError = etcdsnapshot.UnfitError

// Stage stores a checked copy of the snapshot, without the old servers' Nodes and with a revision that no client has seen.
// Any error but an *UnfitError may pass, and is worth another attempt. Stage bounds each of its steps, so ctx needs no deadline.
func Stage(ctx context.Context, place *snapshots.Place, request Request) (Staged, error) {
	options := etcdsnapshot.Options{
		ServerPassword: request.ServerPassword, Version: request.Version, Floor: request.Floor, Gap: etcdsnapshot.RevisionGap, RemoveServers: true,
		Credentials: request.Credentials, SQLite: request.SQLite,
	}
	var prepared etcdsnapshot.Prepared
	if err := snapshotcopy.Make(ctx, (*bucket.Folder)(place), request.ID, request.Snapshot, func(file string) (err error) {
		prepared, err = child.Prepare(ctx, file, options)
		return err
	}); err != nil {
		return Staged{}, err
	}
	return Staged(prepared), nil
}

// CleanScratch removes what a killed manager left. Call it once, before any Stage.
func CleanScratch() error { return snapshotcopy.CleanScratch() }

// RunChildIfAsked must be the first call in main. In a process that Stage started, it checks the snapshot and exits.
func RunChildIfAsked() { child.RunIfAsked() }
