package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// These change etcd. The next probe confirms each.

// RemoveMember removes a member by the route that the probe took to read etcd's state.
func (t Target) RemoveMember(ctx context.Context, etcd plan.Etcd, member plan.Member) error {
	// With tunnelled egress the leader cannot be reached to hand over, so k3s does the removal wherever it can.
	if etcd.Indirect && (t.egress != egressTunnelled || t.EtcdCA == nil || member.Node != "") {
		return t.removeByAnnotation(ctx, member)
	}
	return t.change(ctx, healthyVoters(etcd, member.ID), func(ctx context.Context, etcd session) (err error) {
		// etcd refuses until the members have been connected for five seconds. A member that flaps may not stay much longer.
		_ = wait.PollUntilContextCancel(ctx, 250*time.Millisecond, true, func(ctx context.Context) (bool, error) {
			_, err = etcd.MemberRemove(ctx, &etcdserverpb.MemberRemoveRequest{ID: member.ID})
			return !errors.Is(err, rpctypes.ErrUnhealthy), nil
		})
		if errors.Is(err, rpctypes.ErrMemberNotFound) {
			return nil
		}
		return err
	})
}

// PromoteLearner makes a learner a voter if it catches up within moments. Otherwise it leaves that to k3s, or to the next call.
func (t Target) PromoteLearner(ctx context.Context, etcd plan.Etcd, learner plan.Member) error {
	err := t.change(ctx, healthyVoters(etcd, learner.ID), func(ctx context.Context, etcd session) (err error) {
		_ = wait.PollUntilContextTimeout(ctx, 250*time.Millisecond, hedgeDelay, true, func(context.Context) (bool, error) {
			_, err = etcd.MemberPromote(ctx, &etcdserverpb.MemberPromoteRequest{ID: learner.ID})
			return !errors.Is(err, rpctypes.ErrMemberLearnerNotReady), nil
		})
		return err
	})
	if errors.Is(err, rpctypes.ErrMemberLearnerNotReady) || errors.Is(err, rpctypes.ErrMemberNotLearner) {
		return nil
	}
	return err
}

// MoveLeader hands etcd's leadership over. Only the direct route knows a leader.
func (t Target) MoveLeader(ctx context.Context, leader, successor plan.Member) error {
	return t.change(ctx, []string{leader.Address}, func(ctx context.Context, etcd session) error {
		_, err := etcd.MoveLeader(ctx, &etcdserverpb.MoveLeaderRequest{TargetID: successor.ID})
		return err
	})
}

// DisarmAlarm clears one alarm.
func (t Target) DisarmAlarm(ctx context.Context, etcd plan.Etcd, alarm plan.Alarm) error {
	return t.change(ctx, healthyVoters(etcd, 0), func(ctx context.Context, etcd session) error {
		_, err := etcd.Alarm(ctx, &etcdserverpb.AlarmRequest{
			Action: etcdserverpb.AlarmRequest_DEACTIVATE, MemberID: alarm.MemberID, Alarm: etcdserverpb.AlarmType(etcdserverpb.AlarmType_value[string(alarm.Kind)]),
		})
		return err
	})
}

// UpdateMemberAddress has etcd list a member where it now answers, with the peer URL that k3s there expects.
func (t Target) UpdateMemberAddress(ctx context.Context, etcd plan.Etcd, member plan.Member) error {
	return t.change(ctx, healthyVoters(etcd, member.ID), func(ctx context.Context, etcd session) error {
		_, err := etcd.MemberUpdate(ctx, &etcdserverpb.MemberUpdateRequest{ID: member.ID, PeerURLs: []string{"https://" + net.JoinHostPort(member.AnswersAt, "2380")}})
		return err
	})
}

// defragmentationTimeout lets a slow flash card rewrite a database of etcd's default quota.
const defragmentationTimeout = 15 * time.Minute

// Defragment rewrites one member's database, and gives its size afterwards. The member serves nothing meanwhile.
func (t Target) Defragment(ctx context.Context, member plan.Member) (after plan.Database, err error) {
	// A question that fails on a kept connection is put again.
	t.connections = nil
	route, err := t.direct()
	if err != nil {
		return after, err
	}
	host := member.Address
	if t.egress == egressTunnelled {
		host = loopback[0]
	}
	// Connections are tried one after the other, and the order is sent only once.
	for attempt, sent := 0, false; attempt < attempts && !sent; attempt++ {
		ctx, cancel := context.WithTimeout(ctx, defragmentationTimeout)
		unanswered := time.AfterFunc(t.allow(stepTimeout), cancel)
		after, err = askMember(ctx, route, host, func(etcd session) (plan.Database, error) {
			if status, err := etcd.status(ctx); err != nil || status.id != member.ID {
				return plan.Database{}, cmp.Or(err, errors.New("another member has its address"))
			}
			sent = unanswered.Stop()
			if _, err := etcd.Defragment(ctx, &etcdserverpb.DefragmentRequest{}); err != nil {
				return plan.Database{}, err
			}
			status, err := etcd.status(ctx)
			return status.database, err
		})
		unanswered.Stop()
		cancel()
	}
	if err != nil {
		return plan.Database{}, fmt.Errorf("member %s: %w", member, err)
	}
	return after, nil
}

func healthyVoters(etcd plan.Etcd, except uint64) (addresses []string) {
	for _, member := range etcd.Members {
		if member.ID != except && !member.Learner && member.Health == plan.Healthy {
			addresses = append(addresses, member.Address)
		}
	}
	return addresses
}

// change makes a change that may safely be repeated, through one of the members at these addresses.
func (t Target) change(ctx context.Context, hosts []string, do func(context.Context, session) error) error {
	route, err := t.direct()
	if err != nil {
		return err
	}
	if len(hosts) == 0 {
		return errors.New("no other member is healthy")
	}
	if t.egress == egressTunnelled {
		hosts = loopback
	}
	_, err = firstAnswer(ctx, t, attempts, func(ctx context.Context, attempt int) (struct{}, error) {
		return askMember(ctx, route, hosts[attempt%len(hosts)], func(etcd session) (struct{}, error) {
			return struct{}{}, do(ctx, etcd)
		})
	})
	if refusal, ok := errors.AsType[rpctypes.EtcdError](err); ok {
		return refusal
	}
	if err != nil {
		return errors.New("etcd did not answer")
	}
	return nil
}
