package integration

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

// refuseTaints stands in for the webhook of Cluster API's core while its feature gate for taints is off. The result lifts the refusal.
func (s *site) refuseTaints() (lift func()) {
	s.create(s.parse(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: %[1]s}, spec: {
  matchConstraints: {
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}},
    resourceRules: [{apiGroups: [cluster.x-k8s.io], apiVersions: ["*"], resources: [machines], operations: [CREATE, UPDATE]}]},
  validations: [{expression: "!has(object.spec.taints)", message: MachineTaintPropagation is off}]}}`, s.namespace)))
	binding := s.parse(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: %[1]s},
  spec: {policyName: %[1]s, validationActions: [Deny]}}`, s.namespace))
	s.create(binding)
	tryTaint := func() error {
		machine := &clusterv1.Machine{ObjectMeta: s.named("tainted"), Spec: s.machineSpec("tainted")}
		machine.Spec.Taints = []clusterv1.MachineTaint{{Key: "k", Effect: "NoSchedule", Propagation: clusterv1.MachineTaintPropagationAlways}}
		return api.Create(s.ctx, machine, client.DryRunAll)
	}
	s.Eventually(tryTaint).Should(MatchError(ContainSubstring("MachineTaintPropagation")))
	return func() { s.delete(binding) }
}

func TestNoServerIsGivenUpWhileItsReplacementWouldBeRefused(t *testing.T) {
	s := newSite(t)
	controlPlane := s.addControlPlane(nil)
	machine, _ := s.firstServer()
	lift := s.refuseTaints()

	s.patch(controlPlane, `{spec: {machineTemplate: {spec: {taints: [{key: k, effect: NoSchedule, propagation: Always}]}}}}`)
	s.expectCondition(controlPlane, controlplanev1.ObjectsSyncedCondition, "SyncFailed", machine.Name, "MachineTaintPropagation is off")
	s.reject(machine)
	s.expectCondition(controlPlane, settled, "MachineRefused", "MachineTaintPropagation is off")
	s.expectWarning(controlPlane, "MachineRefused")
	s.Consistently(current(s, machine)).Should(HaveField("DeletionTimestamp", BeNil()))

	lift()
	s.Eventually(s.servers).Should(ConsistOf(And(HaveField("Name", Not(Equal(machine.Name))), HaveField("Spec.Taints", HaveLen(1)))))
	s.expectCondition(controlPlane, controlplanev1.ObjectsSyncedCondition, "Synced")
}
