package workload

import (
	"fmt"
	"io"
	"net"
	"testing"
	"time"

	. "github.com/onsi/gomega"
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
