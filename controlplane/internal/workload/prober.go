package workload

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/kthrees/cluster-api-k3s/internal/caching"
	"github.com/kthrees/cluster-api-k3s/internal/probe"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

const (
	// slowProbe is how long a reconcile waits for a step's probe.
	slowProbe = time.Second
	// urgently is the queue priority of a step whose probe has ended after its reconcile.
	urgently = 100
	// longestGap is the most that a routine probe is put off for, because another has only just ended.
	longestGap = 2 * time.Minute
)

// Prober probes clusters in the background, so that no reconcile waits on a dead endpoint.
// As a controller's source, it queues a control plane whenever one of its probes ends.
type Prober struct {
	mutex    sync.Mutex
	clusters map[ctrl.Request]*cluster
	turns    turns
	// running ends when the controller does.
	running context.Context
	queue   priorityqueue.PriorityQueue[ctrl.Request]
}

// cluster is what the Prober keeps of one.
type cluster struct {
	latest  *findings
	history probe.History
	polling bool
	// expired is when something last happened that earlier probes cannot have seen.
	expired time.Time
	watcher *clusterWatcher
	// connections is nil unless the next probe is expected soon.
	connections *connections
	// stalledLeases is set by the watcher, and so is lostContact, which holds until the next probe ends.
	stalledLeases string
	lostContact   bool
	// newAddresses is set by LookFor.
	newAddresses map[uint64][]string
	readings     probe.Readings
}

// Start implements source.Source.
func (p *Prober) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
	prioritized, ok := queue.(priorityqueue.PriorityQueue[ctrl.Request])
	if !ok {
		return errors.New("the controller has no priority queue")
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.running, p.queue, p.turns.taken = ctx, prioritized, make(chan struct{}, parallelProbes)
	return nil
}

// locked runs a function on a cluster's entry.
func (p *Prober) locked(request ctrl.Request, use func(*cluster)) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.clusters == nil {
		p.clusters = map[ctrl.Request]*cluster{}
	}
	if p.clusters[request] == nil {
		p.clusters[request] = &cluster{}
	}
	use(p.clusters[request])
}

// Latest gives the newest Result, or nil before the first probe has ended.
func (p *Prober) Latest(request ctrl.Request) (latest *probe.Result) {
	p.locked(request, func(c *cluster) {
		if c.latest != nil {
			latest = &c.latest.Result
		}
	})
	return latest
}

// StepProbe is a probe that was started for one step.
type StepProbe struct {
	// Result, and the Target through which the step is taken, may be read once the probe has Ended.
	Result probe.Result
	Target Target
	ended  chan struct{}
}

// Ended reports whether the probe has ended.
func (s *StepProbe) Ended() bool {
	select {
	case <-s.ended:
		return true
	default:
		return false
	}
}

// Prepare starts to connect to a cluster for which ForStep is about to be called.
func (p *Prober) Prepare(request ctrl.Request, target Target) {
	p.locked(request, func(c *cluster) { target = c.informed(target, true) })
	target.dialAhead(p.running)
}

// ForStep starts a probe, and waits a moment for it unless other clusters are queued. If it has not ended by then, the request is queued when it has.
func (p *Prober) ForStep(request ctrl.Request, target Target) *StepProbe {
	step, abandoned := &StepProbe{ended: make(chan struct{})}, false
	p.locked(request, func(c *cluster) {
		step.Target = c.informed(target, true)
		go func() {
			found := step.Target.probe(p.running)
			p.mutex.Lock()
			defer p.mutex.Unlock()
			c.record(p.running, request, found)
			step.Result, step.Target.egress = c.latest.Result, c.latest.egress
			if close(step.ended); abandoned {
				p.queue.AddWithOpts(priorityqueue.AddOpts{Priority: new(urgently)}, request)
			}
		}()
	})
	patience := slowProbe
	if p.queue.Len() > 0 {
		patience = 0
	}
	select {
	case <-step.ended:
	case <-time.After(patience):
		p.locked(request, func(*cluster) { abandoned = true })
	}
	return step
}

