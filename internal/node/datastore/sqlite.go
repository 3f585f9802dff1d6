package datastore

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
)

const sqliteName = "state.db"

// SQLite is the live database's file.
func (c Copy) SQLite() string { return filepath.Join(c.Live, sqliteName) }

// SavedSQLite is where TakeAllAway leaves the database.
func (a Aside) SavedSQLite() string { return filepath.Join(a.Saved(), sqliteName) }

// taken marks that all of the earlier data is saved, and that whatever is live has taken its place.
// SQLite's data is several files, which no single rename moves.
func (a Aside) taken() string { return filepath.Join(a.directory(), "taken") }

// TakeAllAway is TakeAway for a server on SQLite.
func (a Aside) TakeAllAway() error {
	if durable.Exists(a.taken()) {
		return errors.Join(eachData(a.Live, durable.Remove), a.restoreCredentials())
	}
	// kine does not flush each write, and the saved files are the only ones to have the last.
	if err := errors.Join(a.saveCredentials(), eachData(a.Live, durable.Sync)); err != nil {
		return err
	}
	if err := moveData(a.Live, a.Saved()); err != nil {
		return err
	}
	return durable.Mkdir(a.taken(), 0o700)
}

// PutAllBack undoes TakeAllAway, however far that has got. What has taken the data's place goes to Discarded.
func (a Aside) PutAllBack() error {
	if durable.Exists(a.taken()) {
		if err := errors.Join(a.restoreCredentials(), moveData(a.Live, a.Discarded())); err != nil {
			return err
		}
		if err := durable.Remove(a.taken()); err != nil {
			return err
		}
	}
	if !durable.Exists(a.Saved()) {
		return nil
	}
	return moveData(a.Saved(), a.Live)
}

func eachData(directory string, do func(path string) error) error {
	entries, err := os.ReadDir(directory)
	for _, entry := range entries {
		if isData(entry.Name()) {
			err = errors.Join(err, do(filepath.Join(directory, entry.Name())))
		}
	}
	return err
}
