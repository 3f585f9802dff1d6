package forecast

import (
	"context"
	"errors"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/nodechange"
	"github.com/kthrees/cluster-api-k3s/internal/preflight"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
	"github.com/kthrees/cluster-api-k3s/pkg/sources"
	"github.com/kthrees/cluster-api-k3s/pkg/validation"
)

// judgeServers finds the servers that the strategy replaces, and gives the others their spec if that goes in place.
func (c *Cluster) judgeServers(ctx context.Context) error {
	if !c.controlPlaneInFile && !c.policy.Servers {
		return nil
	}
	var held string
	if c.heldUpgrade = c.unsafeEtcdUpgrade(); c.heldUpgrade != nil {
		held = c.heldUpgrade.Message
	}
	live := c.overlay.live
	for _, m := range c.servers() {
		config, configErr := sources.ConfigOf(ctx, live, m.Machine)
		infrastructure, err := sources.Infrastructure(ctx, live, live.RESTMapper(), m.Namespace, m.Spec.InfrastructureRef)
		if err = errors.Join(err, configErr); err != nil {
			return err
		}
		made := plan.MadeOf(m.Machine, config, infrastructure)
		revision, recorded := c.record.HeldBy(m.Name)
		// The controller writes that back to the server's objects.
		if c.record.Nodes[m.Name].Updated {
			made.Version, made.Config = revision.Version, &revision.Config
		}
		// A server that has never run holds nothing, and is replaced under either strategy.
		hasRun := recorded || m.Status.NodeRef.IsDefined()
		switch {
		case c.restores():
			m.replace([]string{"spec.restore is a new request, which loses all data since its snapshot"}, "")
		case c.policy.Servers && hasRun:
			m.wanted = &nodechange.Revision{Version: c.spec.Version, Config: c.spec.Config}
			m.template, m.due = nodechange.HostDrift(c.spec, made, c.now)
		default:
			m.replace(c.spec.Drift(made, c.birth.Network, c.now), held)
		}
	}
	return nil
}

func (c *Cluster) restores() bool {
	return c.controlPlaneInFile && c.controlPlane.Spec.Restore != nil && c.birth.Restore(c.controlPlane.Spec.Restore.ID) == nil
}

func (c *Cluster) unsafeEtcdUpgrade() *plan.Why {
	if !c.birth.Initialized {
		return nil
	}
	facts := &preflight.Facts{
		Now: c.now, Spec: c.spec, Cluster: &preflight.Cluster{Name: c.Key.Name, Network: c.birth.Network}, Birth: &c.birth, MarkedInitialized: true,
		AllowedEtcdUpgrade: c.controlPlane.Annotations[controlplanev1.AllowEtcdUpgradeAnnotation],
	}
	var servers []*clusterv1.Machine
	for _, m := range c.servers() {
		servers, facts.Servers = append(servers, m.Machine), append(facts.Servers, preflight.Server{Version: m.Spec.Version})
	}
	facts.Running = validation.RunningVersions(servers)
	return preflight.Check(facts, c.restores()).UnsafeEtcdUpgrade
}
