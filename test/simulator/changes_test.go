package simulator

import (
	"fmt"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/preflight"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
)

// change is something that happens to the whole cluster, or to its objects in the management cluster.
type change struct {
	name  string
	apply func(*history)
}

// edit is a change to the spec.
func edit(name string, apply func(*history)) change {
	return change{"EDIT: " + name, func(h *history) { h.edits++; apply(h) }}
}

func (w *world) newConfig(flaw flaw) {
	w.serial++
	if w.config = (config{revision: int(w.serial), flaw: flaw}); flaw == noFlaw {
		w.lastGood = w.config
	}
}

var specEdits = []change{
	edit("a new config", func(h *history) { h.newConfig(noFlaw) }),
	edit("a config that never starts", func(h *history) { h.newConfig(neverStarts) }),
	edit("a revert", func(h *history) { h.config = h.lastGood }),
	edit("1 replica", func(h *history) { h.replicas, h.maxSurge = 1, 1 }),
	edit("3 replicas", func(h *history) { h.replicas = 3 }),
	edit("5 replicas", func(h *history) { h.replicas = 5 }),
	edit("maxSurge 0", func(h *history) { h.replicas, h.maxSurge = max(3, h.replicas), 0 }),
	edit("maxSurge 1", func(h *history) { h.maxSurge = 1 }),
	{"two minutes pass", func(h *history) { h.pass(2 * time.Minute) }},
}

var typos = []change{
	edit("a config that crashes at the start", func(h *history) { h.newConfig(crashesAtStart) }),
	edit("a config that crashes later", func(h *history) { h.newConfig(crashesLater) }),
	edit("a revert", func(h *history) { h.config = h.lastGood }),
}

var outages = []change{
	{"the endpoint fails or returns", func(h *history) { h.endpointDown = !h.endpointDown }},
	{"our credentials are refused, or taken again", func(h *history) { h.refusesUs = !h.refusesUs }},
	{"the way to the cluster is mended", func(h *history) { h.endpointDown, h.refusesUs = false, false }},
}

// moveVersion sets a version relative to the oldest that runs.
func (w *world) moveVersion(minors, patches int) {
	if running := w.runningVersions(); len(running) > 0 {
		w.version = k3sversion.Version{Major: 1, Minor: running[0].Minor + minors, Patch: running[0].Patch + patches, Revision: 1}
		w.versionFor = ""
	}
}

var upgrades = []change{
	edit("a later patch", func(h *history) { h.moveVersion(0, 2) }),
	edit("the next minor version", func(h *history) { h.moveVersion(1, 0) }),
	edit("the next minor version", func(h *history) { h.moveVersion(1, 2) }),
	edit("a minor version is skipped", func(h *history) { h.moveVersion(2, 0) }),
	edit("a downgrade", func(h *history) { h.moveVersion(-1, 0) }),
	edit("the upgrade is taken back", func(h *history) { h.moveVersion(0, 0) }),
	edit("the risk to etcd is accepted", func(h *history) { h.allowedUpgrade = h.version.String() }),
	{"the old template is deleted", func(h *history) { h.oldTemplateGone = true }},
}

var bucketFaults = []change{
	{"the bucket fails or recovers", func(h *history) { h.bucketDown = !h.bucketDown }},
	edit("the S3 Secret goes or returns", func(h *history) { h.s3SecretLost = !h.s3SecretLost }),
	{"the bucket and its Secret are mended", func(h *history) { h.bucketDown, h.s3SecretLost = false, false }},
}

var obstacles = []change{
	{"an obstacle to new servers appears", func(h *history) {
		all := []obstacle{templateMissing, dryRunRefused, sourceUnavailable, cannotRender, notProvisioned}
		if h.initialized {
			all = append(all, fixedValueChanged)
		}
		h.obstacles = []obstacle{all[h.IntN(len(all))]}
	}},
	{"the obstacle is removed", func(h *history) { h.obstacles = nil }},
}

var secretFaults = []change{
	{"a Secret is lost", func(h *history) { h.secrets[h.IntN(birthRecord+1)].lost = h.initialized }},
	{"a credential is damaged", func(h *history) { h.secrets[h.IntN(kubeconfig)].damaged = h.initialized }},
	{"the birth record is lost", func(h *history) { h.secrets[birthRecord].lost = h.initialized }},
	{"the Secrets return from a backup", func(h *history) { h.restoreSecrets() }},
	{"a backup tool strips every owner", func(h *history) { h.restoreFromBackup(preflight.NoOwner) }},
	{"a backup tool gives the control plane a new UID", func(h *history) { h.restoreFromBackup(preflight.FormerControlPlane) }},
	{"the kubeconfig nears its expiry", func(h *history) { h.kubeconfigStale = true }},
	{"the user brings a kubeconfig", func(h *history) { h.bring(kubeconfig) }},
	{"a backup of the management cluster holds no Machine", func(h *history) {
		h.dropStatus()
		for _, s := range h.where(func(*server) bool { return h.initialized }) {
			destroy(h.world, s)
		}
		h.pending = nil
	}},
}

// restoreFromBackup follows an upkeep, since a Secret that was never noted as ours cannot be told from a user's.
func (h *history) restoreFromBackup(owner preflight.Owner) {
	if h.keepUp(); !h.secrets[birthRecord].usable() {
		return
	}
	h.dropStatus()
	for purpose := range h.secrets {
		if s := &h.secrets[purpose]; !s.usersOwn && s.exists() {
			s.owner = owner
		}
	}
}

func (w *world) bring(purpose int) {
	w.serial++
	w.secrets[purpose] = secret{made: true, usersOwn: true, digest: fmt.Sprint("users-", w.serial)}
}

func (w *world) restoreSecrets() {
	for purpose := range w.secrets {
		w.secrets[purpose].lost, w.secrets[purpose].damaged = false, false
	}
}
