// Package plan decides what a control plane does next. It is pure: one State in, one Action and its reason out.
package plan

import (
	"slices"
	"time"

	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
)

// Health is what a probe found. Unknown permits nothing destructive.
type Health int

// The outcomes of a probe.
const (
	Unknown Health = iota
	Healthy
	Unhealthy
)

// State is everything that a decision may depend on.
type State struct {
	Now  time.Time
	Spec Spec
	// Cluster is its name, for the commands that messages give.
	Cluster string

	// Deleting is true when the control plane itself is being deleted; Workers then counts what must go first.
	Deleting bool
	Workers  int
	// Frozen, when set, forbids every step.
	Frozen *Why

	// Initialized is true once the API server has ever answered. APIAnswers is true when it did just now.
	Initialized bool
	APIAnswers  bool

	// CannotCreate is why no Machine can be made. CannotBoot is why one that was made would get no user data.
	CannotCreate *Why
	CannotBoot   *Why
	// Hold is set while an upgrade may not begin.
	Hold *Hold
	// Deferral is set while no replacement of an outdated Machine may begin. Repairs and scaling go on.
	Deferral *Hold

	FailureDomains []string
	// Machines are ordered from oldest to newest.
	Machines []Machine
	// Datastore is where the data is. Etcd is empty for the other kinds. Setting ExternalDatastore is the same as k3sconfig.External.
	Datastore         k3sconfig.DatastoreKind
	ExternalDatastore bool
	Etcd              Etcd
	// NodesUnreadable is why nothing is known of Nodes. Deleted Machines may still leave then, and nothing else happens.
	NodesUnreadable *Why
	// EndpointPods are read only while a server is being deleted.
	EndpointPods []EndpointPod
	// WritesStalled is true when the API servers answer and have stopped renewing their own Leases.
	WritesStalled bool
	// Revision is the datastore's, as the endpoint gave it. It is 0 if that is not known.
	Revision int64
	// SilentFor is how long every probe has found that neither the API server nor etcd serves.
	SilentFor time.Duration
	// AnswersWithoutMachinesFor is how long every probe has found a server although no Machine existed.
	AnswersWithoutMachinesFor time.Duration

	// Request is a restore request that is new, and Restore the one that runs.
	Request *RestoreRequest
	Restore *RestoreRecord
	// AllNodes, and WorkerNodes by Machine, are what a restore compares. AllNodes is nil while it is not known.
	AllNodes    []Node
	WorkerNodes map[string]string
}

// Hold keeps servers from being made from the spec. Repairs go on meanwhile.
type Hold struct {
	Why
	// Like names a running Machine from which a missing server can be copied. It is empty if there is none.
	Like string
}

// Machine is one server.
type Machine struct {
	Name          string
	Created       time.Time
	FailureDomain string
	// Outdated says how the Machine differs from the spec.
	Outdated []string

	// Node is the name of its Node, once that is known. Ready covers the Node and the readiness gates.
	Node  string
	Ready bool
	// Alive is true while its kubelet reports, Ready or not.
	Alive      bool
	ProviderID string
	// HostNames and Addresses find its etcd member while its Node is not known.
	HostNames []string
	Addresses []string
	// MemberAddress is the one of its Addresses that its member had when it was last healthy. It is empty if none ever was.
	MemberAddress string
	// HasUserData is true once the host may be booting.
	HasUserData bool
	// Progress is what Cluster API says that the Machine waits for.
	Progress string

	// Chosen is true when a user has marked it as the next to go.
	Chosen bool
	// Rejected is true when a MachineHealthCheck asks for its replacement.
	Rejected bool
	// Replaces is the remediation that this Machine came from.
	Replaces *Remediation
	// Restores is the ID of the restore that it was made for.
	Restores string
	// Busy is true during an update in place.
	Busy bool
	// Evicted is true once we have begun to remove its member because it flapped.
	Evicted bool

	Deleting bool
	// Hooked is true while our hook keeps the host running. Drained is true once only hooks do.
	Hooked     bool
	Drained    bool
	OtherHooks []string
	// ExclusionBegan is when we first tried to exclude its Node from load balancers.
	ExclusionBegan time.Time
}

