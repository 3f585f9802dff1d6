package snapshotcopy

import (
	"context"
	"testing"
	"testing/synctest"

	. "github.com/onsi/gomega"
)

func TestScratchSpaceIsBoundedAndALargeWaiterHoldsUpNoSmallOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, space := NewWithT(t), newSpace(10)
		start := func(ctx context.Context, size int64) <-chan error {
			ended := make(chan error, 1)
			go func() {
				_, err := space.reserve(ctx, size)
				ended <- err
			}()
			synctest.Wait()
			return ended
		}
		release, err := space.reserve(t.Context(), 6)
		g.Expect(err).NotTo(HaveOccurred())
		large := start(t.Context(), 6)
		g.Expect(large).To(BeEmpty())
		g.Expect(<-start(t.Context(), 4)).To(Succeed())

		release()
		g.Expect(<-large).To(Succeed())
		ctx, cancel := context.WithCancel(t.Context())
		last := start(ctx, 1)
		cancel()
		g.Expect(<-last).To(MatchError(context.Canceled))
	})
}
