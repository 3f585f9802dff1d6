package plan

import "slices"

// mayBootAnother reports whether a missing server may be created although others have not joined yet.
// Their hosts then boot together. The joins still take turns, since etcd admits one learner at a time.
func (s *State) mayBootAnother() bool {
	// A spec that no server runs yet is tried on one host first.
	if len(s.Machines) >= s.Spec.Replicas || s.CannotBoot != nil || slices.ContainsFunc(s.Machines, Machine.outdated) {
		return false
	}
	joined := *s
	joined.Machines = filter(s.Machines, func(m Machine) bool { return !s.isBooting(m) })
	voters, _ := s.Voters()
	return len(s.Machines)-len(joined.Machines) < mostBooting(voters) && joined.cannotChange("") == nil
}

// mostBooting leaves today's voters a quorum, should all the new servers join and then fail.
// No number does that for a single voter, so each of its new servers has a trial run instead.
func mostBooting(voters int) int {
	if voters == 1 {
		return 2
	}
	return voters - 1
}

// isBooting leaves out a remediation's replacement. Only one Machine can carry the count of retries, so it boots alone.
func (s *State) isBooting(m Machine) bool {
	isNew := s.MemberOf(m.Name) == nil && m.Node == "" && s.Now.Before(m.Created.Add(joinGrace))
	return isNew && !m.Rejected && !m.Evicted && m.Replaces == nil
}
