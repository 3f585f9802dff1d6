package node

import (
	"errors"
	"io"
	"os"

	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// These take files that arrive over the link, and leave them where the Pod carrier's scripts would.

// Received gives how much of the file with this SHA-256 has arrived.
func (n Node) Received(sum string) int64 { return sizeOf(nodeplan.IncomingPath(n.DataDir, sum)) }

// Receive writes at an offset, so that the rest of a broken transfer that arrives late does no harm.
func (n Node) Receive(sum string, offset int64, content io.Reader) error {
	if err := errors.Join(os.MkdirAll(n.DataDir, 0o755), os.MkdirAll(n.own(incomingDirectory), 0o700)); err != nil {
		return err
	}
	file, err := os.OpenFile(nodeplan.IncomingPath(n.DataDir, sum), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.NewOffsetWriter(file, offset), content)
	return errors.Join(err, file.Close())
}

// HasProgram reports whether the kthrees-node that carries out plans has this SHA-256.
func (n Node) HasProgram(sum string) bool {
	installed, _ := digestFile(nodeplan.ProgramPath(n.DataDir))
	return installed == sum
}

// InstallProgram deletes a file that has arrived damaged, which HasProgram then shows.
func (n Node) InstallProgram(sum string) error {
	path := nodeplan.IncomingPath(n.DataDir, sum)
	if arrived, err := digestFile(path); err != nil || arrived != sum {
		return errors.Join(err, durable.Remove(path))
	}
	if err := errors.Join(os.Chmod(path, 0o700), durable.Sync(path)); err != nil {
		return err
	}
	return durable.Rename(path, nodeplan.ProgramPath(n.DataDir))
}
