// Package durable changes files so that the change is on the disk when a call returns.
package durable

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Attributes are a file's owner and chmod's twelve bits.
type Attributes struct {
	UID, GID int
	Mode     uint32
}

// AttributesOf gives those of a file that exists.
func AttributesOf(info fs.FileInfo) Attributes {
	stat := info.Sys().(*syscall.Stat_t)
	return Attributes{UID: int(stat.Uid), GID: int(stat.Gid), Mode: stat.Mode & 0o7777}
}

// Own gives the attributes of a file of this process's user.
func Own(mode uint32) Attributes { return Attributes{UID: os.Geteuid(), GID: os.Getegid(), Mode: mode} }

// Apply sets the owner first, since chown clears the set-user-ID bit.
func (a Attributes) Apply(path string) error {
	if err := os.Chown(path, a.UID, a.GID); err != nil {
		return err
	}
	if err := syscall.Chmod(path, a.Mode); err != nil {
		return &fs.PathError{Op: "chmod", Path: path, Err: err}
	}
	return nil
}

// Exists is false only if the path is known to be absent.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// Sync flushes a file or a directory.
func Sync(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Sync()
}

// Create writes a new file, which only its owner can read until it is complete. A failure leaves no file.
func Create(path string, content io.Reader, attributes Attributes) error {
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, attributes.Apply(path), file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return Sync(filepath.Dir(path))
}

// Replace writes a file so that it always has either its old or its new content.
func Replace(path string, content []byte, mode uint32) error {
	temporary := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".new")
	if err := Create(temporary, bytes.NewReader(content), Own(mode)); err != nil {
		return err
	}
	return Rename(temporary, path)
}

// Rename moves a file or a directory within its filesystem.
func Rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	if filepath.Dir(from) == filepath.Dir(to) {
		return Sync(filepath.Dir(to))
	}
	return errors.Join(Sync(filepath.Dir(to)), Sync(filepath.Dir(from)))
}

// Remove deletes a file or a tree, if it exists.
func Remove(path string) error {
	if !Exists(path) {
		return nil
	}
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	return Sync(filepath.Dir(path))
}

// Mkdir makes a directory, if it does not exist.
func Mkdir(path string, mode fs.FileMode) error {
	if err := os.Mkdir(path, mode); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return Sync(filepath.Dir(path))
}

// Link gives a file a second name, or copies it where the filesystem does not allow that.
func Link(from, to string) error {
	if err := os.RemoveAll(to); err != nil {
		return err
	}
	if os.Link(from, to) == nil {
		return Sync(filepath.Dir(to))
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	return Create(to, source, AttributesOf(info))
}
