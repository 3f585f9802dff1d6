package simulator

import (
	"slices"
	"time"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/internal/preflight"
	"github.com/kthrees/cluster-api-k3s/internal/update"
)

// updateSpec is what the user asks of running nodes.
type updateSpec struct {
	inPlace, allowReplacement, followSources bool
	restartID, retry                         string
	source, template                         int
	compressed                               bool
	// deployment and maxUnavailable are those of the workers' MachineDeployment.
	deployment     content
	maxUnavailable int

	onHold bool
	// opens and closes bound a daily window, if they are set.
	opens, closes time.Time
	// asks counts the edits after which a failed update may be tried again.
	asks int
}

// updating is the part of the world that updates in place touch.
type updating struct {
	workers []*server
	record  update.Record
	// hasRecord is true if the record's Secret exists. recordWasLost stays true.
	hasRecord, recordDamaged, recordWasLost bool
	// patchesFail keeps the upkeep from writing to Machines.
	patchesFail, drainHangs bool
	nextStart               delivery

	undone []undoneUpdate
	// restartIDs are all that the spec has named, and endedRestarts those that the record took up and then saw withdrawn.
	restartIDs, endedRestarts []string
	// awaitRestart names the nodes that ran when the record took up the latest request.
	awaitRestart []string
}

type undoneUpdate struct {
	to     content
	worker bool
	asks   int
}

func (w *world) isDeferred() bool {
	const day = 24 * time.Hour
	return w.onHold || (!w.opens.IsZero() && (w.now.Sub(w.opens)+day)%day >= w.closes.Sub(w.opens))
}

func (w *world) heldBy(s *server) (content, bool) {
	held, recorded := w.record.HeldBy(s.name)
	if !recorded || w.recordDamaged {
		return s.objects, false
	}
	return contentOf(held), true
}

func (h *history) storeRecord(record update.Record) {
	was, is := h.record.Restart, record.Restart
	if was != nil && was.ID != h.decidedOn.restartID && (is.ID != was.ID || len(is.Pending) == 0) {
		h.endedRestarts = append(h.endedRestarts, was.ID)
	}
	if is != nil && (was == nil || was.ID != is.ID) {
		h.awaitRestart = nil
		for _, s := range h.nodes() {
			if _, recorded := record.Nodes[s.name]; recorded && s.hasNodeRef && s.hadNodeRef {
				h.awaitRestart = append(h.awaitRestart, s.name)
			}
		}
	}
	for _, s := range h.nodes() {
		s.wasRecorded = s.wasRecorded || record.Nodes[s.name].Revision != ""
	}
	h.record, h.hasRecord = record, true
}

// addNodeFacts adds what the controller reads for updates in place.
func (w *world) addNodeFacts(f *decision.Facts) {
	spec := controlplanev1.KThreesControlPlaneSpec{Restart: &controlplanev1.Restart{ID: w.restartID}}
	spec.Rollout.InPlace = &controlplanev1.InPlace{AllowReplacement: &w.allowReplacement, FollowSources: &w.followSources, Retry: w.retry}
	if w.inPlace {
		spec.Rollout.Strategy.Type = controlplanev1.InPlaceStrategy
	}
	f.Updates.Policy, f.Maintenance = update.PolicyOf(&spec), &controlplanev1.Maintenance{Hold: &w.onHold}
	if !w.opens.IsZero() {
		f.Maintenance.Windows = []controlplanev1.MaintenanceWindow{{Start: w.opens.Format("15:04"), End: w.closes.Format("15:04")}}
	}
	if w.hasRecord {
		f.Secrets.Updates = &preflight.Secret{Purpose: "k3s-updates", Owner: preflight.ControlPlane}
	}
	if w.recordDamaged {
		f.Secrets.Updates.Problem = "Secret k3s-updates cannot be read"
	} else {
		f.Updates.Record = w.record
	}
	for i := range f.Servers {
		server, s := &f.Servers[i], w.machine(f.Servers[i].Name)
		held, _ := w.heldBy(s)
		if server.Version, server.Outdated = held.version.String(), nil; held.config != w.config || held.version != w.version || w.needsNewMachine(s) {
			server.Outdated = []string{"the spec changed"}
		}
	}
	if f.Link.Enabled = w.linked; f.UsesUpdates() {
		for _, s := range w.nodes() {
			f.Updates.Machines = append(f.Updates.Machines, w.describeNode(s))
		}
	}
}

func (w *world) needsNewMachine(s *server) bool { return s.template != w.template || s.aged }

func (w *world) describeNode(s *server) update.Machine {
	m := update.Machine{
		Name: s.name, Server: !s.worker, Alive: s.hasNodeRef && s.reportedUp, Deleting: s.deleting, HasUserData: s.hasUserData,
		Objects: w.revisionOf(s.objects, s.worker), Overwritten: s.overwritten, Marks: s.marks, UserExempt: s.userExempt, Expiry: s.k3s.expiry,
	}
	if s.hadNodeRef = s.hasNodeRef; s.hasNodeRef {
		m.Node = s.host
	}
	target := func(c content) *update.Target {
		t := &update.Target{Revision: w.revisionOf(c.withSource(w.source), s.worker)}
		if w.has(sourceUnavailable) {
			t.Sources, t.Problem = nil, "files[0].contentFrom: the Secret does not exist"
		}
		return t
	}
	switch {
	case w.inPlace && !s.worker:
		m.Wanted = target(w.wanted())
		if s.template != w.template {
			m.Template = []string{"made from another template"}
		}
		if s.aged {
			m.Due = []string{"too old"}
		}
	case w.inPlace && !w.isBehind(s) && (s.overwritten || !w.recordAgreesWithObjects(s)):
		m.Wanted = target(s.objects)
	}
	if held, _ := w.heldBy(s); w.followSources {
		m.Refreshed = target(held)
	}
	return m
}

func (w *world) recordAgreesWithObjects(s *server) bool {
	held, recorded := w.heldBy(s)
	return !recorded || held.withSource(s.objects.source) == s.objects
}

// keepUpNodes reports whether it has written anything.
func (h *history) keepUpNodes(u decision.Upkeep) bool {
	if h.patchesFail {
		return false
	}
	for name, marks := range u.Marks {
		s := h.node(name)
		h.expect(!s.worker || !marks.Updating, "marked a worker so that its MachineSet waits for a hook")
		s.marks = update.Marks{Exempt: marks.Exempt && !s.userExempt, Updating: marks.Updating && !s.busyElsewhere}
	}
	for name, held := range u.Revisions {
		s := h.node(name)
		h.expect(!s.worker && (len(s.results) > 0 || s.objects.compressed != contentOf(held).compressed), "rewrote the objects of a worker, or of a server that we never updated")
		s.objects = contentOf(held).withSource(s.objects.source)
	}
	return len(u.Marks)+len(u.Revisions) > 0
}

func (s *server) holdsItsObjects() bool { return s.objects.onHost().withSource(s.source) == s.holds() }

// nodesAreSettled is true once Cluster API has nothing left to do either, and no mark stays.
func (w *world) nodesAreSettled() bool {
	return !w.updatesNodes || !slices.ContainsFunc(w.nodes(), func(s *server) bool {
		return s.marks != update.Marks{} || ((!s.worker || (w.inPlace && s.hasNodeRef)) && !s.holdsItsObjects()) || (s.worker && w.inPlace && (s.overwritten || w.isBehind(s)))
	})
}
