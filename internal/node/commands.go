package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// shutdownGrace is how long a command's death by SIGTERM is not believed. At a shutdown this process gets the signal too, perhaps a moment later.
const shutdownGrace = 3 * time.Second

func (u *update) runPreCommands(ctx context.Context) (phase, error) {
	if u.PreStarted > u.PreDone {
		u.conclude(nodeplan.Undone, fmt.Errorf("preCommands[%d] was interrupted, and is not run twice", u.PreDone))
		return undoCommands, nil
	}
	ctx, cancel := context.WithTimeout(ctx, u.timeout())
	defer cancel()
	for u.PreStarted < len(u.plan.PreCommands) {
		failure, err := u.runNext(ctx, "preCommands", u.plan.PreCommands, &u.PreStarted)
		if err != nil {
			return "", err
		}
		if failure != nil {
			u.conclude(nodeplan.Undone, failure)
			return undoCommands, nil
		}
		u.PreDone++
	}
	return preparing, nil
}

// runPostCommands counts a command that was interrupted as done, since it may have rebooted the host.
func (u *update) runPostCommands(ctx context.Context) (phase, error) {
	ctx, cancel := context.WithTimeout(ctx, u.timeout())
	defer cancel()
	for u.PostStarted < len(u.plan.PostCommands) {
		failure, err := u.runNext(ctx, "postCommands", u.plan.PostCommands, &u.PostStarted, "KTHREES_OUTCOME="+string(nodeplan.Succeeded))
		if err != nil {
			return "", err
		}
		if failure != nil {
			return u.undo(failure), nil
		}
	}
	u.Result.State = nodeplan.Succeeded
	return ending, nil
}

func (u *update) runUndoCommands(ctx context.Context) (phase, error) {
	ctx, cancel := context.WithTimeout(ctx, u.timeout())
	defer cancel()
	outcome := nodeplan.Undone
	if u.ForwardOnly {
		outcome = nodeplan.Unhealthy
	}
	for u.PostStarted < len(u.plan.PostCommands) && ctx.Err() == nil {
		failure, err := u.runNext(ctx, "postCommands", u.plan.PostCommands, &u.PostStarted, "KTHREES_OUTCOME="+string(outcome))
		if err != nil {
			return "", err
		}
		if failure != nil {
			u.Log.Print(failure)
		}
	}
	return ending, nil
}

// runNext records that a command has started, and runs it. failure is the command's own, and err that of the journal.
func (u *update) runNext(ctx context.Context, field string, commands []nodeplan.Text, started *int, environment ...string) (failure, err error) {
	name := fmt.Sprintf("%s[%d]", field, *started)
	u.Log.Printf("running %s", name)
	scriptErr := u.write(scriptFile, commands[*started].Literal)
	*started++
	if err := u.record(); err != nil {
		return nil, err
	}
	if scriptErr != nil {
		return fmt.Errorf("%s could not be run: %w", name, scriptErr), nil
	}

	command := exec.CommandContext(ctx, "/bin/sh", u.own(scriptFile))
	command.Dir = u.Root
	command.Env = append(os.Environ(), "KTHREES_FROM_VERSION="+u.FromVersion, "KTHREES_TO_VERSION="+cmp.Or(u.wantedVersion(), u.FromVersion))
	command.Env = append(command.Env, environment...)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	failure = command.Run()
	switch {
	case failure == nil:
		return nil, nil
	case ctx.Err() != nil:
		return fmt.Errorf("%s had not ended after %s; its output is in the log of the service kthrees-node", name, u.timeout()), nil
	case wasTerminated(failure):
		time.Sleep(shutdownGrace)
	}
	return fmt.Errorf("%s failed with %w; its output is in the log of the service kthrees-node", name, failure), nil
}

func wasTerminated(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && (exit.Sys().(syscall.WaitStatus).Signal() == syscall.SIGTERM || exit.ExitCode() == 128+int(syscall.SIGTERM))
}
