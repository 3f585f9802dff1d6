// Package kinetest stands in for kine in tests. It keeps a real SQLite file in kine's format, with a write-ahead log.
package kinetest

import (
	"database/sql"
	"errors"
	"fmt"

	_ "modernc.org/sqlite" // The driver.
)

// Log is an open database.
type Log struct{ *sql.DB }

// Open creates the database if it is absent.
func Open(path string) (Log, error) {
	db, err := sql.Open("sqlite", "file:"+path+"?_pragma=busy_timeout(30000)&_pragma=journal_mode(WAL)&_pragma=synchronous(OFF)")
	if err != nil {
		return Log{}, err
	}
	db.SetMaxOpenConns(1)
	_, err = db.Exec(`
		CREATE TABLE IF NOT EXISTS kine (id INTEGER PRIMARY KEY AUTOINCREMENT, name INTEGER, created INTEGER, deleted INTEGER,
			create_revision INTEGER, prev_revision INTEGER, lease INTEGER, value BLOB, old_value BLOB);
		CREATE INDEX IF NOT EXISTS kine_name_id_index ON kine (name, id);
		CREATE UNIQUE INDEX IF NOT EXISTS kine_name_prev_revision_uindex ON kine (name, prev_revision);
		INSERT INTO kine SELECT NULL, 'compact_rev_key', 1, 0, 0, 0, 0, x'', NULL WHERE NOT EXISTS (SELECT 1 FROM kine WHERE name = 'compact_rev_key')`)
	return Log{db}, err
}

// Put creates or updates a key.
func (l Log) Put(key, value string) error { return l.write(key, value, 0, false) }

// PutExpiring gives the key a lease of so many seconds.
func (l Log) PutExpiring(key, value string, seconds int) error {
	return l.write(key, value, seconds, false)
}

// Delete writes a tombstone.
func (l Log) Delete(key string) error { return l.write(key, "", 0, true) }

func (l Log) write(key, value string, lease int, deletes bool) error {
	var (
		previous, origin int64
		old              []byte
		absent           = true
	)
	err := l.QueryRow(`SELECT id, iif(created, id, create_revision), deleted, value FROM kine WHERE name = ? ORDER BY id DESC`, key).Scan(&previous, &origin, &absent, &old)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	if absent {
		origin = 0
	}
	_, err = l.Exec(`INSERT INTO kine VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)`, key, absent, deletes, origin, previous, lease, []byte(value), old)
	return err
}

// Compact drops the history up to a revision.
func (l Log) Compact(revision int64) error {
	_, err := l.Exec(fmt.Sprintf(`BEGIN IMMEDIATE;
		DELETE FROM kine AS k WHERE id <= %[1]d AND (deleted OR EXISTS (SELECT 1 FROM kine WHERE name = k.name AND id > k.id AND id <= %[1]d));
		UPDATE kine SET prev_revision = %[1]d WHERE name = 'compact_rev_key';
		COMMIT`, revision))
	return err
}

// State is what kine would serve.
type State struct {
	Keys                map[string]string
	Revision, Compacted int64
}

// State replays the log.
func (l Log) State() (State, error) {
	state := State{Keys: map[string]string{}}
	rows, err := l.Query(`SELECT id, name, deleted, prev_revision, value FROM kine ORDER BY id`)
	if err != nil {
		return state, err
	}
	defer rows.Close()
	for rows.Next() {
		var (
			key      string
			deleted  bool
			previous int64
			value    []byte
		)
		switch err := rows.Scan(&state.Revision, &key, &deleted, &previous, &value); {
		case err != nil:
			return state, err
		case key == "compact_rev_key":
			state.Compacted = max(state.Compacted, previous)
		case deleted:
			delete(state.Keys, key)
		default:
			state.Keys[key] = string(value)
		}
	}
	return state, rows.Err()
}

// Read gives the State of a file.
func Read(path string) (State, error) {
	log, err := Open(path)
	if err != nil {
		return State{}, err
	}
	state, err := log.State()
	return state, errors.Join(err, log.Close())
}
