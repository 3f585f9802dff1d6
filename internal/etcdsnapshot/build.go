package etcdsnapshot

import (
	"encoding/binary"
	"errors"
	"iter"
	"os"

	"go.etcd.io/bbolt"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"google.golang.org/protobuf/encoding/protowire"
)

// transactionSize bounds memory, since bbolt holds a transaction's pages until it commits.
const transactionSize = 8 << 20

var (
	// leaseBucket maps the ID of each lease to a message with these fields.
	leaseBucket       = []byte("lease")
	leaseID, leaseTTL = protowire.Number(1), protowire.Number(2)

	// builtBuckets are those that a restore uses before etcd has started and made the rest.
	builtBuckets = [][]byte{keyBucket, metaBucket, leaseBucket, alarmBucket, []byte("cluster"), []byte("members"), []byte("members_removed")}
)

// Entry is a key as it was last written.
type Entry struct {
	Key                      string
	Value                    []byte
	CreateRevision, Revision int64
	// Lifetime is in seconds from etcd's start. It is 0 for a key that stays.
	Lifetime int64
}

// Build writes a snapshot with the entries, each at its own revision, and compacted at a revision above them all. It replaces the file.
func Build(name string, entries iter.Seq2[Entry, error], revision int64) error {
	if err := os.RemoveAll(name); err != nil {
		return err
	}
	db, err := bbolt.Open(name, 0o600, &bbolt.Options{NoFreelistSync: true, NoSync: true})
	if err != nil {
		return err
	}
	if err := errors.Join(fill(db, entries, revision), db.Close()); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = appendChecksum(file)
	return errors.Join(err, file.Close())
}

func fill(db *bbolt.DB, entries iter.Seq2[Entry, error], revision int64) error {
	var batch []Entry
	size := 0
	for entry, err := range entries {
		if err != nil {
			return err
		}
		if batch, size = append(batch, entry), size+len(entry.Key)+len(entry.Value); size >= transactionSize {
			if err := db.Update(func(tx *bbolt.Tx) error { return putEntries(tx, batch) }); err != nil {
				return err
			}
			batch, size = nil, 0
		}
	}
	return db.Update(func(tx *bbolt.Tx) error {
		if err := putEntries(tx, batch); err != nil {
			return err
		}
		return bumpRevision(tx, revision)
	})
}

// putEntries gives keys of equal lifetime one lease, whose ID is that lifetime.
func putEntries(tx *bbolt.Tx, entries []Entry) error {
	for _, name := range builtBuckets {
		if _, err := tx.CreateBucketIfNotExists(name); err != nil {
			return err
		}
	}
	keys := tx.Bucket(keyBucket)
	keys.FillPercent = 0.9
	for _, entry := range entries {
		stored, err := (&mvccpb.KeyValue{
			Key: []byte(entry.Key), Value: entry.Value, CreateRevision: entry.CreateRevision, ModRevision: entry.Revision, Version: 1, Lease: entry.Lifetime,
		}).Marshal()
		if err == nil {
			err = keys.Put(encodeRevision(entry.Revision, 0), stored)
		}
		if seconds := uint64(entry.Lifetime); err == nil && seconds > 0 {
			var lease []byte
			for _, field := range []protowire.Number{leaseID, leaseTTL} {
				lease = protowire.AppendVarint(protowire.AppendTag(lease, field, protowire.VarintType), seconds)
			}
			err = tx.Bucket(leaseBucket).Put(binary.BigEndian.AppendUint64(nil, seconds), lease)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
