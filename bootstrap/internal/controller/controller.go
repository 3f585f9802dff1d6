// Package controller makes the user data of each KThreesConfig.
package controller

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/statuspatch"
	"github.com/kthrees/cluster-api-k3s/pkg/manager"
)

var configKind = bootstrapv1.GroupVersion.WithKind("KThreesConfig")

// retiredConditions are those of the provider that KThrees replaces.
var retiredConditions = []string{"CertificatesAvailable", "DataSecretAvailable"}

// afterConflict is the pause after a write has lost to another although the object was read live.
const afterConflict = time.Second

type reconciler struct {
	client client.Client
	// live reads all that user data is made from: a stale answer could found a second cluster.
	live client.Client
	// secrets reads a Secret once for each of its versions, and leaves the user data out.
	secrets  client.Reader
	recorder events.EventRecorder
	filter   manager.WatchFilter
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	next, err := r.reconcile(ctx, r.client, request.NamespacedName)
	if apierrors.IsConflict(err) {
		// Hardly anyone else writes a config, so a cache that has missed its last change may never catch up.
		ctrl.LoggerFrom(ctx).V(4).Info("Reading the config live after a conflict")
		next, err = r.reconcile(ctx, r.live, request.NamespacedName)
	}
	if apierrors.IsConflict(err) {
		next, err = afterConflict, nil
	}
	return ctrl.Result{RequeueAfter: next}, err
}

// reconcile says when to look again, or gives zero. It never relies on the event of one of its own writes to finish its work.
func (r *reconciler) reconcile(ctx context.Context, reader client.Reader, key client.ObjectKey) (time.Duration, error) {
	config := &bootstrapv1.KThreesConfig{}
	if err := reader.Get(ctx, key, config); err != nil {
		return 0, client.IgnoreNotFound(err)
	}
	if !r.filter.Admits(config) || !config.DeletionTimestamp.IsZero() {
		return 0, nil
	}
	if _, err := statuspatch.RepairConditions(ctx, r.client, config, retiredConditions...); err != nil {
		return 0, err
	}
	before := config.DeepCopy()
	owner, err := r.ownerOf(ctx, config)
	if err != nil && annotations.HasPaused(config) {
		owner, err = &configOwner{}, nil
	}
	if err != nil {
		return r.report(ctx, before, config, nil, 0, err)
	}

	switch isPaused, wrote, err := statuspatch.ReportPaused(ctx, r.client, owner.cluster, config); {
	case err != nil || isPaused:
		return 0, err
	case wrote:
		before = config.DeepCopy()
	}
	next, err := r.ensureData(ctx, config, owner)
	if apierrors.IsConflict(err) {
		return 0, err
	}
	return r.report(ctx, before, config, unfinishedBoot(config, owner), next, err)
}

// report writes an outcome to the status. boot may be nil.
func (r *reconciler) report(ctx context.Context, before, config *bootstrapv1.KThreesConfig, boot *metav1.Condition, next time.Duration, outcome error) (time.Duration, error) {
	ready := metav1.Condition{Type: clusterv1.ReadyCondition, Status: metav1.ConditionTrue, Reason: bootstrapv1.ReadyReason}
	var retry error
	wait := asWait(outcome)
	switch {
	case wait != nil:
		ready.Status, ready.Reason, ready.Message, next = metav1.ConditionFalse, wait.reason, wait.message, wait.retryAfter
	case outcome != nil && conditions.IsTrue(config, clusterv1.ReadyCondition):
		// A passing fault does not take back data that exists.
		return 0, outcome
	case outcome != nil:
		ready.Status, ready.Reason, ready.Message, retry = metav1.ConditionFalse, bootstrapv1.InternalErrorReason, "Trying again after: "+outcome.Error(), outcome
	case boot != nil:
		ready.Status, ready.Reason, ready.Message = boot.Status, boot.Reason, boot.Message
	}
	conditions.Set(config, ready)
	config.Status.ObservedGeneration = config.Generation
	if err := errors.Join(retry, statuspatch.Patch(ctx, r.client, before, config)); err != nil {
		return 0, err
	}
	if wait != nil && wait.needsUser && ready.Message != conditions.GetMessage(before, ready.Type) {
		r.recorder.Eventf(config, nil, corev1.EventTypeWarning, ready.Reason, "Render", "%.1000s", ready.Message)
	}
	return next, nil
}
