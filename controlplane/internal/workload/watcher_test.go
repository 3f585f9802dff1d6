package workload

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
)

// watchedCluster stands in for an API server, so that the clock can be a fake one.
type watchedCluster struct {
	sync.Mutex
	node       corev1.Node
	snapshots  string
	quorumLost bool
	requests   []string
	watches    map[string]io.Writer
}

func (c *watchedCluster) RoundTrip(request *http.Request) (*http.Response, error) {
	c.Lock()
	defer c.Unlock()
	resource := path.Base(request.URL.Path)
	c.requests = append(c.requests, resource)
	response := &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}}
	if request.URL.Query().Has("watch") {
		events, writer := io.Pipe()
		context.AfterFunc(request.Context(), func() { _ = events.Close() })
		response.Body, c.watches[resource] = events, writer
		return response, nil
	}
	if c.quorumLost {
		return nil, errors.New("no quorum")
	}
	node, err := json.Marshal(c.node)
	items := map[string]string{"nodes": string(node), "etcdsnapshotfiles": c.snapshots}[resource]
	response.Body = io.NopCloser(strings.NewReader(`{"metadata": {"resourceVersion": "1"}, "items": [` + items + `]}`))
	return response, err
}

// change edits the cluster, and tells the watch of a resource, if one is named.
func (c *watchedCluster) change(resource string, edit func()) {
	c.Lock()
	defer c.Unlock()
	edit()
	if watch := c.watches[resource]; watch != nil {
		node, _ := json.Marshal(c.node)
		go func() { _, _ = fmt.Fprintf(watch, `{"type": "MODIFIED", "object": %s}`, node) }()
	}
}

// withLookout follows a cluster whose last probe is current.
func withLookout(t *testing.T, test func(g *WithT, c *watchedCluster, probesCalledFor func() int, failure <-chan error)) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		c := &watchedCluster{watches: map[string]io.Writer{}, node: corev1.Node{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Node"},
			ObjectMeta: metav1.ObjectMeta{Name: "server", Labels: map[string]string{etcdLabel: "true"}},
			Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: voterCondition, Status: corev1.ConditionTrue}}},
		}}
		queue := priorityqueue.New[ctrl.Request]("")
		defer queue.ShutDown()
		l := &lookout{prober: &Prober{queue: queue}, target: Target{Admin: &rest.Config{Host: "https://127.0.0.1"}}}
		l.prober.locked(l.request, func(p *probes) {
			p.lookout, p.latest = l, &Snapshot{signs: signsOf([]corev1.Node{c.node}, etcdLabel), EtcdSnapshots: []EtcdSnapshot{}}
		})
		core, err := l.target.coreClient(c)
		g.Expect(err).NotTo(HaveOccurred())
		failure := make(chan error, 1)
		go func() { failure <- l.keepFollowing(t.Context(), core) }()
		synctest.Wait()
		test(g, c, func() int { synctest.Wait(); return queue.Len() }, failure)
	})
}

func TestARestingClusterCostsOneSmallReadAMinute(t *testing.T) {
	withLookout(t, func(g *WithT, c *watchedCluster, probesCalledFor func() int, _ <-chan error) {
		time.Sleep(2 * lookInterval)
		c.change("nodes", func() { c.requests, c.node.Status.Conditions[0].LastHeartbeatTime = nil, metav1.Now() })
		time.Sleep(3 * lookInterval)
		g.Expect(probesCalledFor()).To(BeZero())
		g.Expect(c.requests).To(HaveExactElements("kube-system", "kube-system", "kube-system"))
	})
}

func TestAFailedMemberCallsForAProbeAtOnce(t *testing.T) {
	withLookout(t, func(g *WithT, c *watchedCluster, probesCalledFor func() int, _ <-chan error) {
		c.change("nodes", func() { c.node.Status.Conditions[0].Status = corev1.ConditionFalse })
		g.Expect(probesCalledFor()).To(Equal(1))
	})
}

func TestANewSnapshotCallsForAProbe(t *testing.T) {
	withLookout(t, func(g *WithT, c *watchedCluster, probesCalledFor func() int, _ <-chan error) {
		c.change("etcdsnapshotfiles", func() { c.snapshots = `{"status": {"readyToUse": true}}` })
		time.Sleep(rewatchPause)
		g.Expect(probesCalledFor()).To(Equal(1))
	})
}

func TestALostQuorumIsNoticedThoughTheWatchesStayOpen(t *testing.T) {
	withLookout(t, func(g *WithT, c *watchedCluster, _ func() int, failure <-chan error) {
		c.change("", func() { c.quorumLost = true })
		time.Sleep(2 * lookInterval)
		g.Expect(failure).To(Receive(MatchError(ContainSubstring("no quorum"))))
	})
}
