package simulator

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// history is one run of the model.
type history struct {
	*world
	*rand.Rand
	controller
	// surprised is true while a step is under way that was decided before a fault, or on health that was stale.
	surprised bool

	// log is kept only if verbose, since most histories break nothing.
	verbose     bool
	log         []string
	lastMessage string
	shownReason string
	// reached counts the reasons of decisions and the outcomes of restores.
	reached map[string]int
}

// violation ends a history.
type violation struct{ rule, detail string }

func newHistory(seed uint64) *history {
	w := &world{now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), term: 1}
	w.replicas, w.maxSurge, w.version = 1, 1, k3sversion.Version{Major: 1, Minor: 35, Patch: 1, Revision: 1}
	w.copies, w.saves, w.savedAt, w.crashes, w.revision = map[string]int64{}, map[string]string{}, map[string]time.Time{}, map[string]int{}, 300
	return &history{world: w, Rand: rand.New(rand.NewPCG(seed, 0)), reached: map[string]int{}}
}

// play gives the rule that a script broke, or nil.
func (h *history) play(script func(*history)) (broken *violation) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case violation:
			broken = &cause
		default:
			broken = &violation{rule: "panicked", detail: fmt.Sprintf("%v\n%s", cause, debug.Stack())}
		}
	}()
	script(h)
	return nil
}

func (h *history) explain(v *violation) string {
	return fmt.Sprintf("INVARIANT: we %s: %s\n%s\nafter:\n  %s", v.rule, v.detail, h.world, strings.Join(h.log, "\n  "))
}

func (h *history) check(brokenRule, detail string) {
	if brokenRule != "" {
		panic(violation{brokenRule, detail})
	}
}

func (h *history) note(format string, args ...any) {
	if h.verbose {
		h.log = append(h.log, h.now.Format("15:04:05 ")+fmt.Sprintf(format, args...))
	}
}

// start gives the cluster that many servers, which have run for an hour.
func (h *history) start(servers int) {
	h.replicas, h.deployment = max(servers, 1), h.wanted()
	for i := range servers {
		s := h.addServer(string(rune('a' + i%3)))
		s.hasUserData, s.hasNode, s.reportedUp, s.hasNodeRef, s.rejoins = true, true, true, true, h.adopted
		h.join(s, voter)
	}
	for range h.workerCount {
		s := h.addWorker()
		s.hasNode, s.reportedUp, s.hasNodeRef = true, true, true
	}
	h.now = h.now.Add(time.Hour)
	if servers == 0 {
		return
	}
	h.leader, h.initialized, h.marked, h.lastAnswer = h.servers[h.IntN(servers)], true, true, h.now
	for purpose := range kubeconfig + 1 {
		if !h.secrets[purpose].made && (purpose != agentToken || !h.adopted) {
			h.generate(purpose)
		}
	}
	if !h.adopted {
		record := h.facts().NewBirth()
		record.Initialized = true
		h.storeBirth(record)
	}
	h.keepUp()
}

// harmless runs a step that must not cost the quorum, now or when released hosts go.
// After a surprise it may cost the latter, which etcd's own check knows nothing of.
func (h *history) harmless(name string, step func()) {
	guarded := h.initialized && !h.external && !h.restoring()
	kept := guarded && h.keepsQuorum() && !h.surprised
	step()
	if kept && !h.keepsQuorum() {
		h.check("lost the quorum", name)
	}
	h.surprised = h.surprised && (h.pending != nil || h.count(func(s *server) bool { return s.released() || s.removalRequested }) > 0)
}

func (h *history) happen(o occurrence) {
	h.note("%s %s", o.server.name, o.name)
	h.harmless(o.name, func() { o.apply(h.world, o.server) })
}

// strike leaves the pending step as it is.
func (h *history) strike(o occurrence) {
	h.note("FAULT: %s %s", o.server.name, o.name)
	o.apply(h.world, o.server)
	h.surprised = true
}

func (h *history) oneOf(possible []occurrence, do func(occurrence)) {
	if len(possible) > 0 {
		do(possible[h.IntN(len(possible))])
	}
}

// pass lets time go by, which no pending step outlasts.
func (h *history) pass(d time.Duration) {
	h.act()
	for ; h.updatesNodes && d > stepTime; d -= stepTime {
		h.now = h.now.Add(stepTime)
		h.moveNodes()
	}
	h.now = h.now.Add(d)
	h.moveNodes()
}

// round lets all happen that does so by itself, and reconciles once. A wait lasts for the pause.
func (h *history) round(pause time.Duration) decision.Decision {
	h.act()
	for _, o := range h.possible(flapping) {
		h.strike(o)
	}
	for possible := h.possible(progress); len(possible) > 0; possible = h.possible(progress) {
		h.happen(possible[0])
	}
	h.moveWorkers()
	h.finishJob()
	h.carry()
	d := h.decide(glitch{})
	// The marks of an update outlast it.
	if d.Action.Kind != plan.Wait && (d.Action.Kind != plan.Rest || !h.updatesNodes) {
		pause = time.Second
	}
	h.pass(pause)
	return d
}

func (w *world) String() string {
	text := fmt.Sprintf("%+v\n%+v\nalarms %v, obstacles %v", w.site, w.spec, w.alarms, w.obstacles)
	for _, s := range slices.Concat(w.servers, w.workers) {
		text += fmt.Sprintf("\n  %s: %s, %s, config %v, ", s.name, []string{"outside", "learner", "voter", "former"}[s.membership], s.version, s.config)
		flags := map[string]bool{
			"noMachine": !s.hasMachine, "noNode": !s.hasNode, "noNodeRef": !s.hasNodeRef, "rejected": s.rejected, "evicted": s.evicted,
			"deleting": s.deleting, "released": s.released(), "drained": s.drained, "removalRequested": s.removalRequested,
			"dead": s.dead, "cutOff": s.cutOff, "crashed": s.crashed, "away": s.isAway(), "stopped": s.k3s.stopped, "exempt": s.isExempt(), "overwritten": s.overwritten,
		}
		maps.DeleteFunc(flags, func(_ string, set bool) bool { return !set })
		text += fmt.Sprint(slices.Sorted(maps.Keys(flags)))
	}
	return text
}
