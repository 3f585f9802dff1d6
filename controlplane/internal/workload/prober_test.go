package workload

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

func TestProbesOfAFleetAreSpreadOverTheInterval(t *testing.T) {
	g := NewWithT(t)
	restart, perSecond := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), map[int]int{}
	for i := range 1000 {
		var request ctrl.Request
		request.Name = fmt.Sprint("site-", i)
		first := due(request, restart, time.Minute)
		g.Expect(first).To(BeTemporally("~", restart.Add(time.Minute), 30*time.Second))
		g.Expect(due(request, first.Add(time.Second), time.Minute)).To(Equal(first.Add(time.Minute)))
		perSecond[first.Second()]++
	}
	g.Expect(perSecond).To(And(HaveLen(60), HaveEach(BeNumerically("<", 35))))
}

func TestAStepWaitsForAQuickProbeOnlyWhileNoOtherClusterIsQueued(t *testing.T) {
	target := Target{Admin: &rest.Config{Host: "https://127.0.0.1", Proxy: func(*http.Request) (*url.URL, error) {
		time.Sleep(time.Millisecond)
		return nil, errors.New("no proxy")
	}}}
	own, other := ctrl.Request{}, ctrl.Request{NamespacedName: types.NamespacedName{Name: "other"}}
	for _, othersWait := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			g, prober, queue := NewWithT(t), &Prober{}, priorityqueue.New[ctrl.Request]("")
			defer queue.ShutDown()
			g.Expect(prober.Start(t.Context(), queue)).To(Succeed())
			want := []ctrl.Request{}
			if othersWait {
				queue.Add(other)
				want = append(want, own, other)
			}
			g.Expect(prober.ForStep(own, target).Ended()).To(Equal(!othersWait))
			time.Sleep(time.Minute)
			queued := []ctrl.Request{}
			for queue.Len() > 0 {
				request, _ := queue.Get()
				queued = append(queued, request)
			}
			g.Expect(queued).To(Equal(want))
		})
	}
}

func TestAStepDoesNotWaitForASilentEndpointAndIsQueuedWhenItsProbeEnds(t *testing.T) {
	g := NewWithT(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	g.Expect(err).NotTo(HaveOccurred())
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() { _, _ = io.Copy(io.Discard, conn) }()
		}
	}()
	var (
		prober  Prober
		request ctrl.Request
	)
	queue, target := priorityqueue.New[ctrl.Request](""), Target{Admin: &rest.Config{Host: "https://" + listener.Addr().String()}}
	defer queue.ShutDown()
	g.Expect(prober.Start(t.Context(), queue)).To(Succeed())

	step := prober.ForStep(request, target)
	g.Expect(step.Ended()).To(BeFalse())
	_, priority, _ := queue.GetWithPriority()
	g.Expect(priority).To(Equal(urgently))
	g.Expect(step.Ended()).To(BeTrue())
	// It is the API server that does not answer. Nothing is known of etcd.
	g.Expect(step.Result.Etcd).To(And(HaveField("Outage", plan.NoAnswer), HaveField("Unreadable.Reason", plan.APIServerUnreachableReason)))
}
