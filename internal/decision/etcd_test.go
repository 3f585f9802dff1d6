package decision

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/maintenance"
	"github.com/kthrees/cluster-api-k3s/internal/probe"
	"github.com/kthrees/cluster-api-k3s/internal/update"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// tuesdayNoon lies outside nightly.
var (
	tuesdayNoon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	nightly     = []controlplanev1.MaintenanceWindow{{Start: "02:00", End: "04:00"}}
)

// etcdScene has the healthy servers a, b and c, of which a leads. They update in place, and each has a quota of 2000 MiB.
type etcdScene struct {
	Decision
	facts Facts
	job   DefragmentationJob
}

func newEtcdScene() *etcdScene {
	c := &etcdScene{}
	c.facts.Updates.Policy.Servers = true
	c.State = plan.State{Now: tuesdayNoon, Initialized: true, APIAnswers: true, Spec: plan.Resolve(&controlplanev1.KThreesControlPlaneSpec{Replicas: new(int32(3))})}
	for i, name := range []string{"a", "b", "c"} {
		c.State.Machines = append(c.State.Machines, plan.Machine{Name: name, Node: name, Ready: true, Alive: true, Hooked: true})
		c.State.Etcd.Members = append(c.State.Etcd.Members, plan.Member{ID: uint64(i + 1), Name: name, Machine: name, Node: name, Health: plan.Healthy, Leader: i == 0})
	}
	sized("abc", 50, 40)(c)
	return c
}

func sized(machines string, sizeMiB, inUseMiB int64) func(*etcdScene) {
	return func(c *etcdScene) {
		for _, name := range machines {
			c.State.MemberOf(string(name)).Database = plan.Database{Size: sizeMiB << 20, InUse: inUseMiB << 20, Quota: 2000 << 20}
		}
	}
}

