package caching

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"time"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
)

// Moment gives an object its own place in every period, so that a fleet's periodic work is spread evenly.
func Moment(request ctrl.Request, period time.Duration) time.Duration {
	sum := sha256.Sum256([]byte(request.String()))
	return time.Duration(binary.BigEndian.Uint64(sum[:]) % uint64(period))
}

// SpreadResync queues an object at its Moment after each resync. A cache offers all its objects at once, which would hold up real work.
func SpreadResync(period time.Duration) func(context.Context, event.UpdateEvent, workqueue.TypedRateLimitingInterface[ctrl.Request]) {
	return func(_ context.Context, e event.UpdateEvent, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) {
		if period > 0 && e.ObjectOld.GetResourceVersion() == e.ObjectNew.GetResourceVersion() {
			request := ctrl.Request{NamespacedName: client.ObjectKeyFromObject(e.ObjectNew)}
			queue.AddAfter(request, Moment(request, period))
		}
	}
}
