package workload

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// Snapshot is what one probe found. A failure is data too.
type Snapshot struct {
	Started, Finished time.Time

	// NodesUnreadable is why the API server gave no Nodes.
	NodesUnreadable *plan.Why
	Nodes           []plan.Node
	signs           map[string]sign
	// AllNodes is nil unless they were wanted and could be read.
	AllNodes []plan.Node

	// CloudConfig and S3Config are what the probe had to deliver, and Undelivered why that failed.
	CloudConfig, S3Config      *Secret
	Undelivered, S3Undelivered *plan.Why

	// EtcdSnapshots is nil unless k3s's list of them could be read.
	EtcdSnapshots []EtcdSnapshot

	Etcd plan.Etcd
	// FallbackCause is why the direct route to etcd is not in use. It is empty when it is.
	FallbackCause string
}

// Unprobed is the Snapshot of a cluster that cannot be asked.
func Unprobed(why *plan.Why) Snapshot {
	return Snapshot{NodesUnreadable: why, Etcd: plan.Etcd{Unreadable: why}}
}

// Probe asks a cluster for its servers' Nodes and its etcd members, and delivers the Secrets that it must hold.
func (t Target) Probe(ctx context.Context) Snapshot {
	snapshot := Snapshot{Started: time.Now(), CloudConfig: t.CloudConfig, S3Config: t.S3Config}
	t.parsedTLS, _ = t.adminTLS() // Each question meets the error again.

	var nodes []corev1.Node
	nodesRead := make(chan struct{})
	go func() {
		defer close(nodesRead)
		found, err := askAPIServer(ctx, t, t.readServers)
		if nodes, snapshot.EtcdSnapshots = found.nodes, found.snapshots; err != nil {
			snapshot.NodesUnreadable = plan.Because(plan.APIServerUnreachableReason, "The API server at %s does not answer: %s", t.Admin.Host, cause(err))
			snapshot.Undelivered = snapshot.NodesUnreadable
			return
		}
		snapshot.Undelivered, snapshot.S3Undelivered = t.deliver(ctx, t.CloudConfig), t.deliver(ctx, t.S3Config)
		if t.RetireEtcdProxy {
			_ = t.retireEtcdProxy(ctx) // The next probe tries again.
		}
		if t.WantsAllNodes {
			snapshot.AllNodes, _ = t.allNodes(ctx) // The next probe tries again.
		}
	}()
	members, err := t.directMembers(ctx)
	<-nodesRead
	snapshot.Nodes, snapshot.signs = summarizeAll(nodes), signsOf(nodes, t.serverLabel())

	route, routeFails := errors.AsType[*routeError](err)
	switch {
	case err == nil:
	case errors.Is(err, errNoLeader) && snapshot.NodesUnreadable != nil:
		snapshot.Etcd.Unreadable = plan.Because(plan.QuorumLostReason,
			"etcd has no leader, so most of its voters are down or cut off. Nothing is changed until their hosts are back. %s", plan.RestoreHint)
	case snapshot.NodesUnreadable != nil:
		snapshot.Etcd.Unreadable = plan.Because(plan.EtcdUnreachableReason,
			"%s. Nothing is changed until the servers answer. %s", snapshot.NodesUnreadable.Message, plan.RestoreHint)
	case routeFails:
		snapshot.FallbackCause = route.problem
		if members, err = t.fallbackMembers(ctx, nodes, time.Now()); err != nil {
			snapshot.Etcd.Unreadable = plan.Because(plan.EtcdUnreachableReason, "etcd cannot be read directly (%s), nor through k3s (%v)", route, err)
		}
	default:
		snapshot.Etcd.Unreadable = plan.Because(plan.EtcdUnreachableReason,
			"The API server answers, but no etcd member does on port 2379. Nothing is changed until one does")
	}
	slices.SortFunc(members, func(a, b plan.Member) int { return cmp.Compare(a.ID, b.ID) })
	snapshot.Etcd.Members = members
	snapshot.Finished = time.Now()
	return snapshot
}

type servers struct {
	nodes     []corev1.Node
	snapshots []EtcdSnapshot
}

// readServers asks two questions on one connection, since a handshake costs more than either.
func (t Target) readServers(ctx context.Context, core corev1client.CoreV1Interface) (found servers, err error) {
	if found.nodes, err = t.serverNodes(ctx, core); err == nil && !t.ExternalDatastore {
		found.snapshots, _, _ = listSnapshots(ctx, core) // The next probe tries again.
	}
	return found, err
}

func (t Target) directMembers(ctx context.Context) ([]plan.Member, error) {
	if t.ExternalDatastore {
		return nil, nil
	}
	route, err := t.direct()
	if err != nil {
		return nil, err
	}
	return route.members(ctx)
}

// RemoveMember removes a member by the route that the snapshot took. The next probe confirms it.
func (t Target) RemoveMember(ctx context.Context, snapshot Snapshot, member plan.Member) error {
	if snapshot.FallbackCause != "" {
		return t.removeByAnnotation(ctx, member)
	}
	route, err := t.direct()
	if err != nil {
		return err
	}
	return route.remove(ctx, member, snapshot.Etcd.Members)
}

// MoveLeader hands etcd's leadership over. Only the direct route knows a leader.
func (t Target) MoveLeader(ctx context.Context, leader, successor plan.Member) error {
	route, err := t.direct()
	if err != nil {
		return err
	}
	return route.moveLeader(ctx, leader, successor)
}
