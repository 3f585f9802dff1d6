// Package probe is what a probe of a workload cluster finds, and what a series of probes shows. It is pure.
package probe

import (
	"time"

	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// Result is what one probe found. A failure is data too.
type Result struct {
	Started, Finished time.Time
	// HadMachines is true if any server Machine existed when the probe was asked for.
	HadMachines bool

	// NodesUnreadable is why the API server gave no Nodes.
	NodesUnreadable *plan.Why
	// Nodes are those of the servers. AllNodes is nil unless they were wanted and could be read.
	Nodes, AllNodes []plan.Node
	// EndpointPods is nil unless they were wanted and could be read.
	EndpointPods []plan.EndpointPod
	// Revision is the lowest that any server which answered has shown.
	Revision int64
	// WritesStalled is true when no API server has renewed its Lease between two checks.
	WritesStalled bool

	// ServerExpiry is that of the certificates of a server on SQLite, if they could be read.
	ServerExpiry time.Time

	Etcd plan.Etcd
	// Term is Raft's, which rises with each election. It is 0 if it is not known.
	Term uint64
	// Leaderless are the members that answered, and had no leader.
	Leaderless []uint64
	// FallbackCause is why members' health and removal go through k3s. It is empty when they do not.
	FallbackCause string

	// Secrets holds, by name, those in kube-system that were asked for and could be read.
	Secrets map[string]Secret
	// HasEtcdProxy is true if the DaemonSet of an older provider was looked for, and exists.
	HasEtcdProxy bool
	// Snapshots holds the NewestSnapshots. It is nil unless k3s's list of them could be read.
	Snapshots []Snapshot

	// Site is nil unless the cluster is reached over its link, and its API server has not answered.
	Site *Site

	// SilentFor and AnswersWithoutMachinesFor are filled in by a History, as is each member's History.
	SilentFor, AnswersWithoutMachinesFor time.Duration
}

// Secret is the state of one that KThrees delivers.
type Secret struct {
	Exists bool
	// Ours is true if it has the label that lets us overwrite it.
	Ours   bool
	Digest string
}

// Impossible is the Result for a cluster that cannot be asked.
func Impossible(why *plan.Why) Result {
	return Result{NodesUnreadable: why, Etcd: plan.Etcd{Unreadable: why}}
}
