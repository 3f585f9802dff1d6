package node

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

const revertAttempts = 5

// undo turns the plan round, or ends one that only goes forward. Only the new binary can have made the datastore unfit for the old one.
func (u *update) undo(cause error) phase {
	if u.ForwardOnly {
		// A step that failed may have left k3s stopped.
		if u.Restart {
			cause = errors.Join(cause, u.Services.Start(u.K3s.Name))
		}
		u.conclude(nodeplan.Unhealthy, cause)
		return undoCommands
	}
	u.conclude(nodeplan.Undone, cause)
	u.RestoreDatastore = u.SaveDatastore && u.Swaps[0].applied()
	return reverting
}

func (u *update) revert(context.Context) (phase, error) {
	var err error
	for range revertAttempts {
		if u.Restart {
			err = u.restart(u.putBack)
		} else {
			err = u.putBack()
		}
		if err == nil {
			u.Result.DatastoreRestored = u.RestoreDatastore
			return recovering, nil
		}
		time.Sleep(4 * u.Pace.Interval)
	}
	if u.Restart {
		err = errors.Join(err, u.Services.Start(u.K3s.Name))
	}
	u.Stuck = true
	u.conclude(nodeplan.Unhealthy, fmt.Errorf("%s; the undo failed too, and has left the old files beside the new ones as .kthrees-%s*: %w", u.Result.Message, u.ID, err))
	return undoCommands, nil
}

// putBack restores the binary last. While the datastore is exchanged there is no binary at all, so that a boot
// after a power cut can run neither the new k3s on the saved data nor the old one on data that is about to go.
func (u *update) putBack() error {
	if u.RestoreDatastore && u.Swaps[0].applied() {
		if err := durable.Remove(u.Swaps[0].Target); err != nil {
			return err
		}
		u.Log.Printf("removed %s", u.Swaps[0].Target)
		if err := u.datastore(u.ID).Restore(); err != nil {
			return err
		}
		u.Log.Print("put back the datastore")
	}
	var failures error
	for _, s := range slices.Backward(u.Swaps) {
		// One file that cannot be put back must not keep the binary away.
		if err := s.revert(); err != nil {
			failures = errors.Join(failures, err)
		} else {
			u.Log.Printf("put back %s", s.Target)
		}
	}
	// Some settings go only one way until a reboot, which must not keep k3s stopped.
	if err := u.setSysctls(u.EarlierSysctls); err != nil {
		u.Log.Print(err)
	}
	return errors.Join(failures, u.reloadUnits())
}

func (u *update) awaitRecovery(ctx context.Context) (phase, error) {
	if u.plan.Link != nil {
		if err := u.restartLink(); err != nil {
			u.conclude(nodeplan.Unhealthy, fmt.Errorf("%s; the old files are back, but not in use: %w", u.Result.Message, err))
		}
		return undoCommands, nil
	}
	var version string
	if u.NewBinary {
		version = u.FromVersion
	}
	if err := u.awaitHealth(ctx, version); err != nil {
		u.conclude(nodeplan.Unhealthy, fmt.Errorf("%s; the update was undone, but the node is still not healthy: %w", u.Result.Message, err))
	}
	return undoCommands, nil
}