// Poll starts a probe if one is due, and says how long it is until the next one is.
func (p *Prober) Poll(request ctrl.Request, target Target, interval time.Duration) (next time.Duration) {
	p.locked(request, func(c *cluster) {
		if c.latest != nil && c.latest.Started.After(c.expired) {
			if next = time.Until(due(request, c.latest.Finished, interval)); next > 0 {
				return
			}
		}
		if next = interval; !c.polling {
			c.polling = true
			go p.poll(request, c, c.informed(target, interval > 0 && interval < idleLife), time.Now())
		}
	})
	return next
}

func (p *Prober) poll(request ctrl.Request, c *cluster, target Target, asked time.Time) {
	target = target.connected()
	endTurn := p.turns.take(target.connections.hasConnected)
	found := target.probe(p.running)
	endTurn()
	// What changed while the probe waited for its turn is not in its target.
	found.Started = asked

	p.mutex.Lock()
	defer p.mutex.Unlock()
	c.polling = false
	c.record(p.running, request, found)
	p.queue.Add(request)
}

// Backlog is how many routine probes wait for their turn.
func (p *Prober) Backlog() int { return int(p.turns.waiting.Load()) }

// due gives each cluster its own moment in the interval, so that a fleet's probes are spread over it.
func due(request ctrl.Request, last time.Time, interval time.Duration) time.Time {
	if interval == 0 {
		return last
	}
	moment := caching.Moment(request, interval)
	return last.Add(min(interval/2, longestGap) - moment).Truncate(interval).Add(interval + moment)
}

// informed adds to a target what earlier probes and the watcher have found and, if more questions are to follow soon, the kept connections.
func (c *cluster) informed(target Target, keepConnections bool) Target {
	if !keepConnections || !c.connections.serve(target) {
		c.connections.close()
		c.connections = nil
	}
	if keepConnections && c.connections == nil {
		c.connections = newConnections(target)
	}
	target.connections, target.hindsight = c.connections, hindsight{newAddresses: c.newAddresses, stalledLeases: c.stalledLeases}
	if c.latest == nil {
		return target
	}
	if target.egress, target.setup = c.latest.egress, c.latest.setup; c.watcher.confirmsSnapshots(c.latest) {
		target.sameSnapshots = c.latest
	}
	// Asking every voter at once would nearly double the connections that wait for a site which has gone offline.
	if c.lostContact {
		return target
	}
	for _, member := range c.latest.Etcd.Members {
		switch {
		case member.Health != plan.Healthy || member.Learner || c.latest.Etcd.Indirect || target.egress != egressDirect:
		case member.Leader:
			target.voters = slices.Insert(target.voters, 0, member)
		default:
			target.voters = append(target.voters, member)
		}
	}
	return target
}

// record keeps a probe unless a later one has overtaken it. It logs a failure when that begins, changes or ends.
func (c *cluster) record(ctx context.Context, request ctrl.Request, found findings) {
	var before findings
	if c.latest != nil {
		if before = *c.latest; !found.Started.After(before.Started) {
			return
		}
	}
	if was, is := before.failure(), found.failure(); was != is && ctx.Err() == nil {
		log := ctrl.LoggerFrom(ctx).WithValues("KThreesControlPlane", request.NamespacedName)
		if is == "" {
			log.Info("The workload cluster answers again")
		} else {
			log.Info("A probe of the workload cluster has failed", "problem", is, "errors", found.err)
		}
	}
	found.Result, found.err = c.history.Add(found.Result), nil
	c.latest, c.lostContact = &found, false
}

// LeaderMoved says that etcd's next election is one that we asked for.
func (p *Prober) LeaderMoved(request ctrl.Request) {
	p.locked(request, func(c *cluster) { c.history.LeaderMoved() })
}

// Expire makes the next Poll probe at once.
func (p *Prober) Expire(request ctrl.Request) {
	p.locked(request, func(c *cluster) { c.expired = time.Now() })
}

// Forget drops all that is known of a cluster.
func (p *Prober) Forget(request ctrl.Request) {
	p.Watch(request, nil)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	delete(p.clusters, request)
}
