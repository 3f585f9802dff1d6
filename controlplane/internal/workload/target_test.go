package workload

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
)

func TestADistantClusterIsAskedOnceAndASilentServerStillPassedOver(t *testing.T) {
	for _, roundTrip := range []time.Duration{time.Millisecond, 150 * time.Millisecond, 300 * time.Millisecond} {
		for _, silent := range []int{0, attempts - 1} {
			synctest.Test(t, func(t *testing.T) {
				var asked atomic.Int32
				g, target := NewWithT(t), Target{Admin: &rest.Config{}, hindsight: hindsight{setup: 2 * roundTrip}}
				g.Expect(firstAnswer(t.Context(), target, attempts, func(ctx context.Context, attempt int) (int, error) {
					if asked.Add(1); attempt < silent {
						<-ctx.Done()
						return 0, ctx.Err()
					}
					time.Sleep(6 * roundTrip)
					return attempt, ctx.Err()
				})).To(Equal(silent))
				g.Expect(asked.Load()).To(BeEquivalentTo(silent+1), roundTrip.String())
			})
		}
	}
}

func TestAFirstProbeLearnsTheDistanceFromItsOwnConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const roundTrip = 150 * time.Millisecond
		var asked atomic.Int32
		target := Target{Admin: &rest.Config{}}.connected()
		NewWithT(t).Expect(firstAnswer(t.Context(), target, attempts, func(context.Context, int) (int32, error) {
			asked.Add(1)
			time.Sleep(2 * roundTrip)
			target.connections.setup.Store(int64(2 * roundTrip))
			time.Sleep(4 * roundTrip)
			return asked.Load(), nil
		})).To(BeEquivalentTo(1))
	})
}
