package decision

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/probe"
	"github.com/kthrees/cluster-api-k3s/internal/update"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

func knownWorker(name string) Worker {
	longAgo := tuesdayNoon.Add(-100 * plan.Day)
	return Worker{Name: name, Created: longAgo, AliveSince: longAgo, Expiry: tuesdayNoon.Add(200 * plan.Day)}
}

// readingsOver gives the minutes at which each worker is read, if a reading gives that expiry.
func readingsOver(period time.Duration, record update.Record, expiry time.Time, workers ...Worker) map[string][]int {
	d, f := Decision{State: plan.State{APIAnswers: true}}, Facts{Updates: update.Facts{Record: record}}
	readings, minutes := probe.Readings{Since: tuesdayNoon}, map[string][]int{}
	for minute := range int(period.Minutes()) {
		f.Now = tuesdayNoon.Add(time.Duration(minute) * time.Minute)
		for _, w := range d.WorkersToRead(&f, workers, readings) {
			readings, minutes[w.Name] = readings.With(w.Name, f.Now, expiry), append(minutes[w.Name], minute)
		}
	}
	return minutes
}

func TestWhenAWorkerIsRead(t *testing.T) {
	restarted := func(after time.Duration) update.Record {
		return update.Record{Nodes: map[string]update.Held{"w": {RestartedAt: tuesdayNoon.Add(after)}}}
	}
	unknown := func(w *Worker) { w.Estimated = true }
	for name, c := range map[string]struct {
		edit   func(*Worker)
		record update.Record
		fails  bool
		want   []int
	}{
		"known":                      {},
		"unknown":                    {edit: unknown, want: []int{0}},
		"unknown and silent":         {edit: func(w *Worker) { w.Estimated, w.AliveSince = true, time.Time{} }},
		"unreadable":                 {edit: unknown, fails: true, want: []int{0, 1, 3, 7, 15}},
		"restarted by us":            {record: restarted(5 * time.Minute), want: []int{5}},
		"restarted long ago":         {record: restarted(-2 * plan.Day)},
		"restarting":                 {edit: unknown, record: update.Record{Current: &update.Update{Machine: "w", Phase: update.Applying}}},
		"back, and far from renewal": {edit: func(w *Worker) { w.AliveSince = tuesdayNoon }},
		"back, and due":              {edit: func(w *Worker) { w.AliveSince, w.Expiry = tuesdayNoon, tuesdayNoon.Add(plan.Day) }, want: []int{0}},
	} {
		t.Run(name, func(t *testing.T) {
			w := knownWorker("w")
			if c.edit != nil {
				c.edit(&w)
			}
			expiry := w.Expiry
			if c.fails {
				expiry = time.Time{}
			}
			NewWithT(t).Expect(readingsOver(20*time.Minute, c.record, expiry, w)["w"]).To(Equal(c.want))
		})
	}
}

func TestManyWorkersAreReadOnceADayAndFewAtATime(t *testing.T) {
	g := NewWithT(t)
	var known, unknown []Worker
	for i := range 50 {
		w := knownWorker(fmt.Sprint("w", i))
		known = append(known, w)
		w.Estimated = true
		unknown = append(unknown, w)
	}
	g.Expect(readingsOver(2*plan.Day+time.Minute, update.Record{}, tuesdayNoon, known...)).To(And(HaveLen(50), HaveEach(HaveLen(2))))
	g.Expect(len(readingsOver(time.Hour, update.Record{}, tuesdayNoon, known...))).To(BeNumerically("<", 10))
	record := update.Record{Nodes: map[string]update.Held{"w49": {RestartedAt: tuesdayNoon}}}
	g.Expect(readingsOver(time.Minute, record, tuesdayNoon, unknown...)).To(And(HaveLen(parallelReadings), HaveKey("w49")))
}

func TestARenewalThatWouldComeTooLate(t *testing.T) {
	hold := &controlplanev1.Maintenance{Hold: new(true)}
	sundays := &controlplanev1.Maintenance{Windows: []controlplanev1.MaintenanceWindow{{Days: []string{"Sunday"}, Start: "02:00", End: "04:00"}}}
	for name, c := range map[string]struct {
		schedule *controlplanev1.Maintenance
		daysLeft int
		says     string
	}{
		"no schedule":             {nil, 1, ""},
		"a hold long before":      {hold, 200, ""},
		"a hold shortly before":   {hold, 100, "hold is lifted"},
		"a hold while it is due":  {hold, 10, "hold is lifted"},
		"a window in time":        {sundays, 20, ""},
		"a window that is late":   {sundays, 10, "opens before 2030-01-06T02:00:00Z"},
		"an unreadable time zone": {&controlplanev1.Maintenance{TimeZone: "Nowhere"}, 100, "timeZone"},
	} {
		t.Run(name, func(t *testing.T) {
			g, why := NewWithT(t), RenewalBlocked(c.schedule, "w", tuesdayNoon.AddDate(0, 0, c.daysLeft), tuesdayNoon)
			if c.says == "" {
				g.Expect(why).To(BeNil())
			} else {
				g.Expect(why).To(HaveField("Message", And(ContainSubstring("Machine w"), ContainSubstring(c.says))))
			}
		})
	}
}
