package workload

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	certutil "k8s.io/client-go/util/cert"

	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

var errNoLeader = errors.New("the member has no leader")

// directRoute is etcd's own API, through the tunnel.
type directRoute struct {
	target Target
	tls    *tls.Config
}

// session is one connection to one member.
type session struct {
	*clientv3.Client
	// expiry is that of the certificate which the member has shown.
	expiry time.Time
}

// proof is a member's answer to a linearizable read, which only one in touch with the quorum can serve.
type proof struct {
	member uint64
	expiry time.Time
}

func (s session) prove(ctx context.Context) (*proof, error) {
	read, err := s.Get(ctx, "health", clientv3.WithCountOnly())
	if err != nil {
		return nil, err
	}
	return &proof{read.Header.MemberId, s.expiry}, nil
}

func (t Target) direct() (*directRoute, error) {
	if t.EtcdCA == nil {
		return nil, &routeError{"the etcd CA's Secret is missing or unusable"}
	}
	certificate, err := t.EtcdCA.IssueClient()
	if err != nil {
		return nil, err
	}
	roots, err := certutil.NewPoolFromBytes(t.EtcdCA.PEM.Certificate)
	if err != nil {
		return nil, err
	}
	return &directRoute{target: t, tls: &tls.Config{
		MinVersion: tls.VersionTLS12, RootCAs: roots, Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2"},
	}}, nil
}

// askMember lends a client of one member. The connection is made first, and handed over with TLS
// in place, because etcd's client would retry every failure until it looks like a timeout.
func askMember[T any](ctx context.Context, route *directRoute, host string, ask func(session) (T, error)) (none T, err error) {
	address := net.JoinHostPort(host, "2379")
	conn, err := route.target.tunnel(ctx, address)
	if err != nil {
		return none, err
	}
	config := route.tls.Clone()
	config.ServerName = host
	var expiry time.Time
	config.VerifyConnection = func(state tls.ConnectionState) error {
		expiry = state.PeerCertificates[0].NotAfter
		return nil
	}
	if conn, err = handshake(ctx, conn, config); err != nil {
		if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
			return none, &routeError{"etcd's certificate does not fit the etcd CA's Secret"}
		}
		return none, err
	}
	defer func() { _ = conn.Close() }()

	etcd, err := clientv3.New(clientv3.Config{
		Context: ctx, Endpoints: []string{"http://" + address}, Logger: zap.NewNop(),
		DialOptions: []grpc.DialOption{grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) { return conn, nil })},
	})
	if err != nil {
		return none, err
	}
	defer func() { _ = etcd.Close() }()
	etcd.Maintenance = clientv3.NewMaintenanceFromMaintenanceClient(etcdserverpb.NewMaintenanceClient(etcd.ActiveConnection()), etcd)
	return ask(session{etcd, expiry})
}

// members gives the member list as the quorum has it, with each member's own health.
func (r *directRoute) members(ctx context.Context) ([]plan.Member, error) {
	type membership struct {
		list   *clientv3.MemberListResponse
		alarms *clientv3.AlarmResponse
		leader uint64
		// own spares the member that gave the list a second connection. If it is nil, that one is asked like the others.
		own *proof
	}
	// Loopback is the member of whichever server answers. The addresses get past a server whose member is gone.
	hosts := slices.Concat([]string{"127.0.0.1"}, r.target.Addresses, []string{"127.0.0.1", "::1"})
	found, err := firstAnswer(ctx, max(attempts, len(hosts)), func(ctx context.Context, attempt int) (membership, error) {
		return askMember(ctx, r, hosts[attempt%len(hosts)], func(etcd session) (m membership, err error) {
			if m.leader, err = leaderOf(ctx, etcd); err != nil {
				return m, err
			}
			if m.list, err = etcd.MemberList(ctx); err != nil {
				return m, err
			}
			if m.alarms, err = etcd.AlarmList(ctx); err == nil {
				m.own, _ = etcd.prove(ctx)
			}
			return m, err
		})
	})
	if err != nil {
		return nil, err
	}

	members := make([]plan.Member, len(found.list.Members))
	var probes sync.WaitGroup
	for i, listed := range found.list.Members {
		members[i] = newMember(listed.ID, listed.Name, listed.PeerURLs, listed.IsLearner)
		members[i].Leader = listed.ID == found.leader
		switch at := slices.IndexFunc(found.alarms.Alarms, func(a *etcdserverpb.AlarmMember) bool { return a.MemberID == listed.ID }); {
		case at >= 0:
			members[i].Health, members[i].Problem = plan.Unhealthy, fmt.Sprintf("has raised the alarm %s", found.alarms.Alarms[at].Alarm)
		case listed.IsLearner:
		case found.own != nil && found.own.member == listed.ID:
			members[i].Health, members[i].Expiry = plan.Healthy, found.own.expiry
		default:
			probes.Go(func() { r.examine(ctx, &members[i]) })
		}
	}
	probes.Wait()
	return members, nil
}

