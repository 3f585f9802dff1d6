package plan_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// moved is a settled cluster in which the infrastructure has reported 192.0.2.9 for server b, which was at 192.0.2.2.
func moved() *plan.State {
	s := settled()
	s.Cluster = "shop"
	for i := range s.Machines {
		address := fmt.Sprintf("192.0.2.%d", i+1)
		s.Machines[i].Addresses, s.Machines[i].MemberAddress, s.Etcd.Members[i].Address = []string{address}, address, address
	}
	s.Machines[1].Addresses = []string{"192.0.2.9"}
	return s
}

func TestAChangedAddress(t *testing.T) {
	type edits = []func(*plan.State)
	silent := func(since time.Duration) func(*plan.State) {
		return func(s *plan.State) { down(&s.Etcd.Members[1], since) }
	}
	reported := func(addresses ...string) func(*plan.State) {
		return func(s *plan.State) { s.Machines[1].Addresses = addresses }
	}
	answersAt := func(address string) func(*plan.State) {
		return func(s *plan.State) { s.Etcd.Members[1].AnswersAt = address }
	}
	rejected := func(s *plan.State) { s.Machines[1].Rejected = true }
	alone := func(s *plan.State) { s.Machines, s.Spec.Replicas = s.Machines[1:2], 1 }
	for name, c := range map[string]struct {
		edits edits
		want  string
	}{
		"a wrong report of a healthy member": {nil, "^Rest"},
		"it answers at the new address":      {edits{silent(0), answersAt("192.0.2.9")}, "^UpdateMemberAddress .*from 192.0.2.2 to 192.0.2.9"},
		"that comes before remediation":      {edits{silent(time.Hour), rejected, answersAt("192.0.2.9")}, "^UpdateMemberAddress"},
		"it does not answer there":           {edits{silent(0)}, "^Wait ServerAddressChanged .*Machine b .*192.0.2.2 to 192.0.2.9.*old address back$"},
		"remediation gives it time":          {edits{silent(time.Minute), rejected}, "^Wait ServerAddressChanged"},
		"remediation does not wait for ever": {edits{silent(plan.Lasting), rejected}, "^DeleteMachine Remediating"},
		"another member is listed there":     {edits{silent(0), reported("192.0.2.3"), answersAt("192.0.2.3")}, "^Wait ServerAddressChanged"},
		"another family":                     {edits{silent(0), reported("2001:db8::1"), answersAt("2001:db8::1")}, "^Wait ServerAddressChanged"},
		"no address is reported":             {edits{silent(0), reported()}, "^Wait MemberUnhealthy"},
		"the list is corrected already":      {edits{silent(0), func(s *plan.State) { s.Etcd.Members[1].Address = "192.0.2.9" }}, "^Wait MemberUnhealthy"},
		"the member's address was never reported": {
			edits{silent(0), answersAt("192.0.2.9"), func(s *plan.State) { s.Machines[1].MemberAddress = "" }}, "^Wait MemberUnhealthy"},
		"the only server": {
			edits{alone, outage(plan.NoAnswer, plan.APIServerUnreachableReason, 0, false)}, "^Wait ServerAddressChanged .*clusterctl k3s recover shop --from b,"},
		"a quorum that has just been lost": {edits{outage(plan.NoLeader, plan.QuorumLostReason, 0, false)}, "^Wait ServerAddressChanged .*old address back$"},
		"a quorum that stays lost": {
			edits{outage(plan.NoLeader, plan.QuorumLostReason, plan.Lasting, false)}, "^Wait ServerAddressChanged .*recover shop --from MACHINE"},
		"refused credentials": {edits{outage(plan.Unauthorized, plan.APIServerUnreachableReason, 0, false)}, "^Wait APIServerUnreachable"},
	} {
		t.Run(name, func(t *testing.T) {
			state := moved()
			for _, edit := range c.edits {
				edit(state)
			}
			action := plan.Decide(*state)
			NewWithT(t).Expect(fmt.Sprint(action.Kind, " ", action.Reason, " ", action.Message)).To(MatchRegexp(c.want))
		})
	}
}

func TestOnlyAReportedAddressOfAHealthyMemberIsNoted(t *testing.T) {
	g, s := NewWithT(t), moved()
	g.Expect(s.AddressToNote("a")).To(BeEmpty(), "it is noted already")
	for i := range s.Machines {
		s.Machines[i].MemberAddress = ""
	}
	down(&s.Etcd.Members[2], 0)
	g.Expect([]string{s.AddressToNote("a"), s.AddressToNote("b"), s.AddressToNote("c")}).To(Equal([]string{"192.0.2.1", "", ""}))
}
