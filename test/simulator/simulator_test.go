package simulator

import (
	"flag"
	"maps"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/internal/operation"
	"github.com/kthrees/cluster-api-k3s/internal/preflight"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the seed of each theme's first history")
	histories = flag.Uint64("histories", 1000, "how many histories each theme has")
	// A mutant needs only one violation, from whichever theme finds it first.
	firstViolation = flag.String("first-violation", "", "play this suite's scenarios and then its themes in turn, or this drill, and stop at the first history that breaks an invariant")
)

// TestMain collects garbage less often, since histories make much of it and keep little.
func TestMain(m *testing.M) {
	debug.SetGCPercent(800)
	m.Run()
}

// suite is the part of the simulator that a mutant is looked for in.
type suite struct {
	scenarios []scenario
	themes    []theme
}

var suites = map[string]suite{"replacement": {slices.Concat(membershipScenarios, restoreScenarios), replacementThemes}, "updates": {updateScenarios, updateThemes}}

// theme narrows what happens in a history, so that rare combinations come up often.
type theme struct {
	name    string
	setUp   func(*history)
	faults  []event
	changes []change
	// reaches lists reasons and outcomes that its histories must come to, or else it tests less than it seems to.
	reaches []string
	// slowness is how many times fewer histories it has than others, since each takes that much longer.
	slowness uint64
}

func (t *theme) histories() uint64 { return max(1, *histories/max(1, t.slowness)) }

var replacementThemes = []theme{
	{name: "membership", faults: faults, changes: specEdits, reaches: []string{
		plan.CreatingFirstServerReason, plan.ScalingUpReason, plan.ScalingDownReason, plan.RollingOutReason, plan.RemediatingReason,
		plan.CreatingSuccessorReason, plan.MovingLeaderReason, plan.RemovingMemberReason, plan.RemovingOrphanMemberReason,
		plan.QuorumLostReason, plan.QuorumAtRiskReason, plan.MemberUnhealthyReason, plan.UnknownMemberReason, plan.OnlyServerReason,
	}},
	{name: "typos", faults: slices.Concat(flapping, flapping, faults[:1]), changes: slices.Concat(typos, typos, specEdits), reaches: []string{plan.ServerFlappingReason}},
	{name: "outages", setUp: func(h *history) { h.dropsDeleted = h.chance(2) }, faults: slices.Concat(faults, nodeFaults), changes: slices.Concat(specEdits, outages),
		reaches: []string{plan.APIServerUnreachableReason, plan.NodeMissingReason, plan.MemberRemovedReason}},
	{name: "alarms", faults: slices.Concat(alarms, faults), changes: specEdits, reaches: []string{plan.EtcdOutOfSpaceReason, plan.EtcdCorruptReason, plan.DisarmingAlarmReason}},
	{name: "fallback", setUp: func(h *history) { h.fallback = true }, faults: slices.Concat(faults, faults, nodeFaults, alarms), changes: specEdits,
		reaches: []string{plan.WaitingForMemberRemovalReason, plan.RemovingOrphanMemberReason, plan.WritesRefusedReason}},
	{name: "datastore", setUp: func(h *history) { h.external, h.dropsDeleted = true, h.chance(4) }, faults: slices.Concat(faults, nodeFaults, alarms[:1]),
		changes: slices.Concat(specEdits, outages, obstacles, upgrades[:2]), reaches: []string{plan.ServerDownReason, plan.CreatingSuccessorReason, plan.WritesRefusedReason}},
	{name: "floating", setUp: func(h *history) { h.floating, h.external = true, h.chance(3) }, faults: slices.Concat(faults, endpointFaults, endpointFaults, alarms[:1]),
		changes: specEdits, reaches: []string{plan.HandingOverEndpointReason, plan.WaitingForEndpointReason}},
	{name: "obstacles", setUp: bringSecrets, faults: faults[:3], changes: slices.Concat(specEdits, obstacles, obstacles, obstacles, secretFaults), reaches: []string{
		plan.CredentialsUnavailableReason, plan.TemplateUnavailableReason, plan.SourceUnavailableReason, plan.FixedValueChangedReason,
		preflight.MachineRefusedReason, plan.AllServersLostReason,
	}},
	{name: "upgrades", setUp: chooseVersion, faults: faults[:3], changes: slices.Concat(specEdits, upgrades, upgrades, bucketFaults, recordFaults[:2]),
		reaches: []string{preflight.UnsafeEtcdUpgradeReason, plan.InvalidSpecReason, plan.WaitingForSnapshotReason, plan.SnapshotFailedReason}},
	{name: "restores", setUp: allowRestores, faults: faults, changes: slices.Concat(restoreRequests, restoreRequests, outages, bucketFaults, obstacles, specEdits[:3]),
		reaches: []string{string(plan.Succeeded), string(plan.Failed), string(plan.Refused), string(plan.Ignored), plan.SnapshotFailedReason}},
	{name: "records", setUp: allowRestores, faults: faults[:2], changes: slices.Concat(restoreRequests, recordFaults, secretFaults[:4], outages[:1]),
		reaches: []string{string(plan.Succeeded), string(plan.Failed), string(operation.CheckSnapshot), string(decision.SettleVersion)}},
}

