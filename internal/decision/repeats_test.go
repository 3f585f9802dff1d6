package decision_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

func TestAStepWithoutEffectIsRepeatedEverMoreSlowly(t *testing.T) {
	g, now := NewWithT(t), time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	var removal, other decision.Action
	removal.Kind, removal.Message = plan.RemoveMember, "Removing member a"
	other.Kind, other.Message = plan.RemoveMember, "Removing member b"

	var repeats decision.Repeats
	for _, seconds := range []int{1, 2, 4, 8, 16, 30, 30} {
		pause := time.Duration(seconds) * time.Second
		repeats.Took(removal, now)
		g.Expect(repeats.Pause(removal, now)).To(Equal(pause))
		g.Expect(repeats.Pause(other, now)).To(BeZero())
		now = now.Add(pause)
	}
}
