package workload

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

func TestProbesThatGetAnswersSlowDownTheNextAndSilentOnesHardlyDo(t *testing.T) {
	for name, c := range map[string]struct {
		connects   bool
		takes, gap time.Duration
	}{
		"quick":               {true, time.Second, time.Second},
		"short of CPU":        {true, 4 * time.Second, 4 * time.Second},
		"a member that hangs": {true, time.Minute, longestTurn},
		"offline":             {false, time.Minute, silentTurn},
	} {
		synctest.Test(t, func(t *testing.T) {
			g, limit := NewWithT(t), &turns{taken: make(chan struct{}, parallelProbes)}
			var probes sync.WaitGroup
			for range 3 * parallelProbes {
				probes.Go(func() {
					defer limit.take(func() bool { return c.connects })()
					time.Sleep(c.takes)
				})
			}
			time.Sleep(c.gap - time.Millisecond)
			for _, waiting := range []int{2 * parallelProbes, parallelProbes, 0} {
				synctest.Wait()
				g.Expect(limit.waiting.Load()).To(BeEquivalentTo(waiting), name)
				time.Sleep(c.gap)
			}
			probes.Wait()
		})
	}
}
