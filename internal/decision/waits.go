package decision

import (
	"slices"
	"strings"

	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// These cut short two of k3s's own waits. Each does only what k3s would do a little later.

// learnerToPromote gives a new server's member while nothing else goes on, or nil.
// k3s asks etcd to promote any learner, but only every 15 seconds. etcd refuses until the learner has caught up.
func (d *Decision) learnerToPromote(f *Facts) *plan.Member {
	s := &d.State
	voters, healthy := s.Voters()
	if s.Frozen != nil || s.Etcd.Indirect || healthy < voters || s.RefusesWrites() != nil || d.Restoring || f.Procedures.Record.Running() != nil ||
		slices.ContainsFunc(s.Machines, func(m plan.Machine) bool { return m.Deleting || m.Busy || m.Rejected || m.Evicted }) {
		return nil
	}
	// A member has no name until it has started.
	if i := slices.IndexFunc(s.Etcd.Members, func(m plan.Member) bool { return m.Learner && m.Name != "" && m.Machine != "" }); i >= 0 {
		return &s.Etcd.Members[i]
	}
	return nil
}

// StaleLeaseHolders gives the host names under which a server that has left etcd may still hold k3s's Leases.
// Its API server has gone with its member, so it can neither use them nor give them up.
func (d *Decision) StaleLeaseHolders(machine string) []string {
	s := &d.State
	m := s.Machine(machine)
	// An unmatched member may be this server's.
	if m == nil || m.Node == "" || len(s.Etcd.Members) == 0 ||
		slices.ContainsFunc(s.Etcd.Members, func(member plan.Member) bool { return member.Machine == machine || member.Machine == "" }) {
		return nil
	}
	namesOf := func(m plan.Machine) []string { return append([]string{m.Node}, m.HostNames...) }
	return slices.DeleteFunc(namesOf(*m), func(name string) bool {
		return name == "" || slices.ContainsFunc(s.Machines, func(other plan.Machine) bool {
			return other.Name != machine && slices.ContainsFunc(namesOf(other), func(theirs string) bool { return strings.EqualFold(theirs, name) })
		})
	})
}
