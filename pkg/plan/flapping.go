package plan

import (
	"slices"
	"time"
)

// newcomerTime is how long after it has joined a server that has a Node is still on probation.
const newcomerTime = 10 * time.Minute

// isNewcomer reports whether a voter belongs to the newest Machine that votes, and has joined lately or never registered a Node.
func (s *State) isNewcomer(member Member) bool {
	voting := filter(s.Machines, func(m Machine) bool {
		member := s.MemberOf(m.Name)
		return member != nil && member.votes()
	})
	if len(voting) == 0 || voting[len(voting)-1].Name != member.Machine {
		return false
	}
	m := voting[len(voting)-1]
	return (m.Node == "" && member.Node == "") || s.Now.Before(m.Created.Add(newcomerTime)) || s.Now.Before(member.History.Joined.Add(newcomerTime))
}

// flaps reports whether a newcomer keeps dropping out. One drop is allowed, since postK3sCommands may reboot the host.
// With two voters a drop costs the quorum, so a probe may see only the election that follows it.
func (s *State) flaps(member Member) bool {
	drops, allowed := member.History.Drops, 1
	if voters, _ := s.Voters(); voters == 2 {
		if !slices.ContainsFunc(s.Etcd.Members, func(other Member) bool { return other.ID != member.ID && other.History.Drops > 0 }) {
			drops = max(drops, member.History.Elections)
		}
		// A server that has not even registered its Node is not rebooting after a good boot.
		if member.Node == "" {
			allowed = 0
		}
	}
	return drops > allowed && s.isNewcomer(member)
}

// evictFlapping removes a newcomer that flaps, without waiting for its Machine to be deleted or drained: with two voters,
// a member can be removed only in the moments when both run. The Machine stays, since a replacement would do the same.
func (s *State) evictFlapping() (Action, bool) {
	for _, m := range s.Machines {
		member := s.MemberOf(m.Name)
		if member == nil || member.Learner || m.Busy || (!m.Evicted && !s.flaps(*member)) {
			continue
		}
		// The voters that stay must be ones that have shown that they work.
		if !slices.ContainsFunc(s.stayingVoters(*member), func(other Member) bool { return other.Node != "" }) {
			continue
		}
		if action := s.remove(m, *member); action.Kind != Wait {
			action.Evicts, action.Message = true, action.Message+", since it keeps dropping out"
			return action, true
		}
	}
	return Action{}, false
}
