package caching

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/event"
)

func TestAResyncQueuesEachObjectOnceAndOverTheWholePeriod(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, queue := NewWithT(t), workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[ctrl.Request]())
		defer queue.ShutDown()
		at := func(name, version string) *metav1.PartialObjectMetadata {
			return &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: name, ResourceVersion: version}}
		}
		handle := SpreadResync(10 * time.Minute)
		handle(t.Context(), event.UpdateEvent{ObjectOld: at("edited", "1"), ObjectNew: at("edited", "2")}, queue)
		for i := range 1000 {
			same := at(fmt.Sprint("site-", i), "1")
			handle(t.Context(), event.UpdateEvent{ObjectOld: same, ObjectNew: same}, queue)
		}
		for range 10 {
			before := queue.Len()
			time.Sleep(time.Minute)
			synctest.Wait()
			g.Expect(queue.Len() - before).To(BeNumerically("~", 100, 30))
		}
		g.Expect(queue.Len()).To(Equal(1000))
	})
}
