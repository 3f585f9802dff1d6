// Package sqlitesnapshot copies, checks and converts the SQLite database of a k3s server.
//
// k3s keeps it through kine, as a log in one table. Each row is one write of one key, and its id is the write's revision.
// kthrees-node imports this package, so it must import nothing of Kubernetes.
package sqlitesnapshot

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"path/filepath"

	_ "modernc.org/sqlite" // The driver needs no C compiler.
)

const (
	// compactKey names the row whose prev_revision is the revision up to which history may be gone.
	compactKey = "compact_rev_key"
	// isCurrent is true for a row k that holds the present value of a key.
	isCurrent = `k.deleted = 0 AND NOT EXISTS (SELECT 1 FROM kine AS later WHERE later.name = k.name AND later.id > k.id)`
)

type mode string

const (
	readOnly  mode = "ro"
	readWrite mode = "rw"
)

// address never lets SQLite create the file.
func address(path string, m mode) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return (&url.URL{Scheme: "file", Path: path, RawQuery: "mode=" + string(m)}).String()
}

// with gives use a single connection. It writes no temporary file, since the only writable place may be the database's own.
func with(ctx context.Context, path string, m mode, use func(*sql.Conn) error) (err error) {
	db, err := sql.Open("sqlite", address(path, m))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := run(ctx, conn, `PRAGMA busy_timeout = 30000`, `PRAGMA trusted_schema = OFF`, `PRAGMA temp_store = MEMORY`); err != nil {
		return err
	}
	return use(conn)
}

func run(ctx context.Context, conn *sql.Conn, statements ...string) error {
	for _, statement := range statements {
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// texts gives the one column of a query.
func texts(ctx context.Context, conn *sql.Conn, query string) (all []string, _ error) {
	rows, err := conn.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var text string
		if err := rows.Scan(&text); err != nil {
			return nil, err
		}
		all = append(all, text)
	}
	return all, rows.Err()
}
