package fleet_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/yaml"

	"github.com/kthrees/cluster-api-k3s/cmd/clusterctl-k3s/internal/fleet"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

var now = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

const (
	server  = `metadata: {labels: {cluster.x-k8s.io/control-plane: ""}}, `
	running = `status: {nodeInfo: {kubeletVersion: v1.35.2+k3s1}, conditions: [{type: Ready, status: "True"}, {type: UpToDate, status: "True"}]}`
	old     = `status: {nodeInfo: {kubeletVersion: v1.35.1+k3s1}, conditions: [{type: Ready, status: "True"}]}`
	booting = `spec: {version: v1.35.2+k3s1}, status: {conditions: [{type: UpToDate, status: "True"}]}`
)

// statusOf lays fields over the status of a cluster that is well.
func statusOf(g Gomega, fields string, changed []metav1.Condition, machines ...string) fleet.Status {
	var controlPlane controlplanev1.KThreesControlPlane
	g.Expect(yaml.Unmarshal([]byte(`{spec: {version: v1.35.2+k3s1}, status: {initialization: {controlPlaneInitialized: true},
		conditions: [{type: Available, status: "True"}, {type: Settled, status: "True", reason: Settled}], `+fields+`}}`), &controlPlane)).To(Succeed())
	for _, condition := range changed {
		conditions.Delete(&controlPlane, condition.Type)
		controlPlane.Status.Conditions = append(controlPlane.Status.Conditions, condition)
	}
	parsed := make([]clusterv1.Machine, len(machines))
	for i, text := range machines {
		g.Expect(yaml.Unmarshal([]byte("{"+text+"}"), &parsed[i])).To(Succeed())
	}
	return fleet.StatusOf(&controlPlane, nil, parsed, now)
}

func falseFor(age time.Duration, reason string, conditionTypes ...string) (all []metav1.Condition) {
	for _, conditionType := range conditionTypes {
		all = append(all, metav1.Condition{Type: conditionType, Status: metav1.ConditionFalse, Reason: reason, LastTransitionTime: metav1.NewTime(now.Add(-age))})
	}
	return all
}

func TestHealthAndProblems(t *testing.T) {
	const day = 24 * time.Hour
	for name, c := range map[string]struct {
		fields     string
		conditions []metav1.Condition
		worker     string
		health     fleet.Health
		problems   []string
	}{
		"well":                    {worker: running, health: fleet.Healthy},
		"powered off":             {conditions: falseFor(day, "APIServerUnreachable", "Available", "Settled"), worker: booting, health: fleet.Down, problems: []string{"Available"}},
		"a worker without a Node": {worker: booting, health: fleet.Degraded, problems: []string{"WorkerMachinesReady"}},
		"offline": {
			fields: `link: {offlineSince: "2030-01-01T00:00:00Z"}`, conditions: falseFor(day, "SiteOffline", "Available", "Settled", "Linked"),
			health: fleet.Offline, problems: []string{"Available"},
		},
		"its only server restarts":    {conditions: falseFor(time.Minute, "RestartingServer", "Available", "Settled", "NodesUpdated"), health: fleet.Working},
		"a rollout that lasts":        {conditions: falseFor(day, "WaitingForServer", "Settled"), health: fleet.Stuck, problems: []string{"Settled"}},
		"one that waits for a window": {conditions: falseFor(day, "WaitingForWindow", "Settled", "MaintenanceAllowed"), health: fleet.Working},
		"an update is undone":         {conditions: falseFor(time.Minute, "UpdateUndone", "NodesUpdated"), health: fleet.Stuck, problems: []string{"NodesUpdated"}},
		"a voter is down": {
			fields: "etcdMembers: [{role: Voter, healthy: false}]", conditions: falseFor(time.Minute, "MemberUnhealthy", "EtcdClusterHealthy"),
			health: fleet.Degraded, problems: []string{"EtcdClusterHealthy"},
		},
		"paused": {conditions: []metav1.Condition{{Type: "Paused", Status: metav1.ConditionTrue}}, health: fleet.Paused, problems: []string{"Paused"}},
	} {
		t.Run(name, func(t *testing.T) {
			g, machines := NewWithT(t), []string{server + running}
			if c.worker != "" {
				machines = append(machines, c.worker)
			}
			status := statusOf(g, c.fields, c.conditions, machines...)
			var problems []string
			for _, problem := range status.Problems {
				problems = append(problems, problem.Type)
			}
			g.Expect(status.Health).To(Equal(c.health))
			g.Expect(problems).To(Equal(c.problems))
		})
	}
}

func TestAWorkerThatHasNoMachineIsMissed(t *testing.T) {
	controlPlane := &controlplanev1.KThreesControlPlane{}
	conditions.Set(controlPlane, metav1.Condition{Type: "Available", Status: metav1.ConditionTrue})
	status := fleet.StatusOf(controlPlane, &clusterv1.WorkersStatus{DesiredReplicas: new(int32(5)), ReadyReplicas: new(int32(2))}, nil, now)
	NewWithT(t).Expect(status.Problems).To(ConsistOf(HaveField("Message", HavePrefix("2 of 5 workers"))))
}

func TestAServerThatHasNeverRunIsNotUpToDate(t *testing.T) {
	g := NewWithT(t)
	upgrading := statusOf(g, "", []metav1.Condition{{Type: "RollingOut", Status: metav1.ConditionTrue}}, server+old, server+booting, old, booting)
	g.Expect(upgrading).To(And(HaveField("Running", []string{"v1.35.1+k3s1"}), HaveField("UpToDate", BeZero()), HaveField("Progress", "Rollout:0/1"),
		HaveField("WorkerVersion", "v1.35.2+k3s1"), HaveField("ReadyWorkers", int32(1)), HaveField("DesiredWorkers", int32(2))))
	rotating := statusOf(g, "operation: {kind: RotateCA, phase: Running, steps: [{state: Done}, {state: Running}, {state: Pending}]}",
		falseFor(0, "Overdue", "SnapshotsCurrent"), server+running)
	g.Expect(rotating).To(And(HaveField("UpToDate", int32(1)), HaveField("Progress", "RotateCA:1/3")))
	g.Expect(fleet.Summary([]fleet.Status{rotating, upgrading})).To(Equal(
		"Clusters: 2, on v1.35.1+k3s1: 1, on v1.35.2+k3s1: 1, down: 0, offline: 0, stuck: 0, degraded: 2, paused: 0, backups overdue: 1, certificates due: 0"))
}
