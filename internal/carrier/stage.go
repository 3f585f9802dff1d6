package carrier

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// Order is a plan, and where its large files come from.
type Order struct {
	Plan nodeplan.Plan
	// Mirror is nil unless the carrier brings a new version.
	Mirror *Mirror
}

// Stage brings the program, the plan and its files to the node, which checks them and changes nothing. It gives Staged or Refused.
func (s Session) Stage(ctx context.Context, order Order) nodeplan.Result {
	checking := sync.OnceFunc(func() { s.Report("its host is checking the update", "") })
	return s.persist(ctx, longestPause, func() (result nodeplan.Result, err error) {
		// An earlier attempt may have drained it.
		if err := s.uncordon(ctx); err != nil {
			return result, err
		}
		facts, err := s.Host.Open(ctx)
		if err != nil {
			return result, err
		}
		if err := s.installProgram(ctx, facts); err != nil {
			return result, err
		}
		if k3s := order.Plan.K3s; order.Mirror != nil && k3s.Binary == nil {
			if k3s.Binary, k3s.Images, err = order.Mirror.artifacts(ctx, facts.Architecture); err != nil {
				return result, err
			}
		}
		plan, err := json.Marshal(order.Plan)
		if err != nil {
			return result, err
		}
		// Only once, since a report clears the problem of the last try.
		checking()
		switch result, err = s.ask(ctx, longTimeout, plan, "stage"); {
		case err != nil:
			return result, err
		case result.State == nodeplan.Refused:
			return result, refuse("%s", result.Message)
		case result.State != nodeplan.Incomplete:
			return result, nil
		case result.Downloading:
			s.Report(result.Message, "")
			return result, errMoreToDo
		case len(result.Missing) == 0 || order.Mirror == nil:
			return result, errors.New(result.Message)
		}
		for _, artifact := range result.Missing {
			if err := s.transfer(ctx, artifact, order.Mirror.open); err != nil {
				return result, fmt.Errorf("bringing %s: %w", artifact.Name, err)
			}
		}
		return result, errMoreToDo
	})
}
