package probe_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/probe"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func failed(minute int, outage plan.Outage, leaderless ...uint64) probe.Result {
	why := &plan.Why{}
	return probe.Result{
		Finished: start.Add(time.Duration(minute) * time.Minute), NodesUnreadable: why, Etcd: plan.Etcd{Unreadable: why, Outage: outage}, Leaderless: leaderless,
	}
}

// found gives a probe of voters whose IDs count from 1.
func found(minute int, term uint64, healths ...plan.Health) probe.Result {
	result := probe.Result{Finished: start.Add(time.Duration(minute) * time.Minute), Term: term}
	for i, health := range healths {
		result.Etcd.Members = append(result.Etcd.Members, plan.Member{ID: uint64(i + 1), Health: health})
	}
	return result
}

func last(results ...probe.Result) (result probe.Result) {
	var history probe.History
	for _, next := range results {
		result = history.Add(next)
	}
	return result
}

func TestSilenceCountsOnlyWhileEveryProbeShowsIt(t *testing.T) {
	g := NewWithT(t)
	g.Expect(last(failed(0, plan.NoAnswer), failed(2, plan.NoLeader), failed(5, plan.NoAnswer)).SilentFor).To(Equal(5 * time.Minute))
	g.Expect(last(failed(0, plan.NoAnswer), failed(9, plan.NoAnswer)).SilentFor).To(BeZero(), "nobody looked in between")
	g.Expect(last(failed(0, plan.NoAnswer), found(1, 1, plan.Healthy), failed(2, plan.NoAnswer)).SilentFor).To(BeZero())
	g.Expect(last(failed(0, plan.Unauthorized), failed(2, plan.Unauthorized)).SilentFor).To(BeZero(), "a server that refuses us runs")

	silentFor := func(edit func(*probe.Result)) time.Duration {
		first, second := failed(0, plan.NoAnswer), failed(2, plan.NoAnswer)
		edit(&first)
		edit(&second)
		return last(first, second).SilentFor
	}
	reporting := func(reports map[string]probe.NodeReport) func(*probe.Result) {
		return func(r *probe.Result) { r.Site = &probe.Site{Reports: reports} }
	}
	g.Expect(silentFor(func(r *probe.Result) { r.Etcd = plan.Etcd{} })).To(Equal(2*time.Minute), "a cluster without etcd")
	g.Expect(silentFor(reporting(nil))).To(BeZero(), "no node has a link")
	g.Expect(silentFor(reporting(map[string]probe.NodeReport{"a": {Serves: true}}))).To(BeZero(), "only the tunnel fails")
	g.Expect(silentFor(reporting(map[string]probe.NodeReport{"a": {}}))).To(Equal(2*time.Minute), "a node says that k3s is down")
}

func TestALostQuorumIsBlamedOnlyOnEvidence(t *testing.T) {
	const ok = plan.Healthy
	drops := func(outage probe.Result) (all []int) {
		for _, member := range last(found(0, 1, ok, ok), outage, found(2, 1, ok, ok)).Etcd.Members {
			all = append(all, member.History.Drops)
		}
		return all
	}
	g := NewWithT(t)
	g.Expect(drops(failed(1, plan.NoLeader, 1))).To(Equal([]int{0, 1}))
	g.Expect(drops(failed(1, plan.NoLeader, 1, 2))).To(Equal([]int{0, 0}), "both answered")
	g.Expect(drops(failed(1, plan.NoAnswer))).To(Equal([]int{0, 0}), "the link may be down")
}

func TestAnElectionThatWeAskedForDoesNotCount(t *testing.T) {
	const ok = plan.Healthy
	g := NewWithT(t)
	var history probe.History
	history.Add(found(0, 1, ok, ok))
	history.LeaderMoved()
	g.Expect(history.Add(found(1, 2, ok, ok)).Etcd.Members[1].History).To(And(HaveField("Elections", 0), HaveField("HealthFor", time.Minute)))
	g.Expect(history.Add(found(2, 3, ok, ok)).Etcd.Members[1].History).To(And(HaveField("Elections", 1), HaveField("HealthFor", BeZero())))
}
