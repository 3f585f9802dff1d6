package controller

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/desired"
)

func TestAManagerThatStartsTakesClustersWithWorkFirst(t *testing.T) {
	const settled, available, initialized = controlplanev1.SettledCondition, clusterv1.AvailableCondition, controlplanev1.InitializedCondition
	events, queue := handler.Funcs{CreateFunc: (&reconciler{}).queueWorkFirst}, priorityqueue.New[ctrl.Request]("")
	defer queue.ShutDown()
	fleet := []struct {
		name       string
		generation int64
		untrue     []string
	}{
		{"resting", 0, nil}, {"offline", 0, []string{settled, available}}, {"edited", 1, nil}, {"rolling", 0, []string{settled}},
		{"new", 0, []string{settled, available, initialized}}, {"unhealthy", 0, nil},
	}
	for _, c := range fleet {
		controlPlane := &controlplanev1.KThreesControlPlane{ObjectMeta: metav1.ObjectMeta{Name: c.name, Generation: c.generation}}
		for _, condition := range []string{settled, available, initialized} {
			conditions.Set(controlPlane, metav1.Condition{Type: condition, Status: metav1.ConditionTrue})
		}
		for _, condition := range c.untrue {
			conditions.Set(controlPlane, metav1.Condition{Type: condition, Status: metav1.ConditionFalse})
		}
		events.Create(t.Context(), event.CreateEvent{Object: controlPlane, IsInInitialList: true}, queue)

		server := &clusterv1.Machine{}
		server.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(controlPlane, desired.ControlPlaneKind)}
		if c.name == "unhealthy" {
			conditions.Set(server, metav1.Condition{Type: clusterv1.MachineHealthCheckSucceededCondition, Status: metav1.ConditionFalse})
			conditions.Set(server, metav1.Condition{Type: clusterv1.MachineOwnerRemediatedCondition, Status: metav1.ConditionFalse})
		}
		events.Create(t.Context(), event.CreateEvent{Object: server, IsInInitialList: true}, queue)
	}
	var order []string
	queue.Add(ctrl.Request{NamespacedName: client.ObjectKey{Name: "from the preloader"}})
	for queue.Len() > 0 {
		request, _ := queue.Get()
		order = append(order, request.Name)
	}
	NewWithT(t).Expect(order).To(HaveExactElements("edited", "rolling", "new", "unhealthy", "from the preloader"))
}
