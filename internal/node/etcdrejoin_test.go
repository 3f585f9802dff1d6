package node_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/node/supervisor"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

func (h *etcdHost) rejoinPlan() nodeplan.Plan {
	h.list(otherPath, self, otherBefore)
	return etcdPlan(nodeplan.Datastore{Rejoin: &nodeplan.Rejoin{URL: h.other, Member: otherBefore.Name, AfterVoters: 1, WaitSeconds: 600}})
}

// beginRejoin runs a plan in the background until it is ready for the member's removal. end waits for its result.
func (h *etcdHost) beginRejoin(plan nodeplan.Plan) (end func() nodeplan.Result) {
	h.t.Helper()
	h.begin(plan)
	ended := make(chan error, 1)
	go func() { ended <- h.Run(h.t.Context()) }()
	h.Expect(h.AwaitReadiness(plan.ID, nodeplan.Result{}, time.Minute)).To(Equal(nodeplan.Result{State: nodeplan.Running, Message: nodeplan.AwaitingRemoval}))
	return func() nodeplan.Result {
		h.t.Helper()
		h.Eventually(ended, "60s").Should(Receive(BeNil()))
		return h.status(plan.ID)
	}
}

func (h *etcdHost) step() string { return h.status("etcd").Message }

func TestRejoinWaitsForItsTurn(t *testing.T) {
	h := newEtcdHost(t)
	config, plan := h.read(configPath), h.rejoinPlan()
	plan.Datastore.Rejoin.AfterVoters = 2
	end := h.beginRejoin(plan)
	h.Expect(h.stand.process()).To(And(HaveField("Running", true), HaveField("PID", 1)))

	// k3s exits at its removal, and is started again at once.
	h.write(tombstonePath, "")
	h.write("/run/respawn", "")
	h.boot()
	h.Eventually(h.step, "60s").Should(ContainSubstring("other server's restore"))
	learner := third
	learner.IsLearner = true
	for _, members := range []supervisor.Members{{otherBefore, third}, {otherAfter}, {otherAfter, learner}} {
		h.list(otherPath, members...)
		h.Consistently(h.step, "200ms").Should(ContainSubstring("other server's restore"))
	}
	h.Expect(h.stage(plan).State).To(Equal(nodeplan.Running))

	h.list(otherPath, otherAfter, third)
	h.Expect(end()).To(Equal(nodeplan.Result{State: nodeplan.Succeeded, Restarted: true}))
	h.expectSettled("joined " + h.other)
	h.Expect(h.read(configPath)).To(Equal(config))
}

func TestRejoinDoesNotJoinAServerThatIsStillResetting(t *testing.T) {
	h := newEtcdHost(t)
	end := h.beginRejoin(h.rejoinPlan())
	// With no tombstone, the other server's word is enough.
	h.list(otherPath, member(otherAfter.Name, "127.0.0.1"))
	h.Eventually(h.step, "60s").Should(ContainSubstring("other server's restore"))
	h.Consistently(h.step, "200ms").Should(ContainSubstring("other server's restore"))
	h.write("/run/no-api", "")
	h.list(otherPath, otherAfter)
	h.Consistently(h.step, "200ms").Should(ContainSubstring("other server's restore"))
	h.remove("/run/no-api")
	h.Expect(end().State).To(Equal(nodeplan.Succeeded))
}

func TestAMemberThatWaitsComesBackAfterAPowerCut(t *testing.T) {
	h := newEtcdHost(t)
	end := h.beginRejoin(h.rejoinPlan())
	h.remove(otherPath)
	h.Expect(h.Services.Stop("k3s")).To(Succeed())
	h.Eventually(func() bool { return h.stand.process().Running && h.stand.has(holdPath) }, "60s").Should(BeTrue())

	h.Expect(h.CallOff(t.Context(), "etcd", time.Minute)).To(Succeed())
	h.Expect(h.must(h.Discard(t.Context(), "etcd"))).To(And(HaveField("State", nodeplan.Undone), HaveField("Message", ContainSubstring("called off"))))
	end()
	h.expectSettled("old")
}

