package controller

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/desired"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/observe"
	"github.com/kthrees/cluster-api-k3s/internal/records"
	"github.com/kthrees/cluster-api-k3s/pkg/cloudconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/manager"
	"github.com/kthrees/cluster-api-k3s/pkg/sources"
)

// These find the control planes that an object concerns.

func controlPlaneOf(_ context.Context, obj client.Object) []ctrl.Request {
	cluster, ok := obj.(*clusterv1.Cluster)
	if !ok || manager.ControlPlaneName(cluster) == "" {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: cluster.Namespace, Name: manager.ControlPlaneName(cluster)}}}
}

func (r *reconciler) controlPlaneOfMember(ctx context.Context, obj client.Object) []ctrl.Request {
	key := client.ObjectKey{Namespace: obj.GetNamespace()}
	if ref := metav1.GetControllerOf(obj); ref != nil && ref.Kind == desired.ControlPlaneKind.Kind {
		key.Name = ref.Name
		return []ctrl.Request{{NamespacedName: key}}
	}
	key.Name = obj.GetLabels()[clusterv1.ClusterNameLabel]
	cluster := &clusterv1.Cluster{}
	if err := r.Client.Get(ctx, key, cluster); err != nil {
		return nil
	}
	return controlPlaneOf(ctx, cluster)
}

// controlPlanes gives a request for each cached one that passes a test.
func (r *reconciler) controlPlanes(ctx context.Context, passes func(*controlplanev1.KThreesControlPlane) bool) (requests []ctrl.Request) {
	var all controlplanev1.KThreesControlPlaneList
	if err := r.Client.List(ctx, &all, client.UnsafeDisableDeepCopy); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot list the control planes")
	}
	for i := range all.Items {
		if passes(&all.Items[i]) {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&all.Items[i])})
		}
	}
	return requests
}

func ownerOf(obj client.Object) []string {
	controlPlane, ok := obj.(*controlplanev1.KThreesControlPlane)
	if !ok {
		return nil
	}
	return []string{observe.ClusterNameOf(controlPlane)}
}

func secretsOf(obj client.Object) []string {
	controlPlane, ok := obj.(*controlplanev1.KThreesControlPlane)
	if !ok {
		return nil
	}
	config := &controlPlane.Spec.KThreesConfigSpec
	return slices.Concat(sources.Names(config, k3sconfig.SecretKind),
		[]string{cloudconfig.SourceName(controlPlane.Spec.CloudConfig), ptr.Deref(config.ServerConfig.EtcdSnapshots.S3, bootstrapv1.SnapshotS3{}).SecretName,
			ptr.Deref(controlPlane.Spec.Kubeconfig, controlplanev1.Kubeconfig{}).ProxySecretName})
}

func configMapsOf(obj client.Object) []string {
	controlPlane, ok := obj.(*controlplanev1.KThreesControlPlane)
	if !ok {
		return nil
	}
	return sources.Names(&controlPlane.Spec.KThreesConfigSpec, k3sconfig.ConfigMapKind)
}

func sourcesOfConfig(kind string) client.IndexerFunc {
	return func(obj client.Object) []string {
		config, ok := obj.(*bootstrapv1.KThreesConfig)
		if !ok {
			return nil
		}
		return sources.Names(&config.Spec, kind)
	}
}

// ownersOfSecret goes by its name, since an index of every cluster's own Secrets would take much memory.
func (r *reconciler) ownersOfSecret(ctx context.Context, secret client.Object) (requests []ctrl.Request) {
	for _, cluster := range records.ClustersOfSecret(secret.GetName(), records.Purposes()) {
		requests = append(requests, manager.Requests(ctx, r.Client, &controlplanev1.KThreesControlPlaneList{}, secret.GetNamespace(), ownerIndex, cluster)...)
	}
	return requests
}

func (r *reconciler) readersOfSecret(ctx context.Context, secret client.Object) []ctrl.Request {
	requests := append(r.naming(ctx, secret, secretIndex), r.ownersOfSecret(ctx, secret)...)
	for _, request := range requests {
		r.Prober.Expire(request) // The last probe may have used other credentials.
	}
	return append(requests, r.following(ctx, secret, secretIndex)...)
}

func (r *reconciler) readersOfConfigMap(ctx context.Context, configMap client.Object) []ctrl.Request {
	return append(r.naming(ctx, configMap, configMapIndex), r.following(ctx, configMap, configMapIndex)...)
}

// naming gives the control planes whose spec names a source.
func (r *reconciler) naming(ctx context.Context, source client.Object, index string) []ctrl.Request {
	return manager.Requests(ctx, r.Client, &controlplanev1.KThreesControlPlaneList{}, source.GetNamespace(), index, source.GetName())
}

// following gives the control planes of the nodes that follow a source, which their spec need not name.
func (r *reconciler) following(ctx context.Context, source client.Object, index string) (requests []ctrl.Request) {
	var configs bootstrapv1.KThreesConfigList
	if err := r.Client.List(ctx, &configs, client.InNamespace(source.GetNamespace()), client.MatchingFields{index: source.GetName()}, client.UnsafeDisableDeepCopy); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot find the nodes that an event concerns", "index", index)
	}
	for i := range configs.Items {
		requests = append(requests, r.controlPlaneOfMember(ctx, &configs.Items[i])...)
	}
	return requests
}
