package node

import (
	"github.com/kthrees/cluster-api-k3s/internal/node/health"
	"github.com/kthrees/cluster-api-k3s/internal/node/service"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// phase is the step that a plan is to take next. A step that was interrupted is taken again.
type phase string

const (
	checking     phase = "checking"
	preCommands  phase = "preCommands"
	preparing    phase = "preparing"
	switching    phase = "switching"
	verifying    phase = "verifying"
	postCommands phase = "postCommands"

	reverting    phase = "reverting"
	recovering   phase = "recovering"
	undoCommands phase = "undoCommands"

	ending phase = "ending"
)

var phaseMessages = map[phase]string{
	checking:     "checking the host",
	preCommands:  "running preCommands",
	preparing:    "preparing the new files",
	switching:    "putting the new files in place",
	verifying:    "waiting for the node to be healthy",
	postCommands: "running postCommands",
	reverting:    "undoing the update",
	recovering:   "waiting for the node to be healthy after the undo",
	undoCommands: "running postCommands after the undo",
	ending:       "cleaning up",
}

// journal is the progress of the plan that has started. It holds no credential.
type journal struct {
	ID    string `json:"id"`
	Phase phase  `json:"phase"`
	// Result is built up as the plan goes on.
	Result nodeplan.Result `json:"result"`

	K3s service.K3s `json:"k3s"`
	// FromVersion is what the binary reported before the update.
	FromVersion string          `json:"fromVersion,omitempty"`
	Baseline    health.Baseline `json:"baseline"`

	// PreStarted and PostStarted count the commands that have been started, and PreDone those that have succeeded.
	PreStarted  int `json:"preStarted,omitempty"`
	PreDone     int `json:"preDone,omitempty"`
	PostStarted int `json:"postStarted,omitempty"`

	// Swaps begin with the binary, if NewBinary is true.
	Swaps []swap `json:"swaps,omitempty"`
	// Directories are those that the plan makes, parents first.
	Directories   []string `json:"directories,omitempty"`
	NewBinary     bool     `json:"newBinary,omitempty"`
	SaveDatastore bool     `json:"saveDatastore,omitempty"`
	Restart       bool     `json:"restart,omitempty"`
	Reload        bool     `json:"reload,omitempty"`
	ForwardOnly   bool     `json:"forwardOnly,omitempty"`
	// Switched is true once every swap has been applied.
	Switched bool `json:"switched,omitempty"`
	// EarlierSysctls is what the kernel had for each setting that the plan changes.
	EarlierSysctls map[string]string `json:"earlierSysctls,omitempty"`
	// EarlierBackups are the copies of a server's certificates that the host had before the plan.
	EarlierBackups []string `json:"earlierBackups,omitempty"`

	Datastore datastoreProgress `json:"datastore,omitzero"`

	// LogPosition is where k3s's log stood at the restart.
	LogPosition string `json:"logPosition,omitempty"`
	// Verifications counts how often the phase verifying has begun.
	Verifications    int  `json:"verifications,omitempty"`
	RestoreDatastore bool `json:"restoreDatastore,omitempty"`
	// Stuck is true if the undo has failed. What was kept then stays where it is, for a person to use.
	Stuck bool `json:"stuck,omitempty"`
}

func (j journal) progress() nodeplan.Result {
	if message, ok := sqliteMessages[j.Phase]; ok && j.Datastore.SQLite {
		return nodeplan.Result{State: nodeplan.Running, Message: message}
	}
	return nodeplan.Result{State: nodeplan.Running, Message: phaseMessages[j.Phase]}
}
