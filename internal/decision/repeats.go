package decision

import (
	"time"

	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// The pause before a step that seemed to succeed is taken again. It doubles with each repeat.
const firstRepeatPause, longestRepeatPause = time.Second, 30 * time.Second

// Repeats keeps a step that has no lasting effect from being taken in a tight loop.
type Repeats struct {
	kind      plan.Kind
	message   string
	pause     time.Duration
	notBefore time.Time
}

func (r *Repeats) isRepeat(action Action) bool {
	return action.Kind == r.kind && action.Message == r.message
}

// Took notes a step that succeeded.
func (r *Repeats) Took(action Action, now time.Time) {
	if !r.isRepeat(action) || now.After(r.notBefore.Add(longestRepeatPause)) {
		*r = Repeats{kind: action.Kind, message: action.Message, pause: firstRepeatPause / 2}
	}
	r.pause = min(2*r.pause, longestRepeatPause)
	r.notBefore = now.Add(r.pause)
}

// Pause says how long a step must still wait.
func (r *Repeats) Pause(action Action, now time.Time) time.Duration {
	if !r.isRepeat(action) {
		return 0
	}
	return max(0, r.notBefore.Sub(now))
}
