package probe

import (
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// Site is what a linked cluster's nodes have said over their links, when its API server did not answer.
type Site struct {
	// Reports is by Machine, and lacks those that did not answer.
	Reports map[string]NodeReport
}

// NodeReport is what one has said.
type NodeReport struct {
	// Serves is true if the API server answers that node.
	Serves bool
	// Cause is k3s's own word on what is wrong, or empty.
	Cause string
}

// Serves reports whether the API server answers any node.
func (s *Site) Serves() bool {
	for _, report := range s.Reports {
		if report.Serves {
			return true
		}
	}
	return false
}

// OutOfReach reports whether the silence of a linked cluster may be the link's alone, and so is no evidence of anything.
func (r *Result) OutOfReach() bool {
	answered := len(r.Etcd.Members) > 0 || (r.Etcd.Outage == plan.NoLeader && r.Site != nil && !r.Site.Serves())
	return r.Site != nil && !answered && (len(r.Site.Reports) == 0 || r.Site.Serves())
}
