// Package jobs runs work that is too slow for a reconcile. Jobs live in memory, so their work must bear repeating.
package jobs

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

const (
	// parallelUpkeep is how many jobs of Ensure run at once, over all clusters.
	parallelUpkeep = 40
	// Ensure pauses before it runs the same work again, twice as long each time.
	firstPause, longestPause = 5 * time.Second, 5 * time.Minute
)

// Slot is a place for one job of a cluster. A new job cancels the one that held it.
type Slot string

// Outcome is how a job ended.
type Outcome struct {
	Err error
	// Saved is the snapshot that was taken. SHA256 and Revision are those of the copy that was checked.
	Saved, SHA256 string
	Revision      int64
	// Node is a node's answer.
	Node *nodeplan.Result
}

// Status is that of the job in a slot. Its Key is empty if there is none.
type Status struct {
	Key     string
	Running bool
	// Progress and Problem are what a running job has last reported.
	Progress, Problem string
	Outcome
}

// Runner runs jobs. As a controller's source, it queues a control plane whenever one of its jobs ends.
type Runner struct {
	mutex    sync.Mutex
	clusters map[ctrl.Request]map[Slot]*job
	turns    chan struct{}
	// running ends when the controller does.
	running context.Context
	queue   workqueue.TypedInterface[ctrl.Request]
}

type job struct {
	Status
	cancel context.CancelFunc
	pause  time.Duration
	ended  time.Time
}

// Start implements source.Source.
func (r *Runner) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.running, r.queue, r.turns, r.clusters = ctx, queue, make(chan struct{}, parallelUpkeep), map[ctrl.Request]map[Slot]*job{}
	return nil
}

// Run starts a job at once. Its caller keeps count of the attempts.
func (r *Runner) Run(request ctrl.Request, slot Slot, key string, work func(context.Context) Outcome) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.start(request, slot, &job{Status: Status{Key: key}}, work)
}

// Ensure starts a job in its turn, unless one with that key runs or has only just ended.
func (r *Runner) Ensure(request ctrl.Request, slot Slot, key string, work func(context.Context) error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	next := &job{Status: Status{Key: key}, pause: firstPause}
	if last := r.clusters[request][slot]; last != nil && last.Key == key {
		if last.Running || time.Since(last.ended) < last.pause {
			return
		}
		if last.Err != nil {
			// The failure stays on show until the next attempt has ended.
			next.Outcome, next.pause = last.Outcome, min(2*last.pause, longestPause)
		}
	}
	r.start(request, slot, next, func(ctx context.Context) Outcome {
		select {
		case r.turns <- struct{}{}:
			defer func() { <-r.turns }()
			return Outcome{Err: work(ctx)}
		case <-ctx.Done():
			return Outcome{Err: ctx.Err()}
		}
	})
}

// start needs the mutex.
func (r *Runner) start(request ctrl.Request, slot Slot, next *job, work func(context.Context) Outcome) {
	if r.clusters[request] == nil {
		r.clusters[request] = map[Slot]*job{}
	}
	if last := r.clusters[request][slot]; last != nil {
		last.cancel()
	}
	ctx, cancel := context.WithCancel(r.running)
	next.Running, next.cancel, r.clusters[request][slot] = true, cancel, next
	go func() {
		defer cancel()
		outcome := work(ctx)
		// A job that was cancelled has no verdict.
		if ctx.Err() != nil {
			return
		}
		if outcome.Err != nil {
			ctrl.LoggerFrom(ctx).Error(outcome.Err, "A background job has failed", "KThreesControlPlane", request.NamespacedName, "job", slot)
		}
		r.mutex.Lock()
		defer r.mutex.Unlock()
		next.Running, next.Outcome, next.ended = false, outcome, time.Now()
		r.queue.Add(request)
	}()
}

// Report notes what a job does, and why its last try has failed. It queues the control plane if that is news.
func (r *Runner) Report(request ctrl.Request, slot Slot, key, progress, problem string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if job := r.clusters[request][slot]; job != nil && job.Key == key && (job.Progress != progress || job.Problem != problem) {
		job.Progress, job.Problem = progress, problem
		r.queue.Add(request)
	}
}

// Status gives that of the job in a slot.
func (r *Runner) Status(request ctrl.Request, slot Slot) Status {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if job := r.clusters[request][slot]; job != nil {
		return job.Status
	}
	return Status{}
}

// Cancel ends and forgets the job in a slot.
func (r *Runner) Cancel(request ctrl.Request, slot Slot) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if job := r.clusters[request][slot]; job != nil {
		job.cancel()
		delete(r.clusters[request], slot)
	}
}

// Forget ends and forgets all of a cluster's jobs.
func (r *Runner) Forget(request ctrl.Request) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, job := range r.clusters[request] {
		job.cancel()
	}
	delete(r.clusters, request)
}
