package node

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
	"github.com/kthrees/cluster-api-k3s/internal/node/health"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
)

// interruptionLimit ends the waiting for a node that the update itself makes reboot.
const interruptionLimit = 3

// prepare does all that takes time or space while k3s still runs.
func (u *update) prepare(ctx context.Context) (phase, error) {
	if err := u.prepareAll(ctx); err != nil {
		u.conclude(nodeplan.Undone, fmt.Errorf("the update could not be prepared: %w", err))
		// The space may be needed before the plan's end, which tries this again.
		_ = u.removeTemporaries()
		return undoCommands, nil
	}
	u.Result.Restarted = u.Restart
	return switching, nil
}

func (u *update) prepareAll(ctx context.Context) error {
	if err := u.removeTemporaries(); err != nil {
		return err
	}
	// The commands before the update may have edited the files.
	w, err := u.resurvey()
	if err != nil {
		return err
	}
	u.adopt(w)
	if err := u.prepareKernel(ctx); err != nil {
		return err
	}
	// The names are recorded first, so that a later process finds whatever this one leaves.
	if err := u.record(); err != nil {
		return err
	}
	for _, directory := range u.Directories {
		if err := durable.Mkdir(directory, 0o755); err != nil {
			return err
		}
	}
	for i, s := range u.Swaps {
		if err := u.prepareSwap(s, w.changes[i]); err != nil {
			return err
		}
		u.Log.Printf("prepared %s", s.Target)
	}
	if u.NewBinary {
		// Any of its commands makes k3s unpack itself, which its start would otherwise do while the API is away.
		ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
		defer cancel()
		_ = health.Crictl(ctx, u.Swaps[0].New, u.DataDir, "--version").Run()
	}
	if u.SaveDatastore {
		// This copy is not sound, but it takes the space, and leaves little to write once k3s has stopped. A running etcd may delete a file under it.
		if err := u.datastore(u.ID).Save(); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// adopt puts the work into the journal.
func (u *update) adopt(w work) {
	u.NewBinary, u.SaveDatastore, u.Restart = w.newBinary, w.saveDatastore, w.restart
	// Someone may have put the new binary in place, and left the old one running.
	if running := u.Baseline.KubeletVersion; u.plan.K3s != nil && running != "" && running != u.wantedVersion() {
		u.Restart = true
	}
	u.EarlierBackups = u.certificateBackups()
	u.Swaps, u.Directories, u.Reload = nil, nil, false
	for i, c := range w.changes {
		u.Swaps = append(u.Swaps, newSwap(u.ID, i, c))
		u.Reload = u.Reload || strings.Contains(c.target, "/systemd/system/") && !strings.HasSuffix(c.target, ".env")
		for directory := filepath.Dir(c.target); !durable.Exists(directory); directory = filepath.Dir(directory) {
			u.Directories = append(u.Directories, directory)
		}
	}
	slices.Sort(u.Directories)
	u.Directories = slices.Compact(u.Directories)
}

func (u *update) wantedVersion() string {
	if u.plan.K3s == nil {
		return ""
	}
	return k3sversion.Canonical(u.plan.K3s.To)
}

func (u *update) switchOver(context.Context) (phase, error) {
	if err := u.putToUse(); err != nil {
		return u.undo(fmt.Errorf("the new files could not be put to use: %w", err)), nil
	}
	if !u.needsVerifying() {
		return postCommands, nil
	}
	return verifying, nil
}

func (u *update) putToUse() error {
	if err := u.postGuard(); err != nil {
		return err
	}
	if u.SaveDatastore {
		return u.restart(func() error {
			if err := u.saveAndSwap(); err != nil {
				return err
			}
			return u.dropCredentials()
		})
	}
	if u.plan.Link != nil {
		if err := u.swapFiles(); err != nil {
			return err
		}
		return u.restartLink()
	}
	if err := u.swapFiles(); err != nil || !u.Restart {
		return err
	}
	return u.restart(u.dropCredentials)
}

// needsVerifying is false for an operation's plan that changes only what k3s reads at its next start. The node's health says nothing about that.
func (u *update) needsVerifying() bool {
	return u.Restart || len(u.plan.Files) > 0 || len(u.plan.PreCommands) > 0 || u.plan.Token == nil && !u.ForwardOnly
}

// saveAndSwap goes by the binary, since after a power cut the host starts k3s with whatever is in place. While that is the old binary,
// it may have taken writes, so the copy is brought up to date. Once it is the new one, the copy is complete and is never written again.
func (u *update) saveAndSwap() error {
	if !u.Swaps[0].applied() {
		if err := u.datastore(u.ID).Save(); err != nil {
			return err
		}
		u.Log.Print("saved the datastore")
		if status, err := u.Services.Status(u.K3s.Name); err == nil && !status.Exited {
			return errors.New("something else started k3s while its datastore was being saved")
		}
	}
	return u.swapFiles()
}

func (u *update) swapFiles() error {
	labelled := slices.Clone(u.Directories)
	for _, s := range u.Swaps {
		if err := s.apply(); err != nil {
			return err
		}
		u.Log.Printf("changed %s", s.Target)
		labelled = append(labelled, s.Target)
	}
	u.Switched = true
	u.relabel(labelled)
	return errors.Join(u.setSysctls(u.plan.Sysctls), u.reloadUnits())
}

// relabel gives files the SELinux labels of their paths. Without its label, k3s runs in the wrong domain.
func (u *update) relabel(paths []string) {
	if len(paths) == 0 || !durable.Exists(u.onHost("/sys/fs/selinux/enforce")) {
		return
	}
	if err := exec.Command("restorecon", append([]string{"-i"}, paths...)...).Run(); err != nil {
		u.Log.Printf("restorecon: %v", err)
	}
}

func (u *update) reloadUnits() error {
	if !u.Reload {
		return nil
	}
	return u.Services.Reload()
}

func (u *update) verifyHealth(ctx context.Context) (phase, error) {
	if u.Verifications >= interruptionLimit {
		return u.undo(u.withFatalLine(fmt.Errorf("the wait for the node to be healthy was interrupted %d times", u.Verifications))), nil
	}
	u.Verifications++
	if err := u.record(); err != nil {
		return "", err
	}
	if u.plan.Link != nil {
		if err := u.awaitLink(ctx); err != nil {
			return u.undo(err), nil
		}
		return postCommands, nil
	}
	var err error
	if u.renewsCredentials() {
		err = u.awaitCredentials(ctx)
	} else {
		err = u.awaitHealth(ctx, u.wantedVersion())
	}
	if err != nil {
		return u.undo(fmt.Errorf("the node did not become healthy: %w", err)), nil
	}
	return postCommands, nil
}
