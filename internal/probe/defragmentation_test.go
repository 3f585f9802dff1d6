package probe_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/probe"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

func TestSilenceDuringADefragmentationIsNoDrop(t *testing.T) {
	for name, c := range map[string]struct {
		attempt probe.Defragmentation
		drops   int
	}{
		"it runs":                   {probe.Defragmentation{Member: 2}, 0},
		"it ended during the probe": {probe.Defragmentation{Member: 2, Ended: start.Add(time.Second)}, 0},
		"it ended before the probe": {probe.Defragmentation{Member: 2, Ended: start.Add(-time.Second)}, 1},
		"it runs on another member": {probe.Defragmentation{Member: 1}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			var history probe.History
			history.Add(found(-1, 1, plan.Healthy, plan.Healthy, plan.Healthy))
			history.NoteDefragmentation(c.attempt)
			result := found(1, 1, plan.Healthy, plan.Unhealthy, plan.Healthy)
			result.Started = start
			NewWithT(t).Expect(history.Add(result).Etcd.Members[1].History.Drops).To(Equal(c.drops))
		})
	}
}
