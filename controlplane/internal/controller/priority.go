package controller

import (
	"context"

	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/collections"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

// queueWorkFirst queues the control planes with work to do when the manager starts. The preloader queues the others later.
// It names the priority, since controller-runtime would give the first list a low one.
func (r *reconciler) queueWorkFirst(ctx context.Context, e event.CreateEvent, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) {
	if !e.IsInInitialList {
		return
	}
	switch obj := e.Object.(type) {
	case *controlplanev1.KThreesControlPlane:
		if showsWork(obj) {
			addWithPriority(queue, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(obj)}, 0)
		}
	case *clusterv1.Machine:
		if !obj.DeletionTimestamp.IsZero() || collections.IsUnhealthyAndOwnerRemediated(obj) {
			for _, request := range r.controlPlaneOfMember(ctx, obj) {
				addWithPriority(queue, request, 0)
			}
		}
	}
}

// showsWork leaves out a cluster that has gone silent, since nothing can be done for it and a fleet may have hundreds.
func showsWork(c *controlplanev1.KThreesControlPlane) bool {
	isSilent := conditions.IsFalse(c, clusterv1.AvailableCondition) && conditions.IsTrue(c, controlplanev1.InitializedCondition)
	return c.Generation != c.Status.ObservedGeneration || !c.DeletionTimestamp.IsZero() || (!conditions.IsTrue(c, controlplanev1.SettledCondition) && !isSilent)
}

func addWithPriority(queue workqueue.TypedRateLimitingInterface[ctrl.Request], request ctrl.Request, priority int) {
	// The Prober does not start with any other kind of queue.
	queue.(priorityqueue.PriorityQueue[ctrl.Request]).AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, request)
}
