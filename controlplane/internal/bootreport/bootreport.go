// Package bootreport asks linked nodes how their boot stands, and puts the answer on their KThreesConfigs.
package bootreport

import (
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/desired"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/links"
	"github.com/kthrees/cluster-api-k3s/internal/caching"
	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/internal/link/remote"
	"github.com/kthrees/cluster-api-k3s/internal/records"
	"github.com/kthrees/cluster-api-k3s/internal/statuspatch"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
	"github.com/kthrees/cluster-api-k3s/pkg/manager"
)

// +kubebuilder:rbac:groups=bootstrap.cluster.x-k8s.io,resources=kthreesconfigs/status,verbs=patch

const (
	// A node is asked often while its trouble is new, and seldom once that has lasted.
	soon, seldom = 3 * time.Second, time.Minute
	newTrouble   = 20 * time.Minute
	askTimeout   = 15 * time.Second
	// workers mostly wait for a slow link.
	workers = 50
)

type reconciler struct {
	client  client.Client
	secrets client.Reader
	gateway *links.Gateway
	filter  manager.WatchFilter
	// nodes maps a ctrl.Request to the *remote.Node that is being asked, whose connection serves the next question too.
	nodes sync.Map
}

// Setup adds the controller. secrets reads a Secret once for each of its versions.
func Setup(mgr ctrl.Manager, gateway *links.Gateway, secrets client.Reader, options manager.Options) error {
	if gateway.URL == "" {
		return nil
	}
	hasEntry := predicate.NewPredicateFuncs(func(machine client.Object) bool { return machine.GetAnnotations()[link.Annotation] != "" })
	return ctrl.NewControllerManagedBy(mgr).Named("bootreport").
		For(&clusterv1.Machine{}, builder.WithPredicates(hasEntry, predicate.ResourceVersionChangedPredicate{})).
		Watches(&clusterv1.Machine{}, handler.Funcs{UpdateFunc: caching.SpreadResync(options.SyncPeriod())}, builder.WithPredicates(hasEntry)).
		WatchesRawSource(source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
			gateway.Listen(func(change links.Change) {
				if change.Up {
					queue.Add(ctrl.Request{NamespacedName: change.Machine})
				}
			})
			return nil
		})).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		Complete(&reconciler{client: mgr.GetClient(), secrets: secrets, gateway: gateway, filter: options.WatchFilter})
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	next, err := r.reconcile(ctx, request)
	if apierrors.IsConflict(err) {
		next, err = time.Second, nil
	}
	if node, kept := r.nodes.Load(request); kept && next != soon {
		node.(*remote.Node).Close()
		r.nodes.Delete(request)
	}
	return ctrl.Result{RequeueAfter: next}, client.IgnoreNotFound(err)
}

// reconcile says when to ask again, or gives zero. A Node that is Ready speaks for itself, so nothing is asked at rest.
func (r *reconciler) reconcile(ctx context.Context, request ctrl.Request) (time.Duration, error) {
	machine, config, cluster := &clusterv1.Machine{}, &bootstrapv1.KThreesConfig{}, &clusterv1.Cluster{}
	if err := r.client.Get(ctx, request.NamespacedName, machine); err != nil {
		return 0, err
	}
	ref := machine.Spec.Bootstrap.ConfigRef
	entry, linked := link.ParseEntry(machine.Annotations[link.Annotation])
	if !linked || ref.GroupKind() != desired.ConfigKind.GroupKind() || !machine.DeletionTimestamp.IsZero() {
		return 0, nil
	}
	if err := errors.Join(
		r.client.Get(ctx, client.ObjectKey{Namespace: machine.Namespace, Name: ref.Name}, config),
		r.client.Get(ctx, client.ObjectKey{Namespace: machine.Namespace, Name: machine.Spec.ClusterName}, cluster),
	); err != nil || !r.filter.Admits(config) || annotations.IsPaused(cluster, config) {
		return 0, err
	}

	before, shown := config.DeepCopy(), conditions.Get(config, bootstrapv1.BootedCondition)
	ready := conditions.IsTrue(machine, clusterv1.MachineNodeReadyCondition)
	switch up := r.gateway.Of(request.NamespacedName).Up; {
	case ready && (shown == nil || shown.Status == metav1.ConditionTrue), !ready && !up:
		return 0, nil
	case !up:
		conditions.Delete(config, bootstrapv1.BootedCondition)
		return 0, statuspatch.Patch(ctx, r.client, before, config)
	}

	report, err := r.ask(ctx, request, machine, entry)
	if err != nil {
		ctrl.LoggerFrom(ctx).V(2).Info("A node gives no report", "problem", err.Error())
		return askTimeout, nil
	}
	booted := metav1.Condition{Type: bootstrapv1.BootedCondition, Status: metav1.ConditionFalse}
	var ended bool
	if booted.Reason, booted.Message, ended = report.Verdict(); booted.Reason == link.BootedReason {
		booted.Status = metav1.ConditionTrue
	}
	conditions.Set(config, booted)
	next := soon
	if ready && ended {
		next = 0
	} else if time.Since(conditions.Get(config, booted.Type).LastTransitionTime.Time) > newTrouble {
		next = seldom
	}
	return next, statuspatch.Patch(ctx, r.client, before, config)
}

func (r *reconciler) ask(ctx context.Context, request ctrl.Request, machine *clusterv1.Machine, entry link.Entry) (link.Report, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	if node, kept := r.nodes.Load(request); kept {
		return node.(*remote.Node).Report(ctx)
	}
	record, err := records.Link(ctx, credentials.Store{Reader: r.secrets, Cluster: client.ObjectKey{Namespace: machine.Namespace, Name: machine.Spec.ClusterName}})
	if err != nil {
		return link.Report{}, err
	}
	node, err := remote.NewNode(r.gateway.InnerURL(), record.Seed, link.Ticket{Namespace: machine.Namespace, Machine: machine.Name, ID: entry.ID})
	if err != nil {
		return link.Report{}, err
	}
	r.nodes.Store(request, node)
	return node.Report(ctx)
}
