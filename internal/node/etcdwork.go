package node

import (
	"context"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// datastoreProgress is the journal's part for work on etcd.
type datastoreProgress struct{}

func (n Node) stageDatastoreWork(context.Context, nodeplan.Plan) error {
	return refuse("this kthrees-node does no work on etcd")
}

func (u *update) beginDatastoreWork(context.Context) (phase, error) { return ending, nil }

func (u *update) datastoreSteps() map[phase]func(context.Context) (phase, error) { return nil }
