package simulator

import (
	"slices"

	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/internal/preflight"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// rule is something that no decision may do. Health is what the probe saw, and all else is the truth at that moment.
type rule struct {
	broken string
	holds  func(w *world, a decision.Action) bool
}

// brokenRule names the first rule that the Action breaks, or gives "".
func (w *world) brokenRule(a decision.Action) string {
	if a.Kind != plan.Rest && (a.Reason == "" || a.Message == "") {
		return "did not say why"
	}
	applying := [][]rule{recordRules, operationRules[a.Kind], endpointRules[a.Kind]}
	if w.updatesNodes {
		applying = append(applying, updateRecordRules, updateRules[a.Kind])
	}
	switch {
	case a.Kind == plan.CreateMachine && a.Restore != nil:
		applying = append(applying, restoringServerRules)
	case w.external:
		applying = append(applying, serverRules[a.Kind], datastoreRules[a.Kind])
	default:
		applying = append(applying, serverRules[a.Kind], etcdRules[a.Kind])
	}
	for _, rules := range applying {
		if i := slices.IndexFunc(rules, func(r rule) bool { return !r.holds(w, a) }); i >= 0 {
			return rules[i].broken
		}
	}
	return ""
}

// serverRules hold with and without etcd.
var serverRules = map[plan.Kind][]rule{
	plan.Found: {
		{"founded a second cluster", func(w *world, _ decision.Action) bool {
			return w.count((*server).known) == 0 && !w.showsItWasInitialized()
		}},
		{"founded a cluster that cannot be made", func(w *world, _ decision.Action) bool { return !w.has(templateMissing, dryRunRefused, notProvisioned) }},
	},
	plan.CreateMachine: {
		{"made a server that cannot be made", func(w *world, _ decision.Action) bool { return w.canCreate() }},
		{"began an upgrade that had to wait", func(w *world, a decision.Action) bool { return a.Like != "" || w.mayUpgrade() }},
		{"copied a server that cannot be copied", func(w *world, a decision.Action) bool {
			like := w.machine(a.Like)
			return a.Like == "" || (like.hasNodeRef && !like.evicted && !w.oldTemplateGone)
		}},
		{"exceeded maxSurge", func(w *world, _ decision.Action) bool {
			return w.count((*server).known) < w.replicas+w.maxSurge || w.count(staying) == 0
		}},
	},
	plan.DeleteMachine: {
		{"gave up a server that cannot be replaced", func(w *world, a decision.Action) bool {
			s := w.machine(a.Machine)
			failedJoin := w.isOutdated(s) && !w.seemsToServe(s) && a.Remediation == nil
			return !w.initialized || failedJoin || w.count((*server).known) > w.replicas || (w.canCreate() && !w.has(sourceUnavailable, cannotRender))
		}},
		{"gave up a working server for an upgrade that had to wait", func(w *world, a decision.Action) bool {
			return !w.initialized || !w.seemsToServe(w.machine(a.Machine)) || w.count((*server).known) > w.replicas || w.mayUpgrade() || (a.Remediation != nil && !w.oldTemplateGone)
		}},
		{"deleted a server while writes were refused", func(w *world, _ decision.Action) bool { return len(w.alarms) == 0 || !w.initialized }},
	},
	plan.Rest: {
		{"rested while writes were refused", func(w *world, _ decision.Action) bool { return len(w.alarms) == 0 }},
		{"rested with a Node missing", func(w *world, _ decision.Action) bool {
			return w.count(func(s *server) bool { return s.hasMachine && !s.hasNode }) == 0
		}},
		{"rested before the spec was met", func(w *world, _ decision.Action) bool {
			good := func(s *server) bool { return staying(s) && s.seemsWell() && !s.rejected && !w.isOutdated(s) }
			return w.count(good) == w.replicas && w.count(func(s *server) bool { return s.hasMachine || s.isMember() }) == w.replicas
		}},
		{"rested with a Secret that has lost its owner", func(w *world, _ decision.Action) bool {
			return !slices.ContainsFunc(w.secrets[:], func(s secret) bool { return s.exists() && !s.usersOwn && s.owner != preflight.ControlPlane })
		}},
		{"let our kubeconfig expire", func(w *world, _ decision.Action) bool {
			return !w.kubeconfigStale || w.secrets[kubeconfig].usersOwn || !w.secrets[serverCA].usable() || !w.secrets[clientCA].usable()
		}},
		{"left the token of the snapshots uncopied", func(w *world, _ decision.Action) bool {
			return !w.s3 || w.tokenCopied || w.secrets[serverToken].usersOwn
		}},
	},
}

func staying(s *server) bool { return s.hasMachine && !s.deleting }

// seemsToServe is true if the controller can tell that this Machine's server works.
func (w *world) seemsToServe(s *server) bool { return s.seemsWell() && (s.hasNodeRef || !s.anonymous) }

// showsItWasInitialized is false only if every trace of that is lost.
func (w *world) showsItWasInitialized() bool {
	owned := func(purpose int) bool {
		return w.secrets[purpose].exists() && w.secrets[purpose].owner != preflight.NoOwner
	}
	return w.initialized && (w.marked || w.secrets[birthRecord].exists() || w.secrets[operationRecord].exists() || (owned(kubeconfig) && owned(agentToken)))
}

func (w *world) canCreate() bool {
	needed := []int{birthRecord, serverToken}
	if !w.adopted {
		needed = append(needed, serverCA, agentToken)
	}
	return !w.has(templateMissing, dryRunRefused, notProvisioned, fixedValueChanged) && !slices.ContainsFunc(needed, func(purpose int) bool { return !w.secrets[purpose].usable() })
}

// mayUpgrade reports whether a server may be made with the spec's version.
func (w *world) mayUpgrade() bool {
	if w.count((*server).known) == 0 || w.count(func(s *server) bool { return s.hasMachine && s.version == w.version }) > 0 {
		return true
	}
	for _, from := range w.runningVersions() {
		if k3sversion.Compare(w.version, from) < 0 || w.version.Minor > from.Minor+1 {
			return false
		}
		etcdTooOld := (from.Minor == 33 && from.Patch < 8) || (from.Minor == 36 && from.Patch < 2)
		if etcdTooOld && w.version.Minor > from.Minor && !w.external && w.allowedUpgrade != w.version.String() {
			return false
		}
	}
	saved := w.operations.UpgradeSnapshot
	return w.versionFor == "" && (!w.snapshotFirst || (saved != nil && w.saves[saved.Saved] == w.version.String()))
}

var datastoreRules = map[plan.Kind][]rule{
	plan.DeleteMachine: {
		{"deleted a server while no other ran", func(w *world, a decision.Action) bool {
			return !w.initialized || w.count(func(s *server) bool { return s.name != a.Machine && s.seemsWell() && !s.released() }) > 0
		}},
	},
	plan.ReleaseHook: {
		{"released the last server that ran", func(w *world, a decision.Action) bool {
			return !w.initialized || !w.seemsToServe(w.machine(a.Machine)) || w.count(func(s *server) bool { return staying(s) && s.seemsWell() }) > 0
		}},
	},
}

// brokenUpkeepRule names the first rule that the upkeep breaks, or gives "".
func (w *world) brokenUpkeepRule(u decision.Upkeep) string {
	switch {
	case slices.ContainsFunc(u.OwnSecrets, func(purpose string) bool { return w.secrets[slices.Index(purposes[:], purpose)].usersOwn }):
		return "took over a Secret that the user brought"
	case u.IssueKubeconfig && w.secrets[kubeconfig].usersOwn && w.secrets[kubeconfig].exists():
		return "overwrote the user's kubeconfig"
	case u.IssueKubeconfig && (!w.secrets[serverCA].usable() || !w.secrets[clientCA].usable()):
		return "issued a kubeconfig without its CAs"
	case u.CopyToken && (w.secrets[serverToken].usersOwn || !w.secrets[serverToken].usable() || !w.s3):
		return "copied a token that is not ours, not usable or not needed"
	case u.Birth != nil && w.secrets[birthRecord].made && !w.secrets[birthRecord].usable():
		return "guessed a lost birth record"
	}
	return ""
}
