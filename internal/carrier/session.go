// Package carrier brings a plan to a node, and its result back. Every call can be cut off at any point, and made again.
package carrier

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

const (
	// commandTimeout bounds a command that only answers. kthrees-node waits up to 20 seconds before it gives a status.
	commandTimeout = 40 * time.Second
	// startTimeout is how long after the guards were judged a node may still be told to begin.
	startTimeout = 30 * time.Second
	// longTimeout bounds a transfer or a download, which the next try resumes.
	longTimeout = 5 * time.Minute

	firstPause, longestPause = time.Second, time.Minute
)

// Session is the work on one plan. Its methods try until they have a result, or their context ends.
type Session struct {
	Host Host
	// API is that of the node's cluster. It is nil for a plan that changes nothing of the Node, and must do without the API.
	API          corev1client.CoreV1Interface
	Node, PlanID string
	Attempt      int
	// Programs is the directory that holds kthrees-node, in one file for each architecture.
	Programs string
	// Report says what is being done, and why the last try has failed.
	Report func(progress, problem string)
}

// refusal is a failure that trying again at once cannot mend.
type refusal struct{ error }

func refuse(format string, args ...any) error { return &refusal{fmt.Errorf(format, args...)} }

// errMoreToDo asks for the next try without a pause.
var errMoreToDo = errors.New("more to do")

// persist pauses twice as long after each failure, up to longest.
func (s Session) persist(ctx context.Context, longest time.Duration, try func() (nodeplan.Result, error)) nodeplan.Result {
	for pause := firstPause; ctx.Err() == nil; {
		result, err := try()
		if refused, ok := errors.AsType[*refusal](err); ok {
			s.tidy(ctx)
			return nodeplan.Result{State: nodeplan.Refused, Message: refused.Error()}
		}
		switch {
		case err == nil:
			return result
		case errors.Is(err, errMoreToDo):
			pause = firstPause
			continue
		}
		s.Report("", fmt.Sprintf("%.1000s", err))
		select {
		case <-ctx.Done():
		case <-time.After(pause):
			pause = min(2*pause, longest)
		}
	}
	return nodeplan.Result{State: nodeplan.Unknown}
}

// ask runs kthrees-node.
func (s Session) ask(ctx context.Context, timeout time.Duration, stdin []byte, arguments ...string) (result nodeplan.Result, err error) {
	if _, err := s.Host.Open(ctx); err != nil {
		return result, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var input io.Reader
	if stdin != nil {
		input = bytes.NewReader(stdin)
	}
	output, err := s.Host.Run(ctx, input, arguments...)
	if err == nil && json.Unmarshal(output, &result) != nil {
		err = errors.New("the answer of kthrees-node has broken off")
	}
	return result, err
}

// Apply gives the outcome of the plan, once the Node has its labels and taints and takes Pods again. With start, it first has the node begin.
// If the node has not begun, it gives Staged or Unknown, and the node then ignores a start of this attempt that is still on its way.
func (s Session) Apply(ctx context.Context, start bool) nodeplan.Result {
	attempt := strconv.Itoa(s.Attempt)
	if start {
		starting, cancel := context.WithTimeout(ctx, startTimeout)
		_, _ = s.ask(starting, startTimeout, nil, "start", s.PlanID, attempt) // The status tells whether it has arrived.
		cancel()
	}
	// A restart is short, and the next node waits for this one.
	return s.persist(ctx, 2*firstPause, func() (nodeplan.Result, error) {
		result, err := s.ask(ctx, commandTimeout, nil, "status", s.PlanID, attempt)
		switch {
		case err != nil:
			return result, err
		case result.State == nodeplan.Running:
			s.Report(result.Message, "")
			return result, errMoreToDo
		case !result.State.Ended():
			return result, nil
		}
		if result.State != nodeplan.Succeeded {
			result.Labels, result.Taints = nodeplan.ListChange{}, nodeplan.ListChange{}
		}
		if err := s.finishNode(ctx, result.Labels, result.Taints); err != nil {
			return result, err
		}
		return result, s.Host.Leave(ctx)
	})
}

// Begin has a server begin a Rejoin. It gives Running once the server has stopped or its member may be removed, or how the plan stands otherwise.
func (s Session) Begin(ctx context.Context) nodeplan.Result {
	return s.persist(ctx, 2*firstPause, func() (nodeplan.Result, error) {
		result, err := s.ask(ctx, commandTimeout, nil, "start", s.PlanID, strconv.Itoa(s.Attempt))
		switch {
		case err != nil:
			return result, err
		case result.State == nodeplan.Running && result.Message != nodeplan.AwaitingRemoval && result.Message != nodeplan.AwaitingRestore:
			return result, errMoreToDo
		}
		return result, s.Host.Leave(ctx)
	})
}

// CallOff ends the waiting of a Rejoin. It tries until the node has heard, since a server that has stopped waits for ever.
func (s Session) CallOff(ctx context.Context) {
	s.persist(ctx, 2*firstPause, func() (nodeplan.Result, error) { return s.ask(ctx, commandTimeout, nil, "discard", s.PlanID) })
}

// Cancel drops a plan that has not begun.
func (s Session) Cancel(ctx context.Context) nodeplan.Result {
	s.discard(ctx)
	return s.persist(ctx, longestPause, func() (nodeplan.Result, error) {
		return nodeplan.Result{State: nodeplan.Unknown}, errors.Join(s.uncordon(ctx), s.Host.Leave(ctx))
	})
}

// discard is tried once. What stays on a node that cannot be reached goes with its next plan.
func (s Session) discard(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	_, _ = s.ask(ctx, commandTimeout, nil, "discard", s.PlanID)
}

// tidy follows a refusal. A Pod that it cannot delete ends by itself.
func (s Session) tidy(ctx context.Context) {
	s.discard(ctx)
	s.persist(ctx, longestPause, func() (nodeplan.Result, error) { return nodeplan.Result{}, s.uncordon(ctx) })
	_ = s.Host.Leave(ctx)
}
