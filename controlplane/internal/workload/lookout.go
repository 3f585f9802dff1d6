package workload

import (
	"context"
	"maps"
	"net/http"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
)

const (
	// lookInterval is how often a lookout makes sure that the API server can still read through the quorum.
	lookInterval = time.Minute
	// These are the pauses before all is read anew, and after a request has failed.
	rewatchPause, reconnectPause = 2 * time.Second, 10 * time.Second
)

// lookout keeps one connection to a cluster, and calls for a probe when it sees something other than the last one did.
// That costs a small part of a probe's TLS handshakes, and of the memory of an informer with its discovery.
type lookout struct {
	prober  *Prober
	request ctrl.Request
	target  Target
	stop    context.CancelFunc
}

// Watch keeps a lookout on a cluster, or ends it if there is no target.
func (p *Prober) Watch(request ctrl.Request, target *Target) {
	p.locked(request, func(c *probes) {
		if old := c.lookout; old != nil {
			if target != nil && reflect.DeepEqual(old.target.Admin, target.Admin) {
				return
			}
			old.stop()
		}
		if c.lookout = nil; target != nil {
			ctx, stop := context.WithCancel(p.running)
			c.lookout = &lookout{p, request, Target{Admin: target.Admin, ExternalDatastore: target.ExternalDatastore}, stop}
			go c.lookout.run(ctx)
		}
	})
}

// expect calls for a probe unless the last one fits, and reports whether it did.
func (l *lookout) expect(fits func(*Snapshot) bool) (called bool) {
	l.prober.mutex.Lock()
	defer l.prober.mutex.Unlock()
	if c := l.prober.clusters[l.request]; c != nil && c.lookout == l && c.latest != nil && !fits(c.latest) {
		c.expired = time.Now()
		l.prober.queue.Add(l.request)
		return true
	}
	return false
}

func (l *lookout) run(ctx context.Context) {
	for ctx.Err() == nil {
		l.keepConnection(ctx)
		l.expect(func(last *Snapshot) bool { return last.NodesUnreadable != nil })
		pause(ctx, reconnectPause)
	}
}

// keepConnection returns when a read fails, so that the next connection may reach another server.
func (l *lookout) keepConnection(ctx context.Context) {
	config, err := l.target.adminTLS()
	if err != nil {
		return
	}
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, ForceAttemptHTTP2: true,
		TLSHandshakeTimeout: stepTimeout, ResponseHeaderTimeout: stepTimeout, IdleConnTimeout: 2 * lookInterval,
	}
	defer transport.CloseIdleConnections()
	if core, err := l.target.coreClient(transport); err == nil {
		_ = l.keepFollowing(ctx, core) // The probe that follows says why.
	}
}

func (l *lookout) keepFollowing(ctx context.Context, core corev1client.CoreV1Interface) error {
	for ctx.Err() == nil {
		if err := l.follow(ctx, core); err != nil {
			return err
		}
		pause(ctx, rewatchPause)
	}
	return nil
}

// sighting is what a lookout knows of its cluster.
type sighting struct {
	signs     map[string]sign
	snapshots []EtcdSnapshot
	// These are the resource versions of the two lists. The second is empty if there is none.
	nodesVersion, snapshotsVersion string
}

func (s *sighting) fits(last *Snapshot) bool {
	return last.NodesUnreadable == nil && maps.Equal(last.signs, s.signs) && reflect.DeepEqual(last.EtcdSnapshots, s.snapshots)
}

func (l *lookout) look(ctx context.Context, core corev1client.CoreV1Interface) (*sighting, error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	nodes, err := core.Nodes().List(ctx, metav1.ListOptions{LabelSelector: l.target.serverSelector()})
	if err != nil {
		return nil, err
	}
	seen := &sighting{signs: signsOf(nodes.Items, l.target.serverLabel()), nodesVersion: nodes.ResourceVersion}
	if !l.target.ExternalDatastore {
		seen.snapshots, seen.snapshotsVersion, _ = listSnapshots(ctx, core) // A probe that can read them does not fit.
	}
	return seen, nil
}

// follow reads the cluster and then watches it. It gives nil when all is to be read anew.
func (l *lookout) follow(ctx context.Context, core corev1client.CoreV1Interface) error {
	seen, err := l.look(ctx, core)
	if err != nil {
		return err
	}
	l.expect(seen.fits)
	watching, cancel := context.WithCancel(ctx)
	defer cancel()
	if version := seen.snapshotsVersion; version != "" {
		go func() {
			defer cancel()
			if awaitSnapshotChange(watching, core, version) != nil {
				pause(watching, lookInterval)
			}
		}()
	}
	changes, err := core.Nodes().Watch(watching, metav1.ListOptions{LabelSelector: l.target.serverSelector(), ResourceVersion: seen.nodesVersion})
	if err != nil {
		pause(ctx, reconnectPause)
		return nil // The next read says whether the cluster still answers.
	}
	defer changes.Stop()
	for nextCheck := l.nextCheck(); ; {
		select {
		case change := <-changes.ResultChan():
			node, isNode := change.Object.(*corev1.Node)
			if !isNode {
				return nil
			}
			if seen.signs[node.Name] = signOf(node); change.Type == watch.Deleted {
				delete(seen.signs, node.Name)
			}
			l.expect(seen.fits)
		case <-nextCheck:
			// A watch stays open on a server that has lost the quorum. If a probe differs, the watch may be what is behind.
			if err := readThroughQuorum(ctx, core); err != nil || l.expect(seen.fits) {
				return err
			}
			nextCheck = l.nextCheck()
		case <-watching.Done():
			return nil
		}
	}
}

func (l *lookout) nextCheck() <-chan time.Time {
	return time.After(time.Until(due(l.request, time.Now(), lookInterval)))
}

// readThroughQuorum reads a small object that every cluster has, without a resource version.
func readThroughQuorum(ctx context.Context, core corev1client.CoreV1Interface) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	_, err := core.Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	return err
}

func pause(ctx context.Context, span time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(span):
	}
}
