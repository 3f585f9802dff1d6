package workload

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	parallelProbes = 64
	// A probe that has no connection after silentTurn is waiting for the network, and costs nothing.
	silentTurn = 1500 * time.Millisecond
	// longestTurn keeps clusters with a member that hangs from holding up the others.
	longestTurn = 5 * time.Second
)

// turns bounds the routine probes that run at once. A manager that is short of CPU must start fewer,
// or they all run into timeouts, and healthy clusters are reported as faulty.
type turns struct {
	taken   chan struct{}
	waiting atomic.Int64
}

// take waits for a turn, and gives the function that ends it.
func (t *turns) take(hasConnected func() bool) (end func()) {
	t.waiting.Add(1)
	t.taken <- struct{}{}
	t.waiting.Add(-1)
	release := sync.OnceFunc(func() { <-t.taken })
	silent, longest := time.AfterFunc(silentTurn, func() {
		if !hasConnected() {
			release()
		}
	}), time.AfterFunc(longestTurn, release)
	return func() {
		silent.Stop()
		longest.Stop()
		release()
	}
}
