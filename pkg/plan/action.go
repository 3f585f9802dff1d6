package plan

import (
	"cmp"
	"fmt"
)

// Kind is what an Action does.
type Kind string

// The kinds of Action.
const (
	// Rest means that the control plane is as its spec says.
	Rest Kind = "Rest"
	Wait Kind = "Wait"

	// Found makes the missing credentials, the birth record and the first server.
	Found           Kind = "Found"
	MarkInitialized Kind = "MarkInitialized"
	CreateMachine   Kind = "CreateMachine"
	DeleteMachine   Kind = "DeleteMachine"
	MoveLeader      Kind = "MoveLeader"
	RemoveMember    Kind = "RemoveMember"
	ReleaseHook     Kind = "ReleaseHook"
	// DisarmAlarm clears an alarm that a removed member has left behind.
	DisarmAlarm Kind = "DisarmAlarm"
	// UpdateMemberAddress has etcd list a Member at the address where it now answers.
	UpdateMemberAddress Kind = "UpdateMemberAddress"
	// ExcludeNode excludes a departing server's Node from load balancers, which ends its EndpointPods.
	ExcludeNode Kind = "ExcludeNode"

	RecordRestore Kind = "RecordRestore"
	DeleteNodes   Kind = "DeleteNodes"

	// DeleteAll deletes and releases every Machine, and Finalize then lets the control plane go.
	DeleteAll Kind = "DeleteAll"
	Finalize  Kind = "Finalize"
)

// Action is the one next step.
type Action struct {
	Kind Kind
	Why

	// Machine is the one to delete, exclude or release.
	Machine string
	// Member is the one to remove, or the leader that hands over to Successor.
	Member    Member
	Successor Member
	// FailureDomain is where a new Machine goes.
	FailureDomain string
	// JoinAt is the address of the server through which a new Machine joins. Empty means the endpoint.
	JoinAt string
	// Remediation is set when a deletion is one.
	Remediation *Remediation
	// Restore is the entry to record, or the restore that a new Machine carries out.
	Restore *RestoreRecord
	// Nodes are those to delete, or the one to exclude.
	Nodes []string
	// Alarm is the one to disarm.
	Alarm Alarm

	// TrialRun is true when the new Machine would become etcd's second voter, and so must first run k3s on its own.
	TrialRun bool
	// Like names the Machine whose version, config and template the new Machine takes in place of the spec's.
	Like string
	// Evicts is true when Member goes because it flaps. Its Machine is marked as evicted first.
	Evicts bool
	// Held is true for a Wait that would be a step if State.Hold were lifted.
	Held bool
	// Deferred is true for a Wait in which nothing is amiss, and which only State.Deferral causes.
	Deferred bool
}

// Changes reports whether the Action does anything.
func (a Action) Changes() bool {
	return a.Kind != Rest && a.Kind != Wait
}

// Why is a condition's reason and message.
type Why struct {
	Reason  string
	Message string
	// Expected is true for a wait that normally ends by itself. Any other wait is a refusal, which earns a warning.
	Expected bool
}

// Because formats a Why.
func Because(reason, format string, args ...any) *Why {
	return &Why{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Awaiting formats the Why of a wait that normally ends by itself.
func Awaiting(reason, format string, args ...any) *Why {
	return &Why{Reason: reason, Message: fmt.Sprintf(format, args...), Expected: true}
}

// prefixed puts a sentence before the message.
func (w *Why) prefixed(sentence string) *Why {
	return &Why{Reason: w.Reason, Message: sentence + ". " + w.Message, Expected: w.Expected}
}

func wait(why *Why) Action {
	return Action{Kind: Wait, Why: *why}
}

// String names a member for people.
func (m Member) String() string {
	return fmt.Sprintf("%s (%s)", cmp.Or(m.Name, fmt.Sprintf("%x", m.ID)), m.Address)
}

// The reasons of steps and waits. docs/conditions.md gives the remedy for each.
const (
	SettledReason = "Settled"

	CreatingFirstServerReason   = "CreatingFirstServer"
	InitializedReason           = "Initialized"
	ScalingUpReason             = "ScalingUp"
	ScalingDownReason           = "ScalingDown"
	RollingOutReason            = "RollingOut"
	RemediatingReason           = "Remediating"
	CreatingSuccessorReason     = "CreatingSuccessor"
	HandingOverEndpointReason   = "HandingOverEndpoint"
	MovingLeaderReason          = "MovingLeader"
	RemovingMemberReason        = "RemovingMember"
	RemovingOrphanMemberReason  = "RemovingOrphanMember"
	ReleasingMachineReason      = "ReleasingMachine"
	DisarmingAlarmReason        = "DisarmingAlarm"
	UpdatingMemberAddressReason = "UpdatingMemberAddress"
	RestoringReason             = "Restoring"
	DeletingReason              = "Deleting"

	WaitingForClusterReason       = "WaitingForCluster"
	WaitingForFirstServerReason   = "WaitingForFirstServer"
	WaitingForServerReason        = "WaitingForServer"
	WaitingForSuccessorReason     = "WaitingForSuccessor"
	WaitingForDrainReason         = "WaitingForDrain"
	WaitingForOtherHooksReason    = "WaitingForOtherHooks"
	WaitingForEndpointReason      = "WaitingForEndpoint"
	WaitingForHostRemovalReason   = "WaitingForHostRemoval"
	WaitingForRetryPeriodReason   = "WaitingForRetryPeriod"
	WaitingForSnapshotReason      = "WaitingForSnapshot"
	WaitingForSnapshotCheckReason = "WaitingForSnapshotCheck"
	WaitingForWorkersReason       = "WaitingForWorkers"
	WaitingForMemberRemovalReason = "WaitingForMemberRemoval"

	AllServersLostReason         = "AllServersLost"
	QuorumLostReason             = "QuorumLost"
	EtcdUnreachableReason        = "EtcdUnreachable"
	APIServerUnreachableReason   = "APIServerUnreachable"
	QuorumAtRiskReason           = "QuorumAtRisk"
	MemberUnhealthyReason        = "MemberUnhealthy"
	MemberRemovedReason          = "MemberRemoved"
	NodeMissingReason            = "NodeMissing"
	ServerFlappingReason         = "ServerFlapping"
	EtcdOutOfSpaceReason         = "EtcdOutOfSpace"
	EtcdCorruptReason            = "EtcdCorrupt"
	WritesRefusedReason          = "WritesRefused"
	ServerAddressChangedReason   = "ServerAddressChanged"
	ServerDownReason             = "ServerDown"
	UnknownMemberReason          = "UnknownMember"
	OnlyServerReason             = "OnlyServer"
	RetriesExhaustedReason       = "RetriesExhausted"
	CredentialsUnavailableReason = "CredentialsUnavailable"
	SourceUnavailableReason      = "SourceUnavailable"
	TemplateUnavailableReason    = "TemplateUnavailable"
	FixedValueChangedReason      = "FixedValueChanged"
	InvalidSpecReason            = "InvalidSpec"
	SnapshotFailedReason         = "SnapshotFailed"
	StepFailedReason             = "StepFailed"
)
