package simulator

import (
	"fmt"
	"slices"
)

func (w *world) addWorker() *server {
	w.serial++
	s := &server{name: fmt.Sprintf("w%03d", w.serial), created: w.now, worker: true, hasMachine: true, hasUserData: true}
	s.host, s.objects = s.name, w.deployment.withSource(w.source)
	s.config, s.version, s.source = s.objects.config, s.objects.version, w.source
	w.workers = append(w.workers, s)
	return s
}

func (w *world) isBehind(s *server) bool {
	return s.objects != w.deployment.withSource(s.objects.source)
}

func (w *world) countWorkers(keep func(*server) bool) int {
	return len(slices.DeleteFunc(slices.Clone(w.workers), func(s *server) bool { return !keep(s) }))
}

// mayOverwrite is what Cluster API and our hook CanUpdateMachineSet ask before a worker gets a new spec.
func mayOverwrite(w *world, s *server) bool {
	return w.inPlace && !s.overwritten && !s.deleting && w.isBehind(s) && w.countWorkers(func(other *server) bool {
		_, recorded := w.heldBy(other)
		return !recorded && other.hasNodeRef && !other.deleting
	}) == 0 && w.countWorkers(func(other *server) bool { return other.overwritten }) < w.maxUnavailable
}

// hookEnds is the answer of our hook UpdateMachine.
func hookEnds(w *world, s *server) bool {
	held, recorded := w.heldBy(s)
	current := w.record.Current != nil && w.record.Current.Machine == s.name
	return w.inPlace && s.overwritten && recorded && !current && (held.withSource(s.objects.source) == s.objects || w.isBehind(s))
}

// workerProgress is what k3s and Cluster API do to workers by themselves.
var workerProgress = []event{
	{"registers its Node", func(w *world, s *server) bool {
		return !s.hasNode && s.up() && s.config.flaw == noFlaw && w.apiAnswers()
	},
		func(_ *world, s *server) { s.hasNode = true }},
	{"gets its nodeRef", func(w *world, s *server) bool { return s.hasNode && !s.hasNodeRef && w.apiAnswers() }, func(_ *world, s *server) { s.hasNodeRef = true }},
	{"has its Node's status updated", func(w *world, s *server) bool { return s.hasNode && s.reportedUp != s.up() && w.apiAnswers() },
		func(_ *world, s *server) { s.reportedUp = s.up() }},
	{"is given a new spec", mayOverwrite, func(w *world, s *server) { s.objects, s.overwritten = w.deployment.withSource(s.objects.source), true }},
	{"is done with its hook", hookEnds, func(_ *world, s *server) { s.overwritten = false }},
	{"is remediated", func(w *world, s *server) bool { return w.healthCheck && s.dead && !s.deleting && !s.isExempt() }, func(_ *world, s *server) { s.deleting = true }},
	{"is replaced", func(_ *world, s *server) bool { return s.deleting }, func(w *world, s *server) {
		w.workers = slices.DeleteFunc(w.workers, func(other *server) bool { return other == s })
		w.addWorker()
	}},
}

func (h *history) moveWorkers() {
	for possible := h.possibleOn(h.workers, workerProgress); len(possible) > 0; possible = h.possibleOn(h.workers, workerProgress) {
		h.happen(possible[0])
	}
}
