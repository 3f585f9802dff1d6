// Package datastore saves a single server's etcd or SQLite files, and puts them back.
package datastore

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
)

// Copy is one plan's copy of the datastore. It lies inside the datastore's directory, which may be a filesystem
// of its own, so that putting it back takes only renames.
type Copy struct {
	// Live is k3s's server/db.
	Live string
	ID   string
}

func (c Copy) directory() string { return filepath.Join(c.Live, ".kthrees-"+c.ID) }
func (c Copy) restoring() string { return filepath.Join(c.directory(), "restoring") }

// Saved is where the copy is.
func (c Copy) Saved() string { return filepath.Join(c.directory(), "saved") }

// Discarded is where Restore leaves the data that it replaces.
func (c Copy) Discarded() string { return filepath.Join(c.directory(), "discarded") }

// isData leaves out snapshots, and the data that a restore of k3s's own has set aside.
func isData(name string) bool { return name == "etcd" || strings.HasPrefix(name, "state.db") }

// Size is how many bytes a copy takes. It is 0 if the datastore is external.
func (c Copy) Size() int64 {
	var size int64
	entries, _ := os.ReadDir(c.Live)
	for _, entry := range entries {
		if !isData(entry.Name()) {
			continue
		}
		// A running etcd deletes files, so errors are expected here.
		_ = filepath.Walk(filepath.Join(c.Live, entry.Name()), func(_ string, info fs.FileInfo, _ error) error {
			if info != nil {
				size += info.Size()
			}
			return nil
		})
	}
	return size
}

// Save brings the copy up to date. The copy is sound only if k3s was stopped throughout.
func (c Copy) Save() error {
	if err := errors.Join(durable.Mkdir(c.directory(), 0o700), durable.Mkdir(c.Discarded(), 0o700)); err != nil {
		return err
	}
	return durable.MirrorEntries(c.Live, c.Saved(), isData)
}

// Restore puts the copy in the place of the live data. It can be repeated, but k3s must not run until it has succeeded.
func (c Copy) Restore() error {
	if durable.Exists(c.Saved()) {
		if err := moveData(c.Live, c.Discarded()); err != nil {
			return err
		}
		// The new name records that whatever is live from here on came from the copy.
		if err := durable.Rename(c.Saved(), c.restoring()); err != nil {
			return err
		}
	}
	return moveData(c.restoring(), c.Live)
}

// Remove deletes the copy and the discarded data.
func (c Copy) Remove() error { return durable.Remove(c.directory()) }

func moveData(from, to string) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); isData(name) {
			if err := durable.Rename(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
				return err
			}
		}
	}
	return nil
}
