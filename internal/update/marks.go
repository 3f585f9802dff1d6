package update

import (
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/nodechange"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
)

// exemptionGrace gives Cluster API time to see that a node is back, and kubelets time to find their only server again.
const exemptionGrace = 2 * time.Minute

// Marks are the annotations by which Cluster API knows of an update.
type Marks struct {
	// Exempt takes the Machine out of every MachineHealthCheck.
	Exempt bool
	// Updating is for servers only. On a worker, its MachineSet would wait for a hook.
	Updating bool
}

// exempts names the Machine that may fall silent. While the only server is away, so does every kubelet.
func (u *Update) exempts() string {
	if u.Alone && u.Restarts {
		return everyMachine
	}
	return u.Machine
}

// WrongMarks gives, by name, the marks of the Machines that have others now.
func (f *Facts) WrongMarks(now time.Time) map[string]Marks {
	wrong, r := map[string]Marks{}, f.Record
	for _, m := range f.Machines {
		wanted := Marks{Exempt: f.ExemptAll || now.Before(r.ExemptUntil[m.Name]) || now.Before(r.ExemptUntil[everyMachine])}
		if u := r.Current; u != nil && (u.Phase == Preparing || (u.Phase == Applying && now.Before(u.Deadline))) {
			wanted.Exempt = wanted.Exempt || u.exempts() == m.Name || u.exempts() == everyMachine
			wanted.Updating = m.Server && u.Machine == m.Name
		}
		if wanted.Exempt = wanted.Exempt && !m.UserExempt; wanted != m.Marks {
			wrong[m.Name] = wanted
		}
	}
	return wrong
}

// NextExpiry gives the time at which a mark is next due to go, or zero.
func (r Record) NextExpiry(now time.Time) (next time.Time) {
	for _, until := range r.ExemptUntil {
		if until.After(now) && (next.IsZero() || until.Before(next)) {
			next = until
		}
	}
	return next
}

// StaleObjects gives, by name, what the updated nodes hold whose Machine or KThreesConfig says something else.
// A worker's objects are Cluster API's to write, until the node holds what that wants.
func (f *Facts) StaleObjects(network k3sconfig.Network) map[string]nodechange.Revision {
	stale, node := map[string]nodechange.Revision{}, nodechange.Node{Cluster: k3sconfig.Cluster{Network: network}}
	for _, m := range f.Machines {
		held, _ := f.Record.HeldBy(m.Name)
		ours := m.Server || (!m.Overwritten && m.Wanted != nil && node.SameSpec(held, m.Wanted.Revision))
		if ours && !m.Deleting && f.Record.Nodes[m.Name].Updated && !node.SameSpec(m.Objects, held) {
			stale[m.Name] = held
		}
	}
	return stale
}
