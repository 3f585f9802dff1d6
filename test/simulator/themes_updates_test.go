package simulator

import (
	"slices"

	"github.com/kthrees/cluster-api-k3s/internal/maintenance"
	"github.com/kthrees/cluster-api-k3s/internal/update"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

const updateSlowness = 8

var updateThemes = []theme{
	{name: "in-place", slowness: updateSlowness, setUp: allowUpdates, faults: slices.Concat(faults[:3], alarms[:1]),
		changes: slices.Concat(nodeEdits, nodeEdits[:4], updateRecordFaults), reaches: []string{
			"node Succeeded", "node Undone", "node Unhealthy", "ignored a late start", plan.MovingLeaderReason,
			update.UpdateUndoneReason, update.UpdateFailedReason, update.UpdateRefusedReason,
		}},
	{name: "in-place-upgrades", slowness: updateSlowness, faults: faults[:2],
		setUp: func(h *history) {
			allowUpdates(h)
			chooseVersion(h)
			h.snapshotFirst = h.snapshotFirst && !h.external
		},
		changes: slices.Concat(nodeUpgrades, nodeUpgrades[:2], nodeEdits[9:], bucketFaults[:1], updateRecordFaults[1:], restoreRequests[2:3]),
		reaches: []string{"put a datastore back", plan.WaitingForSnapshotReason, plan.InvalidSpecReason, string(plan.Succeeded)}},
	{name: "windows", slowness: updateSlowness, setUp: func(h *history) { allowUpdates(h); h.inPlace = h.chance(2) }, faults: faults[:3],
		changes: slices.Concat(hostEdits, scheduleEdits, nodeEdits[1:5], nodeEdits[7:], nodeUpgrades[:1]),
		reaches: []string{maintenance.OnHoldReason, maintenance.WaitingForWindowReason, update.NeedsNewHostReason, plan.RollingOutReason, plan.RemediatingReason}},
}

func allowUpdates(h *history) {
	h.updatesNodes, h.inPlace, h.followSources = true, true, h.chance(2)
	h.workerCount, h.maxUnavailable = h.IntN(3), 1+h.IntN(2)
	h.external, h.fallback = h.chance(5), h.chance(4)
	// Without etcd, the model has no way to tell whose Node an anonymous host registers.
	h.fallback, h.anonymous = h.fallback && !h.external, h.anonymous && !h.external
}
