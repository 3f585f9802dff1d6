package durable

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Mirror makes a file or a tree equal to another, which may be absent. It writes only the blocks that differ,
// so a second call is quick and needs little new space.
func Mirror(from, to string) error {
	info, err := os.Stat(from)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Remove(to)
	case err != nil:
		return err
	case info.IsDir():
		err = MirrorEntries(from, to, func(string) bool { return true })
	case info.Mode().IsRegular():
		err = mirrorFile(from, to)
	default:
		return nil
	}
	if err != nil {
		return err
	}
	return errors.Join(AttributesOf(info).Apply(to), Sync(to))
}

// MirrorEntries mirrors the chosen entries of a directory.
func MirrorEntries(from, to string, chosen func(name string) bool) error {
	if err := Mkdir(to, 0o700); err != nil {
		return err
	}
	done := map[string]bool{}
	// The copy's own entries are visited too, so that those which the original has lost go.
	for _, directory := range []string{to, from} {
		entries, err := os.ReadDir(directory)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if name := entry.Name(); chosen(name) && !done[name] {
				done[name] = true
				if err := Mirror(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
					return err
				}
			}
		}
	}
	return Sync(to)
}

func mirrorFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer target.Close()

	wanted, present := make([]byte, 128<<10), make([]byte, 128<<10)
	for offset := int64(0); ; {
		n, err := source.Read(wanted)
		if errors.Is(err, io.EOF) {
			return target.Truncate(offset)
		} else if err != nil {
			return err
		}
		if m, _ := target.ReadAt(present[:n], offset); !bytes.Equal(wanted[:n], present[:m]) {
			if _, err := target.WriteAt(wanted[:n], offset); err != nil {
				return err
			}
		}
		offset += int64(n)
	}
}

// Move renames a file or a tree, or copies it to another filesystem. It does nothing if from is absent.
func Move(from, to string) error {
	if !Exists(from) || Rename(from, to) == nil {
		return nil
	}
	if err := Mirror(from, to); err != nil {
		return errors.Join(err, Remove(to))
	}
	return Remove(from)
}
