package node

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/kthrees/cluster-api-k3s/internal/etcdsnapshot"
	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/internal/sqlitesnapshot"
)

// checkOnSQLite refuses a server whose k3s does not use state.db. That file may be left from earlier.
func (s server) checkOnSQLite() error {
	switch store := s.datastore(""); {
	case store.HasMember():
		return refuse("this server has data of etcd in %s, which k3s prefers to SQLite; if that data is stale, stop k3s and move it away", store.Etcd())
	case cmp.Or(s.value("datastore-endpoint"), s.invocation.Variables["K3S_DATASTORE_ENDPOINT"]) != "":
		return refuse("this server has a datastore-endpoint, and so does not use %s; work on that database instead", store.SQLite())
	case !isFile(store.SQLite()):
		return refuse("%s does not exist; use a server that has run on SQLite", store.SQLite())
	}
	return nil
}

// checkSQLite also refuses a server that could not be put back on SQLite as it is.
func (s server) checkSQLite() error {
	if err := s.checkOnSQLite(); err != nil {
		return err
	}
	store := s.datastore("")
	if link, _ := os.Readlink(store.SQLite()); link != "" || isMountPoint(store.SQLite()) {
		return refuse("%s is a link or a mount point, so it cannot be set aside; link or mount %s instead", store.SQLite(), store.Live)
	}
	if s.value("cluster-init") == "true" || cmp.Or(s.value("server"), s.invocation.Variables["K3S_URL"]) != "" {
		return refuse("this server's settings have cluster-init or server, so k3s would leave SQLite at its next start; remove that from %s, its drop-ins or the service %s",
			configPath, s.k3s.Name)
	}
	return s.checkMovable()
}

func (s server) checkSQLiteRestoreRoom(restore nodeplan.Restore, toStage, size int64) error {
	demands := []demand{{"the copy of the backup", s.own(), toStage}, {"the restored datastore", s.datastore("").Live, size}}
	if restore.SaveAs != "" {
		demands = append(demands, demand{"the backup before the restore", s.snapshotDirectory(), s.backupRoom()})
	}
	return s.checkDatastoreRoom(demands...)
}

// replaceSQLite puts the prepared backup in the place of the database.
func (u *update) replaceSQLite(context.Context) error {
	aside := u.aside(u.ID)
	if err := aside.TakeAllAway(); err != nil {
		return err
	}
	u.Log.Print("set the SQLite data aside")
	backup, err := os.Open(u.preparedSnapshot(u.ID))
	if err != nil {
		return err
	}
	defer backup.Close()
	// No reset overrides the files that differ from the backup's, so k3s must find them missing and write them anew.
	return errors.Join(durable.Create(aside.SQLite(), backup, durable.Own(0o600)), aside.DropSharedFiles())
}

// putSQLiteBack also takes cluster-init away again, with which k3s would migrate by itself.
func (u *update) putSQLiteBack(ctx context.Context) error {
	aside := u.aside(u.ID)
	if err := u.withReserve(aside.PutAllBack); err != nil {
		return err
	}
	for _, s := range u.Swaps {
		if err := s.revert(); err != nil {
			return err
		}
	}
	u.Result.DatastoreRestored = u.Datastore.Replaced
	u.Log.Print("put back the SQLite data")
	if u.migrating() && u.Datastore.Replaced {
		// Clients may have seen etcd's revisions. Their hanging watches are no reason to keep k3s down, though.
		if err := sqlitesnapshot.Raise(ctx, aside.SQLite(), u.Datastore.Revision+etcdsnapshot.RevisionGap); err != nil {
			u.Log.Printf("the revision could not be raised: %v", err)
		}
	}
	return nil
}
