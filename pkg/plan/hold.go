package plan

import "slices"

// decideUnderHold counts no Machine as outdated, since none could be replaced by a better one.
// If that leaves nothing to do, it asks what would happen without the hold, to tell whether the hold is the cause.
func decideUnderHold(s State) Action {
	unheld := s
	unheld.Hold = nil
	s.Machines = slices.Clone(s.Machines)
	for i := range s.Machines {
		s.Machines[i].Outdated = nil
	}
	action := s.decide()
	if action.Changes() {
		return action
	}
	otherwise := unheld.decide()
	action.Held = otherwise.Changes()
	// A hold that ends by itself would hide what else the upgrade waits for.
	if !action.Held && s.Hold.Expected {
		return otherwise
	}
	return action
}
