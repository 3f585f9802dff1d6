package probe

import (
	"slices"
	"time"

	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// Defragmentation is the latest attempt on one member.
type Defragmentation struct {
	Member uint64
	// Ended is zero while it runs. Problem is empty if it succeeded.
	Ended   time.Time
	Problem string
	// Left is how many bytes were still free afterwards, which another attempt would not release either.
	Left int64
}

// NoteDefragmentation takes an attempt when it begins, and again when it has ended.
func (h *History) NoteDefragmentation(attempt Defragmentation) {
	others := slices.DeleteFunc(slices.Clone(h.defragmentations), func(earlier Defragmentation) bool {
		return earlier.Member == attempt.Member || h.voters[earlier.Member] == nil
	})
	h.defragmentations = append(others, attempt)
}

// Defragmentations gives the latest attempt on each member, oldest first.
func (h *History) Defragmentations() []Defragmentation { return h.defragmentations }

// excuseDefragmentation keeps a probe that has met one from counting a drop or an election.
func (h *History) excuseDefragmentation(probeStarted time.Time) {
	for _, attempt := range h.defragmentations {
		if v := h.voters[attempt.Member]; v != nil && (attempt.Ended.IsZero() || probeStarted.Before(attempt.Ended)) {
			v.health, h.term = plan.Unknown, 0
		}
	}
}
