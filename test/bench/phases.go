package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kthrees/cluster-api-k3s/test/internal/testbed"
)

// newcomers is how many clusters are brought up beside the seeded ones.
const newcomers = 15

// wholeCopies is how many seeded clusters keep their managed fields, which is more than are ever edited.
// The managers drop those on arrival, but with them the API server would not fit on a small machine.
const wholeCopies = 300

// bench is one run, with one size of fleet.
type bench struct {
	*fleet
	meter
	figures
	storage *clientv3.Client
	// online and offline split the fleet. untouched holds those online sites that no edit has been made to.
	online, offline, untouched []*site
	wentOffline                time.Time
}

func measure(ctx context.Context, size int) (_ figures, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Hour)
	defer cancel()
	b := &bench{meter: meter{profiles: filepath.Join(*out, "profiles", fmt.Sprint(size))}, figures: figures{Clusters: size, WorkersPerCluster: workers}}
	defer func() {
		cancel()
		_ = os.Remove(b.auditPath)
		if b.bed.Stop(); err == nil {
			err = os.RemoveAll(b.bed.Dir)
		} else {
			log.Print("The logs are in ", b.bed.Dir)
		}
	}()
	if err := b.start(); err != nil {
		return figures{}, err
	}
	if b.storage, err = openStorage(&b.bed); err != nil {
		return figures{}, err
	}
	defer b.storage.Close()
	g, err := startGateway(ctx, &b.bed, b.storage)
	if err != nil {
		return figures{}, err
	}
	b.flags = g.managerFlags()
	if b.fleet, err = startFleet(ctx, &b.bed, g, size); err != nil {
		return figures{}, err
	}
	for _, phase := range []struct {
		name string
		run  func(context.Context) error
	}{
		{"making the originals", b.makeOriginals}, {"seeding", b.seed}, {"bringing up", b.bringUp}, {"editing", b.reactCalmly}, {"going offline", b.goOffline},
		{"editing beside offline sites", b.reactBesideOffline}, {"idling", b.rest}, {"restarting", b.restart}, {"upgrading", b.upgrade},
	} {
		log.Printf("%d clusters: %s", size, phase.name)
		if err := errors.Join(phase.run(ctx), b.notePeaks()); err != nil {
			return figures{}, fmt.Errorf("%s: %w", phase.name, err)
		}
		b.BootstrapRSSMiB, b.ControlPlaneRSSMiB = b.peakMiB(testbed.Bootstrap), b.peakMiB(testbed.ControlPlane)
		b.RSSMiB = b.BootstrapRSSMiB + b.ControlPlaneRSSMiB
		log.Printf("The managers' peaks are %.0f and %.0f MiB", b.BootstrapRSSMiB, b.ControlPlaneRSSMiB)
	}
	log.Printf("%+v", b.figures)
	return b.figures, nil
}

func until(ctx context.Context, done func() bool) error {
	return wait.PollUntilContextCancel(ctx, 250*time.Millisecond, true, func(context.Context) (bool, error) { return done(), nil })
}

func sleep(ctx context.Context, span time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(span):
	}
	return ctx.Err()
}

// quiet returns once the managers have written nothing for some seconds.
func (b *bench) quiet(ctx context.Context) error {
	for {
		if spent, err := b.during(func() error { return sleep(ctx, 5*time.Second) }); err != nil || spent.writes == 0 {
			return err
		}
	}
}

// makeOriginals brings up a linked cluster and a direct one, the first of them alone.
func (b *bench) makeOriginals(ctx context.Context) error {
	if err := b.runManagers(); err != nil {
		return err
	}
	for _, s := range b.sites[:2] {
		if err := s.create(ctx); err != nil {
			return err
		}
		if err := errors.Join(await(ctx, []*site{s}, (*site).isSettled), b.quiet(ctx), b.notePeaks()); err != nil {
			return err
		}
		if b.OneClusterRSSMiB == 0 {
			b.OneClusterRSSMiB = b.peakMiB(testbed.Bootstrap) + b.peakMiB(testbed.ControlPlane)
		}
	}
	return nil
}

func (b *bench) seed(ctx context.Context) error {
	if err := b.stopManagers(); err != nil {
		return err
	}
	originals, seeded, links := map[bool]*original{}, b.sites[:len(b.sites)-newcomers], int64(0)
	for i, s := range seeded {
		var err error
		if i < 2 {
			originals[s.linked], err = readOriginal(ctx, b.storage, s)
		} else {
			err = originals[s.linked].copyTo(ctx, b.storage, s, i < wholeCopies)
		}
		if err != nil {
			return err
		}
		if s.linked {
			links += servers + workers
		}
		// Ten has no factor in common with three, so a third of these are linked too.
		if i%10 == 9 {
			b.offline = append(b.offline, s)
		} else {
			b.online = append(b.online, s)
		}
	}
	b.untouched = slices.Clone(b.online[2:])
	if err := errors.Join(await(ctx, seeded, (*site).isSettled), until(ctx, func() bool { return b.links.Load() == links })); err != nil {
		return err
	}
	log.Print("Starting the managers")
	began := time.Now()
	if err := b.runManagers(); err != nil {
		return err
	}
	return errors.Join(await(ctx, seeded, func(s *site, ctx context.Context) bool { return s.seenSince(began) && s.isSettled(ctx) }), b.quiet(ctx))
}

