package sqlitesnapshot

import (
	"context"
	"database/sql"
)

// lastRevision gives the highest that was ever given, even if its row has gone.
func lastRevision(ctx context.Context, conn *sql.Conn) (revision int64, err error) {
	err = conn.QueryRowContext(ctx,
		`SELECT max(coalesce((SELECT max(id) FROM kine), 0), coalesce((SELECT max(seq) FROM sqlite_sequence WHERE name = 'kine'), 0))`).Scan(&revision)
	return revision, err
}

// compactAt makes a revision above all others both the current and the compacted one, so that every client lists anew.
// The two must be equal. kine compacts from the compacted revision on, a thousand at a time. Older releases also
// poll from there, and stop at each missing id to fill it. Neither looks at the gap below.
func compactAt(ctx context.Context, conn *sql.Conn, revision int64) error {
	if _, err := conn.ExecContext(ctx, `DELETE FROM main.kine WHERE name = ?`, compactKey); err != nil {
		return err
	}
	_, err := conn.ExecContext(ctx,
		`INSERT INTO main.kine (id, name, created, deleted, create_revision, prev_revision, lease, value) VALUES (?1, ?2, 1, 0, 0, ?1, 0, x'')`, revision, compactKey)
	return err
}

// Raise moves the database of a stopped k3s on to a revision, unless it has got there. It changes no key, and does all or nothing.
func Raise(ctx context.Context, path string, revision int64) error {
	return with(ctx, path, readWrite, func(conn *sql.Conn) error {
		if err := run(ctx, conn, `PRAGMA synchronous = FULL`, `BEGIN IMMEDIATE`); err != nil {
			return err
		}
		if last, err := lastRevision(ctx, conn); err != nil || last >= revision {
			return err
		}
		if err := compactAt(ctx, conn, revision); err != nil {
			return err
		}
		return run(ctx, conn, `COMMIT`)
	})
}
