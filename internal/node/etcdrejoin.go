package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
	"github.com/kthrees/cluster-api-k3s/internal/node/supervisor"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

const (
	// joinPatience is how many of the plan's timeouts a join is watched for. k3s goes on trying by itself after that.
	joinPatience = 12
	// settleFactor times Pace.Steady is how long a restored server must serve before it is joined.
	// That is longer than its own check of health usually takes, which may undo the restore.
	settleFactor = 3
	// pollFactor times Pace.Interval passes between two questions to the other server.
	pollFactor     = 4
	recordInterval = 30 * time.Second
)

func (s server) checkRejoin(ctx context.Context, rejoin nodeplan.Rejoin) error {
	if err := cmp.Or(s.checkMember(), s.checkMovable(), s.checkNodeIP()); err != nil {
		return err
	}
	if s.token() == "" {
		return refuse("k3s has no token, without which it cannot join; set token in %s", configPath)
	}
	store := s.datastore("")
	members, err := s.at(rejoin.URL).Members(ctx)
	switch {
	case rejoin.Member == store.MemberName():
		return refuse("%s is this server's own member, which cannot wait for itself", rejoin.Member)
	case rejoin.Down:
	case errors.Is(err, supervisor.ErrPassword):
		return refuse("this server could not join %s, since %w; correct token in %s", rejoin.URL, err, configPath)
	case err != nil:
		return incomplete{message: fmt.Sprintf("this server cannot ask %s for etcd's members, and so could not join it: %s", rejoin.URL, oneLine(err))}
	case !members.Has(store.MemberName()):
		return refuse("%s does not list this server's member %s; check that both are of one cluster", rejoin.URL, store.MemberName())
	}
	return s.checkDatastoreRoom(demand{"the new datastore", store.Live, store.Size()})
}

// pause waits, and adds the time since the last call to what the journal has.
func (u *update) pause(last *time.Time) error {
	time.Sleep(pollFactor * u.Pace.Interval)
	before := u.Datastore.Waited
	u.Datastore.Waited += time.Since(*last)
	*last = time.Now()
	if before/recordInterval == u.Datastore.Waited/recordInterval {
		return nil
	}
	return u.record()
}

func (u *update) waitIsOver() bool {
	return u.isCalledOff(u.ID) || u.Datastore.Waited >= time.Duration(u.plan.Datastore.Rejoin.WaitSeconds)*time.Second
}

// holdForRemoval holds a k3s that still runs, so that no exit after the removal is followed by a start.
func (u *update) holdForRemoval(context.Context) (phase, error) {
	hold, next := u.hold, awaitingRemoval
	if u.plan.Datastore.Rejoin.Down {
		hold, next = u.halt, awaitingRestore
	}
	if err := hold(); err != nil {
		u.conclude(nodeplan.Undone, fmt.Errorf("k3s could not be kept from starting: %w", err))
		return resuming, nil
	}
	return next, nil
}

func (u *update) awaitRemoval(ctx context.Context) (phase, error) {
	if err := u.hold(); err != nil {
		return "", err
	}
	s := u.knownServer(ctx)
	var err error
	for last := time.Now(); err == nil; err = u.pause(&last) {
		// Both are read before the membership, so that a removal which comes between them is not missed.
		over := u.waitIsOver()
		status, statusErr := u.Services.Status(u.K3s.Name)
		switch {
		case u.isRemoved(ctx, s):
			return awaitingRestore, nil
		case over && u.isCalledOff(u.ID):
			u.conclude(nodeplan.Undone, errors.New("the rejoin was called off, and this server is still a member of etcd"))
			return resuming, nil
		case over:
			u.conclude(nodeplan.Undone, fmt.Errorf("this server's member was not removed from etcd within %d s", u.plan.Datastore.Rejoin.WaitSeconds))
			return resuming, nil
		case statusErr == nil && status.Exited:
			if err := u.revive(ctx, s); err != nil {
				return "", err
			}
		}
	}
	return "", err
}

// isRemoved also asks the other server, since a k3s that was down at the removal has no tombstone.
func (u *update) isRemoved(ctx context.Context, s server) bool {
	members, err := s.at(u.plan.Datastore.Rejoin.URL).Members(ctx)
	return err == nil && !members.Has(u.Datastore.Member) || u.datastore(u.ID).HasTombstone()
}

