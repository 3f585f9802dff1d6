package plan_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// settled has the healthy servers a, b and c, of which a is the oldest and leads.
func settled() *plan.State {
	s := &plan.State{Now: now, Initialized: true, APIAnswers: true, Spec: plan.Resolve(&controlplanev1.KThreesControlPlaneSpec{Replicas: new(int32(3))})}
	for i, name := range []string{"a", "b", "c"} {
		s.Machines = append(s.Machines, plan.Machine{Name: name, Node: name, Created: now.Add(-time.Hour), Ready: true, Alive: true, Hooked: true})
		s.Etcd.Members = append(s.Etcd.Members, plan.Member{ID: uint64(i), Name: name + "-1", Machine: name, Node: name, Health: plan.Healthy, Leader: i == 0})
	}
	return s
}

// The simulator shows that no step is unsafe. These show which of the safe ones is taken.
func TestDecide(t *testing.T) {
	domains := func(s *plan.State, of ...string) {
		s.FailureDomains = []string{"east", "north", "west"}
		for i := range of {
			s.Machines[i].FailureDomain = of[i]
		}
	}
	outdate := func(s *plan.State) { s.Machines[0].Outdated, s.Machines[1].Outdated = []string{"old"}, []string{"old"} }
	datastore := func(s *plan.State, servers int) {
		s.ExternalDatastore, s.Etcd, s.Machines, s.Spec.Replicas = true, plan.Etcd{}, s.Machines[:servers], 2
	}
	for name, c := range map[string]struct {
		edit func(*plan.State)
		want string
	}{
		"at rest":                   {func(*plan.State) {}, "Rest Settled"},
		"to the emptiest domain":    {func(s *plan.State) { s.Spec.Replicas = 5; domains(s, "east", "west", "east") }, "CreateMachine ScalingUp north"},
		"from the fullest domain":   {func(s *plan.State) { s.Spec.Replicas = 1; domains(s, "east", "west", "west") }, "DeleteMachine ScalingDown b"},
		"from a domain that's gone": {func(s *plan.State) { s.Spec.Replicas = 1; domains(s, "east", "east", "south") }, "DeleteMachine ScalingDown c"},
		"the user's choice":         {func(s *plan.State) { s.Spec.Replicas, s.Machines[2].Chosen = 1, true }, "DeleteMachine ScalingDown c"},
		"surge":                     {outdate, "CreateMachine RollingOut"},
		"no surge":                  {func(s *plan.State) { outdate(s); s.Spec.MaxSurge = 0 }, "DeleteMachine RollingOut a"},
		"the new server is unready": {func(s *plan.State) { outdate(s); s.Spec.MaxSurge, s.Machines[2].Ready = 0, false }, "Wait WaitingForServer"},
		"no successor could boot": {func(s *plan.State) {
			outdate(s)
			s.Spec.MaxSurge, s.CannotBoot = 0, &plan.Why{Reason: plan.SourceUnavailableReason}
		}, "Wait SourceUnavailable"},
		"the leader leaves": {func(s *plan.State) { s.Machines[0].Deleting, s.Machines[0].Drained = true, true }, "MoveLeader MovingLeader"},
		"all servers lost":  {func(s *plan.State) { s.Machines = nil }, "Wait AllServersLost"},
		"the only server": {func(s *plan.State) {
			s.Spec.Replicas, s.Machines, s.Etcd.Members = 1, s.Machines[:1], s.Etcd.Members[:1]
			s.Machines[0].Rejected = true
		}, "Wait OnlyServer"},

		"datastore, at rest":           {func(s *plan.State) { datastore(s, 2) }, "Rest Settled"},
		"datastore, all lost":          {func(s *plan.State) { datastore(s, 0); s.NodesUnreadable = &plan.Why{} }, "CreateMachine ScalingUp"},
		"datastore, one deleted":       {func(s *plan.State) { datastore(s, 2); s.Machines[0].Deleting = true }, "ReleaseHook ReleasingMachine a"},
		"datastore, the last deleted":  {func(s *plan.State) { datastore(s, 1); s.Machines[0].Deleting = true }, "CreateMachine CreatingSuccessor"},
		"datastore, one rejected":      {func(s *plan.State) { datastore(s, 2); s.Machines[1].Rejected, s.Machines[1].Alive = true, false }, "DeleteMachine Remediating b"},
		"datastore, the other is down": {func(s *plan.State) { datastore(s, 2); s.Machines[0].Rejected, s.Machines[1].Alive = true, false }, "Wait ServerDown"},
	} {
		state := settled()
		c.edit(state)
		action := plan.Decide(*state)
		NewWithT(t).Expect(strings.TrimSpace(string(action.Kind)+" "+action.Reason+" "+action.Machine+action.FailureDomain)).To(Equal(c.want), name)
	}
}

