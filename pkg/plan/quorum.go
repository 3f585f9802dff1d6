package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
)

// Quorum is how many of that many voters must agree.
func Quorum(voters int) int { return voters/2 + 1 }

// Voters counts etcd's voters, and those of them that are healthy.
func (s *State) Voters() (all, healthy int) {
	return len(filter(s.Etcd.Members, Member.votes)), len(filter(s.Etcd.Members, Member.serves))
}

// stayingVoters gives the healthy voters, other than this one, whose hosts will stay.
// An unmatched member may run on the host of a released Machine that seems to have no member.
func (s *State) stayingVoters(except Member) []Member {
	unmatchedMayGo := slices.ContainsFunc(s.Machines, func(m Machine) bool { return m.released() && s.MemberOf(m.Name) == nil })
	return filter(s.Etcd.Members, func(m Member) bool {
		goes := unmatchedMayGo
		if machine := s.Machine(m.Machine); machine != nil {
			goes = machine.released()
		}
		return m.ID != except.ID && m.serves() && !goes
	})
}

// cannotRemove judges etcd as it would be without a member.
func (s *State) cannotRemove(member Member) *Why {
	// k3s is asked by a write to a Node. Only a member without one can go by etcd's own API, where that shows us its alarms.
	if why := s.RefusesWrites(); why != nil && s.Etcd.Indirect && (member.Node != "" || len(s.Etcd.Alarms) == 0) {
		return why
	}
	if member.Learner {
		return nil
	}
	voters, _ := s.Voters()
	if voters == 1 {
		return Because(OnlyServerReason, "Member %s is etcd's only voter, and its data would be lost. Repair its host, or scale up first", member)
	}
	if left := len(s.stayingVoters(member)); left < Quorum(voters-1) {
		why := Because(QuorumAtRiskReason, "Without member %s, %d of %d voters would be healthy and etcd needs %d", member, left, voters-1, Quorum(voters-1))
		if down := filter(s.Etcd.Members, func(m Member) bool { return m.votes() && !m.serves() && m.ID != member.ID }); len(down) > 0 {
			why.Message += fmt.Sprintf(". The unhealthy servers must come back first: %v", down)
		}
		return why
	}
	if learners := filter(s.Etcd.Members, func(m Member) bool { return m.Learner }); len(learners) > 0 {
		return Awaiting(WaitingForServerReason, "Member %s is joining etcd, and only one change runs at a time", learners[0])
	}
	// A member that k3s has yet to remove still counts as a voter above. Only one that is down may be removed meanwhile,
	// since etcd may refuse the first removal until it is gone.
	if pending := filter(s.Etcd.Members, func(m Member) bool { return m.RemovalRequested && m.ID != member.ID }); len(pending) > 0 && member.serves() {
		return removalPending(pending[0])
	}
	return nil
}

// cannotDelete says why we may not delete a Machine of our own accord.
func (s *State) cannotDelete(m Machine) *Why {
	member := s.MemberOf(m.Name)
	switch {
	case m.Busy:
		return busy(m)
	case s.DatastoreKind() == k3sconfig.SQLite:
		return s.holdsOnlyCopy(m)
	case s.DatastoreKind() == k3sconfig.External:
		return s.lastServer(m)
	case member == nil:
		if unmatched := s.liveUnmatchedMembers(); len(unmatched) > 0 {
			return s.unknownMember(unmatched[0])
		}
		return nil
	case member.Learner || member.Health == Unhealthy:
		return s.cannotRemove(*member)
	case member.Health == Unknown:
		return s.Unsteady("")
	}
	return cmp.Or(s.cannotChange(m.Name), s.cannotRemove(*member))
}

// cannotChange says why no healthy voter may be added or taken now. It overlooks the named Machine.
func (s *State) cannotChange(except string) *Why {
	for _, m := range s.Machines {
		switch {
		case m.Name == except:
		case m.Busy:
			return busy(m)
		case m.Deleting && len(s.Machines) > 1:
			return Awaiting(WaitingForServerReason, "Machine %s is being deleted, and only one change runs at a time", m.Name)
		}
	}
	return s.Unsteady(except)
}

func busy(m Machine) *Why {
	return Awaiting(WaitingForServerReason, "Machine %s is being updated in place", m.Name)
}
