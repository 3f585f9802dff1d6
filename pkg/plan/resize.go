package plan

import (
	"cmp"
	"slices"
	"strings"
)

// resize takes one step of a rollout or of scaling. No Machine is being deleted.
func (s *State) resize() (Action, bool) {
	have, want := len(s.Machines), s.Spec.Replicas
	outdated := filter(s.Machines, Machine.outdated)
	switch {
	case have < want:
		return s.scaleUp(Because(ScalingUpReason, "Creating server %d of %d", have+1, want)), true
	case have == want && s.Deferral != nil:
	case len(outdated) > 0 && have < want+s.Spec.MaxSurge:
		return s.scaleUp(Because(RollingOutReason, "Creating a server to replace one of %d that are outdated", len(outdated))), true
	case len(outdated) > 0 || have > want:
		return s.scaleDown(), true
	}
	return Action{}, false
}

func (s *State) scaleUp(why *Why) Action {
	obstacle := s.CannotCreate
	if s.HasEtcd() && !s.mayBootAnother() {
		obstacle = cmp.Or(obstacle, s.cannotChange(""))
	}
	if obstacle != nil {
		return wait(obstacle)
	}
	voters, _ := s.Voters()
	return s.createMachine(why, voters == 1)
}

// createMachine makes a server from the spec or, while an upgrade is held, like one that runs.
func (s *State) createMachine(why *Why, trialRun bool) Action {
	action := Action{Kind: CreateMachine, FailureDomain: s.emptiestFailureDomain(), TrialRun: trialRun, Why: *why}
	if s.Hold == nil {
		if s.Deferral != nil && s.Deferral.Like != "" {
			action.Like, action.Message = s.Deferral.Like, action.Message+", like Machine "+s.Deferral.Like+", since the upgrade has not begun"
		}
		return action
	}
	if action.Like = s.Hold.Like; action.Like == "" {
		return wait(&s.Hold.Why)
	}
	action.Message += ", like Machine " + action.Like + ", since the upgrade is held"
	return action
}

func (s *State) scaleDown() Action {
	candidate := s.selectForDeletion()
	if why := cmp.Or(s.cannotDelete(candidate), s.cannotSpare(candidate)); why != nil {
		return wait(why)
	}
	if candidate.outdated() {
		return replaceOutdated(candidate)
	}
	return Action{Kind: DeleteMachine, Machine: candidate.Name,
		Why: *Because(ScalingDownReason, "Deleting Machine %s, one of %d where %d are wanted", candidate.Name, len(s.Machines), s.Spec.Replicas)}
}

// cannotSpare halts the rollout of a broken spec: no server goes until the new ones work.
func (s *State) cannotSpare(candidate Machine) *Why {
	if why := cmp.Or(s.CannotCreate, s.CannotBoot); why != nil && len(s.Machines) <= s.Spec.Replicas {
		return why
	}
	if candidate.upToDate() && !s.Serves(candidate) {
		return nil
	}
	// Where no old Node is Ready either, as before a CNI is installed, Ready is not asked of the new ones.
	needReady := candidate.Ready || slices.ContainsFunc(s.Machines, func(m Machine) bool { return m.outdated() && m.Ready })
	for _, m := range filter(s.Machines, Machine.upToDate) {
		switch {
		case m.Name == candidate.Name:
		case !s.Serves(m):
			return s.Unsteady("")
		case m.Node == "" || (needReady && !m.Ready):
			return Awaiting(WaitingForServerReason, "Machine %s must be Ready before another server is removed%s", m.Name, m.progress())
		}
	}
	return nil
}

// deleteFailedJoin deletes an outdated Machine that never came to serve, as after a broken spec was corrected.
// It needs no successor first, and may be what keeps one from joining.
func (s *State) deleteFailedJoin() (Action, bool) {
	for i, m := range s.Machines {
		reverted := slices.ContainsFunc(s.Machines[:i], Machine.upToDate)
		neverServed := s.MemberOf(m.Name) == nil || m.Node == "" || reverted
		if m.outdated() && !m.Deleting && !s.Serves(m) && neverServed && s.cannotDelete(m) == nil {
			return replaceOutdated(m), true
		}
	}
	return Action{}, false
}

func replaceOutdated(m Machine) Action {
	return Action{Kind: DeleteMachine, Machine: m.Name,
		Why: *Because(RollingOutReason, "Deleting Machine %s: %s", m.Name, strings.Join(m.Outdated, "; "))}
}

// selectForDeletion prefers, in order: a user's choice, an outdated Machine, one that does not work,
// one in a failure domain that is gone or crowded, and the oldest.
func (s *State) selectForDeletion() Machine {
	first := func(a, b bool) int {
		rank := map[bool]int{true: 0, false: 1}
		return cmp.Compare(rank[a], rank[b])
	}
	misplaced := func(m Machine) bool { return !slices.Contains(s.FailureDomains, m.FailureDomain) }
	return slices.MinFunc(s.Machines, func(a, b Machine) int {
		return cmp.Or(
			first(a.Chosen, b.Chosen),
			first(a.outdated(), b.outdated()),
			first(!s.Serves(a), !s.Serves(b)),
			first(!a.Ready, !b.Ready),
			first(misplaced(a), misplaced(b)),
			cmp.Compare(inDomain(s.Machines, b.FailureDomain), inDomain(s.Machines, a.FailureDomain)),
		)
	})
}

// emptiestFailureDomain counts first the Machines that will stay, so that a rollout ends evenly spread.
func (s *State) emptiestFailureDomain() string {
	if len(s.FailureDomains) == 0 {
		return ""
	}
	staying := filter(s.Machines, func(m Machine) bool { return m.upToDate() && !m.Deleting })
	return slices.MinFunc(s.FailureDomains, func(a, b string) int {
		return cmp.Or(
			cmp.Compare(inDomain(staying, a), inDomain(staying, b)),
			cmp.Compare(inDomain(s.Machines, a), inDomain(s.Machines, b)),
			cmp.Compare(a, b),
		)
	})
}

func inDomain(machines []Machine, domain string) int {
	return len(filter(machines, func(m Machine) bool { return m.FailureDomain == domain }))
}
