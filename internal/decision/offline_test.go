package decision

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

func TestARestoreDoesNotFailForItsDeadlineWhileTheSiteIsOutOfReach(t *testing.T) {
	g := NewWithT(t)
	decide := func(restoring plan.Machine) Action {
		d := Decision{Preflight: Preflight{Restoring: true}, outOfReach: plan.Because(SiteOfflineReason, "The link is down")}
		d.State.Machines = []plan.Machine{restoring}
		d.Action = planned(plan.Action{Kind: plan.RecordRestore, Restore: &plan.RestoreRecord{ID: "r", Phase: plan.Failed}})
		d.waitForSite(&Facts{})
		return d.Action
	}
	g.Expect(decide(plan.Machine{Restores: "r"})).To(And(HaveField("Kind", plan.Wait), HaveField("Message", ContainSubstring("restore r is not known"))))
	g.Expect(decide(plan.Machine{Restores: "r", Deleting: true}).Kind).To(Equal(plan.RecordRestore))
}

func TestOnlyServersAndAFewWorkersThatHaveJoinedAreAsked(t *testing.T) {
	facts := LinkFacts{Nodes: []LinkedNode{
		{Machine: "booting", Up: true}, {Machine: "down", Server: true, HasNode: true},
		{Machine: "a", Up: true, HasNode: true}, {Machine: "b", Up: true, HasNode: true}, {Machine: "c", Up: true, HasNode: true}, {Machine: "d", Up: true, HasNode: true},
		{Machine: "server", Up: true, Server: true},
	}}
	NewWithT(t).Expect(facts.NodesToAsk()).To(Equal([]string{"a", "b", "c", "server"}))
}
