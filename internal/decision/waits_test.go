package decision

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

func TestALearnerIsPromotedOnlyWhileNothingElseGoesOn(t *testing.T) {
	promoted := func(edit func(*etcdScene)) *plan.Member {
		c := newEtcdScene()
		c.State.MemberOf("c").Learner, c.State.MemberOf("c").Health = true, plan.Unknown
		edit(c)
		return c.WorkloadUpkeep(&c.facts).Promote
	}
	g := NewWithT(t)
	g.Expect(promoted(func(*etcdScene) {})).To(HaveField("Machine", "c"))
	for name, edit := range map[string]func(*etcdScene){
		"it has not started":        func(c *etcdScene) { c.State.MemberOf("c").Name = "" },
		"it has no Machine":         func(c *etcdScene) { c.State.MemberOf("c").Machine = "" },
		"its Machine is deleted":    func(c *etcdScene) { c.State.Machine("c").Deleting = true },
		"it was evicted before":     func(c *etcdScene) { c.State.Machine("c").Evicted = true },
		"a voter is not known well": func(c *etcdScene) { c.State.MemberOf("b").Health = plan.Unknown },
		"a voter restarts":          func(c *etcdScene) { c.State.Machine("b").Busy = true },
		"etcd has an alarm":         func(c *etcdScene) { c.State.Etcd.Alarms = []plan.Alarm{{Kind: plan.NoSpace, MemberID: 1}} },
		"etcd is out of reach":      func(c *etcdScene) { c.State.Etcd.Indirect = true },
		"a restore runs":            func(c *etcdScene) { c.Restoring = true },
	} {
		g.Expect(promoted(edit)).To(BeNil(), name)
	}
}

func TestOnlyAServerThatHasSurelyLeftEtcdLosesItsLeases(t *testing.T) {
	holders := func(edit func(*etcdScene)) []string {
		c := newEtcdScene()
		c.State.Machine("c").HostNames, c.State.Machine("a").HostNames = []string{"host-c", "localhost"}, []string{"host-a", "LOCALHOST"}
		edit(c)
		return c.StaleLeaseHolders("c")
	}
	g := NewWithT(t)
	g.Expect(holders(func(c *etcdScene) { c.State.Etcd.Members = c.State.Etcd.Members[:2] })).To(ConsistOf("c", "host-c"))
	g.Expect(holders(func(*etcdScene) {})).To(BeEmpty())
	g.Expect(holders(func(c *etcdScene) { c.State.MemberOf("c").Machine = "" })).To(BeEmpty())
	g.Expect(holders(func(c *etcdScene) { c.State.Etcd.Members = nil })).To(BeEmpty())
}
