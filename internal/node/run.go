package node

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/node/health"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan/merge"
)

// update is a plan that is being carried out.
type update struct {
	Node
	journal
	plan stagedPlan
	// restartedAt and stoppedPID describe the last restart, if this process has made it.
	restartedAt time.Time
	stoppedPID  int
}

// Run carries out the plan that has started, from wherever it has got to. After an error it must be run again.
// On a server that has a guard it goes on to watch k3s, and carries out the plans that start meanwhile.
func (n Node) Run(ctx context.Context) error {
	program, _ := os.Stat(nodeplan.ProgramPath(n.DataDir))
	for {
		if err := n.runPlan(ctx); err != nil {
			return err
		}
		if watched, err := n.watch(ctx); !watched {
			return err
		}
		if installed, _ := os.Stat(nodeplan.ProgramPath(n.DataDir)); !os.SameFile(program, installed) {
			return errors.New("another kthrees-node has been installed, which must run in the place of this one")
		}
	}
}

func (n Node) runPlan(ctx context.Context) error {
	unlock, err := n.lock(ctx, runLock)
	if err != nil {
		return err
	}
	defer unlock()
	j, journalErr := load[journal](n, journalFile)
	plan, planErr := load[stagedPlan](n, planFile)
	if err := errors.Join(journalErr, planErr); err != nil {
		return err
	}
	if j.ID == "" {
		return n.retire(ctx)
	}
	if plan.ID != j.ID && j.Phase != ending {
		return fmt.Errorf("the plan %s has started, but %s no longer holds it", j.ID, n.own(planFile))
	}

	u := &update{Node: n, journal: j, plan: plan}
	steps := map[phase]func(context.Context) (phase, error){
		checking: u.check, preCommands: u.runPreCommands, preparing: u.prepare, switching: u.switchOver, verifying: u.verifyHealth,
		postCommands: u.runPostCommands, reverting: u.revert, recovering: u.awaitRecovery, undoCommands: u.runUndoCommands,
	}
	maps.Copy(steps, u.datastoreSteps())
	for u.Phase != ending {
		step, ok := steps[u.Phase]
		if !ok {
			return fmt.Errorf("the journal has the phase %q, which this kthrees-node does not know", u.Phase)
		}
		n.Log.Printf("plan %s: %s", u.ID, phaseMessages[u.Phase])
		next, err := step(ctx)
		if err == nil {
			u.Phase = next
			err = u.record()
		}
		if err != nil {
			// A journal that cannot be written must not keep k3s down.
			if u.Result.Restarted {
				err = errors.Join(err, n.Services.Start(u.K3s.Name))
			}
			return err
		}
	}
	return u.end(ctx)
}

func (u *update) record() error { return save(u.Node, journalFile, u.journal) }

func (u *update) timeout() time.Duration { return time.Duration(u.plan.TimeoutSeconds) * time.Second }

func (u *update) checker() health.Checker {
	return health.Checker{
		DataDir: u.DataDir, NodeName: u.plan.NodeName, Endpoint: u.plan.Endpoint, K3s: u.K3s,
		Config: merge.Values(u.configFiles()), Status: u.Services.Status, Pace: u.Pace,
	}
}

// resurvey repeats the checks of staging, since the host may have changed.
func (u *update) resurvey() (work, error) {
	w, err := u.survey(u.plan)
	if err != nil {
		return w, err
	}
	for _, c := range w.changes {
		if c.artifact != nil && !u.isVerified(*c.artifact) {
			return w, refuse("%s is no longer as it was staged; try the update again", c.field)
		}
	}
	return w, u.checkRoom(w)
}

func (u *update) check(ctx context.Context) (phase, error) {
	w, err := u.resurvey()
	if err == nil {
		err = u.checkNewServer(ctx, u.plan, w)
	}
	if isRefusal(err) {
		u.conclude(nodeplan.Refused, err)
		return ending, nil
	} else if err != nil {
		return "", err
	}
	u.K3s, u.FromVersion = w.k3s, w.installed
	if u.plan.Link != nil {
		return preparing, nil
	}
	u.Baseline = u.checker().Observe(ctx)
	if u.plan.Datastore != nil {
		return u.beginDatastoreWork(ctx)
	}
	// A server that has started with new passwords cannot start with the old ones again.
	u.ForwardOnly = u.plan.ForwardOnly || u.plan.setsServerPasswords()
	for _, setting := range u.plan.Settings {
		switch setting.Key {
		case nodeplan.LabelKey:
			u.Result.Labels = merge.Difference(setting)
		case nodeplan.TaintKey:
			u.Result.Taints = merge.Difference(setting)
		}
	}
	return preCommands, nil
}

func (u *update) conclude(state nodeplan.State, cause error) {
	if u.ForwardOnly && state == nodeplan.Undone {
		state = nodeplan.Unhealthy
	}
	u.Result.State, u.Result.Message = state, oneLine(cause)
	u.Log.Printf("plan %s: %s", u.ID, u.Result.Message)
}

// restart stops k3s, calls whileStopped, and starts k3s without waiting for it. If whileStopped fails, k3s stays stopped.
func (u *update) restart(whileStopped func() error) error {
	status, _ := u.Services.Status(u.K3s.Name)
	if err := u.Services.Stop(u.K3s.Name); err != nil {
		return err
	}
	u.Log.Printf("stopped %s", u.K3s.Name)
	if err := whileStopped(); err != nil {
		return err
	}
	u.restartedAt, u.stoppedPID, u.LogPosition = time.Now(), status.PID, u.Services.LogPosition(u.K3s.Name)
	if err := u.Services.Start(u.K3s.Name); err != nil {
		return err
	}
	u.Log.Printf("started %s", u.K3s.Name)
	return nil
}

// awaitHealth gives nil, or why the node is not healthy. version is empty if any will do.
func (u *update) awaitHealth(ctx context.Context, version string) error {
	if u.Restart && u.restartedAt.IsZero() {
		// The restart was an earlier process's, and the host may have rebooted since.
		u.restartedAt = time.Now()
		if err := u.Services.Start(u.K3s.Name); err != nil {
			u.Log.Print(err)
		}
	}
	err := u.checker().Await(ctx, health.Expectation{Baseline: u.Baseline, Version: version, RestartedAt: u.restartedAt, StoppedPID: u.stoppedPID}, u.timeout())
	if err == nil {
		return nil
	}
	return u.withFatalLine(err)
}
