package controller

import (
	"context"
	"errors"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/caching"
	"github.com/kthrees/cluster-api-k3s/internal/records"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/manager"
	"github.com/kthrees/cluster-api-k3s/pkg/sources"
)

// +kubebuilder:rbac:groups=bootstrap.cluster.x-k8s.io,resources=kthreesconfigs,verbs=get;list;watch
// +kubebuilder:rbac:groups=bootstrap.cluster.x-k8s.io,resources=kthreesconfigs/status,verbs=patch
// +kubebuilder:rbac:groups=bootstrap.cluster.x-k8s.io,resources=kthreesconfigs/finalizers,verbs=update
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters;machines;machinepools,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;update
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch;create;update

// No Secret is ever deleted. Where owner references are guarded, as on OpenShift, changing one takes this right.
// +kubebuilder:rbac:groups="",resources=secrets,verbs=delete

// These indexes find the configs that name an object.
const (
	secretIndex    = "secret"
	configMapIndex = "configMap"
)

// Setup adds the KThreesConfig controller to a manager.
func Setup(ctx context.Context, mgr ctrl.Manager, options manager.Options) error {
	live, err := client.New(mgr.GetConfig(), client.Options{HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper()})
	if err != nil {
		return err
	}
	secrets, err := manager.NewContentCache(ctx, mgr, sources.InputsKey)
	if err != nil {
		return err
	}
	r := &reconciler{
		client:   mgr.GetClient(),
		live:     live,
		secrets:  secrets,
		recorder: mgr.GetEventRecorder("kthreesconfig"),
		filter:   options.WatchFilter,
	}
	if err := errors.Join(
		manager.IndexByCluster(ctx, mgr, &bootstrapv1.KThreesConfig{}),
		manager.IndexByCluster(ctx, mgr, &clusterv1.Machine{}),
		mgr.GetFieldIndexer().IndexField(ctx, &bootstrapv1.KThreesConfig{}, secretIndex, secretsOf),
		mgr.GetFieldIndexer().IndexField(ctx, &bootstrapv1.KThreesConfig{}, configMapIndex, configMapsOf),
	); err != nil {
		return err
	}
	// The config's own resync is enough.
	noResync := builder.WithPredicates(caching.Changes)
	return ctrl.NewControllerManagedBy(mgr).
		For(&bootstrapv1.KThreesConfig{}, builder.WithPredicates(predicate.ResourceVersionChangedPredicate{})).
		Watches(&bootstrapv1.KThreesConfig{}, handler.Funcs{UpdateFunc: caching.SpreadResync(options.SyncPeriod())}).
		Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(r.configsOfOwner), noResync).
		Watches(&clusterv1.MachinePool{}, handler.EnqueueRequestsFromMapFunc(r.configsOfOwner), noResync).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(r.configsByName(manager.ClusterIndex)), noResync).
		Watches(manager.Metadata(k3sconfig.SecretKind), handler.EnqueueRequestsFromMapFunc(r.configsOfSecret), noResync).
		Watches(manager.Metadata(k3sconfig.ConfigMapKind), handler.EnqueueRequestsFromMapFunc(r.configsByName(configMapIndex)), noResync).
		Complete(r)
}

func secretsOf(obj client.Object) []string {
	config, ok := obj.(*bootstrapv1.KThreesConfig)
	if !ok {
		return nil
	}
	names := sources.Names(&config.Spec, k3sconfig.SecretKind)
	if config.Annotations[bootstrapv1.RestoreAnnotation] != "" {
		names = append(names, credentials.SecretName(config.Labels[clusterv1.ClusterNameLabel], credentials.OperationRecord))
	}
	return names
}

// sharedSecrets are those that all of a cluster's configs read. A pool's user data follows each step of a rotation.
var sharedSecrets = append(credentials.Purposes(), records.ProcedureRecord, records.LinkRecord)

// configsOfSecret goes by a Secret's name where it can, since an index of what every config reads would take a fifth of the memory.
func (r *reconciler) configsOfSecret(ctx context.Context, secret client.Object) []ctrl.Request {
	requests := r.configs(ctx, secret.GetNamespace(), secretIndex, secret.GetName())
	for _, cluster := range records.ClustersOfSecret(secret.GetName(), sharedSecrets) {
		requests = append(requests, r.configs(ctx, secret.GetNamespace(), manager.ClusterIndex, cluster)...)
	}
	if key := client.ObjectKeyFromObject(secret); r.client.Get(ctx, key, &bootstrapv1.KThreesConfig{}, client.UnsafeDisableDeepCopy) == nil {
		requests = append(requests, ctrl.Request{NamespacedName: key})
	}
	return requests
}

func configMapsOf(obj client.Object) []string {
	config, ok := obj.(*bootstrapv1.KThreesConfig)
	if !ok {
		return nil
	}
	return sources.Names(&config.Spec, k3sconfig.ConfigMapKind)
}

func (r *reconciler) configsOfOwner(ctx context.Context, obj client.Object) (requests []ctrl.Request) {
	if machine, ok := obj.(*clusterv1.Machine); ok && util.IsControlPlaneMachine(machine) {
		// The others may wait for this one's lock or version.
		requests = r.configs(ctx, machine.Namespace, manager.ClusterIndex, machine.Spec.ClusterName)
	}
	for _, name := range configNamedBy(obj) {
		requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKey{Namespace: obj.GetNamespace(), Name: name}})
	}
	return requests
}

func (r *reconciler) configsByName(index string) handler.MapFunc {
	return func(ctx context.Context, obj client.Object) []ctrl.Request {
		return r.configs(ctx, obj.GetNamespace(), index, obj.GetName())
	}
}

func (r *reconciler) configs(ctx context.Context, namespace, index, value string) []ctrl.Request {
	return manager.Requests(ctx, r.client, &bootstrapv1.KThreesConfigList{}, namespace, index, value)
}
