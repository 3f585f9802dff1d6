package procedure

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

func TestASingleServerIsRecoveredWhileOnlyItsEtcdAnswers(t *testing.T) {
	g, op := NewWithT(t), Operation{}
	op.Machine = "only"
	in := &Situation{State: &plan.State{Machines: []plan.Machine{{Name: "only"}}, Etcd: plan.Etcd{Members: []plan.Member{{Health: plan.Healthy}}}}}
	g.Expect(in.objectionToRecovery(op)).To(BeEmpty())
	g.Expect(in.awaitReset(op).Reason).To(Equal(WaitingForResetReason))
	in.State.APIAnswers = true
	g.Expect(in.objectionToRecovery(op)).To(ContainSubstring("nothing to recover"))
}