// revive starts a member that has exited, as at a power cut, since the quorum may need it.
// The hold is back when k3s listens, which is before its etcd could learn of a removal.
func (u *update) revive(ctx context.Context, s server) error {
	if err := u.release(); err != nil {
		return err
	}
	if err := u.Services.Start(u.K3s.Name); err != nil {
		u.Log.Print(err)
	}
	for deadline := time.Now().Add(u.timeout()); time.Now().Before(deadline) && !u.isCalledOff(u.ID); time.Sleep(u.Pace.Interval) {
		if u.datastore(u.ID).HasTombstone() || s.local().Listens(ctx) {
			break
		}
	}
	return u.hold()
}

func (u *update) awaitRestore(ctx context.Context) (phase, error) {
	if err := u.halt(); err != nil {
		return "", err
	}
	rejoin := u.plan.Datastore.Rejoin
	other := u.knownServer(ctx).at(rejoin.URL)
	var since time.Time
	var err error
	for last := time.Now(); err == nil; err = u.pause(&last) {
		members, err := other.Members(ctx)
		if err != nil || members.Has(rejoin.Member) || members.Resetting() || !other.Serves(ctx) {
			since = time.Time{}
		} else if since.IsZero() {
			since = time.Now()
		}
		if rejoin.Down && since.IsZero() && u.isCalledOff(u.ID) {
			u.conclude(nodeplan.Undone, errors.New("the rejoin was called off, and this server has the data that it had"))
			return resuming, nil
		}
		if u.waitIsOver() && (!rejoin.Down || !since.IsZero()) || !since.IsZero() && time.Since(since) >= settleFactor*u.Pace.Steady && len(members.Voters()) >= rejoin.AfterVoters {
			u.Datastore.Waited = 0
			return clearing, nil
		}
	}
	return "", err
}

// clear leaves a k3s that can only join: with no data and a server to join, it exits if that server does not answer.
func (u *update) clear(context.Context) (phase, error) {
	if err := u.halt(); err != nil {
		return "", err
	}
	if err := u.directJoin(u.plan.Datastore.Rejoin.URL); err != nil {
		return "", err
	}
	u.Log.Printf("pointed %s at the other server", u.K3s.Name)
	aside := u.aside(u.ID)
	if err := u.withReserve(aside.TakeAway); err != nil {
		return "", err
	}
	u.Log.Print("set etcd's data aside")
	return joining, aside.DropSharedFiles()
}

// join has no way back, so it tries for long. It restarts no k3s that runs, which may be fetching the data over a slow link.
func (u *update) join(ctx context.Context) (phase, error) {
	if durable.Exists(u.onHost(holdPath)) {
		if err := u.releaseAndStart(); err != nil {
			return "", err
		}
	}
	for last := time.Now(); ; {
		failure := u.awaitHealth(ctx, "")
		if failure == nil {
			u.Result.State = nodeplan.Succeeded
			return keepingData, nil
		}
		u.Log.Printf("plan %s: not yet joined: %s", u.ID, oneLine(failure))
		if err := u.pause(&last); err != nil {
			return "", err
		}
		if u.Datastore.Waited >= joinPatience*u.timeout() {
			u.conclude(nodeplan.Unhealthy, fmt.Errorf("this server has not joined %s, which k3s goes on trying; delete its Machine if that lasts: %w", u.plan.Datastore.Rejoin.URL, failure))
			return keepingData, nil
		}
		if u.hasLostPlace(ctx) {
			return clearing, nil
		}
		if err := u.Services.Start(u.K3s.Name); err != nil {
			u.Log.Print(err)
		}
	}
}

// hasLostPlace reports whether what a join has left is of no use: k3s removes a learner that stalls, and the other server
// may have undone its restore. A member without a name may be this one.
func (u *update) hasLostPlace(ctx context.Context) bool {
	store := u.datastore(u.ID)
	members, err := u.knownServer(ctx).at(u.plan.Datastore.Rejoin.URL).Members(ctx)
	return store.HasTombstone() || err == nil && !members.Has(store.MemberName()) && !members.Has("")
}
