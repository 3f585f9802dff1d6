package forecast

import (
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/kthrees/cluster-api-k3s/internal/nodechange"
)

// Machine is a server or a worker, and what would happen to it.
type Machine struct {
	*clusterv1.Machine
	Owner Owner
	// OwnerInFile is false for a Machine that the file reaches only through a Secret, a ConfigMap or the control plane's requests.
	OwnerInFile bool
	// Steps is empty for a Machine that is kept as it is. Of two, the first runs while the second waits.
	Steps []Step
	// Displaced is true for one worker of a MachineDeployment that surges in place. It stands for the one that Cluster API deletes.
	Displaced bool

	// wanted is the spec that the node would get in place, or nil.
	wanted *nodechange.Revision
	// template and due are what nodechange.HostDrift says of a server.
	template, due []string
}

// Owner is the object whose spec a Machine follows.
type Owner struct{ Kind, Name string }

// Step is one thing that would be done to a Machine.
type Step struct {
	nodechange.Change
	// Blocked says what the user must do before it begins. It is empty for a step that begins by itself.
	Blocked string
}

func (m *Machine) isServer() bool {
	_, labelled := m.Labels[clusterv1.MachineControlPlaneLabel]
	return labelled
}

func (m *Machine) replace(reasons []string, blocked string) {
	if len(reasons) > 0 {
		m.Steps = append(m.Steps, Step{nodechange.Change{Class: nodechange.Replace, Reasons: reasons}, blocked})
	}
}

func (m *Machine) runs(classes ...nodechange.Class) bool {
	return slices.ContainsFunc(m.Steps, func(s Step) bool { return s.Blocked == "" && slices.Contains(classes, s.Class) })
}

// IsReplaced reports whether the Machine would be replaced with no further edit.
func (m *Machine) IsReplaced() bool { return m.runs(nodechange.Replace) }

// IsUpdated reports whether its node would be updated in place with no further edit.
func (m *Machine) IsUpdated() bool {
	return m.runs(nodechange.Apply, nodechange.Restart, nodechange.Upgrade)
}

// IsBlocked reports whether one of its steps would wait for the user.
func (m *Machine) IsBlocked() bool {
	return slices.ContainsFunc(m.Steps, func(s Step) bool { return s.Blocked != "" })
}
