package act

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/external"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/desired"
	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
	"github.com/kthrees/cluster-api-k3s/pkg/sources"
)

// createFirstServer makes the credentials that the user has not provided, then the birth record, then the server.
func (s scope) createFirstServer(ctx context.Context, action decision.Action) (name string, err error) {
	for _, purpose := range credentials.Purposes() {
		if s.Secrets[purpose] != nil {
			continue
		}
		data, err := credentials.Generate(purpose, s.Facts.Now)
		if err == nil && data != nil {
			err = s.storeSecret(ctx, purpose, data)
		}
		if err != nil {
			return "", err
		}
	}
	if err := s.storeBirth(ctx, action.Birth); err != nil {
		return "", err
	}
	return s.createServer(ctx, action.Action)
}

// createServer makes a KThreesConfig, an infrastructure machine and a Machine of one name.
func (s scope) createServer(ctx context.Context, action plan.Action) (name string, err error) {
	blueprint, err := s.blueprint(ctx, action)
	if err != nil {
		return "", err
	}
	if err := s.deleteLeftovers(ctx, blueprint.Template); err != nil {
		return "", fmt.Errorf("deleting what an earlier attempt left: %w", err)
	}
	if err := s.createObjects(ctx, blueprint); err != nil {
		// The error goes into a condition. With a new name in it each time, every retry would write it and so cause the next.
		return "", errors.New(strings.ReplaceAll(err.Error(), blueprint.Name, "(new)"))
	}
	return blueprint.Name, s.noteRemediation(ctx, "")
}

func (s scope) blueprint(ctx context.Context, action plan.Action) (blueprint desired.Blueprint, err error) {
	spec := &s.Facts.Spec
	blueprint = desired.Blueprint{Version: spec.Version, FailureDomain: action.FailureDomain, Config: &spec.Config, Template: s.Template, ConfigAnnotations: map[string]string{}}
	if like := action.Like; like != "" {
		blueprint.Version, blueprint.Config = s.Server(like).Spec.Version, &s.Configs[like].Spec
		if blueprint.Template, err = external.GetObjectFromContractVersionedRef(ctx, s.Live, s.TemplateOf(like), s.Cluster.Namespace); err != nil {
			return blueprint, err
		}
	}
	if address := action.JoinAt; address != "" {
		if url := k3sconfig.ServerURL(cmp.Or(s.configAt(address), blueprint.Config), address); url != "" {
			blueprint.ConfigAnnotations[bootstrapv1.JoinURLAnnotation] = url
		}
	}
	if action.Restore != nil {
		blueprint.ConfigAnnotations[bootstrapv1.RestoreAnnotation] = action.Restore.ID
	}
	if action.TrialRun {
		blueprint.ConfigAnnotations[bootstrapv1.TrialRunAnnotation] = "true"
	}
	blueprint.Name, err = spec.MachineName(s.Cluster.Name, s.ControlPlane.Name, rand.String(5))
	return blueprint, err
}

// configAt gives the config of the server that is joined, whose port counts whatever the spec says by now. It may be nil.
func (s scope) configAt(address string) *bootstrapv1.KThreesConfigSpec {
	for _, server := range s.Facts.Servers {
		if len(s.Facts.Servers) == 1 || slices.Contains(server.Addresses, address) {
			return server.Config
		}
	}
	return nil
}

func (s scope) createObjects(ctx context.Context, blueprint desired.Blueprint) error {
	server, err := s.servers.New(blueprint)
	if err != nil {
		return err
	}
	// The template's metadata is applied apart from the creation, so that a later apply can remove it again.
	for _, obj := range []client.Object{server.Config, server.Infrastructure} {
		kind, err := s.Client.GroupVersionKindFor(obj)
		if err != nil {
			return err
		}
		if err := s.Client.Create(ctx, obj); err != nil {
			return fmt.Errorf("creating the %s: %w", kind.Kind, err)
		}
		if err := s.applyMetadata(ctx, kind, obj); err != nil {
			return fmt.Errorf("labelling the %s: %w", kind.Kind, err)
		}
	}
	if err := s.apply(ctx, server.Machine); err != nil {
		return fmt.Errorf("creating the Machine: %w", err)
	}
	return nil
}

// deleteLeftovers deletes the objects of an attempt that never got as far as its Machine.
// The config is made first and deleted last, so it leads to the rest.
func (s scope) deleteLeftovers(ctx context.Context, template *unstructured.Unstructured) error {
	configs := &bootstrapv1.KThreesConfigList{}
	if err := s.Live.List(ctx, configs, client.InNamespace(s.Cluster.Namespace), client.MatchingLabels(s.servers.Labels())); err != nil {
		return err
	}
	unclaimed := func(obj client.Object) bool {
		owners := obj.GetOwnerReferences()
		return len(owners) == 1 && owners[0].UID == s.ControlPlane.UID && !slices.ContainsFunc(s.Servers, func(m *clusterv1.Machine) bool {
			return m.Spec.Bootstrap.ConfigRef.Name == obj.GetName() || m.Spec.InfrastructureRef.Name == obj.GetName()
		})
	}
	for i := range configs.Items {
		config := &configs.Items[i]
		if !unclaimed(config) {
			continue
		}
		infrastructure, err := sources.Infrastructure(ctx, s.Live, s.Client.RESTMapper(), config.Namespace, desired.InfrastructureRef(template, config.Name))
		if err == nil && infrastructure != nil && unclaimed(infrastructure) {
			err = s.delete(ctx, infrastructure)
		}
		if err != nil {
			return err
		}
		if err := s.delete(ctx, config); err != nil {
			return err
		}
	}
	return nil
}
