package etcdsnapshot

import (
	"errors"
	"time"

	"go.etcd.io/bbolt"
)

// CountMembers reads the database of a member that is stopped.
func CountMembers(name string) (count int, err error) {
	db, err := bbolt.Open(name, 0o600, &bbolt.Options{ReadOnly: true, Timeout: time.Second})
	if err != nil {
		return 0, err
	}
	err = db.View(func(tx *bbolt.Tx) error {
		if members := tx.Bucket([]byte("members")); members != nil {
			count = members.Stats().KeyN
		}
		return nil
	})
	return count, errors.Join(err, db.Close())
}
