package node

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// callOffFile lies among the artifacts, and so goes with the plan.
func (n Node) callOffFile(id string) string { return n.own(incomingDirectory, id+".called-off") }

func (n Node) isCalledOff(id string) bool { return durable.Exists(n.callOffFile(id)) }

// rejoinIn reports whether a plan is a rejoin that runs, and is in one of the phases.
func (n Node) rejoinIn(id string, phases ...phase) bool {
	plan, _ := load[stagedPlan](n, planFile)
	j, _ := load[journal](n, journalFile)
	return j.ID == id && plan.Datastore != nil && plan.Datastore.Rejoin != nil && slices.Contains(phases, j.Phase)
}

// waitWhileIn returns when a plan is in none of the phases, or the time is over.
func (n Node) waitWhileIn(id string, wait time.Duration, phases ...phase) {
	for deadline := time.Now().Add(wait); time.Now().Before(deadline); time.Sleep(statusInterval) {
		if j, _ := load[journal](n, journalFile); j.ID != id || !slices.Contains(phases, j.Phase) {
			return
		}
	}
}

// AwaitReadiness gives a rejoin that has just started a while to get ready for its member's removal. For any other plan it gives started.
func (n Node) AwaitReadiness(id string, started nodeplan.Result, wait time.Duration) (nodeplan.Result, error) {
	if !n.rejoinIn(id, checking, holding, awaitingRemoval) {
		return started, nil
	}
	n.waitWhileIn(id, wait, checking, holding)
	s, err := n.stateOf(id)
	return s.result, err
}

// CallOff ends the waiting of a rejoin as if its time were over, and gives the plan a while to end. It leaves any other plan alone.
func (n Node) CallOff(ctx context.Context, id string, wait time.Duration) error {
	if !n.rejoinIn(id, checking, holding, awaitingRemoval, awaitingRestore) {
		return nil
	}
	if err := n.withReserve(func() error {
		return errors.Join(durable.Mkdir(n.own(incomingDirectory), 0o700), durable.Replace(n.callOffFile(id), nil, 0o600))
	}); err != nil {
		return err
	}
	if err := n.relaunch(ctx); err != nil {
		return err
	}
	n.waitWhileIn(id, wait, checking, holding, awaitingRemoval, resuming, ending)
	return nil
}
