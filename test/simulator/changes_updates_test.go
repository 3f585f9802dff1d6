package simulator

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/update"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
)

// ask is an edit after which a failed update may be tried again.
func ask(name string, apply func(*history)) change {
	return edit(name, func(h *history) { h.asks++; apply(h) })
}

// editBoth changes the servers' config, and the workers' in the same way.
func (w *world) editBoth(apply func(*config)) {
	w.asks++
	apply(&w.config)
	apply(&w.deployment.config)
	if w.config.flaw == noFlaw {
		w.lastGood = w.config
	}
}

func (w *world) newLabel() { w.editBoth(func(c *config) { c.label++ }) }
func (w *world) newArgument() {
	w.editBoth(func(c *config) { c.argument, c.flaw = c.argument+1, noFlaw })
}
func (w *world) misspell() { w.editBoth(func(c *config) { c.flaw = neverStarts }) }
func (w *world) revert()   { w.editBoth(func(c *config) { *c = config{revision: c.revision} }) }

func (w *world) upgradeBoth(minors, patches int) {
	w.asks++
	w.moveVersion(minors, patches)
	w.deployment.version = w.version
}

func (w *world) askForRestart() {
	w.asks++
	w.serial++
	w.restartID = fmt.Sprint("restart-", w.serial)
	w.restartIDs = append(w.restartIDs, w.restartID)
}

func (w *world) askForRetry() {
	w.asks++
	w.retry = fmt.Sprint(w.asks)
}

func (w *world) openWindow(in, length time.Duration) {
	w.opens = w.now.Add(in).Truncate(time.Minute)
	w.closes = w.opens.Add(length)
}

// loseRecord spares the moments in which only the record knows what a node holds or does.
func (h *history) loseRecord() {
	h.act()
	h.keepUp()
	if h.record.Current == nil && !slices.ContainsFunc(h.nodes(), func(s *server) bool {
		return h.now.Before(s.silentUntil) || (!s.overwritten && !s.holdsItsObjects())
	}) {
		h.updating = updating{workers: h.workers, restartIDs: h.restartIDs, recordWasLost: true}
		for _, s := range h.nodes() {
			s.restartedFor, s.wasRecorded = nil, false
		}
	}
}

var nodeEdits = []change{
	edit("a new label", func(h *history) { h.newLabel() }),
	edit("a new argument", func(h *history) { h.newArgument() }),
	edit("a misspelt argument", func(h *history) { h.misspell() }),
	edit("a revert", func(h *history) { h.revert() }),
	ask("new content of the source", func(h *history) { h.source++ }),
	ask("user data is compressed, or not", func(h *history) { h.compressed, h.deployment.compressed = !h.compressed, !h.compressed }),
	edit("a retry", func(h *history) { h.askForRetry() }),
	edit("a restart", func(h *history) { h.askForRestart() }),
	ask("Git brings an earlier restart back, or none", func(h *history) {
		h.restartID = append([]string{""}, h.restartIDs...)[h.IntN(1+len(h.restartIDs))]
	}),
	edit("1 or 3 replicas", func(h *history) { h.replicas = 1 + 2*h.IntN(2) }),
	{"the manager is away for half an hour", func(h *history) { h.pass(30 * time.Minute); h.restart() }},
}

var nodeUpgrades = []change{
	edit("a later patch", func(h *history) { h.upgradeBoth(0, 2) }),
	edit("the next minor version", func(h *history) { h.upgradeBoth(1, 0) }),
	edit("a minor version is skipped", func(h *history) { h.upgradeBoth(2, 0) }),
	edit("a downgrade", func(h *history) { h.upgradeBoth(-1, 0) }),
	edit("the upgrade is taken back", func(h *history) { h.upgradeBoth(0, 0) }),
	ask("only the workers get the next minor version", func(h *history) { h.deployment.version.Minor++ }),
}

var hostEdits = []change{
	ask("a new boot command", func(h *history) { h.config.revision++; h.lastGood.revision++ }),
	ask("a new machine template", func(h *history) { h.template++ }),
	ask("replacement is allowed, or not", func(h *history) { h.allowReplacement = !h.allowReplacement }),
	ask("the strategy changes", func(h *history) { h.inPlace = !h.inPlace }),
	ask("the oldest server is due", func(h *history) {
		if s := h.find(staying); s != nil {
			s.aged = true
		}
	}),
}

var scheduleEdits = []change{
	edit("a hold is set or lifted", func(h *history) { h.onHold = !h.onHold }),
	edit("a window that opens soon", func(h *history) { h.openWindow(3*time.Minute, 10*time.Minute) }),
	edit("a window that closes soon", func(h *history) { h.openWindow(0, 2*time.Minute) }),
	edit("no schedule", func(h *history) { h.onHold, h.opens = false, time.Time{} }),
}

