package main

import (
	"context"
	"errors"
	"log"
	"math"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

const (
	// editPause is between one edit and the next, whose cluster's work then overlaps with that of a few earlier ones.
	editPause = 2 * time.Second
	// upgradesAtOnce is how many sites are upgraded together.
	upgradesAtOnce = 100
)

// step is the first sign, at a site, that KThrees has acted on an edit.
type step int

const (
	serverBooted step = iota + 1
	serverDeleted
	serverReached
)

// expect gives the time of the site's next step of a kind.
func (s *site) expect(awaited step) <-chan time.Time {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.awaited, s.reacted = awaited, make(chan time.Time, 1)
	return s.reacted
}

// note needs the mutex.
func (s *site) note(taken step) {
	if s.awaited == taken {
		s.awaited = 0
		s.reacted <- time.Now()
	}
}

func (s *site) edit(ctx context.Context, format string, args ...any) error {
	return s.live.Patch(ctx, &controlplanev1.KThreesControlPlane{ObjectMeta: named(s.name)}, mergePatch(format, args...))
}

func (s *site) scale(ctx context.Context, replicas int) error {
	return s.edit(ctx, `{"spec": {"replicas": %d}}`, replicas)
}

func (s *site) setVersion(ctx context.Context) error {
	return s.edit(ctx, `{"spec": {"version": %q}}`, nextVersion)
}

func (s *site) setPaused(ctx context.Context, paused bool) error {
	return s.live.Patch(ctx, &clusterv1.Cluster{ObjectMeta: named(s.name)}, mergePatch(`{"spec": {"paused": %t}}`, paused))
}

// markUnhealthy does to one server what a MachineHealthCheck does.
func (s *site) markUnhealthy(ctx context.Context) error {
	s.mutex.Lock()
	key := client.ObjectKey{Namespace: namespace, Name: s.hostsThat(isServer)[0].node.Name}
	s.mutex.Unlock()
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		machine := &clusterv1.Machine{}
		if err := s.client.Get(ctx, key, machine); err != nil {
			return err
		}
		for _, condition := range []string{clusterv1.MachineHealthCheckSucceededCondition, clusterv1.MachineOwnerRemediatedCondition} {
			conditions.Set(machine, metav1.Condition{Type: condition, Status: metav1.ConditionFalse, Reason: clusterv1.MachineOwnerRemediatedWaitingForRemediationReason})
		}
		return s.live.Status().Update(ctx, machine)
	})
}

var edits = []struct {
	name string
	make func(*site, context.Context) error
	step step
}{
	{"scale-ups", func(s *site, ctx context.Context) error { return s.scale(ctx, servers+2) }, serverBooted},
	{"removals", func(s *site, ctx context.Context) error { return s.scale(ctx, 1) }, serverDeleted},
	{"remediations", (*site).markUnhealthy, serverDeleted},
	{"updates", (*site).setVersion, serverReached},
}

// react makes each kind of edit in turn, each to a cluster of its own, and gives the sorted reactions.
// A site that goes offline is touched just before, so that its reconcile is ahead in the queue.
func (b *bench) react(ctx context.Context) ([]float64, error) {
	sites, seconds := b.untouched[:*samples], make([]float64, *samples)
	b.untouched = b.untouched[*samples:]
	// The audit log is read to its end now, and not during the first edits.
	if _, err := b.read(); err != nil {
		return nil, err
	}
	all, ctx := errgroup.WithContext(ctx)
	for i, s := range sites {
		edit := edits[i%len(edits)]
		all.Go(func() error {
			if err := errors.Join(sleep(ctx, time.Duration(i)*editPause),
				b.offline[i%len(b.offline)].edit(ctx, `{"metadata": {"annotations": {"touched": %q}}}`, time.Now().String())); err != nil {
				return err
			}
			reacted, began := s.expect(edit.step), time.Now()
			if err := edit.make(s, ctx); err != nil {
				return err
			}
			select {
			case at := <-reacted:
				seconds[i] = at.Sub(began).Seconds()
			case <-ctx.Done():
			}
			return ctx.Err()
		})
	}
	spent, err := b.during(all.Wait)
	if err != nil {
		return nil, err
	}
	log.Printf("The managers took %.2f cores, and the API server %.2f", spent.cpuSeconds/spent.seconds, spent.apiServerSeconds/spent.seconds)
	for kind, edit := range edits {
		var own []float64
		for i := kind; i < len(seconds); i += len(edits) {
			own = append(own, seconds[i])
		}
		slices.Sort(own)
		log.Printf("%s: median %.2f s, slowest %.2f s", edit.name, percentile(own, 0.5), percentile(own, 1))
	}
	slices.Sort(seconds)
	return seconds, nil
}

func percentile(sorted []float64, share float64) float64 {
	return sorted[int(math.Ceil(share*float64(len(sorted))))-1]
}

func (b *bench) reactCalmly(ctx context.Context) error {
	seconds, err := b.react(ctx)
	if err == nil {
		b.ReactionMedianSeconds, b.ReactionP99Seconds = percentile(seconds, 0.5), percentile(seconds, 0.99)
	}
	return err
}

func (b *bench) reactBesideOffline(ctx context.Context) error {
	seconds, err := b.react(ctx)
	if err != nil {
		return err
	}
	b.SlowdownWithUnreachable, b.MedianSlowdownWithUnreachable = percentile(seconds, 0.99)/b.ReactionP99Seconds, percentile(seconds, 0.5)/b.ReactionMedianSeconds
	return errors.Join(b.profile("unreachable", 10*time.Second), await(ctx, b.online, (*site).isSettled))
}

// upgrade takes one batch of sites. All the time in which none of a site's servers restarts is counted as KThrees' own.
func (b *bench) upgrade(ctx context.Context) error {
	sites := slices.DeleteFunc(slices.Clone(b.online), func(s *site) bool {
		spec := s.state(ctx).Spec
		return spec.Version != version || *spec.Replicas != servers
	})
	sites = sites[:min(len(sites), upgradesAtOnce)]
	began, seconds := time.Now(), []float64(nil)
	for _, s := range sites {
		if err := s.setVersion(ctx); err != nil {
			return err
		}
	}
	err := errors.Join(b.profile("upgrade", 10*time.Second), await(ctx, sites, func(s *site, ctx context.Context) bool {
		done := s.state(ctx).Status.Version == nextVersion && s.isSettled(ctx)
		if done {
			seconds = append(seconds, time.Since(began).Seconds())
		}
		return done
	}))
	b.UpgradeSeconds = mean(seconds)
	b.UpgradeOwnWaitShare = 1 - (servers*restartTime).Seconds()/b.UpgradeSeconds
	return err
}
