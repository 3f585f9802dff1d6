package simulator

import (
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// endpointPod is the Pod by which a server may hold an endpoint that floats.
type endpointPod struct {
	hasPod, podReady bool
	// podStuck keeps the Pod from ending, and refusesLabel keeps the Node from being excluded.
	podStuck, refusesLabel bool
	excluded               bool
	exclusionBegan         time.Time
}

func runsPods(w *world, s *server) bool {
	return w.floating && s.hasNode && s.serves() && w.takesWrites()
}

var endpointProgress = []event{
	{"gets its endpoint Pod", func(w *world, s *server) bool { return runsPods(w, s) && !s.hasPod && !s.excluded },
		func(_ *world, s *server) { s.hasPod = true }},
	{"has pulled the endpoint's image", func(w *world, s *server) bool {
		return runsPods(w, s) && s.hasPod && !s.podReady && !s.excluded && w.now.Sub(s.created) > bootTime
	}, func(_ *world, s *server) { s.podReady = true }},
	{"ends its endpoint Pod", func(w *world, s *server) bool { return runsPods(w, s) && s.hasPod && s.excluded && !s.podStuck },
		func(_ *world, s *server) { s.hasPod, s.podReady = false, false }},
}

var endpointFaults = []event{
	{"has an endpoint Pod that never ends", func(_ *world, s *server) bool { return s.hasPod }, func(_ *world, s *server) { s.podStuck = true }},
	{"has a Node that takes no label", func(_ *world, s *server) bool { return s.hasNode }, func(_ *world, s *server) { s.refusesLabel = true }},
}

func (w *world) exclude(s *server) {
	if s.exclusionBegan.IsZero() {
		s.exclusionBegan = w.now
	}
	s.excluded = s.excluded || (w.takesWrites() && !s.refusesLabel)
}

func (w *world) endpointPods() (pods []plan.EndpointPod) {
	for _, s := range w.where(func(s *server) bool { return s.hasPod && s.hasNode }) {
		pods = append(pods, plan.EndpointPod{DaemonSet: "vip", Node: s.host, Ready: s.podReady})
	}
	return pods
}

// handedOver is false while a server that could give up the address has been given no time to.
func (w *world) handedOver(s *server) bool {
	able := s.hasPod && s.hasNode && w.seemsToServe(s) && len(w.alarms) == 0
	return !able || (!s.exclusionBegan.IsZero() && w.now.Sub(s.exclusionBegan) >= 30*time.Second)
}

var endpointRules = map[plan.Kind][]rule{
	plan.ExcludeNode: {
		{"excluded a server that is to stay", func(w *world, a decision.Action) bool { return w.machine(a.Machine).deleting }},
		{"left the endpoint's address with no server to move to", func(w *world, a decision.Action) bool {
			leaving := w.machine(a.Machine)
			return !leaving.podReady || w.count(func(s *server) bool { return s != leaving && s.podReady && !s.excluded && w.seemsToServe(s) }) > 0
		}},
	},
	plan.RemoveMember: {
		{"removed a server that may hold the endpoint's address", func(w *world, a decision.Action) bool {
			s := w.member(a.Member.ID)
			return a.Evicts || a.Member.Machine == "" || s.released() || w.handedOver(s)
		}},
	},
	plan.ReleaseHook: {
		{"released a server that may hold the endpoint's address", func(w *world, a decision.Action) bool {
			return !w.external || !w.initialized || w.handedOver(w.machine(a.Machine))
		}},
	},
}
