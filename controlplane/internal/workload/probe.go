package workload

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/kthrees/cluster-api-k3s/internal/probe"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// findings is a probe's Result, with what only this package needs of it.
type findings struct {
	probe.Result
	// versions are those from which the cluster watcher goes on.
	versions watchVersions
	egress   egress
	setup    time.Duration
	// err holds the errors behind the Result's messages, for the log.
	err error
}

// apiAnswer is what one connection to an API server gave.
type apiAnswer struct {
	findings
	nodes []corev1.Node
}

// probe reads a cluster's Nodes and etcd members, both at once. It writes nothing.
func (t Target) probe(ctx context.Context) findings {
	started := time.Now()
	t = t.connected()
	askAPI := begin(func() (apiAnswer, error) { return askAPIServer(ctx, t, t.readAPI) })
	mayDial := func() bool {
		if t.egress != egressUnknown {
			return t.egress == egressDirect
		}
		answer, _ := askAPI()
		return answer.egress != egressTunnelled
	}

	var (
		etcd       membership
		leaderless []uint64
		etcdErr    error
	)
	if t.Datastore == k3sconfig.Etcd {
		var route *directRoute
		if route, etcdErr = t.direct(); etcdErr == nil {
			etcd, leaderless, etcdErr = route.membership(ctx, mayDial)
		}
	}
	answer, apiErr := askAPI()

	found := answer.findings
	if t.InnerAPI != "" && apiErr == nil {
		found.ServerExpiry, _ = t.shownExpiry(ctx, "localhost", []string{t.InnerAPI}) // The next probe tries again.
	}
	found.Started, found.HadMachines, found.Leaderless = started, t.HasMachines, leaderless
	found.setup = cmp.Or(time.Duration(t.connections.setup.Load()), t.setup)
	found.egress, found.err = cmp.Or(t.egress, answer.egress), errors.Join(apiErr, etcdErr)
	if apiErr != nil {
		found.NodesUnreadable = plan.Because(plan.APIServerUnreachableReason, "The API server at %s does not answer: %s", t.Admin.Host, cause(apiErr))
	}
	if apiErr != nil && t.AskSite != nil && !refusesCredentials(apiErr) {
		asking, cancel := context.WithTimeout(ctx, 2*stepTimeout)
		found.Site = t.AskSite(asking)
		cancel()
	}
	switch route, routeFails := errors.AsType[*routeError](etcdErr); {
	case t.Datastore != k3sconfig.Etcd && apiErr != nil:
		found.Etcd.Outage = outageOf(apiErr, false)
	case t.Datastore != k3sconfig.Etcd:
	case etcdErr == nil:
		found.addMembership(etcd, answer.nodes)
	case apiErr != nil:
		found.addOutage(apiErr, len(leaderless) > 0)
	case routeFails:
		found.FallbackCause, found.Etcd.Indirect = route.problem, true
		if found.Etcd.Members, etcdErr = t.fallbackMembers(ctx, answer.nodes, time.Now()); etcdErr != nil {
			found.Etcd.Unreadable = plan.Because(plan.EtcdUnreachableReason, "etcd cannot be read directly (%s), nor through k3s (%v)", route, etcdErr)
		}
	default:
		found.Etcd.Unreadable = plan.Because(plan.EtcdUnreachableReason, "The API server answers, but no etcd member does on port 2379. Nothing is changed until one does")
	}
	slices.SortFunc(found.Etcd.Members, func(a, b plan.Member) int { return cmp.Compare(a.ID, b.ID) })
	found.Finished = time.Now()
	return found
}

func (f *findings) addMembership(etcd membership, nodes []corev1.Node) {
	f.Etcd, f.Term = plan.Etcd{Members: etcd.members, Alarms: etcd.alarms}, etcd.term
	// The two answers may come from different servers, and a restore must not take an old one for the new.
	f.Revision = min(f.Revision, etcd.revision)
	if f.egress == egressTunnelled {
		f.FallbackCause, f.Etcd.Indirect = "with this egress-selector-mode, a connection to another server's etcd would break k3s's tunnel to that server", true
		addNotes(f.Etcd.Members, nodes, time.Now())
	}
}

func (f *findings) addOutage(apiErr error, leaderless bool) {
	f.Etcd.Outage = outageOf(apiErr, leaderless)
	f.Etcd.Unreadable = plan.Because(plan.APIServerUnreachableReason, "%s. Nothing is changed until it does", f.NodesUnreadable.Message)
	if leaderless {
		f.Etcd.Unreadable = plan.Because(plan.QuorumLostReason, "etcd has no leader, so most of its voters are down or cut off. Nothing is changed until their hosts are back")
	}
}

func outageOf(apiErr error, leaderless bool) plan.Outage {
	switch {
	case leaderless:
		return plan.NoLeader
	case refusesCredentials(apiErr):
		return plan.Unauthorized
	}
	return plan.NoAnswer
}

// readAPI asks all its questions on one connection, since a handshake costs more than any of them.
// Only the servers' Nodes must be read. What else fails is left to the next probe.
func (t Target) readAPI(ctx context.Context, core corev1client.CoreV1Interface) (found apiAnswer, err error) {
	list, err := t.serverNodes(ctx, core)
	if err != nil {
		return found, err
	}
	found.nodes, found.egress = list.Items, egressOf(list.Items)
	found.Nodes, found.Revision = summarizeAll(list.Items), revisionOf(list.ResourceVersion)
	// The rest is read after this revision, so a watch from it misses nothing.
	if found.versions[serversWatch] = found.Revision; len(t.WantsSecrets) > 0 {
		found.versions[secretsWatch] = found.Revision
	}

	var questions sync.WaitGroup
	questions.Go(func() { found.Secrets = readSecrets(ctx, core, t.WantsSecrets) })
	if t.stalledLeases != "" {
		questions.Go(func() { found.WritesStalled = leasesVersion(ctx, core) == t.stalledLeases })
	}
	if t.sameSnapshots != nil {
		found.Snapshots, found.versions[snapshotsWatch] = t.sameSnapshots.Snapshots, t.sameSnapshots.versions[snapshotsWatch]
	} else if t.Datastore != k3sconfig.External {
		questions.Go(func() { found.Snapshots, found.versions[snapshotsWatch], _ = listSnapshots(ctx, core) })
	}
	if t.WantsEtcdProxy {
		questions.Go(func() { found.HasEtcdProxy, _ = hasEtcdProxy(ctx, core) })
	}
	if t.WantsEndpointPods {
		questions.Go(func() { found.EndpointPods, _ = endpointPods(ctx, core) })
	}
	if t.WantsAllNodes {
		questions.Go(func() { found.AllNodes, _ = allNodes(ctx, core) })
	}
	questions.Wait()
	return found, nil
}

// failure says what the probe could not read, in words that stay the same while the fault does.
func (f *findings) failure() string {
	var failures []string
	if why := cmp.Or(f.Etcd.Unreadable, f.NodesUnreadable); why != nil {
		failures = append(failures, why.Message)
	}
	for _, member := range f.Etcd.Members {
		if member.Problem != "" && !member.Learner {
			failures = append(failures, "Member "+member.String()+" "+member.Problem)
		}
	}
	return strings.Join(failures, "; ")
}
