package observe

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/external"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kthrees/cluster-api-k3s/controlplane/internal/desired"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
	"github.com/kthrees/cluster-api-k3s/pkg/sources"
	"github.com/kthrees/cluster-api-k3s/pkg/validation"
)

// observeNewServer finds out what would go wrong if a server were made now.
func (v Observer) observeNewServer(ctx context.Context, o *Observation) error {
	f, spec := &o.Facts, &o.Facts.Spec
	values, err := sources.Fetch(ctx, v.Secrets, o.Cluster.Namespace, &spec.Config, k3sconfig.JoiningServer)
	if err := noteUnavailable(err, &f.Failures.Source); err != nil {
		return err
	}
	f.SourceDigests = sources.Digests(values)
	// No random name has vowels, so none can clash with this one.
	name, err := spec.MachineName(o.Cluster.Name, o.ControlPlane.Name, "trial")
	f.Failures.Name = err
	v.observeTemplates(ctx, o)

	_, restoring := f.Restores()
	if !f.MayCreate(restoring) {
		return nil
	}
	if f.Failures.Source == nil {
		_, f.Failures.Render = validation.UserData(&spec.Config, k3sconfig.Inputs{
			Role: k3sconfig.JoiningServer, Version: k3sversion.Canonical(cmp.Or(spec.Config.Version, spec.Version)), Values: values,
			Cluster: k3sconfig.Cluster{Endpoint: f.Cluster.Endpoint, Network: o.network()},
		})
	}
	if !v.isLive() || o.TemplateMetadata == nil || (!restoring && f.KeepsItsServers()) {
		return nil
	}
	o.Template, err = external.GetObjectFromContractVersionedRef(ctx, v.Objects, spec.InfrastructureRef, o.Cluster.Namespace)
	if f.Failures.TemplateMissing, f.Failures.Template = apierrors.IsNotFound(err), err; err == nil && f.Failures.Name == nil {
		f.Failures.DryRun = v.dryRun(ctx, o, name)
	}
	return nil
}

// observeTemplates reads only metadata, which is all that the cache keeps of templates.
func (v Observer) observeTemplates(ctx context.Context, o *Observation) {
	f := &o.Facts
	if ref := f.Spec.InfrastructureRef; ref.IsDefined() {
		o.TemplateMetadata, f.Failures.Template = sources.Infrastructure(ctx, v.Objects, v.Mapper, o.Cluster.Namespace, ref)
		f.Failures.TemplateMissing = o.TemplateMetadata == nil && f.Failures.Template == nil
		f.TemplateUnowned = o.TemplateMetadata != nil && !util.HasExactOwnerRef(o.TemplateMetadata.OwnerReferences, o.ClusterOwnerRef())
	}
	if !f.UpgradePending() {
		return
	}
	for i, server := range f.Servers {
		if ref := o.TemplateOf(server.Name); ref == f.Spec.InfrastructureRef {
			f.Servers[i].HasTemplate = o.TemplateMetadata != nil
		} else if ref.IsDefined() {
			template, _ := sources.Infrastructure(ctx, v.Objects, v.Mapper, o.Cluster.Namespace, ref) // One that cannot be read is as good as gone.
			f.Servers[i].HasTemplate = template != nil
		}
	}
}

// TemplateOf names the infrastructure template that a server was made from. It is empty if that is not known.
func (o *Observation) TemplateOf(server string) clusterv1.ContractVersionedObjectReference {
	infrastructure := o.Infrastructure[server]
	if infrastructure == nil {
		return clusterv1.ContractVersionedObjectReference{}
	}
	kind := schema.ParseGroupKind(infrastructure.Annotations[clusterv1.TemplateClonedFromGroupKindAnnotation])
	return clusterv1.ContractVersionedObjectReference{APIGroup: kind.Group, Kind: kind.Kind, Name: infrastructure.Annotations[clusterv1.TemplateClonedFromNameAnnotation]}
}

// ClusterOwnerRef makes the Cluster one of an object's owners.
func (o *Observation) ClusterOwnerRef() metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: clusterv1.GroupVersion.String(), Kind: "Cluster", Name: o.Cluster.Name, UID: o.Cluster.UID}
}

// dryRun lets the webhooks of Cluster API and of the infrastructure provider refuse a server before an old one is given up for it.
func (v Observer) dryRun(ctx context.Context, o *Observation, name string) error {
	spec := &o.Facts.Spec
	server, err := desired.Servers{ControlPlane: o.ControlPlane, Cluster: o.Cluster.Name, Spec: spec}.
		New(desired.Blueprint{Name: name, Version: spec.Version, Config: &spec.Config, Template: o.Template})
	if err != nil {
		return err
	}
	// The Machine comes first, since it is the one that is refused most often.
	for _, obj := range []client.Object{server.Machine, server.Infrastructure, server.Config} {
		if err := v.DryRun.Create(ctx, obj); client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("in a dry run: %w", err)
		}
	}
	return nil
}