func TestSpecsThatMeanTheSameRollNothing(t *testing.T) {
	g := NewWithT(t)
	spec := plan.Resolve(&controlplanev1.KThreesControlPlaneSpec{Version: "1.35.1+k3s1"})
	drift := func(version, config string) []string {
		made := plan.Made{Version: version, Config: &bootstrapv1.KThreesConfigSpec{}}
		g.Expect(yaml.UnmarshalStrict([]byte("{"+config+"}"), made.Config)).To(Succeed())
		return spec.Drift(made, k3sconfig.Network{Services: []string{"10.46.0.0/16"}}, now)
	}
	g.Expect(drift("v1.35.1+k3s1", `version: v1.35.1+k3s1, format: cloud-config, files: [], compress: false, agentConfig: {airGapped: false},
		serverConfig: {cloudProviderName: external, httpsListenPort: "6443", serviceCidr: 10.46.0.0/16, etcdProxyImage: a}`)).To(BeEmpty())
	g.Expect(drift("v1.35.1+k3s2", `preK3sCommands: [hunter2], serverConfig: {cloudProviderName: ""}`)).To(Equal([]string{
		"version is v1.35.1+k3s2, not v1.35.1+k3s1", "kthreesConfigSpec.preK3sCommands, kthreesConfigSpec.serverConfig.cloudProviderName changed",
	}))
}

func TestMatchPrefersNamesToAddresses(t *testing.T) {
	members := plan.Match(
		[]plan.Member{{Name: "old-host-1a", Address: "192.0.2.1"}, {Address: "192.0.2.1"}, {Name: "renamed-2b"}, {Name: "unmatched-3c", Address: "192.0.2.3"}},
		[]plan.Machine{{Name: "new", Addresses: []string{"192.0.2.1"}}, {Name: "old", HostNames: []string{"OLD-HOST"}}, {Name: "named", Node: "node", Addresses: []string{"192.0.2.3"}}},
		[]plan.Node{{Name: "node", Member: "renamed-2b"}})
	NewWithT(t).Expect(members).To(HaveExactElements(HaveField("Machine", "old"), HaveField("Machine", "new"), HaveField("Machine", "named"), HaveField("Machine", "")))
}

func TestStuck(t *testing.T) {
	machine := plan.Machine{Name: "m", HostNames: []string{"m"}, HasUserData: true, ProviderID: "cloud://m"}
	for want, node := range map[[2]string]plan.Node{
		{plan.NoNodeReason, "bootstrap-failed"}:                      {Name: "taken", Alive: true},
		{plan.UninitializedReason, `cloudProviderName: ""`}:          {Name: "m", Uninitialized: true},
		{plan.NoProviderIDReason, "agentConfig.providerID"}:          {Name: "m"},
		{plan.ProviderIDMismatchReason, "disableCloudController"}:    {Name: "m", ProviderID: "k3s://m"},
		{plan.ProviderIDMismatchReason, "the Machine has cloud://m"}: {Name: "m", ProviderID: "other://m"},
		{plan.ProviderIDMismatchReason, "Node x has no Machine"}:     {Name: "x", Alive: true, ProviderID: "k3s://x"},
	} {
		NewWithT(t).Expect(plan.Stuck([]plan.Machine{machine}, []plan.Node{node}, []string{"taken"})).
			To(HaveKeyWithValue("m", And(HaveField("Reason", want[0]), HaveField("Message", ContainSubstring(want[1])))))
	}
	NewWithT(t).Expect(plan.Stuck([]plan.Machine{machine}, []plan.Node{{Name: "x", ProviderID: "cloud://m"}}, nil)).To(BeEmpty())
	NewWithT(t).Expect(plan.Stuck([]plan.Machine{{Name: "m", HasUserData: true}}, nil, nil)["m"].Message).To(ContainSubstring("may have none free"))
}

