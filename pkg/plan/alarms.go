package plan

import (
	"cmp"
	"slices"
)

// AlarmKind is etcd's name for an alarm.
type AlarmKind string

// The alarms of etcd. Under either, the whole cluster refuses writes.
const (
	NoSpace AlarmKind = "NOSPACE"
	Corrupt AlarmKind = "CORRUPT"
)

// Alarm is one that a member has raised. MemberID is 0 if etcd cannot tell which member is corrupt.
type Alarm struct {
	Kind     AlarmKind
	MemberID uint64
}

// deleteUndrained is how a Machine can go while the cluster takes no writes, which a drain needs.
const deleteUndrained = "annotate that Machine with machine.cluster.x-k8s.io/exclude-node-draining and delete it; the alarm is disarmed once its member is removed"

func (s *State) raisedBy(alarm Alarm) *Member {
	if i := slices.IndexFunc(s.Etcd.Members, func(m Member) bool { return m.ID == alarm.MemberID }); i >= 0 {
		return &s.Etcd.Members[i]
	}
	return nil
}

func (s *State) corruption() *Alarm {
	if i := slices.IndexFunc(s.Etcd.Alarms, func(a Alarm) bool { return a.Kind == Corrupt }); i >= 0 {
		return &s.Etcd.Alarms[i]
	}
	return nil
}

// RefusesWrites says why the cluster takes no writes although it answers, or gives nil.
func (s *State) RefusesWrites() *Why {
	if alarm := s.corruption(); alarm != nil {
		const problem = "etcd has raised the alarm CORRUPT, and serves nothing"
		if member := s.raisedBy(*alarm); member != nil && !member.unmatched() {
			return Because(EtcdCorruptReason, "%s. The data of Machine %s differs from that of the others, so %s", problem, member.Machine, deleteUndrained)
		}
		return Because(EtcdCorruptReason, "%s. It names no server that has a Machine. Read k3s's log on the servers to find the one whose data differs", problem)
	}
	if len(s.Etcd.Alarms) > 0 {
		member := cmp.Or(s.raisedBy(s.Etcd.Alarms[0]), &Member{})
		if member.isDownForGood() && !member.unmatched() {
			return Because(EtcdOutOfSpaceReason, "etcd takes no writes: Machine %s raised the alarm NOSPACE, and has been unhealthy for over %s. "+
				"Bring back its host: k3s disarms the alarm when it starts. If that cannot be done, %s", member.Machine, lastingText, deleteUndrained)
		}
		return Because(EtcdOutOfSpaceReason, "etcd is full and takes no writes: %s has raised the alarm NOSPACE. Every server holds the same data, so replacing one frees nothing. "+
			"Restart k3s on one server after the other, which defragments etcd and disarms the alarm. If it returns, first raise quota-backend-bytes in etcd-arg on each host",
			cmp.Or(member.Machine, member.Name, "a removed member"))
	}
	if s.WritesStalled && s.APIAnswers {
		return Because(WritesRefusedReason, "The API server answers reads, but has stopped renewing its own Lease, so the datastore takes no writes. "+
			"See whether the datastore or its disk is full, as with etcd's alarm NOSPACE")
	}
	return nil
}

// disarmLeftover clears an alarm whose member is gone. etcd keeps it for ever, and k3s disarms only its own member's.
func (s *State) disarmLeftover() (Action, bool) {
	for _, alarm := range s.Etcd.Alarms {
		if alarm.MemberID != 0 && s.raisedBy(alarm) == nil {
			return Action{Kind: DisarmAlarm, Alarm: alarm,
				Why: *Because(DisarmingAlarmReason, "Disarming the alarm %s of member %x, which is no longer in etcd", alarm.Kind, alarm.MemberID)}, true
		}
	}
	return Action{}, false
}
