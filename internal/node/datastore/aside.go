package datastore

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
)

// Aside is a server's etcd as it was before a reset, a restore or a new join, with the certificates and keys that go with it.
// Each method can be repeated after a crash. k3s must not run from the first call until the live data is whole again.
type Aside struct{ Copy }

var credentialDirectories = []string{"tls", "cred"}

// sharedFiles are those that k3s keeps equal to the datastore's, and the certificate that it caches from the API.
var sharedFiles = []string{
	"tls/client-ca.crt", "tls/client-ca.key", "tls/server-ca.crt", "tls/server-ca.key", "tls/request-header-ca.crt", "tls/request-header-ca.key",
	"tls/etcd/server-ca.crt", "tls/etcd/server-ca.key", "tls/etcd/peer-ca.crt", "tls/etcd/peer-ca.key", "tls/service.key", "tls/dynamic-cert.json",
	"cred/passwd", "cred/ipsec.psk", "cred/encryption-config.json", "cred/encryption-state.json",
}

func (a Aside) server(name string) string { return filepath.Join(filepath.Dir(a.Live), name) }
func (a Aside) savedEtcd() string         { return filepath.Join(a.Saved(), "etcd") }

// Etcd is the live data's directory.
func (c Copy) Etcd() string { return filepath.Join(c.Live, "etcd") }

// HasMember reports whether k3s would start etcd on the live data. It goes by the write-ahead log, as k3s does.
func (c Copy) HasMember() bool { return durable.Exists(filepath.Join(c.Etcd(), "member/wal")) }

// HasTombstone reports whether etcd has told this server that its member was removed.
func (c Copy) HasTombstone() bool { return durable.Exists(filepath.Join(c.Etcd(), "tombstone")) }

// MemberName is "" if the live data has none.
func (c Copy) MemberName() string {
	name, _ := os.ReadFile(filepath.Join(c.Etcd(), "name"))
	return string(name)
}

// Duplicate saves a copy, and leaves the live data.
func (a Aside) Duplicate() error {
	if err := a.saveCredentials(); err != nil {
		return err
	}
	return durable.Mirror(a.Etcd(), a.savedEtcd())
}

// Rewind makes the live data what Duplicate has saved.
func (a Aside) Rewind() error {
	// Mirroring a copy that is absent would delete the live data.
	if _, err := os.Stat(a.savedEtcd()); err != nil {
		return err
	}
	return errors.Join(durable.Mirror(a.savedEtcd(), a.Etcd()), a.restoreCredentials())
}

// TakeAway leaves the server without etcd's data. The first call saves that data. Later ones delete what has taken its place,
// and put the saved credentials back.
func (a Aside) TakeAway() error {
	if durable.Exists(a.savedEtcd()) {
		return errors.Join(durable.Remove(a.Etcd()), a.restoreCredentials())
	}
	if err := a.saveCredentials(); err != nil {
		return err
	}
	return durable.Rename(a.Etcd(), a.savedEtcd())
}

// PutBack undoes TakeAway, however far that has got. What has taken the data's place goes to Discarded.
func (a Aside) PutBack() error {
	if !durable.Exists(a.savedEtcd()) {
		return nil
	}
	if err := a.restoreCredentials(); err != nil {
		return err
	}
	if durable.Exists(a.Etcd()) {
		if err := durable.Rename(a.Etcd(), filepath.Join(a.Discarded(), "etcd")); err != nil {
			return err
		}
	}
	return durable.Rename(a.savedEtcd(), a.Etcd())
}

// DropSharedFiles has a joining k3s fetch them. It would exit if one differed from the cluster's and was newer.
func (a Aside) DropSharedFiles() (err error) {
	for _, name := range sharedFiles {
		err = errors.Join(err, durable.Remove(a.server(name)))
	}
	return err
}

// ResetLeftovers lists the directories of the kinds that each of k3s's resets leaves, and that k3s never deletes.
func (a Aside) ResetLeftovers() (paths []string) {
	for _, pattern := range []string{"db/etcd-old-[0-9]*", "tls-[0-9]*"} {
		names, _ := fs.Glob(os.DirFS(a.server("")), pattern)
		for _, name := range names {
			paths = append(paths, a.server(name))
		}
	}
	return paths
}

func (a Aside) saveCredentials() error {
	err := errors.Join(durable.Mkdir(a.directory(), 0o700), durable.Mkdir(a.Saved(), 0o700), durable.Mkdir(a.Discarded(), 0o700))
	for _, name := range credentialDirectories {
		err = errors.Join(err, mirrorWithTimes(a.server(name), filepath.Join(a.Saved(), name)))
	}
	return err
}

// restoreCredentials also removes the flag by which k3s refuses a second reset.
func (a Aside) restoreCredentials() error {
	err := durable.Remove(filepath.Join(a.Live, "reset-flag"))
	for _, name := range credentialDirectories {
		err = errors.Join(err, mirrorWithTimes(filepath.Join(a.Saved(), name), a.server(name)))
	}
	return err
}

// mirrorWithTimes keeps the times of files. By them k3s decides whether to update a file from the datastore, or to exit.
func mirrorWithTimes(from, to string) error {
	if err := durable.Mirror(from, to); err != nil || !durable.Exists(from) {
		return err
	}
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		target := filepath.Join(to, name)
		return errors.Join(os.Chtimes(target, info.ModTime(), info.ModTime()), durable.Sync(target))
	})
}

// Flush puts on the disk what a reset has written. k3s does not flush its credentials or the member's name.
func (a Aside) Flush() error {
	err := durable.Sync(a.Live)
	for _, root := range []string{a.Etcd(), a.server("tls"), a.server("cred")} {
		err = errors.Join(err, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() && !entry.Type().IsRegular() {
				return err
			}
			return durable.Sync(filepath.Join(root, name))
		}))
	}
	return err
}