var updateRecordFaults = []change{
	{"the update record is lost", (*history).loseRecord},
	{"the update record is damaged or mended", func(h *history) { h.recordDamaged, h.pending = h.hasRecord && !h.recordDamaged, nil }},
	{"patches of Machines fail, or work again", func(h *history) { h.patchesFail = !h.patchesFail }},
	{"the source goes or returns", func(h *history) { h.obstacles = [][]obstacle{nil, {sourceUnavailable}}[h.IntN(2)] }},
	{"the cluster is moved", func(h *history) { h.dropStatus(); h.restart() }},
}

func isUpdated(w *world, s *server) bool {
	return w.record.Current != nil && w.record.Current.Machine == s.name
}

func cutPower(_ *world, s *server) { s.poweredOff, s.arriving = true, nil }

// updateFaults strike the node whose turn it is.
var updateFaults = []event{
	{"loses power", func(_ *world, s *server) bool { return s.run != nil }, cutPower},
	{"loses power in its undo", func(_ *world, s *server) bool { return s.run != nil && s.run.step == undoing }, cutPower},
	{"is cut off", isUpdated, func(_ *world, s *server) { s.cutOff = true }},
	{"dies", isUpdated, func(_ *world, s *server) { s.dead = true }},
	{"is deleted by hand", isUpdated, func(_ *world, s *server) { s.deleting = true }},
	{"will fail its update", isUpdated, func(_ *world, s *server) { s.fallsIll = true }},
	{"will fail its update and its undo", isUpdated, func(_ *world, s *server) { s.fallsIll, s.staysIll = true, true }},
	{"has a full disk", isUpdated, func(_ *world, s *server) { s.diskFull = true }},
	{"refuses our Pod", isUpdated, func(_ *world, s *server) { s.refusesPod = true }},
	{"is exempted by its user", func(w *world, s *server) bool { return isUpdated(w, s) && !s.marks.Exempt }, func(_ *world, s *server) { s.userExempt = true }},
	{"will get its start late", isUpdated, func(w *world, _ *server) { w.nextStart = late }},
	{"will not get its start", isUpdated, func(w *world, _ *server) { w.nextStart = lost }},
}

var hostRepairs = []event{
	{"is mended", func(_ *world, s *server) bool { return s.poweredOff || s.cutOff || s.diskFull || s.refusesPod }, func(w *world, s *server) {
		if s.poweredOff && s.run != nil {
			s.run.since = w.now
		}
		s.poweredOff, s.cutOff, s.diskFull, s.refusesPod = false, false, false, false
	}},
}

// stepNodes favours what brings an update further, since that takes many more steps than a replacement does.
func (t *theme) stepNodes(h *history) {
	h.now = h.now.Add(time.Second)
	if h.chance(2) {
		h.carry()
	}
	switch roll := h.IntN(64); {
	case roll < 14:
		t.step(h)
	case roll < 18:
		t.change(h)
	case roll < 38:
		h.act()
		h.reconcile(glitch{})
	case roll < 48:
		for _, s := range h.nodes() {
			if s.arriving != nil && s.hasPower() {
				h.receive(s)
			} else if s.run != nil && s.hasPower() {
				h.advance(s)
			}
		}
	case roll < 54:
		h.oneOf(h.possibleOn(h.workers, workerProgress), h.happen)
	case roll < 61:
		h.oneOf(h.possibleOn(h.nodes(), updateFaults), h.strike)
	default:
		h.oneOf(h.possibleOn(h.nodes(), hostRepairs), h.happen)
	}
	h.moveNodes()
}

// endUpdateFaults leaves what only a condition can bring an operator to mend.
func (h *history) endUpdateFaults() {
	for _, o := range h.possibleOn(h.nodes(), hostRepairs) {
		h.happen(o)
	}
	for _, s := range h.nodes() {
		s.userExempt = false
	}
	h.asks++
	h.deployment.config.flaw, h.onHold, h.opens, h.patchesFail, h.drainHangs = noFlaw, false, time.Time{}, false, false
}

// followUpdateAdvice acts on the condition NodesUpdated.
func (h *history) followUpdateAdvice(next update.Step, waits int) {
	switch next.Reason {
	case update.UpdateUndoneReason, update.UpdateFailedReason, update.UpdateRefusedReason:
		h.askForRetry()
	case update.NeedsNewHostReason:
		h.asks++
		h.allowReplacement = true
	}
	says := func(words string) bool { return strings.Contains(next.Message, words) }
	switch {
	case says("k3s-updates"):
		h.recordDamaged = false
	case says("Upgrade the servers first"):
		h.asks++
		h.deployment.version = h.version
	case says("spec.version"):
		h.asks++
		h.version = slices.MaxFunc(h.runningVersions(), k3sversion.Compare)
	}
	for _, s := range h.nodes() {
		beyondRepair := s.dead || s.config.flaw != noFlaw
		if says(s.name) && !s.deleting && ((beyondRepair && waits > 2 && says("Check its host")) || says("Delete the Machine to have it replaced")) {
			h.note("%s is deleted on our advice", s.name)
			s.deleting = true
		}
	}
}
