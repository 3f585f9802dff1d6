package node_test

import (
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

func TestStatusVoidsALateStart(t *testing.T) {
	h, ctx := newHost(t), t.Context()
	h.Expect(h.must(h.Status(ctx, "late", 2, time.Minute)).State).To(Equal(nodeplan.Unknown))
	h.Expect(h.stage(emptyPlan("late")).State).To(Equal(nodeplan.Staged))
	h.Expect(h.must(h.Start(ctx, "late", 2)).State).To(Equal(nodeplan.Staged))
	h.Expect(h.must(h.Status(ctx, "late", 3, time.Minute)).State).To(Equal(nodeplan.Staged))
	for attempt := 1; attempt <= 3; attempt++ {
		h.Expect(h.must(h.Start(ctx, "late", attempt)).State).To(Equal(nodeplan.Staged))
	}
	h.Expect(h.root + unitPath).NotTo(BeAnExistingFile())
	h.Expect(h.must(h.Start(ctx, "late", 4)).State).To(Equal(nodeplan.Running))
	h.Expect(h.root + unitPath).To(BeAnExistingFile())
}

func TestStartThatWasCutIsHealed(t *testing.T) {
	h := newHost(t)
	h.begin(emptyPlan("cut"))
	h.Expect(os.Remove(h.root + unitPath)).To(Succeed())
	h.Expect(h.must(h.Start(t.Context(), "cut", 1)).State).To(Equal(nodeplan.Running))
	h.Expect(os.Remove(h.root + unitPath)).To(Succeed())
	h.Expect(h.must(h.Status(t.Context(), "cut", 1, 200*time.Millisecond)).State).To(Equal(nodeplan.Running))
	h.Expect(h.root + unitPath).To(BeAnExistingFile())
}

func TestWhileAPlanRuns(t *testing.T) {
	h, ctx := newHost(t), t.Context()
	waited := make(chan nodeplan.Result, 1)
	h.at("waiting for the node", func() {
		running := nodeplan.Result{State: nodeplan.Running, Message: "waiting for the node to be healthy"}
		h.Expect(h.status("first")).To(Equal(running))
		h.Expect(h.stage(emptyPlan("first"))).To(Equal(running))
		h.Expect(h.must(h.Discard(ctx, "first"))).To(Equal(running))
		h.Expect(h.stage(emptyPlan("second"))).To(And(HaveField("State", nodeplan.Refused), HaveField("Message", ContainSubstring("first is still running"))))
		h.Expect(h.must(h.Discard(ctx, "second")).State).To(Equal(nodeplan.Unknown))
		h.Expect(h.ownFiles()).To(ContainElement("plan.json"))
		go func() {
			result, _ := h.Status(ctx, "first", 1, time.Minute)
			waited <- result
		}()
	})
	h.Expect(h.apply(emptyPlan("first")).State).To(Equal(nodeplan.Succeeded))
	h.Expect((<-waited).State).To(Equal(nodeplan.Succeeded))
}

func TestDroppingAStagedPlan(t *testing.T) {
	h := newHost(t)
	before := h.files()
	h.Expect(h.stage(h.wholePlan("max-pods=50")).State).To(Equal(nodeplan.Staged))
	h.Expect(h.must(h.Discard(t.Context(), "other")).State).To(Equal(nodeplan.Unknown))
	h.Expect(h.status("whole").State).To(Equal(nodeplan.Staged))
	h.Expect(h.must(h.Discard(t.Context(), "whole")).State).To(Equal(nodeplan.Unknown))
	h.Expect(h.ownFiles()).To(ConsistOf("kthrees-node", "history.json"))

	h.Expect(h.stage(h.wholePlan("max-pods=50")).State).To(Equal(nodeplan.Staged))
	h.Expect(h.stage(emptyPlan("other")).State).To(Equal(nodeplan.Staged))
	h.Expect(h.status("whole").State).To(Equal(nodeplan.Unknown))
	h.Expect(h.ownFiles()).To(ConsistOf("kthrees-node", "history.json", "plan.json", "reserve"))
	h.Expect(h.files()).To(Equal(before))
}
