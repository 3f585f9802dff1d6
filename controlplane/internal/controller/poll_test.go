package controller

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/observe"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/workload"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

func TestEtcdIsPolledQuicklyOnlyWhileAMemberCanComeOrGo(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	machine := func(age time.Duration, userData *string) *clusterv1.Machine {
		m := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(now.Add(-age))}}
		m.Spec.Bootstrap.DataSecretName = userData
		return m
	}
	withNode := func(m *clusterv1.Machine) *clusterv1.Machine {
		m.Status.Conditions = []metav1.Condition{{Type: controlplanev1.MachineNodeUsableCondition, Status: metav1.ConditionTrue}}
		return m
	}
	old, booting, withoutData, leaving := machine(time.Hour, new("a")), machine(time.Minute, new("b")), machine(time.Minute, nil), machine(time.Hour, new("c"))
	leaving.DeletionTimestamp = new(metav1.NewTime(now))
	for name, c := range map[string]struct {
		action   plan.Kind
		machines []*clusterv1.Machine
		want     time.Duration
	}{
		"at rest":                          {plan.Rest, []*clusterv1.Machine{withNode(old.DeepCopy())}, pollResting},
		"a Node has long been missing":     {plan.Rest, []*clusterv1.Machine{old}, pollWary},
		"in a long wait":                   {plan.Wait, []*clusterv1.Machine{old}, pollWaiting},
		"a server boots":                   {plan.Wait, []*clusterv1.Machine{old, booting}, pollChanging},
		"the next server has no user data": {plan.Wait, []*clusterv1.Machine{booting, withoutData}, pollSilent},
		"meanwhile another leaves":         {plan.Wait, []*clusterv1.Machine{leaving, withoutData}, pollChanging},
	} {
		o := &round{Observation: &observe.Observation{Servers: c.machines}}
		o.Action.Kind, o.State.Now = c.action, now
		NewWithT(t).Expect(o.pollInterval()).To(Equal(c.want), name)
	}
}

func TestADatabaseThatFillsUpIsProbedMoreOften(t *testing.T) {
	for size, want := range map[int64]time.Duration{1000: pollResting, 1001: pollWary} {
		o := &round{Observation: &observe.Observation{}}
		o.Action.Kind, o.State.Etcd.Members = plan.Rest, []plan.Member{{Database: plan.Database{Size: size, Quota: 2000}}}
		NewWithT(t).Expect(o.pollInterval()).To(Equal(want))
	}
}

func TestANodeThatWorksOnItsUpdateNeedsNoQuickProbes(t *testing.T) {
	for running, want := range map[bool]time.Duration{true: pollWaiting, false: pollChanging} {
		o := &round{Observation: &observe.Observation{}, awaitsUpdateJob: running}
		o.Action.Action, o.State.APIAnswers = plan.Action{Kind: plan.Wait, Why: *plan.Awaiting("UpdatingInPlace", "")}, true
		o.Updates.Next.Action = o.Action.Action
		NewWithT(t).Expect(o.pollInterval()).To(Equal(want))
	}
}

func TestASiteThatStaysSilentIsProbedLessOften(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*round)
		want   time.Duration
	}{
		"just gone":            {func(*round) {}, pollSilent},
		"long gone":            {func(r *round) { r.State.SilentFor = plan.Lasting }, pollLasting},
		"its link is down":     {func(r *round) { r.Decision.Link.OfflineSince = time.Unix(1, 0) }, pollWary},
		"a restore is pending": {func(r *round) { r.Decision.Link.OfflineSince, r.Restoring = time.Unix(1, 0), true }, pollSilent},
	} {
		o := &round{Observation: &observe.Observation{}, target: &workload.Target{}}
		o.Action.Kind, o.State.Initialized = plan.Wait, true
		c.change(o)
		NewWithT(t).Expect(o.pollInterval()).To(Equal(c.want), name)
	}
}
