package simulator

import (
	"cmp"

	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/internal/update"
)

// carrier is the manager's background job for an update.
type carrier struct {
	job     update.Job
	current update.Update
	plan    nodePlan
}

// delivery is what becomes of a start.
type delivery int

const (
	prompt delivery = iota
	late
	lost
)

func planOf(record *update.Record) nodePlan {
	u := record.Current
	p := nodePlan{id: u.ID, restartID: u.RestartID, to: contentOf(record.Revisions[u.Revision]), savesDatastore: u.SavesDatastore}
	if held, recorded := record.HeldBy(u.Machine); recorded {
		p.from = contentOf(held)
	}
	return p
}

// stepUpdate stores the record, and then starts the job of its phase.
func (h *history) stepUpdate(a decision.Action) {
	record := cmp.Or(a.Updates, &h.record)
	if a.Updates != nil {
		h.storeRecord(*record)
	}
	if record.Current == nil {
		h.carrier = carrier{}
	}
	if a.Kind == update.StoreRecord {
		return
	}
	u := *record.Current
	h.carrier = carrier{job: update.Job{Key: u.JobKey()}, current: u, plan: planOf(record)}
	if s := h.node(u.Machine); a.Kind == update.Start && h.reaches(s) && h.nextStart != lost {
		if s.arriving = (&start{u.ID, u.Attempt, h.now, h.decidedOn.asks}); h.nextStart == prompt {
			h.receive(s)
		}
	}
	if a.Kind == update.Start {
		h.nextStart = prompt
	}
}

func (w *world) apiAnswers() bool { return w.takesWrites() && w.endpointAnswers() && !w.refusesUs }

func (w *world) reaches(s *server) bool {
	return w.hasLink(s) || (s != nil && w.apiAnswers() && s.up() && s.hasNode && !s.refusesPod && (!w.routed || !w.cut))
}

// carry has the job try once.
func (h *history) carry() {
	c := &h.carrier
	if c.job.Key == "" || c.job.Result != nil {
		return
	}
	s, result := h.node(c.current.Machine), nodeplan.Result{State: nodeplan.Unknown}
	switch phase := c.current.Phase; {
	case phase == update.Preparing && !h.drainHangs:
		result.State = nodeplan.Staged
	case phase == update.Cancelling && h.apiAnswers():
		if h.reaches(s) {
			s.staged = nil
		}
	case !h.reaches(s):
		c.job.Problem = "its host does not answer"
		return
	case phase == update.Preparing, s.run != nil, s.k3s.work != nil:
		return
	case phase == update.Staging && s.diskFull:
		result = nodeplan.Result{State: nodeplan.Refused, Message: "The disk is full"}
	case phase == update.Staging:
		s.staged, result.State = new(c.plan), nodeplan.Staged
	case s.results[c.plan.id].State.Ended():
		result = s.results[c.plan.id]
	default:
		s.voided, result.State = start{id: c.plan.id, attempt: c.current.Attempt}, nodeplan.Staged
	}
	c.job.Result, c.job.Problem = &result, ""
	h.note("the job of %s ends as %s", c.current.Phase, result.State)
}
