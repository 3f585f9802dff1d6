package simulator

import (
	"slices"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/internal/update"
)

const (
	// stepTime is the longest that a step of an update takes, and that a start is on its way.
	stepTime = 40 * time.Second
	// noticeTime is how long Cluster API may take to see that a node is back.
	noticeTime = time.Minute
	// patience is how long after it was told to begin a node's silence counts as expected.
	patience = 15 * time.Minute
)

// nodePlan is what a node is told to do.
type nodePlan struct {
	id, restartID  string
	from, to       content
	savesDatastore bool
}

func (p nodePlan) restarts() bool { return p.restartID != "" || p.from.restartsFor(p.to) }

// start tells a node to begin the plan that it has staged.
type start struct {
	id      string
	attempt int
	sent    time.Time
	// asks is what the spec's count was when it was decided.
	asks int
}

type runStep int

const (
	swapping runStep = iota
	restarting
	verifying
	undoing
)

// run is a plan that has begun.
type run struct {
	nodePlan
	start start
	step  runStep
	since time.Time
}

// updater is kthrees-node, and the state of the host that decides how an update ends.
type updater struct {
	// source is the content of the Secret that the host holds.
	source  int
	staged  *nodePlan
	run     *run
	results map[string]nodeplan.Result
	// voided is the latest attempt that was asked about before it had begun.
	voided start
	// arriving is a start that is on its way.
	arriving *start

	poweredOff, diskFull, refusesPod bool
	// fallsIll makes the next update fail whatever it brings, and staysIll its undo too.
	fallsIll, staysIll bool
	// silentUntil is how long a health check would find fault with the node because of a restart.
	silentUntil time.Time
	// restartedFor lists the restart requests that it has carried out.
	restartedFor []string
}

func (u *updater) isAway() bool {
	return u.poweredOff || (u.run != nil && (u.run.step == restarting || u.run.step == undoing))
}

func (s *server) hasPower() bool { return !s.dead && !s.poweredOff }

func (w *world) nodes() []*server { return slices.Concat(w.where((*server).known), w.workers) }

func (w *world) node(name string) *server {
	if i := slices.IndexFunc(w.workers, func(s *server) bool { return s.name == name }); i >= 0 {
		return w.workers[i]
	}
	return w.machine(name)
}

// receive begins the staged plan, unless that start was voided.
func (h *history) receive(s *server) {
	told := *s.arriving
	s.arriving = nil
	if s.staged == nil || s.staged.id != told.id || (s.voided.id == told.id && s.voided.attempt >= told.attempt) {
		h.reached["ignored a late start"]++
		return
	}
	h.note("%s begins %+v", s.name, *s.staged)
	h.check(h.brokenBeginRule(s, *s.staged), s.name)
	s.run, s.staged = &run{nodePlan: *s.staged, start: told, since: h.now}, nil
}

func (h *history) advance(s *server) {
	r := s.run
	next := r.step + 1
	switch {
	case r.step == swapping && !r.restarts():
		next = verifying
	case r.step == verifying && !s.fallsIll && r.to.config.flaw == noFlaw:
		h.end(s, nodeplan.Succeeded)
		return
	case r.step == undoing && s.staysIll:
		h.end(s, nodeplan.Unhealthy)
		return
	case r.step == undoing, r.step == verifying && !r.restarts():
		h.end(s, nodeplan.Undone)
		return
	}
	r.step, r.since = next, h.now
	h.note("%s is %s", s.name, []string{"swapping", "restarting", "verifying", "undoing"}[next])
}

func (h *history) end(s *server, state nodeplan.State) {
	r := s.run
	h.note("%s ends its update as %s", s.name, state)
	h.reached["node "+string(state)]++
	result := nodeplan.Result{State: state, Restarted: r.restarts(), DatastoreRestored: r.savesDatastore && state != nodeplan.Succeeded}
	if s.results == nil {
		s.results = map[string]nodeplan.Result{}
	}
	s.results[r.id], s.run, s.fallsIll, s.staysIll = result, nil, false, false
	if result.DatastoreRestored {
		h.reached["put a datastore back"]++
		h.expect(h.count((*server).isMember) <= 1, "let a server join one that then put its datastore back")
	}
	if state != nodeplan.Succeeded {
		h.undone = append(h.undone, undoneUpdate{r.to, s.worker, r.start.asks})
		return
	}
	s.config, s.version, s.source = r.to.config, r.to.version, r.to.source
	if r.restartID != "" {
		s.restartedFor = append(s.restartedFor, r.restartID)
	}
}

// moveNodes takes the steps that are due by now.
func (h *history) moveNodes() {
	if !h.updatesNodes {
		return
	}
	h.checkHealth()
	for _, s := range h.nodes() {
		if s.arriving != nil && s.hasPower() && h.now.Sub(s.arriving.sent) >= stepTime {
			h.receive(s)
		}
		if s.run != nil && s.hasPower() && h.now.Sub(s.run.since) >= stepTime {
			h.advance(s)
		}
	}
	h.checkHealth()
}

// checkHealth is a MachineHealthCheck with no timeout at all. While the only server is away, no kubelet reports.
func (h *history) checkHealth() {
	nodes := h.nodes()
	for _, s := range nodes {
		if s.run == nil || !s.isAway() || !s.hasPower() || h.now.Sub(s.run.start.sent) >= patience {
			continue
		}
		for _, other := range nodes {
			if other == s || (!s.worker && h.count((*server).known) == 1 && other.created.Before(s.run.start.sent.Add(-time.Minute))) {
				other.silentUntil = h.now.Add(noticeTime)
			}
		}
	}
	for _, s := range nodes {
		if h.now.Before(s.silentUntil) && !s.deleting && !s.isExempt() && !h.restoring() {
			h.check("let a health check reject a node for an expected restart", s.name)
		}
	}
}

func (s *server) isExempt() bool { return s.marks.Exempt || s.userExempt }

// nodeObjects is what updates add to a Machine and its KThreesConfig.
type nodeObjects struct {
	// objects is what they say. Its source is that of the user data.
	objects content
	marks   update.Marks
	// overwritten is true while Cluster API waits for a worker's UpdateMachine hook.
	overwritten bool
	// userExempt and busyElsewhere are the marks' annotations, set by someone else.
	userExempt, busyElsewhere bool
	// template counts the machine templates, and aged is true once a rule of rollout asks for a new host.
	template int
	aged     bool
	// hadNodeRef is what the last decision saw, and wasRecorded is true once the update record has named the node.
	hadNodeRef, wasRecorded bool
}
