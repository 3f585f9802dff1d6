package act

import (
	"fmt"

	"github.com/kthrees/cluster-api-k3s/internal/carrier"
	"github.com/kthrees/cluster-api-k3s/internal/carrier/linked"
	"github.com/kthrees/cluster-api-k3s/internal/carrier/pod"
)

// way is how a plan may reach its node.
type way int

const (
	// anyWay takes the link while that is up, and else a Pod.
	anyWay way = iota
	podOnly
	// linkOnly is for a cluster whose API is down.
	linkOnly
)

// openSession adds to a session the way to its node. end drops the connections.
func (s scope) openSession(session carrier.Session, machine string, by way) (_ carrier.Session, end func(), _ error) {
	session.Programs = s.NodePrograms
	node, err := s.LinkTo(machine)
	switch {
	case err != nil:
		return session, nil, err
	case by == linkOnly && node == nil:
		return session, nil, fmt.Errorf("the link of Machine %s has been removed", machine)
	case by == linkOnly:
		session.Host = linked.Host{Node: node}
		return session, node.Close, nil
	}
	shell, err := pod.New(s.Admin, session.Node)
	if err != nil {
		return session, nil, err
	}
	if session.Host, session.API = carrier.ByShell(shell), shell.API(); node == nil || by == podOnly {
		return session, shell.Close, nil
	}
	session.Host = carrier.Prefer(linked.Host{Node: node}, session.Host)
	return session, func() { node.Close(); shell.Close() }, nil
}
