package operation_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/operation"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func situation() operation.Situation {
	return operation.Situation{State: &plan.State{Now: start, Initialized: true, APIAnswers: true, Spec: plan.Spec{Version: "v1.35.1+k3s1"}}}
}

// Clusters hold this text for years: every later release must read it.
const formatOne = `{"format":1,"restores":[{"id":"a","snapshot":"b","phase":"Checking","sha256":"c","saved":"d","revision":7,"unsaved":true,"checkedFor":"e",` +
	`"savedAt":"2030-01-01T00:00:00Z","blockedSince":"2030-01-01T00:00:00Z","attempts":{"count":3,"running":"SaveSnapshot","startedAt":"2030-01-01T00:00:00Z",` +
	`"failures":2,"interruptions":1,"failure":"f","notBefore":"2030-01-01T00:00:00Z","inputs":"g"}}],` +
	`"upgradeSnapshot":{"version":"h","saved":"i","savedAt":"2030-01-01T00:00:00Z","attempts":{"count":1}}}`

func TestStoredForm(t *testing.T) {
	g := NewWithT(t)
	record, err := operation.Unmarshal([]byte(formatOne))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(record.Marshal()).To(MatchJSON(formatOne))
	g.Expect(operation.Unmarshal([]byte(`{"format":2}`))).Error().To(MatchError(ContainSubstring("format 2")))
}

func TestAFailingSnapshotBeforeAnUpgradeIsTriedThirtyTimesADayAtMost(t *testing.T) {
	var record operation.Record
	in, attempts := situation(), 0
	for ; in.State.Now.Before(start.Add(24 * time.Hour)); in.State.Now = in.State.Now.Add(10 * time.Second) {
		if step, ok := record.SettleUpgradeSnapshot(in); ok {
			record = *step.Record
		} else if step, ok := record.SaveBeforeUpgrade(in); ok {
			record, in.Job = *step.Record, operation.Job{Key: step.Work.Key, Failure: "the bucket is gone"}
			attempts++
		}
	}
	g := NewWithT(t)
	g.Expect(attempts).To(BeNumerically("~", 27, 3))
	in.Inputs = "a mended Secret"
	_, again := record.SaveBeforeUpgrade(in)
	g.Expect(again).To(BeTrue())
}

func TestAnObstacleUsesUpTheIDOnlyOnceItHasLasted(t *testing.T) {
	g, in := NewWithT(t), situation()
	request := operation.Request{ID: "one", Snapshot: "nightly", TimeoutSeconds: 600}
	in.Obstacle = plan.Because(plan.SourceUnavailableReason, "The S3 Secret does not exist")
	step, verdict := operation.Record{}.Prepare(request, in)
	g.Expect(verdict).To(BeNil())
	blocked := *step.Record
	g.Expect(blocked.IsOpen(&request)).To(BeTrue())

	in.State.Now, in.Obstacle = start.Add(9*time.Minute), nil
	step, _ = blocked.Prepare(request, in)
	g.Expect(step.Kind).To(Equal(operation.CheckSnapshot))

	in.State.Now = start.Add(11 * time.Minute)
	_, verdict = blocked.Prepare(request, in)
	g.Expect(verdict.Problem).To(ContainSubstring("within 600 s. The S3 Secret does not exist"))
}

func TestACheckThatWaitsForScratchSpaceDoesNotTimeOut(t *testing.T) {
	in, request := situation(), operation.Request{ID: "one", Snapshot: "nightly", TimeoutSeconds: 600}
	started, _ := operation.Record{}.Prepare(request, in)
	in.State.Now, in.Job = start.Add(time.Hour), operation.Job{Key: started.Work.Key, Running: true}
	step, verdict := started.Record.Prepare(request, in)
	g := NewWithT(t)
	g.Expect(verdict).To(BeNil())
	g.Expect(step.Reason).To(Equal(plan.WaitingForSnapshotCheckReason))
}

func TestRequestsInTheBirthRecordStayUsed(t *testing.T) {
	g := NewWithT(t)
	listed := []plan.RestoreRecord{{ID: "done", Phase: plan.Succeeded, SHA256: "a"}, {ID: "refused", Phase: plan.Refused}, {ID: "running", Phase: plan.Restoring, SHA256: "b"}}
	record := operation.Record{}.Including(listed)
	for _, entry := range listed {
		g.Expect(record.IsOpen(&operation.Request{ID: entry.ID})).To(BeFalse(), entry.ID)
	}
	g.Expect(record.Running().ID).To(Equal("running"))
	g.Expect(record.Used(listed)).To(Equal(listed))
}