func (h *history) chance(oneIn int) bool { return h.IntN(oneIn) == 0 }

func bringSecrets(h *history) {
	for purpose := range agentToken {
		if h.chance(4) {
			h.bring(purpose)
		}
	}
}

func chooseVersion(h *history) {
	h.s3, h.snapshotFirst = true, !h.chance(3)
	h.version.Minor, h.version.Patch = []int{33, 35, 36}[h.IntN(3)], 1
	if h.version.Minor == 33 {
		h.version.Patch = 6
	}
}

func allowRestores(h *history) {
	h.s3, h.reusesHosts = true, h.chance(2)
	h.ask(older, true).Initial = true
}

// random plays the history that the seed gives.
func (t *theme) random(h *history) {
	h.anonymous, h.healthCheck, h.s3 = h.chance(4), h.chance(2), h.chance(2)
	if t.setUp != nil {
		t.setUp(h)
	}
	servers := []int{3, 1, 3, 5, 3, 1, 1, 0}[h.IntN(8)]
	if h.updatesNodes {
		servers = max(servers, 1)
	}
	h.adopted = servers > 0 && h.chance(4)
	h.start(servers)
	if h.updatesNodes {
		t.change(h)
	}
	if h.request != nil && servers > 0 && h.chance(3) {
		h.inheritRestore(plan.Succeeded)
		if h.chance(2) {
			h.inheritRestore(plan.RemovingServers)
		}
	}
	for range 10 + h.IntN(100) {
		if h.updatesNodes {
			t.stepNodes(h)
		} else {
			t.step(h)
		}
	}
	h.settle()
}

func (t *theme) change(h *history) {
	change := t.changes[h.IntN(len(t.changes))]
	h.note("%s", change.name)
	change.apply(h)
}

func (t *theme) step(h *history) {
	h.now = h.now.Add(time.Second)
	oneOf := func(events []event, do func(occurrence)) { h.oneOf(h.possible(events), do) }
	switch roll := h.IntN(64); {
	case roll < 20:
		h.reconcile(glitch{meetsFormer: roll%2 == 0})
	case roll < 38:
		oneOf(progress, h.happen)
	case roll < 41:
		h.finishJob()
	case roll < 45:
		oneOf(meddling, h.happen)
	case roll < 51:
		t.change(h)
	case roll < 55:
		if h.initialized {
			oneOf(t.faults, h.strike)
		}
	case roll < 57 && len(h.servers) > 0:
		h.reconcile(glitch{server: h.servers[h.IntN(len(h.servers))], health: []plan.Health{plan.Unknown, plan.Unhealthy}[roll%2]})
	case roll < 58:
		h.reconcile(glitch{timesOut: true})
	case roll < 60:
		h.report()
	case roll < 63:
		for range 1 + h.IntN(8) {
			h.round(time.Minute)
		}
	default:
		h.restart()
	}
}

// replay gives the log of a history that breaks a rule.
func replay(seed uint64, script func(*history)) string {
	h := newHistory(seed)
	h.verbose = true
	return h.explain(h.play(script))
}

func findFirstViolation(t *testing.T, in suite) {
	for i, s := range in.scenarios {
		if v := newHistory(0).play(s.play); v != nil {
			t.Fatalf("scenario/%d breaks an INVARIANT: we %s", i, v.rule)
		}
	}
	for seed := *firstSeed; seed < *firstSeed+*histories; seed++ {
		for _, theme := range in.themes {
			if seed >= *firstSeed+theme.histories() {
				continue
			}
			if v := newHistory(seed).play(theme.random); v != nil {
				t.Fatalf("%s/%d breaks an INVARIANT: we %s", theme.name, seed, v.rule)
			}
		}
	}
}

func TestHistories(t *testing.T) {
	if i := slices.IndexFunc(exercises, func(e exercise) bool { return e.name == *firstViolation }); i >= 0 {
		exercises[i].rehearse(map[string]int{}, func(r rehearsal, v *violation) {
			t.Fatalf("drill breaks an INVARIANT: we %s (%s)", v.rule, r.mishapNames())
		})
		return
	}
	if *firstViolation != "" {
		findFirstViolation(t, suites[*firstViolation])
		return
	}
	for _, theme := range slices.Concat(replacementThemes, updateThemes) {
		t.Run(theme.name, func(t *testing.T) {
			t.Parallel()
			type failure struct {
				seed   uint64
				events uint64
			}
			reached, shortest := map[string]int{}, map[string]failure{}
			for seed := *firstSeed; seed < *firstSeed+theme.histories(); seed++ {
				h := newHistory(seed)
				h.reached = reached
				if v := h.play(theme.random); v != nil {
					if known, ok := shortest[v.rule]; !ok || h.serial < known.events {
						shortest[v.rule] = failure{seed, h.serial}
					}
				}
			}
			for _, rule := range slices.Sorted(maps.Keys(shortest)) {
				t.Errorf("with -seed=%d -histories=1:\n%s", shortest[rule].seed, replay(shortest[rule].seed, theme.random))
			}
			for _, reason := range theme.reaches {
				if reached[reason] == 0 && *histories >= 1000 {
					t.Errorf("no history reached %s", reason)
				}
			}
			t.Logf("reached: %v", reached)
		})
	}
}
