package sqlitesnapshot

import (
	"context"
	"database/sql"
	"maps"
	"slices"

	"github.com/kthrees/cluster-api-k3s/internal/etcdsnapshot"
)

// keyspace implements etcdsnapshot.Keys for a database that is about to be compacted, and so needs no history of the changes.
type keyspace struct {
	ctx    context.Context
	conn   *sql.Conn
	values map[string][]byte
}

// readKeys drops the history, which leaves one row for each key.
func readKeys(ctx context.Context, conn *sql.Conn) (*keyspace, error) {
	if err := run(ctx, conn, `DELETE FROM kine WHERE id IN (SELECT id FROM kine AS k WHERE NOT (`+isCurrent+`))`); err != nil {
		return nil, err
	}
	keys := &keyspace{ctx: ctx, conn: conn, values: map[string][]byte{}}
	for entry, err := range entries(ctx, conn) {
		if err != nil {
			return nil, err
		}
		if etcdsnapshot.Matters(entry.Key) {
			keys.values[entry.Key] = entry.Value
		}
	}
	return keys, nil
}

func (k *keyspace) Names() []string { return slices.Sorted(maps.Keys(k.values)) }

func (k *keyspace) Value(key string) []byte { return k.values[key] }

func (k *keyspace) Delete(keys []string) error {
	for _, key := range keys {
		if _, err := k.conn.ExecContext(k.ctx, `DELETE FROM kine WHERE name = ?`, key); err != nil {
			return err
		}
		delete(k.values, key)
	}
	return nil
}

func (k *keyspace) Put(key string, value []byte) error {
	if err := k.Delete([]string{key}); err != nil {
		return err
	}
	k.values[key] = value
	_, err := k.conn.ExecContext(k.ctx,
		`INSERT INTO kine (name, created, deleted, create_revision, prev_revision, lease, value) VALUES (?, 1, 0, 0, 0, 0, ?)`, key, value)
	return err
}
