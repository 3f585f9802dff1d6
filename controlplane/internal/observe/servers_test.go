package observe_test

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/kthrees/cluster-api-k3s/controlplane/internal/observe"
)

func TestAnOlderCoreShowsTheEndOfADrainByItsConditionAlone(t *testing.T) {
	for reason, drained := range map[string]bool{
		clusterv1.MachineDeletingDrainingNodeReason:               false,
		clusterv1.MachineDeletingWaitingForVolumeDetachReason:     false,
		clusterv1.MachineDeletingWaitingForPreTerminateHookReason: true,
	} {
		machine := &clusterv1.Machine{}
		machine.Status.Conditions = []metav1.Condition{{Type: clusterv1.MachineDeletingCondition, Status: metav1.ConditionTrue, Reason: reason}}
		NewWithT(t).Expect(observe.Describe(machine).Drained).To(Equal(drained), reason)
	}
}
