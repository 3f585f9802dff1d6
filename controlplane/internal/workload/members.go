package workload

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	corev1 "k8s.io/api/core/v1"

	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// egress is how a k3s server reaches the addresses of other nodes.
type egress int

const (
	egressUnknown egress = iota
	egressDirect
	// With the egress-selector-mode pod or cluster, a CONNECT to another server's address goes through k3s's tunnel to that
	// server. Its agent refuses etcd's port, and drops the whole tunnel for it. Only loopback may be asked for then.
	egressTunnelled
)

// egressLabel is on every Node in those modes.
const egressLabel = "egress.k3s.io/cluster"

func egressOf(nodes []corev1.Node) egress {
	switch {
	case len(nodes) == 0:
		return egressUnknown
	case slices.ContainsFunc(nodes, func(n corev1.Node) bool { return n.Labels[egressLabel] != "" }):
		return egressTunnelled
	}
	return egressDirect
}

// loopback is the member of whichever server answers.
var loopback = []string{"127.0.0.1", "127.0.0.1", "::1", "127.0.0.1"}

// membership is etcd's member list as the quorum has it, from the member that gave it.
type membership struct {
	memberStatus
	members []plan.Member
	alarms  []plan.Alarm
}

func (m membership) isCorrupt() bool {
	return slices.ContainsFunc(m.alarms, func(a plan.Alarm) bool { return a.Kind == plan.Corrupt })
}

type memberKey struct {
	id      uint64
	address string
}

func keyOf(member plan.Member) memberKey { return memberKey{member.ID, member.Address} }

// membership reads the list, and asks each voter for its health if their addresses may be used. mayDial may block until that is known.
// If it fails, it names the members that answered without a leader.
func (r *directRoute) membership(ctx context.Context, mayDial func() bool) (found membership, leaderless []uint64, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// The addresses get past a server that is still behind the endpoint although its member is gone.
	hosts := slices.Concat(loopback[:1], r.target.Addresses, loopback[1:3])
	// One of the last probe's voters gives the list, and the others are asked for their health meanwhile.
	early := map[memberKey]func() (healthCheck, error){}
	for i, voter := range r.target.voters {
		if i == 0 {
			hosts = slices.Insert(slices.DeleteFunc(hosts, func(host string) bool { return host == voter.Address }), 0, voter.Address)
		} else {
			early[keyOf(voter)] = begin(func() (healthCheck, error) { return r.checkHealth(ctx, voter, false), nil })
		}
	}
	var mutex sync.Mutex
	var noted []uint64
	found, err = firstAnswer(ctx, r.target, max(attempts, len(hosts)), func(ctx context.Context, attempt int) (membership, error) {
		host := hosts[attempt%len(hosts)]
		if !slices.Contains(loopback, host) && !mayDial() {
			host = loopback[0]
		}
		found, err := askMember(ctx, r, host, func(etcd session) (membership, error) { return etcd.membership(ctx, r.target.newAddresses) })
		if errors.Is(err, errNoLeader) {
			mutex.Lock()
			defer mutex.Unlock()
			noted = append(noted, found.id)
		}
		return found, err
	})
	if err != nil {
		// Every attempt has ended by now.
		return found, slices.Compact(slices.Sorted(slices.Values(noted))), err
	}
	if mayDial() {
		var probes sync.WaitGroup
		for i, member := range found.members {
			if found.members[i].Leader = member.ID == found.leader; !member.Learner && member.Health == plan.Unknown {
				probes.Go(func() {
					var checked healthCheck
					if asked := early[keyOf(member)]; asked != nil && !found.isCorrupt() {
						checked, _ = asked()
					} else {
						checked = r.checkHealth(ctx, member, found.isCorrupt())
					}
					listed := &found.members[i]
					listed.Health, listed.Problem, listed.Expiry, listed.Database = checked.health, checked.problem, checked.expiry, checked.database
				})
				if addresses := r.target.newAddresses[member.ID]; len(addresses) > 0 {
					probes.Go(func() { found.members[i].AnswersAt = r.find(ctx, member.ID, addresses) })
				}
			}
		}
		probes.Wait()
	}
	return found, nil, nil
}

