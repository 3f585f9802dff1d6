package probe

import (
	"slices"
	"time"

	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// longestGap is how far apart two probes may be for a fault to count as unbroken. A faulty cluster is probed at least twice as often.
const longestGap = 3 * time.Minute

// History is what the probes of one cluster have shown. It is kept in memory only: after a restart, evidence is gathered anew.
type History struct {
	silent, answersWithoutMachines streak
	// voters is nil until a probe has read the members.
	voters map[uint64]*voter
	term   uint64

	defragmentations []Defragmentation
}

// streak is a series of probes that found the same.
type streak struct{ first, last time.Time }

// extend adds a probe, or ends the streak if the probe found otherwise. It gives the streak's length.
func (s *streak) extend(holds bool, at time.Time) time.Duration {
	switch {
	case !holds:
		*s = streak{}
	case s.last.IsZero() || at.Sub(s.last) > longestGap:
		*s = streak{at, at}
	default:
		s.last = at
	}
	return s.last.Sub(s.first)
}

type voter struct {
	plan.MemberHistory
	health plan.Health
	streak streak
}

// Add takes the newest Result, and gives it back with what it shows together with the earlier ones.
func (h *History) Add(result Result) Result {
	h.excuseDefragmentation(result.Started)
	at, etcd := result.Finished, &result.Etcd
	answers := result.NodesUnreadable == nil || etcd.Outage != plan.NoAnswer
	// A cluster that lists its members, or refuses our credentials, is alive.
	silent := result.NodesUnreadable != nil && len(etcd.Members) == 0 && etcd.Outage != plan.Unauthorized
	result.SilentFor = h.silent.extend(silent && !result.OutOfReach(), at)
	result.AnswersWithoutMachinesFor = h.answersWithoutMachines.extend(answers && !result.HadMachines, at)
	if etcd.Unreadable != nil {
		h.addOutage(result.Leaderless)
		return result
	}

	h.followMembership(etcd.Members, at)
	elected := h.term != 0 && result.Term > h.term
	h.term = max(h.term, result.Term)
	etcd.Members = slices.Clone(etcd.Members)
	for i, member := range etcd.Members {
		if v := h.voters[member.ID]; v != nil {
			// The list was read through the quorum, so of two voters both ran, and a silent one was only slow.
			if v.health == plan.Healthy && member.Health == plan.Unhealthy && (len(h.voters) > 2 || etcd.Indirect) {
				v.Drops++
			}
			v.see(member.Health, elected, at)
			etcd.Members[i].History = v.MemberHistory
		}
	}
	return result
}

// LeaderMoved says that the next election is one that we asked for.
func (h *History) LeaderMoved() { h.term = 0 }

// addOutage blames a voter only on evidence: of two, one answered that it had no leader, and the other did not answer.
func (h *History) addOutage(leaderless []uint64) {
	oneIsLeft := len(h.voters) == 2 && len(leaderless) == 1 && h.voters[leaderless[0]] != nil
	for id, v := range h.voters {
		if v.health != plan.Healthy {
			continue
		}
		v.streak = streak{}
		if oneIsLeft && id != leaderless[0] {
			v.health = plan.Unhealthy
			v.Drops++
		}
	}
}

// followMembership counts drops and elections anew when the set of voters has changed.
func (h *History) followMembership(members []plan.Member, at time.Time) {
	voters, changed := map[uint64]*voter{}, false
	for _, member := range members {
		if member.Learner {
			continue
		}
		if voters[member.ID] = h.voters[member.ID]; voters[member.ID] == nil {
			voters[member.ID], changed = &voter{MemberHistory: plan.MemberHistory{Known: true}}, true
			if h.voters != nil {
				voters[member.ID].Joined = at
			}
		}
	}
	if changed || len(voters) != len(h.voters) {
		h.term = 0
		for _, v := range voters {
			v.Drops, v.Elections = 0, 0
		}
	}
	h.voters = voters
}

func (v *voter) see(health plan.Health, elected bool, at time.Time) {
	if elected {
		v.Elections++
	}
	if health != v.health || (elected && health == plan.Healthy) {
		v.streak = streak{}
	}
	// A healthy cluster is probed seldom, so a gap does not end good health.
	if health == plan.Healthy && !v.streak.last.IsZero() {
		v.streak.last = at
	}
	v.health, v.HealthFor = health, v.streak.extend(true, at)
}
