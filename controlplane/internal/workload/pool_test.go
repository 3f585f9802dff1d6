package workload

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

// numbered is the nth connection that a test has dialled.
type numbered struct {
	n    int32
	open *atomic.Int32
}

func (c numbered) Close() error {
	c.open.Add(-1)
	return nil
}

type poolTest struct {
	*WithT
	pool[numbered]
	ctx          context.Context
	dialed, open atomic.Int32
}

func withPool(t *testing.T, test func(*poolTest)) {
	synctest.Test(t, func(t *testing.T) {
		p := &poolTest{WithT: NewWithT(t), ctx: t.Context()}
		test(p)
		time.Sleep(idleLife + time.Second)
		synctest.Wait()
		p.Expect(p.open.Load()).To(BeZero(), "a connection was never closed")
	})
}

func (p *poolTest) dial(context.Context) (numbered, error) {
	time.Sleep(time.Second)
	p.open.Add(1)
	return numbered{p.dialed.Add(1), &p.open}, nil
}

// answering gives the connection that has answered. Those up to dead do not.
func (p *poolTest) answering(dead int32) (n int32, err error) {
	err = p.use(p.ctx, "a", p.dial, func(c numbered) error {
		if n = c.n; n <= dead {
			return errors.New("broken")
		}
		return nil
	})
	return n, err
}

func TestAConnectionIsKeptOnlyForQuestionsThatFollowSoonAndNotForEver(t *testing.T) {
	withPool(t, func(p *poolTest) {
		for range 6 {
			p.Expect(p.answering(0)).To(BeEquivalentTo(1))
			time.Sleep(10 * time.Second)
		}
		p.Expect(p.answering(0)).To(BeEquivalentTo(2))
		time.Sleep(idleLife + time.Second)
		p.Expect(p.answering(0)).To(BeEquivalentTo(3))
		p.close()
		p.Expect(p.answering(0)).To(BeEquivalentTo(4))
		p.Expect(p.answering(0)).To(BeEquivalentTo(5))
	})
}

func TestOnlyANewConnectionsFailureSaysAnythingOfAMember(t *testing.T) {
	withPool(t, func(p *poolTest) {
		p.Expect(p.answering(0)).To(BeEquivalentTo(1))
		p.Expect(p.answering(1)).To(BeEquivalentTo(2))

		hanging, cancel := context.WithTimeout(p.ctx, stepTimeout)
		defer cancel()
		p.Expect(p.use(hanging, "a", p.dial, func(numbered) error { <-hanging.Done(); return hanging.Err() })).To(MatchError(errEndpoint))

		_, err := p.answering(3)
		p.Expect(err).To(MatchError("broken"))
	})
}

func TestAQuestionTakesTheConnectionThatIsBeingDialledAhead(t *testing.T) {
	withPool(t, func(p *poolTest) {
		began := time.Now()
		for _, key := range []string{"a", "a", "never asked"} {
			p.dialAhead(key, func() (numbered, error) { return p.dial(p.ctx) })
		}
		time.Sleep(time.Second / 2)
		p.Expect(p.answering(0)).Error().NotTo(HaveOccurred())
		p.Expect(time.Since(began)).To(Equal(time.Second))
		synctest.Wait()
		p.Expect(p.dialed.Load()).To(BeEquivalentTo(2))
	})
}