// Remediation is one replacement of a rejected Machine.
type Remediation struct {
	Machine string
	At      time.Time
	Retries int32
}

// Etcd is etcd's membership, as confirmed by its quorum.
type Etcd struct {
	// Unreadable is why there is no such list. Members is empty then.
	Unreadable *Why
	// Outage is the kind of failure behind Unreadable.
	Outage  Outage
	Members []Member
	Alarms  []Alarm
	// Indirect is true when members' health comes from their Nodes, so that none is known of a member without one.
	Indirect bool
}

// Outage is what a probe met in place of a working cluster.
type Outage int

// The kinds of Outage.
const (
	// NoOutage also covers a cluster that was not probed, and one whose API server answers while etcd is out of our reach.
	NoOutage Outage = iota
	// NoAnswer means that nothing answers at the endpoint.
	NoAnswer
	// NoLeader means that a member answers, and has no leader.
	NoLeader
	// Unauthorized means that a server of this cluster answers, and refuses our credentials.
	Unauthorized
)

// Member is one member of etcd.
type Member struct {
	ID uint64
	// Name is empty until the member has first started.
	Name    string
	Address string
	Learner bool
	Leader  bool
	Health  Health
	// Problem completes "the member ..." when it is not healthy.
	Problem string
	// Expiry is that of the certificate which the member showed.
	Expiry time.Time
	// Database is zero unless the member itself has answered.
	Database Database
	// AnswersAt is the one other address at which an unhealthy member was found, or empty.
	AnswersAt string

	// RemovalRequested is true while k3s has yet to act on our request to remove the member.
	RemovalRequested bool
	History          MemberHistory

	// Machine is empty for an unmatched member. Node is empty when no Node claims the member. Match sets both.
	Machine   string
	Node      string
	NodeReady bool
}

// Database is a member's file, in bytes.
type Database struct {
	// Size counts against the Quota. InUse is what a defragmentation would leave of it.
	Size, InUse int64
	// Quota is 0 if it is not known, and negative if there is none.
	Quota int64
}

// MemberHistory is what earlier probes have shown of a voter.
type MemberHistory struct {
	// Known is false if no history is kept.
	Known bool
	// HealthFor is how long every probe has found the present Health.
	HealthFor time.Duration
	// Joined is when it was first seen as a voter. It is zero if it already was one at the first probe.
	Joined time.Time
	// Drops counts the times that it stopped answering since the set of voters last changed.
	Drops int
	// Elections counts the elections since then that we did not cause.
	Elections int
}

// MemberOf gives a Machine's member, or nil.
func (s *State) MemberOf(machine string) *Member {
	if i := slices.IndexFunc(s.Etcd.Members, func(m Member) bool { return m.Machine == machine }); i >= 0 {
		return &s.Etcd.Members[i]
	}
	return nil
}

// Machine gives the Machine of that name, or nil.
func (s *State) Machine(name string) *Machine {
	if i := slices.IndexFunc(s.Machines, func(m Machine) bool { return m.Name == name }); i >= 0 {
		return &s.Machines[i]
	}
	return nil
}

// Serves reports whether a Machine is a healthy voter or, without etcd, whether k3s runs on it.
func (s *State) Serves(m Machine) bool {
	if !s.HasEtcd() {
		return m.Alive
	}
	member := s.MemberOf(m.Name)
	return member != nil && member.serves()
}

func (m Member) serves() bool    { return m.votes() && m.Health == Healthy }
func (m Member) votes() bool     { return !m.Learner }
func (m Member) unmatched() bool { return m.Machine == "" }

func (m Machine) outdated() bool { return len(m.Outdated) > 0 }
func (m Machine) upToDate() bool { return !m.outdated() }
func (m Machine) deleting() bool { return m.Deleting }
func (m Machine) staying() bool  { return !m.Deleting }

// released Machines lose their host at any moment.
func (m Machine) released() bool { return m.Deleting && !m.Hooked }

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