func (s session) membership(ctx context.Context, moved map[uint64][]string) (found membership, err error) {
	// The questions leave together, so that they take one round trip. A member without a leader answers only the first.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	memberList := begin(func() (*etcdserverpb.MemberListResponse, error) {
		return s.MemberList(ctx, &etcdserverpb.MemberListRequest{Linearizable: true})
	})
	alarmList := begin(func() (*etcdserverpb.AlarmResponse, error) {
		return s.Alarm(ctx, &etcdserverpb.AlarmRequest{Action: etcdserverpb.AlarmRequest_GET})
	})
	quorumRead := s.beginQuorumRead(ctx)
	if found.memberStatus, err = s.status(ctx); err != nil {
		return found, err
	}
	list, err := memberList()
	if err != nil {
		return found, err
	}
	raised, err := alarmList()
	if err != nil {
		return found, err
	}
	for _, alarm := range raised.Alarms {
		if alarm.Alarm != etcdserverpb.AlarmType_NONE {
			found.alarms = append(found.alarms, plan.Alarm{Kind: plan.AlarmKind(alarm.Alarm.String()), MemberID: alarm.MemberID})
		}
	}
	for _, listed := range list.Members {
		member := newMember(listed.ID, listed.Name, listed.PeerURLs, listed.IsLearner)
		switch {
		case slices.Contains(found.alarms, plan.Alarm{Kind: plan.Corrupt, MemberID: listed.ID}):
			member.Health, member.Problem = plan.Unhealthy, "holds corrupt data"
		// A member that may have moved could be answering at its new address, so it is asked at the listed one.
		case len(moved[listed.ID]) > 0:
		// This spares the member that gave the list a second connection.
		case listed.ID == found.id && !listed.IsLearner && (found.isCorrupt() || quorumRead() == nil):
			member.Health, member.Expiry, member.Database = plan.Healthy, found.expiry, found.database
		}
		found.members = append(found.members, member)
	}
	return found, nil
}

// find gives the address at which a member answers under its own ID, if that is exactly one of these.
func (r *directRoute) find(ctx context.Context, id uint64, addresses []string) string {
	answers := make([]string, len(addresses))
	var probes sync.WaitGroup
	for i, address := range addresses {
		probes.Go(func() {
			status, err := firstAnswer(ctx, r.target, attempts, func(ctx context.Context, _ int) (memberStatus, error) {
				return askMember(ctx, r, address, func(etcd session) (memberStatus, error) { return etcd.status(ctx) })
			})
			if err == nil && status.id == id {
				answers[i] = address
			}
		})
	}
	probes.Wait()
	if answers = slices.DeleteFunc(answers, func(address string) bool { return address == "" }); len(answers) != 1 {
		return ""
	}
	return answers[0]
}

// healthCheck is the outcome of asking one voter. Only a healthy one has a status.
type healthCheck struct {
	health  plan.Health
	problem string
	memberStatus
}

// checkHealth asks a voter at its own address. Under the alarm CORRUPT no member serves a read, so having a leader must do.
func (r *directRoute) checkHealth(ctx context.Context, voter plan.Member, corrupt bool) healthCheck {
	var asked atomic.Bool
	id, address := voter.ID, voter.Address
	status, err := firstAnswer(ctx, r.target, attempts, func(ctx context.Context, _ int) (memberStatus, error) {
		status, err := askMember(ctx, r, address, func(etcd session) (memberStatus, error) {
			quorumRead := etcd.beginQuorumRead(ctx)
			status, err := etcd.status(ctx)
			if err == nil && !corrupt {
				err = quorumRead()
			}
			return status, err
		})
		if !errors.Is(err, errEndpoint) {
			asked.Store(true)
		}
		if err == nil && status.id != id {
			err = errors.New("another member has its address")
		}
		return status, err
	})
	switch {
	case err == nil:
		return healthCheck{health: plan.Healthy, memberStatus: status}
	case errors.Is(err, errNoLeader):
		return healthCheck{health: plan.Unhealthy, problem: "is cut off from the leader"}
	case asked.Load():
		return healthCheck{health: plan.Unhealthy, problem: "does not answer"}
	}
	return healthCheck{health: plan.Unknown, problem: "could not be asked"}
}
