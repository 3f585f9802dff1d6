package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// end tidies up and stores the result. The plan counts as running until its journal has gone, so the next one finds a clean host.
func (u *update) end(ctx context.Context) error {
	u.Log.Printf("plan %s: %s", u.ID, phaseMessages[ending])
	// No failure of the tidying changes the outcome.
	if !u.Stuck {
		if err := errors.Join(u.keepPrevious(), u.removeTemporaries()); err != nil {
			u.Log.Print(err)
		}
	}
	if u.NewBinary && u.Result.State == nodeplan.Succeeded {
		if err := u.pruneUnpacked(); err != nil {
			u.Log.Print(err)
		}
	}
	if err := u.close(ctx); err != nil {
		return err
	}
	u.Log.Printf("plan %s: %s", u.ID, u.Result.State)
	return u.retire(ctx)
}

func (u *update) close(ctx context.Context) error {
	unlock, err := u.lock(ctx, stateLock)
	if err != nil {
		return err
	}
	defer unlock()
	h, err := load[history](u.Node, historyFile)
	if err != nil {
		return err
	}
	if _, stored := h.result(u.ID); !stored {
		h.Results = appendRecent(h.Results, record{ID: u.ID, Result: u.Result})
		if u.changesStay() {
			h.remember(u.plan.Files)
		}
		if err := save(u.Node, historyFile, h); err != nil {
			return err
		}
		u.Log.Print("stored the result")
	}
	if err := errors.Join(u.dropPlan(), durable.Remove(u.own(reserveFile))); err != nil {
		return err
	}
	u.Log.Print("deleted the plan")
	return durable.Remove(u.own(journalFile))
}

// changesStay reports whether the plan ends with its new files in place.
func (u *update) changesStay() bool {
	return u.Result.State == nodeplan.Succeeded || u.ForwardOnly && u.Switched
}

func (h *history) remember(files []nodeplan.File) {
	if h.Written == nil {
		h.Written = map[string]string{}
	}
	for _, file := range files {
		if path := filepath.Clean(string(file.Path.Literal)); file.To == nil {
			delete(h.Written, path)
		} else {
			h.Written[path] = digest(file.To.Literal)
		}
	}
}

// retire removes the program's service, unless the guard needs it or the next plan has started meanwhile.
func (n Node) retire(ctx context.Context) error {
	unlock, err := n.lock(ctx, stateLock)
	if err != nil {
		return err
	}
	defer unlock()
	if n.isGuarded() {
		return nil
	}
	if durable.Exists(n.own(journalFile)) {
		return errors.New("another plan has started, for which this program must run again")
	}
	return n.Services.Retire()
}

// keepPrevious makes what this plan has replaced the one previous version. A plan that has replaced nothing leaves the earlier one.
func (u *update) keepPrevious() error {
	kept, store := map[string]string{}, u.datastore(u.ID)
	if u.changesStay() {
		for i, s := range u.Swaps {
			if s.Old != "" && !s.Secret {
				kept[fmt.Sprintf("%d-%s", i, filepath.Base(s.Target))] = s.Old
			}
		}
		if u.SaveDatastore {
			kept["datastore"] = store.Saved()
		}
	} else if u.Result.DatastoreRestored {
		kept["discarded-datastore"] = store.Discarded()
	}
	// The link's files must not take the place of the last k3s, or of the data from before a restore.
	if len(kept) == 0 || u.plan.Link != nil {
		return nil
	}
	previous := u.own(previousDirectory)
	if err := errors.Join(prune(previous, u.ID), durable.Mkdir(previous, 0o700), durable.Mkdir(filepath.Join(previous, u.ID), 0o700)); err != nil {
		return err
	}
	var failures error
	for name, path := range kept {
		failures = errors.Join(failures, durable.Move(path, filepath.Join(previous, u.ID, name)))
	}
	return failures
}

// removeTemporaries removes all that the plan has put beside its targets.
func (u *update) removeTemporaries() error {
	failures := u.datastore(u.ID).Remove()
	for _, s := range u.Swaps {
		failures = errors.Join(failures, s.clean())
	}
	for _, directory := range slices.Backward(slices.Concat(u.Directories, u.linkDirectories())) {
		// This fails for a directory that has anything in it, as it should.
		_ = os.Remove(directory)
	}
	return failures
}
