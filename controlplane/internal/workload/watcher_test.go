package workload

import (
	"context"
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
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// watchedCluster stands in for an API server, so that the clock can be a fake one.
type watchedCluster struct {
	sync.Mutex
	// renewed is the version of the API server's Lease. Each check finds the revision risen by writes.
	revision, renewed, writes int64
	full, quorumLost          bool
	requests                  []string
	watches                   map[string]*io.PipeWriter
}

func (c *watchedCluster) RoundTrip(request *http.Request) (*http.Response, error) {
	c.Lock()
	defer c.Unlock()
	resource, query := path.Base(request.URL.Path), request.URL.Query()
	response, items := &http.Response{StatusCode: http.StatusOK}, ""
	switch {
	case query.Has("watch"):
		events, writer := io.Pipe()
		context.AfterFunc(request.Context(), func() { _ = writer.CloseWithError(context.Canceled) })
		response.Body, c.watches[resource], c.requests = events, writer, append(c.requests, resource+" from "+query.Get("resourceVersion"))
		return response, nil
	case c.quorumLost:
		return nil, errors.New("no quorum")
	case query.Has("labelSelector"):
		c.requests, items = append(c.requests, "leases"), fmt.Sprintf(`{"metadata": {"resourceVersion": "%d"}}`, c.renewed)
	default:
		if c.requests, c.revision = append(c.requests, "revision"), c.revision+c.writes; !c.full {
			c.renewed = c.revision
		}
	}
	response.Body = io.NopCloser(strings.NewReader(fmt.Sprintf(`{"metadata": {"resourceVersion": "%d"}, "items": [%s]}`, c.revision, items)))
	return response, nil
}

// watcherTest follows a cluster whose last probe has read all at revision 1000.
type watcherTest struct {
	*WithT
	*watchedCluster
	watcher *clusterWatcher
	latest  *findings
	ended   chan struct{}
}

func withWatcher(t *testing.T, test func(watcherTest)) {
	synctest.Test(t, func(t *testing.T) {
		queue := priorityqueue.New[ctrl.Request]("")
		defer queue.ShutDown()
		w := watcherTest{
			NewWithT(t), &watchedCluster{revision: 1000, writes: 100, watches: map[string]*io.PipeWriter{}},
			&clusterWatcher{prober: &Prober{queue: queue}, admin: &rest.Config{}}, &findings{versions: watchVersions{1000, 1000, 1000}}, make(chan struct{}),
		}
		w.latest.Finished = time.Now()
		w.watcher.prober.locked(ctrl.Request{}, func(c *cluster) { c.watcher, c.latest = w.watcher, w.latest })
		w.watcher.follow(t.Context(), plainAPI{w.watchedCluster, "https://127.0.0.1"}, func() { close(w.ended) })
		synctest.Wait()
		test(w)
	})
}

func (w watcherTest) callsForProbe() bool {
	synctest.Wait()
	return w.watcher.prober.queue.Len() > 0
}

// after changes the cluster, lets time pass, and gives the requests that were made meanwhile.
func (w watcherTest) after(span time.Duration, change func()) []string {
	w.Lock()
	w.requests = nil
	change()
	w.Unlock()
	time.Sleep(span)
	synctest.Wait()
	return w.requests
}

func (w watcherTest) event(resource string) func() {
	return func() { _, _ = io.WriteString(w.watches[resource], "{") }
}

func TestARestingClusterCostsOneSmallReadEachInterval(t *testing.T) {
	withWatcher(t, func(w watcherTest) {
		w.Expect(w.requests).To(ConsistOf("revision", "endpointslices from 1000", "etcdsnapshotfiles from 1000", "secrets from 1000"))
		w.Expect(w.after(3*checkInterval, func() {})).To(HaveExactElements("revision", "revision", "revision"))
		w.Expect(w.callsForProbe()).To(BeFalse())
	})
}

func TestAChangeCallsForAProbeAtOnceAndIsWatchedAgainFromThatProbe(t *testing.T) {
	for kind, resource := range []string{serversWatch: "endpointslices", snapshotsWatch: "etcdsnapshotfiles"} {
		withWatcher(t, func(w watcherTest) {
			w.after(3*checkInterval, func() {})
			w.after(0, w.event(resource))
			w.Expect(w.callsForProbe()).To(BeTrue(), resource)
			w.Expect(w.after(checkInterval, func() { w.latest.versions[kind] = 1111 })).To(ConsistOf("revision", resource+" from 1111"))
		})
	}
}

func TestAWatchThatTheServerEndsGoesOnWithoutAProbe(t *testing.T) {
	withWatcher(t, func(w watcherTest) {
		w.after(3*checkInterval, func() {})
		// The last check found 1400, and an event just before that may not have arrived.
		w.Expect(w.after(checkInterval, func() { _ = w.watches["endpointslices"].Close() })).To(ConsistOf("revision", "endpointslices from 1300"))
		w.Expect(w.callsForProbe()).To(BeFalse())
	})
}

func TestTheSecretsAreCaughtUpWithFromTimeToTime(t *testing.T) {
	withWatcher(t, func(w watcherTest) {
		timeOut := func() { _ = w.watches["secrets"].Close() }
		w.Expect(w.after(secretsInterval-checkInterval, timeOut)).To(HaveEach("revision"))
		w.Expect(w.after(checkInterval, func() {})).To(ConsistOf("revision", "secrets from 1000"))
		w.Expect(w.after(secretsInterval, timeOut)).To(ContainElement("secrets from 2200"))
		w.Expect(w.callsForProbe()).To(BeFalse())
		w.after(0, w.event("secrets"))
		w.Expect(w.callsForProbe()).To(BeTrue())
	})
}

func TestOnlyAnOpenWatchSparesAProbeTheListOfSnapshots(t *testing.T) {
	withWatcher(t, func(w watcherTest) {
		w.Expect(w.watcher.confirmsSnapshots(w.latest)).To(BeTrue())
		w.Expect(w.watcher.confirmsSnapshots(&findings{})).To(BeFalse())
		w.after(0, w.event("etcdsnapshotfiles"))
		w.Expect(w.watcher.confirmsSnapshots(w.latest)).To(BeFalse())
	})
}

func TestALostQuorumIsNoticedThoughTheWatchesStayOpen(t *testing.T) {
	withWatcher(t, func(w watcherTest) {
		w.after(checkInterval, func() { w.quorumLost = true })
		w.Expect(w.ended).To(BeClosed())
		w.Expect(w.callsForProbe()).To(BeTrue())
		w.Expect(w.watcher.confirmsSnapshots(w.latest)).To(BeFalse())
	})
}

func TestAfterAFailedCheckOneProbeDoesNotAskTheVotersAhead(t *testing.T) {
	withWatcher(t, func(w watcherTest) {
		c := w.watcher.prober.clusters[ctrl.Request{}]
		w.latest.egress, w.latest.Etcd.Members = egressDirect, []plan.Member{{ID: 1, Health: plan.Healthy}}
		w.Expect(c.informed(Target{}, false).voters).To(HaveLen(1))
		w.after(checkInterval, func() { w.quorumLost = true })
		w.Expect(c.informed(Target{}, false).voters).To(BeEmpty())

		next := *w.latest
		next.Started = time.Now()
		c.record(t.Context(), ctrl.Request{}, next)
		w.Expect(c.informed(Target{}, false).voters).To(HaveLen(1))
	})
}

func TestAClusterThatTakesNoWritesIsProbedWithinAMinute(t *testing.T) {
	withWatcher(t, func(w watcherTest) {
		// The worst case: the last renewal comes just after a check, and keys still expire.
		w.after(checkInterval, func() { w.full, w.renewed, w.writes = true, w.revision+1, fewestWrites-1 })
		w.Expect(w.callsForProbe()).To(BeFalse())
		w.after(time.Minute-stepTimeout-checkInterval, func() {})
		w.Expect(w.callsForProbe()).To(BeTrue())
	})
}

func TestManyDeletionsDoNotEndAStall(t *testing.T) {
	withWatcher(t, func(w watcherTest) {
		stalled := func() bool { return w.watcher.prober.clusters[ctrl.Request{}].stalledLeases != "" }
		w.after(checkInterval, func() { w.full, w.writes = true, 0 })
		w.after(checkInterval, func() { w.writes = 100 })
		w.Expect(stalled()).To(BeTrue())
		w.after(checkInterval, func() { w.full = false })
		w.Expect(stalled()).To(BeFalse())
	})
}

func TestOnlyABusyClusterIsProbedForItsWrites(t *testing.T) {
	for writes, busy := range map[int64]bool{100: false, busyWrites: true} {
		withWatcher(t, func(w watcherTest) {
			w.after(busyInterval, func() { w.writes = writes })
			w.Expect(w.callsForProbe()).To(BeFalse())
			w.after(checkInterval, func() {})
			w.Expect(w.callsForProbe()).To(Equal(busy))
		})
	}
}
