// Package node carries out a plan on a host: it checks, swaps files, restarts k3s, and undoes an update that fails.
// Every step is journalled and can be repeated, so after a power cut the node ends wholly old or wholly new.
package node

import (
	"errors"
	"fmt"
	"log"
	"path/filepath"
	"syscall"

	"github.com/kthrees/cluster-api-k3s/internal/node/datastore"
	"github.com/kthrees/cluster-api-k3s/internal/node/health"
	"github.com/kthrees/cluster-api-k3s/internal/node/service"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// ServiceManager is systemd or OpenRC. Package service describes the methods.
type ServiceManager interface {
	Find(server bool) (service.K3s, error)
	Status(name string) (service.Status, error)
	Stop(name string) error
	Start(name string) error
	Reload() error
	LogPosition(name string) string
	Log(name, position string) (string, error)
	Tail(name string, lines int) (string, error)

	UpdaterDirectory() string
	Launch(program string) error
	Retire() error
}

// Node is the host that this program runs on.
type Node struct {
	// Root is the host's root directory, and DataDir the whole path of k3s's data directory.
	Root, DataDir string
	Services      ServiceManager
	Pace          health.Pace
	// Log gets a line for each step.
	Log *log.Logger
}

// The entries of the program's own directory.
const (
	planFile    = "plan.json"
	journalFile = "journal.json"
	historyFile = "history.json"
	reserveFile = "reserve"
	guardFile   = "guard.json"
	scriptFile  = "command.sh"
	// An artifact moves from incoming to verified when its checksum has been found right.
	incomingDirectory = "incoming"
	verifiedDirectory = "verified"
	previousDirectory = "previous"
)

func (n Node) own(names ...string) string {
	return filepath.Join(nodeplan.Directory(n.DataDir), filepath.Join(names...))
}

func (n Node) onHost(path string) string { return filepath.Join(n.Root, path) }

func (n Node) datastore(id string) datastore.Copy {
	return datastore.Copy{Live: filepath.Join(n.DataDir, "server/db"), ID: id}
}

// refusal is an error that trying again will not cure, unless the host or the plan changes.
type refusal struct{ error }

func refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

func isRefusal(err error) bool {
	_, ok := errors.AsType[refusal](err)
	return ok || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EROFS)
}
