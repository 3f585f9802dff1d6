package node

import (
	"context"
	"fmt"
	"slices"

	"github.com/kthrees/cluster-api-k3s/internal/node/health"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan/merge"
)

const serverKey = "server"

// surveyServer finds out whether the plan points the node at another server, and refuses that where it would not arrive.
func (n Node) surveyServer(plan stagedPlan, w *work) error {
	i := slices.IndexFunc(plan.Settings, func(s nodeplan.Setting) bool { return s.Key == serverKey && s.To != nil && len(s.To.Items) == 1 })
	if i < 0 {
		return nil
	}
	wanted := string(plan.Settings[i].To.Items[0].Literal)
	if w.k3s.Overridden("--server") != "" {
		return fmt.Errorf("the service %s sets --server, which would hide the change; move the value to server in %s", w.k3s.Name, configPath)
	}
	if _, present := merge.Values(n.configFiles())[serverKey]; !present && plan.Settings[i].OnlyIfPresent {
		if url := n.variables(w.k3s)["K3S_URL"]; url != "" && url != wanted {
			return fmt.Errorf("the node takes its server from K3S_URL in %s, which would stay as it is; move the value to server in %s", w.k3s.EnvironmentFile, configPath)
		}
		return nil
	}
	w.newServer = n.configured(serverKey) != wanted
	return nil
}

// checkNewServer is needed because a node remembers the servers' own addresses, and so can look healthy with an endpoint that it cannot reach.
func (n Node) checkNewServer(ctx context.Context, plan stagedPlan, w work) error {
	if !w.newServer || plan.Endpoint == "" {
		return nil
	}
	if err := (health.Checker{DataDir: n.DataDir, Endpoint: plan.Endpoint, Pace: n.Pace}).ReachCluster(ctx); err != nil {
		return refuse("this node does not reach its cluster at %s (%w); make that address lead to the servers from this host", plan.Endpoint, err)
	}
	return nil
}
