package node

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// The locks. Whoever holds the first two takes them in this order.
const (
	// stagingLock guards the staged plan and its artifacts. A download holds it for minutes.
	stagingLock = "staging.lock"
	// stateLock is held briefly, to start a plan, to void an attempt, or to end a plan.
	stateLock = "state.lock"
	// runLock is held by the process that carries out the plan.
	runLock = "run.lock"
	// watchLock is held by the process that watches k3s for the guard.
	watchLock = "watch.lock"
)

// lock tries at least once, and until the context ends. The kernel releases the lock of a process that dies.
func (n Node) lock(ctx context.Context, name string) (unlock func(), err error) {
	file, err := os.OpenFile(n.own(name), os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for {
		err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if err == nil {
			return func() { file.Close() }, nil
		}
		if errors.Is(err, unix.EWOULDBLOCK) {
			err = ctx.Err()
		}
		if err != nil {
			file.Close()
			return nil, err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// tryLock does not wait. ok is false, with no error, if another holds the lock.
func (n Node) tryLock(name string) (unlock func(), ok bool, err error) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	unlock, err = n.lock(ctx, name)
	if errors.Is(err, context.Canceled) {
		return nil, false, nil
	}
	return unlock, err == nil, err
}

func (n Node) isLocked(name string) bool {
	unlock, ok, err := n.tryLock(name)
	if ok {
		unlock()
	}
	return !ok && err == nil
}
