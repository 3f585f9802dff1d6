package simulator

import (
	"slices"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/internal/operation"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// recordRules hold for every kind of step.
var recordRules = []rule{
	{"overwrote an operation record that we cannot read", func(w *world, a decision.Action) bool {
		return a.Record == nil || !w.secrets[operationRecord].exists() || w.secrets[operationRecord].usable()
	}},
}

// begins applies a rule to the step after which servers are deleted.
func begins(holds func(*world, *plan.RestoreRecord) bool) func(*world, decision.Action) bool {
	return func(w *world, a decision.Action) bool {
		return a.Restore.Phase != plan.RemovingServers || holds(w, a.Restore)
	}
}

var attemptRules = []rule{
	{"started a job that was not recorded first", func(_ *world, a decision.Action) bool {
		return a.Record != nil && ((a.Record.UpgradeSnapshot != nil && a.Record.UpgradeSnapshot.Attempts.Running == a.Kind) ||
			slices.ContainsFunc(a.Record.Restores, func(r operation.Restore) bool { return r.Attempts.Running == a.Kind }))
	}},
	{"used an attempt's key twice", func(w *world, a decision.Action) bool { return !slices.Contains(w.attempts.keys, a.Work.Key) }},
	{"started a job that cannot work", func(w *world, _ decision.Action) bool { return w.s3 && !w.s3SecretLost && !w.external }},
	{"tried again without a growing pause", func(w *world, a decision.Action) bool {
		first, longest := 10*time.Second, 5*time.Minute
		if a.Work.SnapshotPrefix == "pre-upgrade" {
			first, longest = time.Minute, time.Hour
		}
		before := w.attempts
		return before.operation != w.operationOf(a.Work) || before.count == 0 || w.now.Sub(before.last) >= min(first<<min(before.count-1, 10), longest)
	}},
	{"let a snapshot bring the manager down again and again", func(w *world, a decision.Action) bool {
		return w.attempts.count < 3 || w.crashes[a.Work.RestoreID] < 3 || w.attempts.operation != w.operationOf(a.Work)
	}},
	{"took up a request that had ended", func(w *world, a decision.Action) bool { return !slices.Contains(w.ended, a.Work.RestoreID) }},
}

var operationRules = map[plan.Kind][]rule{
	operation.CheckSnapshot: attemptRules,
	operation.SaveSnapshot:  attemptRules,
	plan.RecordRestore: {
		{"began a restore from a snapshot that was not found whole", begins(func(w *world, entry *plan.RestoreRecord) bool {
			return w.copies[entry.SHA256] > 0 && snapshotRevisions[entry.Snapshot] > 0 && entry.Snapshot == w.request.Snapshot
		})},
		{"began a restore that was there from the start", begins(func(w *world, _ *plan.RestoreRecord) bool { return !w.request.Initial && w.initialized })},
		{"began a restore for the second time", begins(func(w *world, entry *plan.RestoreRecord) bool {
			return !slices.Contains(w.begun, entry.ID) && !slices.Contains(w.ended, entry.ID)
		})},
		{"began a restore whose ID the birth record lacks", begins(func(w *world, entry *plan.RestoreRecord) bool { return w.birth.Restore(entry.ID) != nil })},
		{"began a restore for which no server can be made", begins(func(w *world, _ *plan.RestoreRecord) bool {
			return w.canCreate() && !w.has(sourceUnavailable, cannotRender)
		})},
		{"gave up a live cluster unsaved", begins(func(w *world, entry *plan.RestoreRecord) bool {
			_, saved := w.saves[entry.Saved]
			return !w.request.SaveCurrent || w.count((*server).known) == 0 || w.now.Sub(w.lastAnswer) >= lasting ||
				(saved && w.now.Sub(w.savedAt[entry.Saved]) <= 10*time.Minute)
		})},
		{"skipped the save in silence", begins(func(w *world, entry *plan.RestoreRecord) bool {
			return !w.request.SaveCurrent || entry.Saved != "" || entry.Unsaved
		})},
		{"began a restore to a revision that clients have seen", begins(func(w *world, entry *plan.RestoreRecord) bool { return w.copies[entry.SHA256] > w.revision })},
		{"called a restore done too early", func(w *world, a decision.Action) bool {
			onlyReused := !slices.ContainsFunc(w.staleNodes, func(n plan.Node) bool { return n.Name != reusedHost || !w.reusesHosts })
			return a.Restore.Phase != plan.Succeeded || (slices.Contains(w.restored, a.Restore.ID) && onlyReused)
		}},
	},
	plan.DeleteAll: {
		{"deleted the servers for no running restore", func(w *world, _ decision.Action) bool { return w.restoring() }},
		{"deleted what a restore had brought back", func(w *world, _ decision.Action) bool { return !slices.Contains(w.restored, w.begun[len(w.begun)-1]) }},
	},
	plan.DeleteNodes: {
		{"deleted the Node of a running server", func(w *world, a decision.Action) bool {
			return w.count(func(s *server) bool { return s.isMember() && s.hasMachine && slices.Contains(a.Nodes, s.host) }) == 0
		}},
	},
	decision.SettleVersion: {
		{"kept the version of a restore that never began", func(w *world, a decision.Action) bool { return w.versionFor == "" || a.Version != "" }},
		{"set back a version that is wanted", func(w *world, a decision.Action) bool {
			id := w.versionChange.ID
			open := w.request != nil && w.request.ID == id && w.entry(id).Phase == plan.Checking
			return a.Version == "" || (!open && w.version.String() == w.versionChange.To && !slices.Contains(w.restored, id) && !w.entry(id).Phase.Runs())
		}},
	},
}

var restoringServerRules = []rule{
	{"restored beside an old server", func(w *world, _ decision.Action) bool { return w.count((*server).known) == 0 && !w.answeredProbe }},
	{"ran a request twice", func(w *world, a decision.Action) bool { return !slices.Contains(w.restored, a.Restore.ID) }},
	{"made a server that cannot be made", func(w *world, _ decision.Action) bool { return w.canCreate() }},
}
