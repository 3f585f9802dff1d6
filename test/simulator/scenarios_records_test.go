package simulator

import (
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/update"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// editUnrecorded changes the spec when one server is down, and nothing is recorded of it.
func (h *history) editUnrecorded(hide func(*server)) {
	s := h.otherServer(nil)
	s.cutOff, s.reportedUp = true, false
	hide(s)
	h.loseRecord()
	h.newLabel()
	h.reconcileAlone(3)
}

func makeAnonymous(s *server) { s.anonymous, s.hasNodeRef = true, false }

var recordScenarios = []scenario{
	inPlace("only its nodeRef shows that a server has run", 3, 0, func(h *history) { h.editUnrecorded(func(*server) {}) }).withoutEtcd(),
	inPlace("only its member shows that a server has run", 3, 0, func(h *history) { h.editUnrecorded(func(s *server) { s.hasNodeRef = false }) }),
	inPlace("an unmatched member may be that of a server", 3, 0, func(h *history) { h.editUnrecorded(makeAnonymous) }),
	inPlace("a server that is not recorded still has the old version", 3, 1, func(h *history) {
		h.upgradeBoth(0, 2)
		h.await("one server left", func() bool { return h.record.Current == nil && h.count(h.isOutdated) == 1 })
		last := h.find(h.isOutdated)
		makeAnonymous(last)
		delete(h.record.Nodes, last.name)
		h.withoutStatuses(5)
	}),
	inPlace("a source changes before a worker gets its user data", 1, 0, func(h *history) {
		s := h.addWorker()
		s.hasUserData, s.cutOff = false, true
		h.rounds(2, time.Second)
		h.source, s.source, s.objects.source, s.hasUserData = 1, 1, 1, true
		h.newLabel()
		h.rounds(3, time.Second)
	}),
	inPlace("a worker is replaced while it waits for a restart", 1, 1, func(h *history) {
		h.askForRestart()
		h.reach(update.Applying)
		h.workers[0].deleting = true
		h.awaitRest()
	}),
	inPlace("a worker is replaced while its update is brought, and the API is away", 1, 1, func(h *history) {
		h.deployment.config.label++
		h.reach(update.Staging).deleting, h.endpointDown = true, true
		h.await("the update's end", func() bool { return h.record.Current == nil })
	}),
	inPlace("the record is stored, and its job fails to start", 1, 0, func(h *history) {
		h.newLabel()
		s := h.reach(update.Staging)
		h.carry()
		earlier := h.carrier
		h.revert()
		h.reach(update.Cancelling)
		h.carrier = earlier
		h.awaitRest()
		h.expect(s.staged == nil, "left a plan on a node")
	}),
	inPlace("the birth record is lost, and then the kubeconfig damaged", 1, 0, func(h *history) {
		h.secrets[birthRecord].lost = true
		h.newLabel()
		h.awaitReason(plan.CredentialsUnavailableReason)
		h.restoreSecrets()
		h.reach(update.Applying)
		h.bring(kubeconfig)
		h.secrets[kubeconfig].damaged = true
		h.restart()
		h.rounds(2, time.Second)
	}),
}
