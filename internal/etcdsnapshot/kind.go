package etcdsnapshot

import (
	"bytes"
	"encoding/binary"
	"io"
)

// Kind is the datastore that a file is of.
type Kind int

// The kinds of file.
const (
	Unknown Kind = iota
	Etcd
	SQLite
)

// KindOf goes by the first bytes, and checks nothing else.
func KindOf(file io.ReaderAt) Kind {
	const sqliteMagic, boltMagic, boltMagicOffset = "SQLite format 3\x00", 0xED0CDAED, 16
	var start [boltMagicOffset + 4]byte
	_, _ = file.ReadAt(start[:], 0) // A file that cannot be read is of no kind.
	switch {
	case bytes.HasPrefix(start[:], []byte(sqliteMagic)):
		return SQLite
	case binary.LittleEndian.Uint32(start[boltMagicOffset:]) == boltMagic:
		return Etcd
	}
	return Unknown
}
