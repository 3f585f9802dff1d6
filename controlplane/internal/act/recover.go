package act

import (
	"context"

	"github.com/kthrees/cluster-api-k3s/internal/carrier"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// reset has the survivor of a recovery reset etcd, over its link. The plan is the one that a person would run.
func (j procedureJob) reset(ctx context.Context) (nodeplan.Result, error) {
	server := j.op.Restore.Server
	order := j.datastoreOrder(server, &nodeplan.Datastore{Reset: &nodeplan.Reset{}})
	return j.onServer(server, func(session carrier.Session) nodeplan.Result {
		if !j.starts {
			return session.Apply(ctx, false)
		}
		// A link that returns after the deadline must not start it.
		staging, cancel := context.WithDeadline(ctx, j.op.Restore.StartBy)
		defer cancel()
		staged := session.Stage(staging, order)
		if staged.State == nodeplan.Refused {
			return staged
		}
		return session.Apply(ctx, staged.State == nodeplan.Staged)
	})
}
