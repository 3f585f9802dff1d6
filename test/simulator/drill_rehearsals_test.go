package simulator

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
)

var (
	everyPoint = flag.Bool("every-point", false, "strike each drill with each mishap alone at each point")
	pairs      = flag.Int("pairs", 8, "how many runs of each drill have two mishaps at once")
)

const (
	// recurrence is how many points lie between two strikes of a mishap that recurs, and so how many runs cover them all.
	recurrence = 5
	// samples is at how many points any other mishap strikes. The seed chooses them.
	samples = 3
)

// rehearsal is an exercise with its mishaps.
type rehearsal struct {
	*exercise
	seed uint64
	// mishaps strike together at each of the points.
	mishaps []*mishap
	at      []point
}

func (r rehearsal) String() string {
	return fmt.Sprintf("%s, with [%s] at %.200s", r.name, r.mishapNames(), fmt.Sprint(r.at))
}

func (r rehearsal) mishapNames() string {
	var names []string
	for _, m := range r.mishaps {
		names = append(names, m.name)
	}
	return strings.Join(names, "; ")
}

// play asks a second time if a mishap has ended the first request. That one must succeed.
func (r rehearsal) play(h *history) *drill {
	h.site = r.site
	d := newDrill(h, r.servers)
	d.leader = d.servers[0] // So that all runs come to the same points.
	d.strikes = map[point][]*mishap{}
	for _, p := range r.at {
		d.strikes[p] = r.mishaps
	}
	if r.setUp != nil {
		r.setUp(d)
	}
	for tries := 0; ; tries++ {
		if r.kind != "" {
			d.askFor(r.kind)
		}
		d.untilRest()
		d.strikes = nil
		if (r.isDone == nil && d.succeeded[r.kind]) || (r.isDone != nil && r.isDone(d)) {
			break
		}
		d.expect(tries == 0 && r.kind != "" && slices.ContainsFunc(r.mishaps, func(m *mishap) bool { return !m.harmless }), "failed at an operation that nothing stood against")
	}
	d.expect(isWhole(d) && !slices.ContainsFunc(d.workers, func(s *server) bool { return !s.up() || !s.hasNode }), "came to rest with a node missing")
	return d
}

// rehearse plays the exercise once to find its points, and then with its mishaps. It gives the number of points.
func (e *exercise) rehearse(reached map[string]int, report func(rehearsal, *violation)) int {
	random := newHistory(*firstSeed)
	var last *drill
	play := func(at []point, mishaps ...*mishap) bool {
		r := rehearsal{exercise: e, seed: random.Uint64(), mishaps: mishaps, at: at}
		h := newHistory(r.seed)
		h.reached = reached
		reached["runs"]++
		v := h.play(func(h *history) { last = r.play(h) })
		if v != nil {
			report(r, v)
		}
		return v == nil
	}
	if !play(nil) {
		return 0
	}
	points := distinct(last.points)
	for _, a := range e.aims {
		i := slices.IndexFunc(points, func(p point) bool { return p.step == a.step && strings.Contains(p.moment, a.moment) })
		play(points[i:i+1], a.mishaps...)
	}
	for _, m := range e.mishaps {
		for _, at := range m.spread(points, random) {
			play(at, m)
		}
	}
	// Only the record tells that a new node must not pin the CA, so its loss strikes alone.
	paired := slices.DeleteFunc(slices.Clone(e.mishaps), func(m *mishap) bool { return m == ledgerIsLost })
	for i := 0; i < *pairs && len(paired) > 1; i++ {
		play([]point{points[random.IntN(len(points))]}, paired[random.IntN(len(paired))], paired[random.IntN(len(paired))])
	}
	return len(points)
}

// spread gives the points at which a mishap strikes in each of its runs.
func (m *mishap) spread(points []point, random *history) (sets [][]point) {
	switch {
	case *everyPoint:
		return slices.Collect(slices.Chunk(points, 1))
	case m.recurs:
		sets = make([][]point, recurrence)
		for i, p := range points {
			sets[i%recurrence] = append(sets[i%recurrence], p)
		}
	default:
		for part := range slices.Chunk(points, (len(points)+samples-1)/samples) {
			sets = append(sets, []point{part[random.IntN(len(part))]})
		}
	}
	return sets
}

func distinct(points []point) []point {
	seen := map[point]bool{}
	return slices.DeleteFunc(points, func(p point) bool {
		was := seen[p]
		seen[p] = true
		return was
	})
}

// lastLines keeps a failure readable, since a drill that never ends has a long log.
func lastLines(text string) string {
	head, log, _ := strings.Cut(text, "\nafter:\n")
	lines := strings.Split(log, "\n")
	return head + "\nafter:\n" + strings.Join(lines[max(0, len(lines)-60):], "\n")
}

func TestDrills(t *testing.T) {
	for _, e := range exercises {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			reached, reported := map[string]int{}, map[string]bool{}
			points := e.rehearse(reached, func(r rehearsal, v *violation) {
				if key := v.rule + r.mishapNames(); !reported[key] {
					reported[key] = true
					t.Errorf("with -seed=%d, %s:\n%s", *firstSeed, r, lastLines(replay(r.seed, func(h *history) { r.play(h) })))
				}
			})
			for _, outcome := range e.reaches {
				if reached[outcome] == 0 {
					t.Errorf("no run reached %q", outcome)
				}
			}
			t.Logf("%d points, %d runs, %d strikes, %d reconciles", points, reached["runs"], reached["strikes"], reached["reconciles"])
		})
	}
}
