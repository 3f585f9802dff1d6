// Package maintenance says whether work on a node may begin now, and if not, when. It is pure.
package maintenance

import (
	"fmt"
	"slices"
	"time"
	_ "time/tzdata" // The managers' images hold no time zones.

	"k8s.io/utils/ptr"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// docs/conditions.md explains each.
const (
	WaitingForWindowReason = "WaitingForWindow"
	OnHoldReason           = "OnHold"
)

// Problem is a field of rollout.maintenance that cannot be read.
type Problem struct{ Field, Message string }

// Deferral is why no work may begin.
type Deferral struct {
	plan.Why
	// Until is when the next window opens. It is zero if only an edit ends the wait.
	Until time.Time
}

type window struct {
	days       []string
	start, end time.Time
}

// Check lists all that is wrong with a schedule.
func Check(given *controlplanev1.Maintenance) []Problem {
	_, _, problems := parse(given)
	return problems
}

func parse(given *controlplanev1.Maintenance) (zone *time.Location, windows []window, problems []Problem) {
	zone, err := time.LoadLocation(given.TimeZone)
	if err != nil || zone == time.Local {
		problems = append(problems, Problem{"timeZone", fmt.Sprintf("%q is not a time zone; write its IANA name, such as Europe/Oslo", given.TimeZone)})
	}
	for i, w := range given.Windows {
		timeOfDay := func(field, text string) time.Time {
			parsed, err := time.Parse("15:04", text)
			if err != nil {
				problems = append(problems, Problem{fmt.Sprintf("windows[%d].%s", i, field), fmt.Sprintf(`%q is not a time of day; write one from "00:00" to "23:59"`, text)})
			}
			return parsed
		}
		windows = append(windows, window{w.Days, timeOfDay("start", w.Start), timeOfDay("end", w.End)})
	}
	return zone, windows, problems
}

// Defer says why no work may begin now, or gives nil. A schedule that cannot be read allows none.
func Defer(given *controlplanev1.Maintenance, now time.Time) *Deferral {
	if given == nil {
		return nil
	}
	zone, windows, problems := parse(given)
	switch {
	case ptr.Deref(given.Hold, false):
		return &Deferral{Why: *plan.Awaiting(OnHoldReason, "Work on the nodes starts when spec.rollout.maintenance.hold is lifted")}
	case len(problems) > 0:
		return &Deferral{Why: *plan.Because(plan.InvalidSpecReason, "spec.rollout.maintenance.%s: %s", problems[0].Field, problems[0].Message)}
	case len(windows) == 0:
		return nil
	}
	opens := nextOpening(windows, now.In(zone))
	if !opens.After(now) {
		return nil
	}
	return &Deferral{Until: opens, Why: *plan.Awaiting(WaitingForWindowReason,
		"Work on the nodes starts in the next maintenance window, on %s (%s)", opens.Format("Monday 2006-01-02 at 15:04"), zone)}
}

// nextOpening gives the earliest start of a window that has not closed. It looks two weeks ahead,
// since a window that lies within the hour which summer time skips does not open that week.
func nextOpening(windows []window, now time.Time) (earliest time.Time) {
	year, month, today := now.Date()
	for day := today - 1; day <= today+14; day++ {
		weekday := time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Weekday().String()
		for _, w := range windows {
			lastDay := day
			if !w.end.After(w.start) {
				lastDay++
			}
			start := time.Date(year, month, day, w.start.Hour(), w.start.Minute(), 0, 0, now.Location())
			end := time.Date(year, month, lastDay, w.end.Hour(), w.end.Minute(), 0, 0, now.Location())
			opensThatDay := len(w.days) == 0 || slices.Contains(w.days, weekday)
			if opensThatDay && end.After(start) && end.After(now) && (earliest.IsZero() || start.Before(earliest)) {
				earliest = start
			}
		}
	}
	return earliest
}