func TestEtcdUpkeep(t *testing.T) {
	type edits = []func(*etcdScene)
	schedule := func(m controlplanev1.Maintenance) func(*etcdScene) {
		return func(c *etcdScene) { c.facts.Maintenance = &m }
	}
	triedB := func(ago time.Duration, problem string, leftMiB int64) func(*etcdScene) {
		return func(c *etcdScene) {
			c.job.Attempts = []probe.Defragmentation{{Member: 2, Ended: tuesdayNoon.Add(-ago), Problem: problem, Left: leftMiB << 20}}
		}
	}
	alarm := func(kind plan.AlarmKind) func(*etcdScene) {
		return func(c *etcdScene) {
			c.State.Etcd.Alarms = append(c.State.Etcd.Alarms, plan.Alarm{Kind: kind, MemberID: 2})
		}
	}
	bloated, full, noSpace := sized("abc", 400, 100), sized("abc", 2000, 100), alarm(plan.NoSpace)
	replacing := func(c *etcdScene) { c.facts.Updates.Policy.Servers = false }
	growing := func(c *etcdScene) { c.State.Spec.Replicas = 5 }
	running := func(c *etcdScene) { c.job.Attempts = []probe.Defragmentation{{Member: 2}} }
	unhealthy := func(c *etcdScene) { c.State.Etcd.Members[2].Health = plan.Unhealthy }
	updating := func(phase update.Phase) func(*etcdScene) {
		return func(c *etcdScene) { c.facts.Updates.Record.Current = &update.Update{Phase: phase} }
	}
	const rest, refusal = "Rest Settled", "Wait EtcdOutOfSpace"
	for name, c := range map[string]struct {
		edits edits
		want  string
	}{
		"too little to gain":        {edits{sized("abc", 120, 30)}, rest},
		"mostly in use":             {edits{sized("abc", 1000, 700)}, rest},
		"mostly in use, near quota": {edits{sized("abc", 1700, 1500)}, "Defragment Defragmenting b"},
		"a follower first":          {edits{bloated}, "Defragment Defragmenting b"},
		"the leader hands over":     {edits{sized("a", 400, 100)}, "MoveLeader MovingLeader a"},
		"the only server": {edits{bloated, func(c *etcdScene) {
			c.State.Machines, c.State.Etcd.Members, c.State.Spec.Replicas, c.State.Etcd.Indirect = c.State.Machines[:1], c.State.Etcd.Members[:1], 1, true
		}}, "Defragment Defragmenting a"},
		"members that cannot be told apart": {edits{bloated, func(c *etcdScene) { c.State.Etcd.Indirect = true }}, rest},

		"off by default":       {edits{bloated, replacing}, rest},
		"turned off":           {edits{bloated, schedule(controlplanev1.Maintenance{Defragment: new(false)})}, rest},
		"on with a window":     {edits{bloated, replacing, schedule(controlplanev1.Maintenance{Windows: []controlplanev1.MaintenanceWindow{{Start: "11:00", End: "13:00"}}})}, "Defragment Defragmenting b"},
		"outside the window":   {edits{bloated, schedule(controlplanev1.Maintenance{Windows: nightly})}, rest},
		"other work first":     {edits{bloated, growing}, "CreateMachine ScalingUp"},
		"an update under way":  {edits{bloated, updating(update.Staging)}, rest},
		"an unhealthy member":  {edits{bloated, unhealthy}, "Wait MemberUnhealthy"},
		"other work waits":     {edits{running, growing}, "Wait Defragmenting"},
		"silence is expected":  {edits{running, unhealthy}, "Wait Defragmenting"},
		"a failure pauses all": {edits{bloated, triedB(time.Minute, "no room", 0)}, rest},
		"after the pause":      {edits{bloated, triedB(time.Hour, "no room", 0)}, "Defragment Defragmenting b"},
		"the next member":      {edits{bloated, triedB(time.Minute, "", 0)}, "Defragment Defragmenting c"},
		"it freed nothing":     {edits{sized("b", 400, 100), triedB(100*plan.Day, "", 300)}, rest},
		"it has grown again":   {edits{sized("b", 400, 100), triedB(plan.Day, "", 0)}, "Defragment Defragmenting b"},

		"a repair needs no window":    {edits{full, noSpace, schedule(controlplanev1.Maintenance{Windows: nightly})}, "Defragment Defragmenting b"},
		"a repair obeys the hold":     {edits{full, noSpace, schedule(controlplanev1.Maintenance{Hold: new(true)})}, refusal},
		"a repair obeys the switch":   {edits{full, noSpace, replacing}, refusal},
		"a repair during a restart":   {edits{full, noSpace, updating(update.Applying)}, refusal},
		"a repair with a member down": {edits{full, noSpace, unhealthy}, refusal},
		"full of data":                {edits{full, sized("c", 2000, 1900), noSpace}, refusal},
		"corrupt too":                 {edits{full, noSpace, alarm(plan.Corrupt)}, "Wait EtcdCorrupt"},
		"a repair that failed":        {edits{full, noSpace, triedB(time.Minute, "no room", 0)}, refusal},
		"a repair that freed nothing": {edits{full, noSpace, triedB(time.Minute, "", 1900)}, refusal},
		"one member is still full":    {edits{sized("c", 2000, 100), noSpace, triedB(time.Minute, "", 0)}, "Defragment Defragmenting c"},
		"all have room again":         {edits{noSpace, triedB(time.Minute, "", 0)}, "DisarmAlarm DisarmingAlarm"},
		"an alarm that returns":       {edits{noSpace, triedB(10*time.Minute, "", 0)}, refusal},
		"an alarm after a restart":    {edits{noSpace}, "Defragment Defragmenting b"},
	} {
		t.Run(name, func(t *testing.T) {
			scene := newEtcdScene()
			for _, edit := range c.edits {
				edit(scene)
			}
			scene.Updates.Deferral = maintenance.Defer(scene.facts.Maintenance, tuesdayNoon)
			action := scene.withEtcdUpkeep(&scene.facts, planned(plan.Decide(scene.State)), scene.job)
			NewWithT(t).Expect(strings.TrimSpace(string(action.Kind) + " " + action.Reason + " " + action.Member.Machine)).To(Equal(c.want))
		})
	}
}

func TestTheQuotaOfASpec(t *testing.T) {
	for given, want := range map[string]int64{
		`["heartbeat-interval=500"]`:                           defaultQuota,
		`"quota-backend-bytes=1000"`:                           1000,
		`["quota-backend-bytes=1", "--quota-backend-bytes=2"]`: 2,
		`["quota-backend-bytes=1", "quota-backend-bytes=0"]`:   defaultQuota,
		`["quota-backend-bytes=-1"]`:                           -1,
		`["quota-backend-bytes={{ size }}"]`:                   defaultQuota,
	} {
		var config bootstrapv1.KThreesConfigSpec
		config.ServerConfig.ExtraConfig = map[string]apiextensionsv1.JSON{"etcd-arg+": {Raw: []byte(given)}}
		NewWithT(t).Expect(quotaOf(&config)).To(Equal(want), given)
	}
}
