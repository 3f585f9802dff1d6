package forecast

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/kthrees/cluster-api-k3s/internal/nodechange"
	"github.com/kthrees/cluster-api-k3s/internal/update"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/sources"
)

// describe gives a Machine as the controller would observe it after the file is applied. It gives nil for one that may not run k3s.
func (c *Cluster) describe(ctx context.Context, m *Machine) (*update.Machine, error) {
	config, err := sources.ConfigOf(ctx, c.overlay.live, m.Machine)
	if err != nil {
		return nil, err
	}
	dataSecret := ptr.Deref(m.Spec.Bootstrap.DataSecretName, "")
	node := &update.Machine{
		Name: m.Name, Server: m.isServer(), Node: m.Status.NodeRef.Name, Deleting: !m.DeletionTimestamp.IsZero(),
		HasUserData: m.Status.NodeRef.IsDefined() || dataSecret != "", Objects: nodechange.Revision{Version: m.Spec.Version}, Template: m.template, Due: m.due,
	}
	held, recorded := c.record.HeldBy(m.Name)
	switch info := m.Status.NodeInfo; {
	case config != nil:
		node.Objects.Config, node.Overwritten = config.Spec, !node.Server && metav1.HasAnnotation(m.ObjectMeta, clusterv1.UpdateInProgressAnnotation)
	case recorded:
		node.Objects.Config = held.Config
	case node.Server:
		node.Objects.Config = c.spec.Config // What is not known counts as a match.
	case info == nil || !strings.Contains(info.KubeletVersion, "k3s"):
		return nil, nil
	}
	if !recorded && dataSecret != "" {
		userData, err := c.overlay.liveContent(ctx, objectKey{k3sconfig.SecretKind, c.key(dataSecret)})
		if err != nil {
			return nil, err
		}
		var inputs sources.Inputs
		_ = json.Unmarshal(userData[sources.InputsKey], &inputs) // Another provider's data has no such key.
		node.Objects.Sources = inputs.Sources
	}

	wanted := m.wanted
	if wanted == nil && node.Overwritten && c.policy.Workers && len(m.Steps) == 0 {
		wanted = &node.Objects
	}
	if wanted != nil {
		node.Wanted, err = c.target(ctx, node, *wanted)
	}
	return node, err
}

// settledNeeds lets the controller's bookkeeping run first, which notes new Machines and a new restart request. No record is stored.
func (c *Cluster) settledNeeds(ctx context.Context, in *update.Situation) (_ []update.Need, err error) {
	for {
		for i := range in.Machines {
			if node := &in.Machines[i]; c.policy.FollowSources {
				if node.Refreshed, err = c.target(ctx, node, c.heldBy(node)); err != nil {
					return nil, err
				}
			}
		}
		needs := in.Needs()
		step, changed := in.Settle(needs)
		if !changed {
			return needs, nil
		}
		in.Record, c.record = *step.Record, *step.Record
	}
}

func (c *Cluster) heldBy(node *update.Machine) nodechange.Revision {
	if held, recorded := c.record.HeldBy(node.Name); recorded {
		return held
	}
	return node.Objects
}

// target gives a spec with the content that its sources would have.
func (c *Cluster) target(ctx context.Context, node *update.Machine, revision nodechange.Revision) (*update.Target, error) {
	values, problem, err := c.fetch(ctx, c.overlay.appliedContent, node, revision)
	revision.Sources = sources.Digests(values)
	return &update.Target{Revision: revision, Problem: problem}, err
}

func (c *Cluster) fetch(ctx context.Context, reader contentReader, node *update.Machine, revision nodechange.Revision) (_ k3sconfig.Values, problem string, _ error) {
	values, err := sources.Fetch(ctx, reader, c.Key.Namespace, &revision.Config, nodechange.Node{Server: node.Server}.Role())
	if unavailable, ok := errors.AsType[*sources.UnavailableError](err); ok {
		return nil, unavailable.Error(), nil
	}
	return values, "", err
}
