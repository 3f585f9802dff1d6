package node_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

func etcdPlan(work nodeplan.Datastore) nodeplan.Plan {
	return nodeplan.Plan{Format: nodeplan.Format, ID: "etcd", NodeName: "one", TimeoutSeconds: 60, Datastore: &work}
}

func (h *etcdHost) resetPlan() nodeplan.Plan {
	return etcdPlan(nodeplan.Datastore{Reset: &nodeplan.Reset{}})
}

func TestResetRunsK3sAsItsServiceDoes(t *testing.T) {
	h := newEtcdHost(t)
	h.Expect(h.Services.Stop("k3s")).To(Succeed())
	h.write(serverDir+"/db/reset-flag", "")
	h.write(ownDir+"/previous/earlier/datastore/etcd/name", "")
	h.Expect(h.apply(h.resetPlan())).To(Equal(nodeplan.Result{State: nodeplan.Succeeded, Restarted: true}))
	h.expectSettled("reset old")
	h.Expect(h.read(callsPath)).To(Equal("K3S_X=1 server --cluster-reset --cluster-reset-restore-path= --server= --etcd-s3=false --log=\n"))
	h.Expect(h.names(ownDir + "/previous")).To(ConsistOf("etcd"))
}

func TestResetOfAnOnlyMemberThatCannotServe(t *testing.T) {
	for _, arrange := range []func(*etcdHost){
		func(h *etcdHost) { h.list(localPath, member(self.Name, "192.0.2.1")) },
		func(h *etcdHost) { h.list(localPath, self); h.write("/run/no-api", "") },
	} {
		h := newEtcdHost(t)
		arrange(h)
		h.Expect(h.apply(h.resetPlan()).State).To(Equal(nodeplan.Succeeded))
	}
}

func TestResetRefusals(t *testing.T) {
	for words, arrange := range map[string]func(*etcdHost, *nodeplan.Plan){
		"in touch with a quorum": func(h *etcdHost, _ *nodeplan.Plan) { h.list(localPath, self, otherBefore, third) },
		"only voter":             func(h *etcdHost, _ *nodeplan.Plan) { h.list(localPath, self) },
		"has a quorum behind": func(h *etcdHost, plan *nodeplan.Plan) {
			h.list(otherPath, self, otherBefore, third)
			plan.Endpoint = h.other
		},
		"would make two clusters": func(h *etcdHost, _ *nodeplan.Plan) {
			h.list(otherPath, otherAfter)
			h.write(configPath+".d/server.yaml", "server: "+h.other)
		},
		"holds no data of etcd":   func(h *etcdHost, _ *nodeplan.Plan) { h.remove(etcdDir + "/member") },
		"was removed from etcd":   func(h *etcdHost, _ *nodeplan.Plan) { h.write(tombstonePath, "") },
		"node-ip is 192.0.2.1":    func(h *etcdHost, _ *nodeplan.Plan) { h.write(configPath+".d/ip.yaml", "node-ip: 192.0.2.1,::1") },
		"settings from /etc/mine": func(h *etcdHost, _ *nodeplan.Plan) { h.write(envPath, "K3S_CONFIG_FILE=/etc/mine") },
		"exactly one":             func(_ *etcdHost, plan *nodeplan.Plan) { plan.Datastore.Rejoin = &nodeplan.Rejoin{} },
		"can change nothing else": func(_ *etcdHost, plan *nodeplan.Plan) { plan.PreCommands = []nodeplan.Text{text("true")} },
	} {
		h := newEtcdHost(t)
		plan := h.resetPlan()
		arrange(h, &plan)
		h.expectRefusal(plan, words)
	}
}

func TestResetIsRefusedIfTheQuorumReturnsAfterStaging(t *testing.T) {
	h := newEtcdHost(t)
	h.begin(h.resetPlan())
	h.list(localPath, self, otherBefore, third)
	h.Expect(h.finish("etcd")).To(And(HaveField("State", nodeplan.Refused), HaveField("Restarted", false)))
	h.expectSettled("old")
}

func TestAResetThatFailsLeavesTheData(t *testing.T) {
	for fault, words := range map[string]string{
		"/run/fail-reset": "k3s says: no bootstrap data for [redacted]",
		"/run/end-reset":  "ended without a result",
		"/run/hang-reset": "had not ended after 2s",
	} {
		h := newEtcdHost(t)
		h.write(fault, "")
		plan := h.resetPlan()
		if fault == "/run/hang-reset" {
			plan.TimeoutSeconds = 2
		}
		h.Expect(h.apply(plan)).To(And(HaveField("State", nodeplan.Unhealthy), HaveField("Message", ContainSubstring(words))))
		h.expectSettled("old")
	}
}

func TestAResetStaysOnANodeThatIsNotHealthy(t *testing.T) {
	h := newEtcdHost(t)
	h.write(walPath, "max-podz")
	h.Expect(h.apply(h.resetPlan())).To(And(HaveField("State", nodeplan.Unhealthy), HaveField("Message", ContainSubstring("etcd was reset, but"))))
	h.expectSettled("reset max-podz")
	h.Expect(h.read(ownDir + "/previous/etcd/datastore/etcd/member/wal/0.wal")).To(Equal("max-podz"))
}
