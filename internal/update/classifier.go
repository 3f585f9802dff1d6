package update

import (
	"reflect"

	"github.com/kthrees/cluster-api-k3s/internal/nodechange"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
)

// classifier classifies each change once. That is the costliest part of a decision, and most nodes share their specs.
type classifier struct {
	cluster k3sconfig.Cluster
	known   []classified
}

type classified struct {
	server       bool
	held, wanted *nodechange.Revision
	change       nodechange.Change
}

func (c *classifier) of(m *Machine, held, wanted nodechange.Revision) nodechange.Change {
	if reflect.DeepEqual(&held, &wanted) {
		return nodechange.Change{}
	}
	for _, known := range c.known {
		if known.server == m.Server && reflect.DeepEqual(known.held, &held) && reflect.DeepEqual(known.wanted, &wanted) {
			return known.change
		}
	}
	change := nodechange.Node{Server: m.Server, Cluster: c.cluster}.Classify(m.ConfigPath(), held, wanted)
	c.known = append(c.known, classified{m.Server, &held, &wanted, change})
	return change
}
