package sqlitesnapshot

import (
	"context"
	"database/sql"
	"errors"
	"iter"

	"github.com/kthrees/cluster-api-k3s/internal/etcdsnapshot"
)

// errMalformedRow takes the place of an error that would quote the row.
var errMalformedRow = errors.New("it holds a malformed row")

// ToEtcd writes a snapshot of etcd with the keys of a stopped k3s's database, and gives its revision, which is gap above the database's.
// Each key keeps its revision, and one that expires has its whole lifetime again, as after any start of kine.
func ToEtcd(ctx context.Context, path, snapshot string, gap int64) (revision int64, err error) {
	err = with(ctx, path, readOnly, func(conn *sql.Conn) error {
		last, err := lastRevision(ctx, conn)
		if err != nil {
			return err
		}
		revision = last + gap
		return etcdsnapshot.Build(snapshot, entries(ctx, conn), revision)
	})
	return revision, err
}

// entries gives the keys that exist, oldest first. It leaves out kine's own, which do not start with a slash.
func entries(ctx context.Context, conn *sql.Conn) iter.Seq2[etcdsnapshot.Entry, error] {
	return func(yield func(etcdsnapshot.Entry, error) bool) {
		// kine stores a lease's lifetime as its ID, and no create_revision in the row that creates a key.
		rows, err := conn.QueryContext(ctx, `SELECT name, value, iif(created OR create_revision < 1, id, create_revision), id, max(lease, 0)
			FROM kine AS k WHERE substr(name, 1, 1) = '/' AND `+isCurrent+` ORDER BY id`)
		if err != nil {
			yield(etcdsnapshot.Entry{}, err)
			return
		}
		defer rows.Close()
		for rows.Next() {
			var entry etcdsnapshot.Entry
			if rows.Scan(&entry.Key, &entry.Value, &entry.CreateRevision, &entry.Revision, &entry.Lifetime) != nil {
				yield(etcdsnapshot.Entry{}, errMalformedRow)
				return
			}
			if !yield(entry, nil) {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(etcdsnapshot.Entry{}, err)
		}
	}
}
