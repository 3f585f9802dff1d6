package remote

import (
	"math/rand/v2"
	"time"
)

const (
	firstPause, longestPause = 2 * time.Second, 30 * time.Second
	// steadyLink is how long a link must have lasted for its end to count as the first failure.
	steadyLink = 2 * time.Minute
)

// Backoff spreads the nodes' attempts, so that a gateway which restarts is not met by all at once.
type Backoff struct{ limit time.Duration }

// Next gives the pause after an attempt, or a link, that has lasted this long.
func (b *Backoff) Next(lasted time.Duration) time.Duration {
	if lasted >= steadyLink {
		b.limit = 0
	}
	b.limit = min(max(firstPause, 2*b.limit), longestPause)
	return b.limit/4 + rand.N(b.limit*3/4)
}
