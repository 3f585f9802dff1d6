package decision

import (
	"fmt"

	"github.com/kthrees/cluster-api-k3s/internal/probe"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// stateOf joins the management cluster's facts with the probe's.
func stateOf(f *Facts, p Preflight, result probe.Result) plan.State {
	s := plan.State{
		Now: f.Now, Spec: f.Spec, Deleting: f.Deleting, Workers: f.Workers, FailureDomains: f.FailureDomains, WorkerNodes: f.WorkerNodes,
		Frozen: p.Frozen, Initialized: p.Initialized, Datastore: p.Datastore, CannotCreate: p.CannotCreate, CannotBoot: p.CannotBoot,
		APIAnswers: result.NodesUnreadable == nil, NodesUnreadable: result.NodesUnreadable, AllNodes: result.AllNodes,
		Revision: result.Revision, WritesStalled: result.WritesStalled, EndpointPods: result.EndpointPods,
		SilentFor: result.SilentFor, AnswersWithoutMachinesFor: result.AnswersWithoutMachinesFor,
	}
	if f.Cluster != nil {
		s.Cluster = f.Cluster.Name
	}
	if running := p.Operations.Running(); running != nil {
		s.Restore = &running.RestoreRecord
	}
	for _, server := range f.Servers {
		s.Machines = append(s.Machines, withNode(server.Machine, result.Nodes, f.FailedGates[server.Name], p.Datastore))
	}
	if s.HasEtcd() {
		s.Etcd = result.Etcd
		s.Etcd.Members = plan.Match(result.Etcd.Members, s.Machines, result.Nodes)
		addQuotas(f, s.Etcd.Members)
	}
	return s
}

// withNode does not go by the Machine's Ready condition, which lags and rests on our own conditions.
func withNode(m plan.Machine, nodes []plan.Node, failedGate string, datastore k3sconfig.DatastoreKind) plan.Machine {
	// With etcd, names and addresses are left to the stricter rules by which members are matched.
	known := m
	if datastore == k3sconfig.Etcd {
		known.HostNames, known.Addresses = nil, nil
	}
	node := plan.NodeOf(known, nodes)
	if node == nil {
		return m
	}
	m.Node, m.Alive, m.Ready = node.Name, node.Alive, node.Ready
	if failedGate != "" {
		m.Ready, m.Progress = false, fmt.Sprintf("it has not passed its readiness gate %s", failedGate)
	}
	return m
}
