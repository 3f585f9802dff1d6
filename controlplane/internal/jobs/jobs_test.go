package jobs

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
)

var site ctrl.Request

func withRunner(t *testing.T, test func(*WithT, *Runner)) {
	synctest.Test(t, func(t *testing.T) {
		g, queue, runner := NewWithT(t), priorityqueue.New[ctrl.Request](""), &Runner{}
		defer queue.ShutDown()
		g.Expect(runner.Start(t.Context(), queue)).To(Succeed())
		test(g, runner)
	})
}

func TestFailingUpkeepIsTriedLessAndLessOftenUntilItsWorkChanges(t *testing.T) {
	withRunner(t, func(g *WithT, runner *Runner) {
		var attempts []int
		ensure := func(second int, key string) {
			runner.Ensure(site, "slot", key, func(context.Context) error {
				attempts = append(attempts, second)
				return errors.New("refused")
			})
			time.Sleep(time.Second)
		}
		for second := range 100 {
			ensure(second, "old")
		}
		ensure(100, "new")
		g.Expect(attempts).To(HaveExactElements(0, 5, 15, 35, 75, 100))
		g.Expect(runner.Status(site, "slot").Err).To(MatchError("refused"))
	})
}

func TestAJobEndsWithItsClusterOrItsSlotAndLeavesNoVerdict(t *testing.T) {
	withRunner(t, func(g *WithT, runner *Runner) {
		var cancelled atomic.Int32
		work := func(ctx context.Context) Outcome {
			<-ctx.Done()
			cancelled.Add(1)
			return Outcome{Err: ctx.Err()}
		}
		runner.Run(site, "slot", "first", work)
		runner.Run(site, "slot", "second", work)
		synctest.Wait()
		g.Expect(cancelled.Load()).To(BeEquivalentTo(1))
		g.Expect(runner.Status(site, "slot")).To(Equal(Status{Key: "second", Running: true}))
		runner.Forget(site)
		synctest.Wait()
		g.Expect(cancelled.Load()).To(BeEquivalentTo(2))
		g.Expect(runner.Status(site, "slot")).To(BeZero())
	})
}

func TestUpkeepIsLimitedAndHoldsUpNoOperation(t *testing.T) {
	withRunner(t, func(g *WithT, runner *Runner) {
		var running atomic.Int32
		for i := range 2 * parallelUpkeep {
			runner.Ensure(site, Slot(fmt.Sprint(i)), "", func(ctx context.Context) error {
				running.Add(1)
				<-ctx.Done()
				return nil
			})
		}
		runner.Run(site, "snapshot", "key", func(context.Context) Outcome { return Outcome{Saved: "name"} })
		synctest.Wait()
		g.Expect(running.Load()).To(BeEquivalentTo(parallelUpkeep))
		g.Expect(runner.Status(site, "snapshot").Saved).To(Equal("name"))
	})
}