func TestALongMachineNameKeepsItsRandomPart(t *testing.T) {
	spec := plan.Resolve(&controlplanev1.KThreesControlPlaneSpec{})
	NewWithT(t).Expect(spec.MachineName("c", strings.Repeat("a", 70), "b7k2x")).To(Equal(strings.Repeat("a", 58) + "b7k2x"))
}

func TestTheSuccessorOfTheOnlyServerJoinsAtItsAddress(t *testing.T) {
	s := settled()
	s.Spec.Replicas, s.Machines, s.Etcd.Members = 1, s.Machines[:1], s.Etcd.Members[:1]
	s.Machines[0].Deleting, s.Etcd.Members[0].Address = true, "192.0.2.1"
	NewWithT(t).Expect(plan.Decide(*s)).To(And(HaveField("Kind", plan.CreateMachine), HaveField("JoinAt", "192.0.2.1")))
}

func TestLeadershipGoesToAVoterThatKeepsRunning(t *testing.T) {
	s := settled()
	s.Machines[0].Deleting, s.Machines[0].Drained, s.Etcd.Members[2].History.Drops = true, true, 2
	NewWithT(t).Expect(plan.Decide(*s)).To(And(HaveField("Kind", plan.MoveLeader), HaveField("Successor.Machine", "b")))
}

func TestAgeAndExpiry(t *testing.T) {
	const day = plan.Day
	for name, c := range map[string]struct {
		age, left, marginAtBirth time.Duration
		want                     string
	}{
		"young":                         {age: day, left: 364 * day, marginAtBirth: 30 * day},
		"expiring":                      {age: 100 * day, left: 30 * day, marginAtBirth: 30 * day, want: "certificatesExpiryDays"},
		"old":                           {age: 200 * day, left: 165 * day, want: "maxMachineAgeDays"},
		"short-lived, before the rule":  {age: time.Hour, left: 3 * day, want: "certificatesExpiryDays"},
		"short-lived, a fresh one":      {age: time.Hour, left: 3 * day, marginAtBirth: 30 * day},
		"short-lived, past its halfway": {age: 2 * day, left: day, marginAtBirth: 30 * day, want: "certificatesExpiryDays"},
	} {
		spec, want := plan.Spec{ExpiryMargin: 30 * day, MaxAge: 200 * day}, BeEmpty()
		if c.want != "" {
			want = HaveExactElements(ContainSubstring(c.want))
		}
		NewWithT(t).Expect(spec.Drift(plan.Made{At: now.Add(-c.age), Expiry: now.Add(c.left), ExpiryMargin: c.marginAtBirth}, k3sconfig.Network{}, now)).To(want, name)
	}
}

func TestARestoreDeletesStaleNodesAndNamesNewerWorkers(t *testing.T) {
	g := NewWithT(t)
	s := settled()
	s.Machines, s.Etcd.Members = s.Machines[:1], s.Etcd.Members[:1]
	s.Machines[0].Restores, s.Restore = "one", &plan.RestoreRecord{ID: "one", Phase: plan.Restoring}
	s.WorkerNodes = map[string]string{"old-worker": "w1", "new-worker": "w2", "booting-worker": ""}
	staying := []plan.Node{{Name: "a", Member: "a-1", Machine: "a"}, {Name: "w1", Machine: "old-worker"}, {Name: "joined-by-hand"}}
	s.AllNodes = append([]plan.Node{{Name: "b", Member: "b-1"}, {Name: "w0", Machine: "deleted-worker"}}, staying...)
	g.Expect(plan.Decide(*s).Nodes).To(ConsistOf("b", "w0"))
	s.AllNodes = staying
	g.Expect(plan.Decide(*s).Restore).To(And(HaveField("Phase", plan.Succeeded), HaveField("Message", HaveSuffix("delete their Machines: new-worker"))))
}