func (b *bench) bringUp(ctx context.Context) error {
	sites := b.sites[len(b.sites)-newcomers:]
	spent, err := b.during(func() error {
		if err := b.create(ctx, sites); err != nil {
			return err
		}
		return errors.Join(b.profile("bring-up", 10*time.Second), await(ctx, sites, (*site).isSettled))
	})
	if err == nil && spent.writes == 0 {
		return errors.New("the audit log shows no write, so it could show none at rest either")
	}
	b.online = append(b.online, sites...)
	b.BringUpSeconds, b.BringUpCPUSeconds, b.BringUpRequestsEach, b.BringUpWritesEach = spent.seconds, spent.cpuSeconds, spent.requests/newcomers, spent.writes/newcomers
	return err
}

func (b *bench) goOffline(ctx context.Context) error {
	b.wentOffline = time.Now()
	for _, s := range b.offline {
		s.uplink.offline.Store(true)
	}
	err := await(ctx, b.offline, func(s *site, ctx context.Context) bool { return !s.isAvailable(ctx) })
	b.NoticeSeconds = time.Since(b.wentOffline).Seconds()
	return err
}

func (b *bench) rest(ctx context.Context) error {
	// After five minutes, a silence counts as lasting, and its condition changes for the last time.
	if err := errors.Join(sleep(ctx, time.Until(b.wentOffline.Add(*settling))), await(ctx, b.online, (*site).isSettled)); err != nil {
		return err
	}
	before, bytes := b.requests.Load(), map[*site]int64{}
	for _, s := range b.untouched {
		bytes[s] = s.uplink.bytes.Load()
	}
	spent, err := b.during(func() error { return sleep(ctx, *idle) })
	if err != nil {
		return err
	}
	minutes, size := spent.seconds/60, float64(len(b.sites))
	b.IdleWritesPerMinute, b.IdleCores, b.IdleRequestsEach = spent.writes/minutes, spent.cpuSeconds/spent.seconds, spent.requests/minutes/size
	b.IdleWorkloadRequestsEach = float64(b.requests.Load()-before) / minutes / float64(len(b.online))
	perDay := map[bool][]float64{}
	for s, before := range bytes {
		perDay[s.linked] = append(perDay[s.linked], float64(s.uplink.bytes.Load()-before)/minutes*24*60)
	}
	b.IdleBytesPerDirectSiteDay, b.IdleBytesPerLinkedSiteDay = mean(perDay[false]), mean(perDay[true])
	b.IdleBytesPerSiteDay = max(b.IdleBytesPerDirectSiteDay, b.IdleBytesPerLinkedSiteDay)
	log.Printf("%.3f cores, %.0f writes, and %.1f MB a day to a site, or %.1f with the link", b.IdleCores, spent.writes, b.IdleBytesPerDirectSiteDay/1e6, b.IdleBytesPerLinkedSiteDay/1e6)
	return b.profile("idle", 20*time.Second)
}

func mean(values []float64) (mean float64) {
	for _, value := range values {
		mean += value / float64(len(values))
	}
	return mean
}

// restart ends when every online cluster's etcd has been asked and it is watched again.
// One cluster has been scaled up just before the managers stopped.
func (b *bench) restart(ctx context.Context) error {
	busy := b.untouched[len(b.untouched)-1]
	b.untouched = b.untouched[:len(b.untouched)-1]
	reacted := busy.expect(serverBooted)
	// Its pause keeps the old managers from acting. An edit of the Cluster needs no webhook of ours.
	if err := errors.Join(busy.setPaused(ctx, true), b.quiet(ctx), busy.scale(ctx, servers+2), b.stopManagers(), busy.setPaused(ctx, false)); err != nil {
		return err
	}
	spent, err := b.during(func() error {
		began := time.Now()
		if err := b.runManagers(); err != nil {
			return err
		}
		err := errors.Join(b.profile("restart", 5*time.Second), await(ctx, b.online, func(s *site, _ context.Context) bool { return s.seenSince(began) }))
		b.RestartSeconds = time.Since(began).Seconds()
		if err = errors.Join(err, await(ctx, b.online, (*site).isSettled)); err == nil {
			b.RestartServingSeconds = (<-reacted).Sub(began).Seconds()
		}
		return err
	})
	b.RestartWrites = spent.writes
	log.Printf("Serving after %.1f s, and all are watched after %.1f s", b.RestartServingSeconds, b.RestartSeconds)
	return err
}
