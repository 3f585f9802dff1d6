package forecast

import (
	"context"
	"errors"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/cmd/clusterctl-k3s/internal/manifest"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/update"
	"github.com/kthrees/cluster-api-k3s/pkg/cloudconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/snapshots"
	"github.com/kthrees/cluster-api-k3s/pkg/sources"
	"github.com/kthrees/cluster-api-k3s/pkg/validation"
)

// MissingSources warns of each Secret, ConfigMap or key that a document names, and that is neither in the file nor live.
func (o *Overlay) MissingSources(ctx context.Context, document *manifest.Document) (findings validation.Findings, err error) {
	key := o.KeyOf(document)
	switch object := document.Object.(type) {
	case *bootstrapv1.KThreesConfig:
		findings, err = o.missingOnNode(ctx, key.Namespace, "spec.", &object.Spec, k3sconfig.Agent)
	case *bootstrapv1.KThreesConfigTemplate:
		findings, err = o.missingOnNode(ctx, key.Namespace, "spec.template.spec.", &object.Spec.Template.Spec, k3sconfig.Agent)
	case *controlplanev1.KThreesControlPlane:
		findings, err = o.missingOfControlPlane(ctx, key, &object.Spec)
	}
	if apierrors.IsForbidden(err) {
		return append(findings, warning("spec", "its Secrets and ConfigMaps are not all checked: "+err.Error())), nil
	}
	return findings, err
}

func warning(field, problem string) validation.Finding {
	return validation.Finding{Field: field, Problem: problem, Warning: true}
}

// missingOnNode fetches until nothing is amiss. A fetch ends at its first problem, so each one that is reported gets a stand-in.
func (o *Overlay) missingOnNode(ctx context.Context, namespace, prefix string, spec *bootstrapv1.KThreesConfigSpec, role k3sconfig.Role) (findings validation.Findings, err error) {
	references, reported := k3sconfig.References(spec, role), map[string]bool{}
	withStandIns := contentReader(func(ctx context.Context, key objectKey) (content, error) {
		data, err := o.appliedContent(ctx, key)
		for _, reference := range references {
			if reported[reference.Field] && reference.Kind == key.kind && reference.Name == key.Name {
				filled := content{}
				maps.Copy(filled, data)
				for _, name := range slices.Concat(reference.KeySets...) {
					filled[name] = []byte("stand-in")
				}
				data = filled
			}
		}
		return data, err
	})
	for {
		_, err := sources.Fetch(ctx, withStandIns, namespace, spec, role)
		unavailable, ok := errors.AsType[*sources.UnavailableError](err)
		if !ok {
			return findings, err
		}
		if reported[unavailable.Field] {
			return findings, nil
		}
		reported[unavailable.Field] = true
		findings = append(findings, warning(prefix+unavailable.Field, unavailable.Problem))
	}
}

func (o *Overlay) missingOfControlPlane(ctx context.Context, key client.ObjectKey, spec *controlplanev1.KThreesControlPlaneSpec) (validation.Findings, error) {
	const prefix = "spec.kthreesConfigSpec."
	findings, err := o.missingOnNode(ctx, key.Namespace, prefix, &spec.KThreesConfigSpec, k3sconfig.JoiningServer)
	if err == nil && spec.KThreesConfigSpec.ServerConfig.EtcdSnapshots.S3 != nil {
		_, err = snapshots.ReadPlace(ctx, contentReader(o.appliedContent), key, &spec.KThreesConfigSpec)
		if unavailable, ok := errors.AsType[*sources.UnavailableError](err); ok {
			findings, err = append(findings, warning(prefix+unavailable.Field, unavailable.Problem)), nil
		}
	}
	require := func(field, name string) {
		if err != nil || name == "" {
			return
		}
		var data content
		if data, err = o.appliedContent(ctx, objectKey{k3sconfig.SecretKind, client.ObjectKey{Namespace: key.Namespace, Name: name}}); err == nil && data == nil {
			findings = append(findings, warning(field, "Secret "+name+" does not exist; create it"))
		}
	}
	if artifacts := update.PolicyOf(spec).Artifacts; artifacts != nil {
		require("spec.rollout.inPlace.artifacts.secretName", artifacts.SecretName)
	}
	if spec.CloudConfig != nil {
		require("spec.cloudConfig", cloudconfig.SourceName(spec.CloudConfig))
	}
	return findings, err
}