func TestRejoinWhenTheWaitIsOver(t *testing.T) {
	h := newEtcdHost(t)
	plan := h.rejoinPlan()
	plan.Datastore.Rejoin.WaitSeconds = 1
	before := h.files()
	h.Expect(h.apply(plan)).To(Equal(nodeplan.Result{State: nodeplan.Undone, Message: "this server's member was not removed from etcd within 1 s"}))
	h.Expect(h.files()).To(Equal(before))
	h.Expect(h.stand.process().PID).To(Equal(1))

	// One that was removed joins a server that has not restored.
	plan.ID = "again"
	h.begin(plan)
	h.list(otherPath, otherBefore)
	h.Expect(h.finish(plan.ID).State).To(Equal(nodeplan.Succeeded))
	h.expectSettled("joined " + h.other)
}

func TestAJoinThatHasLostItsPlaceBeginsAgain(t *testing.T) {
	h := newEtcdHost(t)
	h.write("/run/controller", "")
	h.begin(h.rejoinPlan())
	// The first join leaves data on which k3s crashes, and no member.
	h.at("released", func() { h.write(walPath, "max-podz") })
	h.Expect(h.finish("etcd").State).To(Equal(nodeplan.Succeeded))
	h.expectSettled("joined " + h.other)
	h.Expect(h.read(ownDir + "/previous/etcd/datastore/etcd/member/wal/0.wal")).To(Equal("old"))
}

func TestAServerThatCannotJoinGoesOnTrying(t *testing.T) {
	t.Parallel()
	h := newEtcdHost(t)
	h.write("/run/controller", "")
	h.write("/run/no-join", "")
	plan := h.rejoinPlan()
	plan.TimeoutSeconds = 1
	h.Expect(h.apply(plan)).To(And(HaveField("State", nodeplan.Unhealthy), HaveField("Message", ContainSubstring("goes on trying"))))
	h.Expect(h.names(configPath + ".d")).To(ConsistOf("port.yaml", "zzz-kthrees-join.yaml"))
	h.Expect(h.read(joinPath)).NotTo(ContainSubstring("join-secret"))

	h.remove("/run/no-join")
	h.boot()
	h.Expect(h.read(walPath)).To(Equal("joined " + h.other))
}

func TestRejoinRefusals(t *testing.T) {
	for words, arrange := range map[string]func(*etcdHost, *nodeplan.Rejoin){
		"does not accept this server's token": func(h *etcdHost, _ *nodeplan.Rejoin) {
			h.write(configPath, strings.ReplaceAll(h.read(configPath), "join-secret", "earlier"))
		},
		"has no token":           func(h *etcdHost, _ *nodeplan.Rejoin) { h.write(configPath, "") },
		"does not list":          func(h *etcdHost, _ *nodeplan.Rejoin) { h.list(otherPath, otherBefore) },
		"cannot wait for itself": func(_ *etcdHost, rejoin *nodeplan.Rejoin) { rejoin.Member = self.Name },
		"waitSeconds above 0":    func(_ *etcdHost, rejoin *nodeplan.Rejoin) { rejoin.WaitSeconds = 0 },
	} {
		h := newEtcdHost(t)
		plan := h.rejoinPlan()
		arrange(h, plan.Datastore.Rejoin)
		h.expectRefusal(plan, words)
	}

	h := newEtcdHost(t)
	plan := h.rejoinPlan()
	h.remove(serverDir + "/tls/server-ca.crt")
	h.remove(dataDir + "/agent/server-ca.crt")
	h.Expect(h.stage(plan)).To(And(HaveField("State", nodeplan.Incomplete), HaveField("Message", ContainSubstring("unknown authority"))))
}

func TestAServerOfAClusterThatIsDownStopsAndWaitsWithoutABound(t *testing.T) {
	for _, restored := range []bool{true, false} {
		h := newEtcdHost(t)
		plan := h.rejoinPlan()
		plan.Datastore.Rejoin.Down, plan.Datastore.Rejoin.WaitSeconds = true, 1
		h.remove(otherPath)
		h.begin(plan)
		ended := make(chan error, 1)
		go func() { ended <- h.Run(t.Context()) }()
		h.Eventually(h.step, "60s").Should(Equal(nodeplan.AwaitingRestore))
		h.Consistently(func() bool { return h.step() == nodeplan.AwaitingRestore && !h.stand.process().Running }, "2s").Should(BeTrue())

		data, state := "old", nodeplan.Undone
		if restored {
			data, state = "joined "+h.other, nodeplan.Succeeded
			h.list(otherPath, otherAfter)
		} else {
			h.Expect(h.CallOff(t.Context(), "etcd", time.Minute)).To(Succeed())
		}
		h.Eventually(ended, "60s").Should(Receive(BeNil()))
		h.Expect(h.status("etcd").State).To(Equal(state))
		h.expectSettled(data)
	}
}
