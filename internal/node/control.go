package node

import (
	"context"
	"errors"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

const (
	statusInterval = 100 * time.Millisecond
	// relaunchInterval is how long a plan that has started may be without a process before its service is launched again.
	relaunchInterval = 2 * time.Second
)

// state is what the disk says about one plan.
type state struct {
	result  nodeplan.Result
	history history
	// running is the ID of the plan that runs, which may be another one.
	running string
}

func (s state) started() bool { return s.result.State == nodeplan.Running || s.result.State.Ended() }

// stateOf needs no lock: it reads the files in the order in which a plan passes through them.
func (n Node) stateOf(id string) (state, error) {
	plan, planErr := load[stagedPlan](n, planFile)
	j, journalErr := load[journal](n, journalFile)
	h, historyErr := load[history](n, historyFile)
	s := state{result: nodeplan.Result{State: nodeplan.Unknown}, history: h, running: j.ID}
	if j.ID == id {
		s.result = j.progress()
	} else if result, ok := h.result(id); ok {
		s.result = result
	} else if plan.ID == id {
		s.result.State = nodeplan.Staged
	}
	return s, errors.Join(planErr, journalErr, historyErr)
}

// Start begins a plan that is staged, unless Status has voided the attempt.
func (n Node) Start(ctx context.Context, id string, attempt int) (nodeplan.Result, error) {
	for _, name := range []string{stagingLock, stateLock} {
		unlock, err := n.lock(ctx, name)
		if err != nil {
			return nodeplan.Result{}, err
		}
		defer unlock()
	}
	s, err := n.stateOf(id)
	if err != nil {
		return s.result, err
	}
	if s.result.State == nodeplan.Staged && !s.history.isVoided(id, attempt) {
		j := journal{ID: id, Phase: checking}
		if err := save(n, journalFile, j); err != nil {
			return s.result, err
		}
		s.result = j.progress()
	}
	if s.result.State == nodeplan.Running {
		return s.result, n.launch()
	}
	return s.result, nil
}

// launch has the service manager run the plan in the journal, unless it runs already. The caller holds stateLock.
func (n Node) launch() error {
	if !durable.Exists(n.own(journalFile)) || n.isLocked(runLock) {
		return nil
	}
	return n.withReserve(func() error { return n.Services.Launch(nodeplan.ProgramPath(n.DataDir)) })
}

func (n Node) relaunch(ctx context.Context) error {
	unlock, err := n.lock(ctx, stateLock)
	if err != nil {
		return err
	}
	defer unlock()
	return n.launch()
}

// Status gives a plan's state, and waits for a while if the plan runs.
// If the plan has not started, no attempt up to the given one will start it.
func (n Node) Status(ctx context.Context, id string, attempt int, wait time.Duration) (nodeplan.Result, error) {
	s, err := n.stateOf(id)
	if err == nil && !s.started() {
		s, err = n.void(ctx, id, attempt)
	}
	var launchErr error
	deadline, seen := time.Now().Add(wait), time.Now()
	for err == nil && s.result.State == nodeplan.Running && time.Now().Before(deadline) {
		time.Sleep(statusInterval)
		if n.isLocked(runLock) {
			seen = time.Now()
		} else if time.Since(seen) >= min(relaunchInterval, wait/2) {
			launchErr, seen = n.relaunch(ctx), time.Now()
		}
		s, err = n.stateOf(id)
	}
	if launchErr != nil && s.result.State == nodeplan.Running {
		s.result.Message = "the service kthrees-node cannot be started: " + launchErr.Error()
	}
	return s.result, err
}

func (n Node) void(ctx context.Context, id string, attempt int) (state, error) {
	unlock, err := n.lock(ctx, stateLock)
	if err != nil {
		return state{}, err
	}
	defer unlock()
	s, err := n.stateOf(id)
	if err != nil || s.started() || s.history.isVoided(id, attempt) {
		return s, err
	}
	s.history.Voided = appendRecent(s.history.Voided, voided{ID: id, Attempt: attempt})
	return s, save(n, historyFile, s.history)
}

// Discard drops a plan that has not started.
func (n Node) Discard(ctx context.Context, id string) (nodeplan.Result, error) {
	unlock, err := n.lock(ctx, stagingLock)
	if err != nil {
		return nodeplan.Result{}, err
	}
	defer unlock()
	s, err := n.stateOf(id)
	if err != nil || s.started() || s.running != "" {
		return s.result, err
	}
	// What is there belongs to this plan, unless another one is staged.
	if s.result.State == nodeplan.Staged || !durable.Exists(n.own(planFile)) {
		err = errors.Join(n.dropPlan(), durable.Remove(n.own(reserveFile)))
	}
	return nodeplan.Result{State: nodeplan.Unknown}, err
}
