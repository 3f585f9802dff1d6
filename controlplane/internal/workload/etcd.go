package workload

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	certutil "k8s.io/client-go/util/cert"

	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

const (
	clientPort = "2379"
	// grpcBuffer holds any of our questions and answers.
	grpcBuffer = 4 << 10
)

var errNoLeader = errors.New("the member has no leader")

// directRoute is etcd's own API, through the tunnel.
type directRoute struct {
	target Target
	tls    *tls.Config
}

// session is one connection to one member. It has etcd's bare gRPC clients, since clientv3 retries a failure until it looks like a timeout.
type session struct {
	etcdserverpb.KVClient
	etcdserverpb.ClusterClient
	etcdserverpb.MaintenanceClient
	channel *grpc.ClientConn
	conn    *tls.Conn
}

func (s session) Close() error { return errors.Join(s.channel.Close(), s.conn.Close()) }

// memberStatus is what a member says of itself.
type memberStatus struct {
	id, leader, term uint64
	revision         int64
	// expiry is that of the certificate which the member has shown.
	expiry   time.Time
	database plan.Database
}

func (s session) status(ctx context.Context) (memberStatus, error) {
	answer, err := s.Status(ctx, &etcdserverpb.StatusRequest{})
	if err != nil {
		return memberStatus{}, err
	}
	status := memberStatus{
		id: answer.Header.MemberId, leader: answer.Leader, term: answer.RaftTerm, revision: answer.Header.Revision,
		expiry:   s.conn.ConnectionState().PeerCertificates[0].NotAfter,
		database: plan.Database{Size: answer.DbSize, InUse: answer.DbSizeInUse, Quota: answer.DbSizeQuota},
	}
	if status.leader == 0 {
		return status, errNoLeader
	}
	return status, nil
}

// beginQuorumRead starts a linearizable read, which only a member in touch with the quorum can serve. outcome waits for it.
func (s session) beginQuorumRead(ctx context.Context) (outcome func() error) {
	read := begin(func() (*etcdserverpb.RangeResponse, error) {
		return s.Range(ctx, &etcdserverpb.RangeRequest{Key: []byte("health"), CountOnly: true})
	})
	return func() error {
		_, err := read()
		return err
	}
}

func etcdTLS(ca *credentials.Authority) (*tls.Config, error) {
	if ca == nil {
		return nil, &routeError{"the etcd CA's Secret is missing or unusable"}
	}
	certificate, err := ca.IssueClient()
	if err != nil {
		return nil, err
	}
	roots, err := certutil.NewPoolFromBytes(ca.PEM.Certificate)
	return &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: roots, Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2"}}, err
}

func (t Target) direct() (*directRoute, error) {
	t = t.connected()
	config, err := t.connections.etcdTLS()
	return &directRoute{target: t, tls: config}, err
}

// dial connects to the member on a host, which takes five round trips. gRPC gets the connection with TLS in place, and no second one.
func (r *directRoute) dial(ctx context.Context, host string) (session, error) {
	address := net.JoinHostPort(host, clientPort)
	tunnel, err := r.target.tunnel(ctx, address)
	if err != nil {
		return session{}, err
	}
	config := r.tls.Clone()
	config.ServerName = host
	conn, err := handshake(ctx, tunnel, config)
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return session{}, &routeError{"etcd's certificate does not fit the etcd CA's Secret"}
	} else if err != nil {
		return session{}, err
	}
	channel, err := grpc.NewClient("passthrough:///"+address, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) { return conn, nil }),
		grpc.WithUnaryInterceptor(typeRefusals), grpc.WithReadBufferSize(grpcBuffer), grpc.WithWriteBufferSize(grpcBuffer),
		// A load balancer would cut the connection of a long defragmentation as idle.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 20 * time.Second, Timeout: time.Minute}))
	if err != nil {
		return session{}, errors.Join(err, conn.Close())
	}
	channel.Connect()
	return session{etcdserverpb.NewKVClient(channel), etcdserverpb.NewClusterClient(channel), etcdserverpb.NewMaintenanceClient(channel), channel, conn}, nil
}

// typeRefusals gives each of etcd's own errors as an rpctypes.EtcdError, and leaves those of the connection as they are.
func typeRefusals(ctx context.Context, method string, request, answer any, channel *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	return rpctypes.Error(invoke(ctx, method, request, answer, channel, options...))
}

// dialAhead starts to connect to the voters of the last probe. It puts no question.
func (t Target) dialAhead(ctx context.Context) {
	if len(t.voters) == 0 {
		return
	}
	route, err := t.direct()
	if err != nil {
		return
	}
	for _, voter := range t.voters {
		route.target.connections.members.dialAhead(voter.Address, func() (session, error) {
			ctx, cancel := context.WithTimeout(ctx, t.allow(stepTimeout))
			defer cancel()
			return route.dial(ctx, voter.Address)
		})
	}
}

// askMember puts a question that may be repeated to the member on a host.
func askMember[T any](ctx context.Context, route *directRoute, host string, ask func(session) (T, error)) (answer T, _ error) {
	dial := func(ctx context.Context) (session, error) { return route.dial(ctx, host) }
	err := route.target.connections.members.use(ctx, host, dial, func(etcd session) (err error) {
		answer, err = ask(etcd)
		return err
	})
	return answer, err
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
