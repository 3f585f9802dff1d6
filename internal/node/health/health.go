// Package health judges whether a node works. k3s's /readyz cannot tell that: it passes between crashes.
package health

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/node/service"
)

// exitLimit is the number of exits after which k3s is not waited for any longer.
const exitLimit = 3

// Pace says how often a node is checked, and for how long on end it must pass.
type Pace struct{ Interval, Steady time.Duration }

// Checker checks one node.
type Checker struct {
	DataDir, NodeName, Endpoint string
	K3s                         service.K3s
	// Config is k3s's configuration as it is on the disk.
	Config map[string][]string
	Status func(name string) (service.Status, error)
	Pace   Pace
}

// Baseline is how the node was before an update, which need not leave it better than that.
type Baseline struct {
	Ready          bool   `json:"ready,omitempty"`
	KubeletVersion string `json:"kubeletVersion,omitempty"`
	Endpoint       bool   `json:"endpoint,omitempty"`
	// SilentKubelet is the URL at which kubelet did not answer. A configuration file of kubelet's can move its port.
	SilentKubelet string `json:"silentKubelet,omitempty"`
}

// Expectation is what a healthy node shows.
type Expectation struct {
	Baseline Baseline
	// Version is empty if any will do.
	Version string
	// RestartedAt is zero if k3s was not restarted. StoppedPID is the process that was stopped for that, and so did not fail.
	RestartedAt time.Time
	StoppedPID  int
}

// Observe takes the baseline. A Node that cannot be read counts as Ready, which is the stricter guess.
func (c Checker) Observe(ctx context.Context) Baseline {
	passes := func(check func(context.Context) error) bool {
		for range 2 {
			if check(ctx) == nil {
				return true
			}
			time.Sleep(c.Pace.Interval)
		}
		return false
	}
	baseline := Baseline{Ready: true, Endpoint: c.Endpoint != "" && passes(c.checkEndpoint)}
	if c.kubeletURL() != "" && !passes(c.checkKubelet) {
		baseline.SilentKubelet = c.kubeletURL()
	}
	passes(func(ctx context.Context) error {
		node, err := c.node(ctx)
		if err == nil {
			baseline.Ready, baseline.KubeletVersion = node.ready(), node.Status.NodeInfo.KubeletVersion
		}
		return err
	})
	return baseline
}

// unanswered is the failure of a request over the network. One alone says little about the node.
type unanswered struct{ error }

// watch is what Await has seen so far.
type watch struct {
	Checker
	Expectation
	pid          int
	exited       map[int]bool
	firstRenewal time.Time
	hasPause     bool
}

// Await returns nil once every check has passed for Pace.Steady with one process of k3s, and otherwise the check that failed.
func (c Checker) Await(ctx context.Context, expected Expectation, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout+c.Pace.Steady)
	defer cancel()
	w := watch{Checker: c, Expectation: expected, exited: map[int]bool{}}
	deadline := time.Now().Add(timeout)
	var since time.Time
	var previous error
	failure := errors.New("k3s does not stay up")
	for ; ; time.Sleep(c.Pace.Interval) {
		pid := w.pid
		err := w.check(ctx)
		if len(w.exited) >= exitLimit {
			return fmt.Errorf("k3s has exited %d times", len(w.exited))
		}
		_, isUnanswered := errors.AsType[unanswered](err)
		if pid != w.pid || err != nil && (!isUnanswered || previous != nil) {
			since = time.Time{}
		}
		switch previous = err; {
		case err != nil && ctx.Err() == nil:
			failure = err
		case err == nil && since.IsZero():
			since = time.Now()
		case err == nil && time.Since(since) >= c.Pace.Steady:
			return nil
		}
		// A node that is healthy at the deadline is given the time to show that it stays so.
		if ctx.Err() != nil || since.IsZero() && time.Now().After(deadline) {
			return fmt.Errorf("after %s, %w", timeout, failure)
		}
	}
}

func (w *watch) check(ctx context.Context) error {
	if err := w.checkService(); err != nil {
		return err
	}
	if url := w.kubeletURL(); url != "" && url != w.Baseline.SilentKubelet {
		if err := w.checkKubelet(ctx); err != nil {
			return err
		}
	}
	if err := w.checkNode(ctx); err != nil {
		return err
	}
	if !w.hasPause {
		if err := w.checkPauseImage(ctx); err != nil {
			return err
		}
		w.hasPause = true
	}
	if w.Baseline.Endpoint {
		if err := w.checkEndpoint(ctx); err != nil {
			return unanswered{err}
		}
	}
	return w.checkLease(ctx)
}

func (w *watch) checkService() error {
	status, err := w.Status(w.K3s.Name)
	if err != nil {
		return unanswered{err}
	}
	if status.PID != w.pid {
		w.exited[w.pid], w.pid, w.hasPause = true, status.PID, false
	}
	if status.Exited {
		w.exited[status.PID] = true
	}
	delete(w.exited, 0)
	delete(w.exited, w.StoppedPID)
	if !status.Active {
		return fmt.Errorf("the service %s is not active", w.K3s.Name)
	}
	return nil
}

func (w *watch) checkNode(ctx context.Context) error {
	node, err := w.node(ctx)
	switch version := node.Status.NodeInfo.KubeletVersion; {
	case err != nil:
		return unanswered{fmt.Errorf("the Node %s cannot be read: %w", w.NodeName, err)}
	case w.Version != "" && version != w.Version:
		return fmt.Errorf("the Node %s reports version %s, not %s", w.NodeName, version, w.Version)
	case w.Baseline.Ready && !node.ready():
		return fmt.Errorf("the Node %s is not Ready", w.NodeName)
	}
	return nil
}

func (w *watch) checkLease(ctx context.Context) error {
	if w.RestartedAt.IsZero() {
		return nil
	}
	lease, err := w.lease(ctx)
	if err != nil {
		return unanswered{fmt.Errorf("the Lease of the Node %s cannot be read: %w", w.NodeName, err)}
	}
	renewed := lease.Spec.RenewTime
	if w.firstRenewal.IsZero() {
		w.firstRenewal = renewed
	}
	// A change counts too, since the clock may have been set back.
	if renewed.After(w.RestartedAt) || !renewed.Equal(w.firstRenewal) {
		return nil
	}
	return fmt.Errorf("kubelet has not renewed the Lease of the Node %s since the restart", w.NodeName)
}
