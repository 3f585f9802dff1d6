package plan

import (
	"cmp"
	"slices"
	"time"
)

// handoverTime is how long an excluded server's endpoint Pod has to end.
const handoverTime = 30 * time.Second

// EndpointPod may hold the control-plane endpoint's address, as kube-vip's Pods do. It ends when its Node is excluded from load balancers.
type EndpointPod struct {
	DaemonSet, Node string
	// Ready is false once the Pod is being deleted.
	Ready bool
}

// handOverEndpoint has a departing server give up the endpoint's address while k3s still runs there.
// Otherwise the address may stay on a host that has no API server, or have no server to move to.
func (s *State) handOverEndpoint(m Machine) (Action, bool) {
	node, began := s.nodeName(m), !m.ExclusionBegan.IsZero()
	pods := filter(s.EndpointPods, func(pod EndpointPod) bool { return pod.Node == node })
	// No Pod can be ended on a server that is down, or while writes are refused.
	if len(pods) == 0 || !s.Serves(m) || s.RefusesWrites() != nil || (began && s.Now.Sub(m.ExclusionBegan) >= handoverTime) {
		return Action{}, false
	}
	ready := filter(pods, func(pod EndpointPod) bool { return pod.Ready })
	if began && len(ready) == 0 {
		return wait(Awaiting(WaitingForEndpointReason,
			"Machine %s stays until its Pod of DaemonSet kube-system/%s has ended, for at most %s", m.Name, pods[0].DaemonSet, handoverTime)), true
	}
	for _, pod := range ready {
		if !s.hasReplacement(pod) {
			return wait(Awaiting(WaitingForEndpointReason,
				"Machine %s may hold the endpoint's address, and stays until DaemonSet kube-system/%s has a Ready Pod on another server", m.Name, pod.DaemonSet)), true
		}
	}
	return Action{Kind: ExcludeNode, Machine: m.Name, Nodes: []string{node},
		Why: *Because(HandingOverEndpointReason, "Excluding the Node of Machine %s from load balancers, so that it gives up the endpoint's address", m.Name)}, true
}

// hasReplacement reports whether the Pod's DaemonSet has a Ready Pod on another server that works and is not being excluded.
func (s *State) hasReplacement(leaving EndpointPod) bool {
	return slices.ContainsFunc(s.Machines, func(m Machine) bool {
		pod := EndpointPod{DaemonSet: leaving.DaemonSet, Node: s.nodeName(m), Ready: true}
		return pod != leaving && s.Serves(m) && m.ExclusionBegan.IsZero() && slices.Contains(s.EndpointPods, pod)
	})
}

// nodeName also asks the member, since a Machine that was moved has no nodeRef for a while.
func (s *State) nodeName(m Machine) string {
	if member := s.MemberOf(m.Name); member != nil {
		return cmp.Or(m.Node, member.Node)
	}
	return m.Node
}
