package workload

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/decision"
)

// These are watched. None of them changes while a cluster is at rest, as a Node does every few minutes.
const (
	// An API server drops out of these endpoints within half a minute if it stops, or its etcd member does.
	serversWatch = iota
	snapshotsWatch
	secretsWatch
)

var watchPaths = [...]string{
	serversWatch:   "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices?fieldSelector=metadata.name%3Dkubernetes&",
	snapshotsWatch: snapshotsPath + "?",
	secretsWatch:   "/api/v1/namespaces/kube-system/secrets?labelSelector=" + decision.ManagedByLabel + "%3D" + decision.ManagedByUs + "&timeoutSeconds=1&",
}

// secretsInterval is how often the Secrets' watch is opened for a moment, to catch up. Left open, it would take a fifth of a watcher's memory.
const secretsInterval = 5 * time.Minute

// watchVersions gives, for each watch, the version at which a probe has read what it watches. It is 0 if the probe has not.
type watchVersions [len(watchPaths)]int64

type watchState struct {
	// running is true from the request until the watch has ended, and open once the server has accepted it.
	running, open bool
	// quietUntil is a version up to which it has shown no change. The next watch goes on from there.
	quietUntil int64
	notBefore  time.Time
}

// keepWatching starts the watches that do not run. Those that do have had time to show any change up to an earlier check.
func (w *clusterWatcher) keepWatching(ctx context.Context, api plainAPI, earlierRevision int64) {
	w.expect(func(c *cluster) bool {
		for kind, read := range c.latest.versions {
			state := &w.watches[kind]
			// What another connection has seen may be of another etcd, as before a restore.
			if earlierRevision == 0 {
				state.quietUntil = 0
			}
			switch {
			case state.open:
				state.quietUntil = earlierRevision
			case !state.running && read != 0 && !time.Now().Before(state.notBefore):
				go w.awaitChange(ctx, api, kind, max(read, state.quietUntil))
				if state.running = true; kind == secretsWatch {
					state.quietUntil, state.notBefore = earlierRevision, time.Now().Add(secretsInterval)
				}
			}
		}
		return true
	})
}

// awaitChange calls for a probe at the first byte of an event. That may also be an error, which says that the version is too old.
func (w *clusterWatcher) awaitChange(ctx context.Context, api plainAPI, kind int, since int64) {
	state := &w.watches[kind]
	events, err := api.open(ctx, fmt.Sprint(watchPaths[kind], "watch=true&resourceVersion=", since),
		"application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1", http.StatusGone)
	if err == nil {
		w.prober.mutex.Lock()
		state.open = true
		w.prober.mutex.Unlock()
		_, err = io.ReadFull(events, make([]byte, 1))
		_ = events.Close()
	}
	w.prober.mutex.Lock()
	// Only a watch that the server has ended in order is sure to have missed nothing.
	if state.running, state.open = false, false; !errors.Is(err, io.EOF) {
		state.quietUntil = 0
	}
	w.prober.mutex.Unlock()
	w.expect(func(*cluster) bool { return err != nil })
}

// confirmsSnapshots reports whether the snapshots are still those that a probe has listed. It needs the Prober's mutex, and the watcher may be nil.
func (w *clusterWatcher) confirmsSnapshots(found *findings) bool {
	return w != nil && found != nil && found.versions[snapshotsWatch] != 0 && w.watches[snapshotsWatch].open
}
