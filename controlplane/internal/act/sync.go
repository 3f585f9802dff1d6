package act

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/desired"
)

// fieldManager is that of the provider that we replace, whose fields thereby become ours.
const fieldManager = "capi-kthreescontrolplane"

// syncMachine brings to an existing server what changes in place. The Machine carries the digest, so it is written last.
func (s scope) syncMachine(ctx context.Context, current *clusterv1.Machine) error {
	wanted, err := s.servers.Machine(current)
	if err != nil || desired.Holds(current, wanted) {
		return err
	}
	// The hook must not wait for another provider's webhook.
	if hook := controlplanev1.PreTerminateHookAnnotation; current.DeletionTimestamp.IsZero() && !metav1.HasAnnotation(current.ObjectMeta, hook) {
		hooked := current.DeepCopy()
		metav1.SetMetaDataAnnotation(&hooked.ObjectMeta, hook, "")
		return ignoreRace(s.patchUnchanged(ctx, current, hooked), "hooking Machine %s", current.Name)
	}
	if config := s.Configs[current.Name]; config != nil {
		if err := s.applyMetadata(ctx, desired.ConfigKind, config); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	if infrastructure := s.Infrastructure[current.Name]; infrastructure != nil {
		if err := s.applyMetadata(ctx, infrastructure.GroupVersionKind(), infrastructure); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	// The resource version keeps the apply from putting the hook back on a Machine that was released meanwhile.
	wanted.UID, wanted.ResourceVersion = current.UID, current.ResourceVersion
	return ignoreRace(s.apply(ctx, wanted), "updating Machine %s", current.Name)
}

// applyMetadata names the object's UID, so that the apply cannot create it anew.
func (s scope) applyMetadata(ctx context.Context, kind schema.GroupVersionKind, obj client.Object) error {
	wanted := &metav1.PartialObjectMetadata{ObjectMeta: s.servers.Metadata(obj.GetName())}
	wanted.SetGroupVersionKind(kind)
	wanted.UID = obj.GetUID()
	return s.apply(ctx, wanted)
}

func (s scope) apply(ctx context.Context, wanted client.Object) error {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(wanted)
	if err != nil {
		return err
	}
	return s.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(&unstructured.Unstructured{Object: content}),
		client.FieldOwner(fieldManager), client.ForceOwnership)
}
