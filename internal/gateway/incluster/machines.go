package incluster

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/gateway"
	"github.com/kthrees/cluster-api-k3s/internal/link"
)

// FollowMachines keeps the gateway's Machines current. It returns once it has read them all, and goes on until the context ends.
func FollowMachines(ctx context.Context, config *rest.Config, g *gateway.Gateway) error {
	objects, err := metadata.NewForConfig(config)
	if err != nil {
		return err
	}
	informer := metadatainformer.NewFilteredMetadataInformer(objects, clusterv1.GroupVersion.WithResource("machines"), metav1.NamespaceAll, 0, nil, nil).Informer()
	if err := informer.SetTransform(keepEntry); err != nil {
		return err
	}
	note := func(obj any) {
		machine := obj.(*metav1.PartialObjectMetadata)
		if entry, ok := link.ParseEntry(machine.Annotations[link.Annotation]); ok {
			g.Admit(machine.Namespace, machine.Name, entry)
		} else {
			g.Revoke(machine.Namespace, machine.Name)
		}
	}
	handler, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: note, UpdateFunc: func(_, obj any) { note(obj) }, DeleteFunc: func(obj any) {
		if name, err := cache.DeletionHandlingObjectToName(obj); err == nil {
			g.Revoke(name.Namespace, name.Name)
		}
	}})
	if err != nil {
		return err
	}
	go informer.RunWithContext(ctx)
	cache.WaitForCacheSync(ctx.Done(), handler.HasSynced)
	return ctx.Err()
}

// keepEntry ends a credential as soon as its Machine is deleted. A server keeps it while our hook holds it in etcd,
// since the tunnel through it may be the only way to hand its data on.
func keepEntry(obj any) (any, error) {
	machine, ok := obj.(*metav1.PartialObjectMetadata)
	if !ok {
		return obj, nil
	}
	kept := metav1.ObjectMeta{Namespace: machine.Namespace, Name: machine.Name, ResourceVersion: machine.ResourceVersion}
	if entry, found := machine.Annotations[link.Annotation]; found &&
		(machine.DeletionTimestamp.IsZero() || metav1.HasAnnotation(machine.ObjectMeta, controlplanev1.PreTerminateHookAnnotation)) {
		kept.Annotations = map[string]string{link.Annotation: entry}
	}
	machine.ObjectMeta = kept
	return machine, nil
}
