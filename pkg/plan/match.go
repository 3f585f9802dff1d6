package plan

import (
	"slices"
	"strings"
)

// Node is a Node of the workload cluster.
type Node struct {
	Name       string
	ProviderID string
	Address    string
	// Alive is true while the kubelet reports, Ready or not.
	Alive, Ready bool
	// Uninitialized is true while the Node has the taint that only a cloud controller lifts.
	Uninitialized bool
	// Member is the etcd member that the Node's annotation claims.
	Member string
	// Machine is the one that Cluster API has noted on the Node.
	Machine string
	// Placeholder is true for a Node that we made only so that k3s would remove a member.
	Placeholder bool
}

// Match gives the members with their Machines and Nodes filled in. A name is surer than an address,
// which a new host may inherit, so every Machine gets its turn by name before any gets one by address.
func Match(members []Member, machines []Machine, nodes []Node) []Member {
	members = slices.Clone(members)
	nodes = filter(nodes, func(n Node) bool { return !n.Placeholder })
	for i := range members {
		members[i].claimNode(nodes)
	}
	// Of two Machines with one address, the one that is not being deleted has it now.
	machines = append(filter(machines, Machine.staying), filter(machines, Machine.deleting)...)
	taken := map[string]bool{}
	for _, belongs := range []func(Member, Machine) bool{byNode, byHostName, byAddress} {
		for _, machine := range machines {
			for i, member := range members {
				if !taken[machine.Name] && member.unmatched() && belongs(member, machine) {
					members[i].Machine, taken[machine.Name] = machine.Name, true
				}
			}
		}
	}
	return members
}

func (m *Member) claimNode(nodes []Node) {
	i := slices.IndexFunc(nodes, func(n Node) bool { return m.Name != "" && n.Member == m.Name })
	if i < 0 {
		i = slices.IndexFunc(nodes, func(n Node) bool { return n.Name == m.host() })
	}
	if i >= 0 {
		m.Node, m.NodeReady = nodes[i].Name, nodes[i].Ready
	}
}

// host is the member's name without the random suffix that k3s adds to the node's name.
func (m Member) host() string {
	return m.Name[:max(0, strings.LastIndexByte(m.Name, '-'))]
}

func byNode(member Member, m Machine) bool {
	return m.Node != "" && (member.Node == m.Node || member.host() == m.Node)
}

func byHostName(member Member, m Machine) bool {
	return m.Node == "" && m.isCalled(member.host())
}

func (m Machine) isCalled(host string) bool {
	return host != "" && slices.ContainsFunc(m.HostNames, func(name string) bool { return strings.EqualFold(name, host) })
}

func byAddress(member Member, m Machine) bool {
	return (m.Node == "" || member.Name == "") && slices.Contains(m.Addresses, member.Address)
}
