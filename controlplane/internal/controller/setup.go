package controller

import (
	"context"
	"errors"
	"maps"

	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/act"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/bootreport"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/jobs"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/links"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/observe"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/workload"
	"github.com/kthrees/cluster-api-k3s/internal/caching"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/manager"
	"github.com/kthrees/cluster-api-k3s/pkg/sources"
)

// +kubebuilder:rbac:groups=controlplane.cluster.x-k8s.io,resources=kthreescontrolplanes,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=controlplane.cluster.x-k8s.io,resources=kthreescontrolplanes/status,verbs=patch
// +kubebuilder:rbac:groups=controlplane.cluster.x-k8s.io,resources=kthreescontrolplanes/finalizers,verbs=update
// +kubebuilder:rbac:groups=bootstrap.cluster.x-k8s.io,resources=kthreesconfigs,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters;machinepools,verbs=get;list;watch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters,verbs=patch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines/status,verbs=patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=*,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch

const (
	controllerName = "kthreescontrolplane"
	// These indexes find the control planes that read an object.
	secretIndex    = "secret"
	configMapIndex = "configMap"
	// ownerIndex finds the control plane of a Cluster, and so the reader of its own Secrets.
	ownerIndex = "owner"
)

// Setup adds the KThreesControlPlane controller to a manager. nodePrograms is the directory that holds kthrees-node.
func Setup(ctx context.Context, mgr ctrl.Manager, options manager.Options, nodePrograms string, gateway *links.Gateway) error {
	secrets, err := manager.NewContentCache(ctx, mgr)
	if err != nil {
		return err
	}
	inputs, err := manager.NewContentCache(ctx, mgr, sources.InputsKey)
	if err != nil {
		return err
	}
	live, err := client.New(mgr.GetConfig(), client.Options{HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper()})
	if err != nil {
		return err
	}
	// Only the caches that exist by now fill together, and in a replica that does not lead.
	if _, err := mgr.GetCache().GetInformer(ctx, &clusterv1.Cluster{}); err != nil {
		return err
	}
	objects := caching.LiveUntilFilled{Cache: mgr.GetCache(), Live: live}
	r := &reconciler{
		Actor: &act.Actor{
			Client: mgr.GetClient(), Live: live, Recorder: mgr.GetEventRecorder(controllerName), Prober: &workload.Prober{}, Jobs: &jobs.Runner{}, NodePrograms: nodePrograms,
		},
		cached: observe.Observer{Objects: objects, Secrets: secrets, Inputs: inputs, Mapper: mgr.GetRESTMapper(), ClusterIndex: manager.ClusterIndex, Gateway: gateway},
		live:   observe.Observer{Objects: live, Secrets: live, Inputs: live, Mapper: mgr.GetRESTMapper(), DryRun: client.NewDryRunClient(mgr.GetClient()), Gateway: gateway},
		filter: options.WatchFilter,
	}
	if err := errors.Join(
		bootreport.Setup(mgr, gateway, secrets, options),
		manager.IndexByCluster(ctx, mgr, &clusterv1.Machine{}),
		manager.IndexByCluster(ctx, mgr, &clusterv1.MachinePool{}),
		manager.IndexByCluster(ctx, mgr, &bootstrapv1.KThreesConfig{}),
		mgr.GetFieldIndexer().IndexField(ctx, &bootstrapv1.KThreesConfig{}, secretIndex, sourcesOfConfig(k3sconfig.SecretKind)),
		mgr.GetFieldIndexer().IndexField(ctx, &bootstrapv1.KThreesConfig{}, configMapIndex, sourcesOfConfig(k3sconfig.ConfigMapKind)),
		mgr.GetFieldIndexer().IndexField(ctx, &controlplanev1.KThreesControlPlane{}, ownerIndex, ownerOf),
		mgr.GetFieldIndexer().IndexField(ctx, &controlplanev1.KThreesControlPlane{}, secretIndex, secretsOf),
		mgr.GetFieldIndexer().IndexField(ctx, &controlplanev1.KThreesControlPlane{}, configMapIndex, configMapsOf),
	); err != nil {
		return err
	}

	ofServers := predicate.NewPredicateFuncs(observe.IsServer)
	ofInterest := predicate.NewPredicateFuncs(func(obj client.Object) bool {
		machine, ok := obj.(*clusterv1.Machine)
		return observe.IsServer(obj) || (ok && observe.AwaitsNode(machine))
	})
	ofInterest.DeleteFunc = nil // The last worker to go lets a teardown proceed.
	awaitsNode := ofInterest.UpdateFunc
	ofInterest.UpdateFunc = func(e event.UpdateEvent) bool { return awaitsNode(e) || concernsUpdates(e) }
	// A config that we have just made, and may have to take back, must not cut a retry's delay short.
	edited := predicate.Funcs{
		CreateFunc: func(event.CreateEvent) bool { return false },
		DeleteFunc: func(event.DeleteEvent) bool { return false },
		UpdateFunc: func(e event.UpdateEvent) bool { return e.ObjectOld.GetGeneration() != e.ObjectNew.GetGeneration() },
	}
	// A control plane's own resync is enough, and a Secret's would make the whole fleet probe at once.
	noResync := builder.WithPredicates(caching.Changes)
	byClusterLabel := handler.EnqueueRequestsFromMapFunc(r.controlPlaneOfMember)
	return ctrl.NewControllerManagedBy(mgr).
		For(&controlplanev1.KThreesControlPlane{}, noResync).
		Watches(&controlplanev1.KThreesControlPlane{}, handler.Funcs{CreateFunc: r.queueWorkFirst, UpdateFunc: caching.SpreadResync(options.SyncPeriod())}).
		Watches(&clusterv1.Machine{}, byClusterLabel, builder.WithPredicates(ofInterest, caching.Changes)).
		Watches(&clusterv1.Machine{}, handler.Funcs{CreateFunc: r.queueWorkFirst, UpdateFunc: r.probeOnNodeChange}, builder.WithPredicates(ofServers)).
		Watches(&bootstrapv1.KThreesConfig{}, byClusterLabel, builder.WithPredicates(ofServers, edited)).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(controlPlaneOf), noResync).
		Watches(manager.Metadata(k3sconfig.SecretKind), handler.EnqueueRequestsFromMapFunc(r.readersOfSecret), noResync).
		Watches(manager.Metadata(k3sconfig.ConfigMapKind), handler.EnqueueRequestsFromMapFunc(r.readersOfConfigMap), noResync).
		WatchesRawSource(r.preloader(options.Namespace(), secrets, inputs)).
		WatchesRawSource(r.Prober).
		WatchesRawSource(r.Jobs).
		WatchesRawSource(r.linkEvents(gateway)).
		Complete(r)
}

// concernsUpdates reports whether a worker has changed in a way that an update in place may be waiting for.
func concernsUpdates(e event.UpdateEvent) bool {
	was, wasMachine := e.ObjectOld.(*clusterv1.Machine)
	is, isMachine := e.ObjectNew.(*clusterv1.Machine)
	return wasMachine && isMachine && (!maps.Equal(was.Annotations, is.Annotations) || observe.IsHeardFrom(was) != observe.IsHeardFrom(is))
}

// probeOnNodeChange relies on Cluster API's watch of the Nodes. A second one would cost a site megabytes a day.
func (r *reconciler) probeOnNodeChange(ctx context.Context, e event.UpdateEvent, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) {
	was, wasMachine := e.ObjectOld.(*clusterv1.Machine)
	is, isMachine := e.ObjectNew.(*clusterv1.Machine)
	if !wasMachine || !isMachine || conditions.GetReason(was, clusterv1.MachineNodeReadyCondition) == conditions.GetReason(is, clusterv1.MachineNodeReadyCondition) {
		return
	}
	for _, request := range r.controlPlaneOfMember(ctx, is) {
		r.Prober.Expire(request)
		queue.Add(request)
	}
}