func leaderOf(ctx context.Context, etcd session) (uint64, error) {
	status, err := etcd.Status(ctx, "")
	if err != nil {
		return 0, err
	}
	if status.Leader == 0 {
		return 0, errNoLeader
	}
	return status.Leader, nil
}

// examine asks a voter at its own address, and notes its health.
func (r *directRoute) examine(ctx context.Context, member *plan.Member) {
	var asked atomic.Bool
	id, address := member.ID, member.Address
	proven, err := firstAnswer(ctx, attempts, func(ctx context.Context, _ int) (*proof, error) {
		proven, err := askMember(ctx, r, address, func(etcd session) (*proof, error) {
			if _, err := leaderOf(ctx, etcd); err != nil {
				return nil, err
			}
			return etcd.prove(ctx)
		})
		if !errors.Is(err, errEndpoint) {
			asked.Store(true)
		}
		if err == nil && proven.member != id {
			return nil, errors.New("another member has its address")
		}
		return proven, err
	})
	switch {
	case err == nil:
		member.Health, member.Expiry = plan.Healthy, proven.expiry
	case errors.Is(err, errNoLeader):
		member.Health, member.Problem = plan.Unhealthy, "is cut off from the leader"
	case asked.Load():
		member.Health, member.Problem = plan.Unhealthy, "does not answer"
	default:
		member.Health, member.Problem = plan.Unknown, "could not be asked"
	}
}

func (r *directRoute) remove(ctx context.Context, member plan.Member, all []plan.Member) error {
	others := slices.DeleteFunc(slices.Clone(all), func(m plan.Member) bool { return m.ID == member.ID || m.Learner || m.Health != plan.Healthy })
	if len(others) == 0 {
		return errors.New("no other member is healthy")
	}
	return r.change(ctx, others, func(ctx context.Context, etcd *clientv3.Client) error {
		if _, err := etcd.MemberRemove(ctx, member.ID); !errors.Is(err, rpctypes.ErrMemberNotFound) {
			return err
		}
		return nil
	})
}

func (r *directRoute) moveLeader(ctx context.Context, leader, successor plan.Member) error {
	return r.change(ctx, []plan.Member{leader}, func(ctx context.Context, etcd *clientv3.Client) error {
		_, err := etcd.MoveLeader(ctx, successor.ID)
		return err
	})
}

// change makes a change that may safely be repeated.
func (r *directRoute) change(ctx context.Context, through []plan.Member, do func(context.Context, *clientv3.Client) error) error {
	_, err := firstAnswer(ctx, attempts, func(ctx context.Context, attempt int) (struct{}, error) {
		return askMember(ctx, r, through[attempt%len(through)].Address, func(etcd session) (struct{}, error) {
			return struct{}{}, do(ctx, etcd.Client)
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

func newMember(id uint64, name string, peerURLs []string, learner bool) plan.Member {
	member := plan.Member{ID: id, Name: name, Learner: learner}
	if len(peerURLs) > 0 {
		if peer, err := url.Parse(peerURLs[0]); err == nil {
			member.Address = peer.Hostname()
		}
	}
	return member
}
