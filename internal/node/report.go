package node

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/internal/node/cause"
	"github.com/kthrees/cluster-api-k3s/internal/node/service"
)

const (
	// steadyTime is how long one process of k3s must serve before its earlier exits are forgotten.
	steadyTime = 20 * time.Second
	// longestGap is how far apart two reports may be for a new process to count as an exit.
	longestGap = 3 * time.Minute
	// recentLines cover the start of a server, and the end of the one before.
	recentLines = 2500
)

// Reporter tells how a node stands. It sees k3s only when it is asked, so it costs nothing at rest.
type Reporter struct {
	// pid is the process that was last seen, since that time. counted is true once its exit has been.
	pid         int
	since, seen time.Time
	counted     bool
	exits       int
}

// Report is for one goroutine.
func (r *Reporter) Report(ctx context.Context, i Installation, now time.Time) link.Report {
	var report link.Report
	// Each line is the step, its state, and what has gone wrong.
	last, _ := service.LastLines(i.onHost(link.BootLogPath), 1)
	if fields := append(strings.SplitN(strings.TrimSpace(last), " ", 3), ""); len(fields) > 2 {
		report.Step, report.State, report.Problem = fields[0], link.BootState(fields[1]), fields[2]
	}
	if i.HasService() {
		status, _ := i.Services.Status(i.k3s.Name)
		report.Serves = !status.Exited && i.Serves(ctx)
		if report.Exits = r.countExits(status, report.Serves, now); report.Exits > 0 || !report.Serves {
			report.Cause, report.Refused = i.cause(status, report.Exits)
		}
	}
	secrets := i.secretsOnHost(i.k3s)
	return report.Cleaned(func(text string, limit int) string { return cause.Redact(text, secrets, limit) })
}

func (r *Reporter) countExits(status service.Status, serves bool, now time.Time) int {
	if now.Sub(r.seen) > longestGap {
		*r = Reporter{}
	}
	if r.seen = now; status.PID != r.pid && status.PID != 0 {
		if r.pid != 0 && !r.counted {
			r.exits++
		}
		r.pid, r.since, r.counted = status.PID, now, false
	}
	switch {
	case status.Exited && r.pid != 0 && !r.counted:
		r.exits, r.counted = r.exits+1, true
	case serves && now.Sub(r.since) >= steadyTime:
		r.exits = 0
	}
	return r.exits
}

func (i Installation) cause(status service.Status, exits int) (line string, refused bool) {
	log, _ := i.Services.Tail(i.k3s.Name, recentLines)
	runs := 2
	if status.Exited {
		runs = 1
	} else if line, refused = cause.WaitingLine(log); refused || exits == 0 {
		return line, refused
	}
	return cmp.Or(cause.FatalLine(cause.LastRuns(log, runs)), line), false
}
