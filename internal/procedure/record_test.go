package procedure

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

var recordedAt = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// storedRecord has every field. A later release must read it, so fields are only ever added to it.
const storedRecord = `{"format":1,"operations":[{
	"kind":"RestoreInPlace","id":"a","secretName":"next","machine":"m1","snapshot":"daily","saveCurrent":true,"timeoutSeconds":60,
	"endpoint":{"host":"new.example","port":443},"phase":"Running","step":"RestoreSnapshot","since":"2030-01-01T00:00:00Z","message":"said",
	"attempt":3,"begun":true,"failures":2,"failure":"no answer","notBefore":"2030-01-01T00:00:00Z","rewoundBy":"r",
	"restore":{"server":{"machine":"m1","node":"n1"},"member":"n1-1","url":"https://n1:6443","others":[{"machine":"m2","node":"n2"}],
		"startBy":"2030-01-01T00:00:00Z","floor":5,"revision":7,"saved":"pre-restore","failure":"too late","down":true}
}],"revision":7,"endpoint":"https://new.example:443"}`

func expectEveryFieldSet(g Gomega, value reflect.Value) {
	for i := range value.NumField() {
		field := value.Type().Field(i)
		g.Expect(value.Field(i).IsZero()).To(BeFalse(), "storedRecord lacks %s", field.Name)
		if field.Type.Kind() == reflect.Struct && field.Type.PkgPath() == value.Type().PkgPath() {
			expectEveryFieldSet(g, value.Field(i))
		}
	}
}

func TestStoredFormStays(t *testing.T) {
	g := NewWithT(t)
	record, err := Unmarshal([]byte(storedRecord))
	g.Expect(err).NotTo(HaveOccurred())
	expectEveryFieldSet(g, reflect.ValueOf(record))
	expectEveryFieldSet(g, reflect.ValueOf(record.Operations[0]))
	g.Expect(record.Marshal()).To(MatchJSON(storedRecord))
}

func TestEveryStepRoundTrips(t *testing.T) {
	g := NewWithT(t)
	for _, kind := range []Kind{RotateCertificates, RotateToken, RotateEncryptionKey, RotateCA, MoveEndpoint, Recover, RestoreInPlace, MigrateToEtcd} {
		op := Operation{Request: Request{Kind: kind, ID: "a"}, Phase: Running, Since: stamp(recordedAt.Add(time.Millisecond).In(time.FixedZone("", 3600)))}
		g.Expect(op.Steps()).NotTo(BeEmpty())
		for i, step := range op.Steps() {
			op.Step = step
			record := Record{}.with(op)
			data, err := record.Marshal()
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(Unmarshal(data)).To(Equal(record))
			g.Expect(op.index()).To(Equal(i), "%s has two steps called %s", kind, step)
		}
	}
}

func TestRecordOfAnotherRelease(t *testing.T) {
	for name, c := range map[string]struct {
		stored string
		err    OmegaMatcher
	}{
		"a new field":                  {`{"format":1,"later":true}`, Succeed()},
		"an unknown kind that is over": {`{"format":1,"operations":[{"kind":"Later","id":"a","phase":"Failed","step":"Some"}]}`, Succeed()},
		"an unknown kind that runs":    {`{"format":1,"operations":[{"kind":"Later","id":"a","phase":"Running","step":"Some"}]}`, MatchError(ContainSubstring(`Later at the step "Some"`))},
		"an unknown step that runs":    {`{"format":1,"operations":[{"kind":"RotateCA","id":"a","phase":"Running","step":"SwitchToken"}]}`, MatchError(ContainSubstring("does not know"))},
		"a later format":               {`{"format":2}`, MatchError("has format 2, and this release reads 1")},
		"no format":                    {`{}`, MatchError(ContainSubstring("has format 0"))},
		"no JSON":                      {``, MatchError(ContainSubstring("is not a procedure record"))},
	} {
		_, err := Unmarshal([]byte(c.stored))
		NewWithT(t).Expect(err).To(c.err, name)
	}
}

func TestRecordForgetsOnlyWhatHasEnded(t *testing.T) {
	g := NewWithT(t)
	running := Operation{Request: Request{Kind: RotateCA, ID: "runs"}, Phase: Running, Step: AddCA}
	moved := Operation{Request: Request{Kind: MoveEndpoint, ID: "a", Endpoint: clusterv1.APIEndpoint{Host: "new.example", Port: 443}}, Phase: Succeeded, Since: recordedAt}
	restored := Operation{Request: Request{Kind: RestoreInPlace, ID: "a"}, Phase: Failed, Restore: Restore{Revision: 7}}
	first := Record{}.with(running).with(moved).with(restored)
	record := first
	for i := range rememberedOperations {
		record = record.with(Operation{Request: Request{Kind: Recover, ID: fmt.Sprint(i)}, Phase: Refused})
	}
	g.Expect(record.Operations).To(And(HaveLen(rememberedOperations), Not(ContainElement(moved)), Not(ContainElement(restored))))
	g.Expect(record.Running()).To(Equal(&running))
	g.Expect(record).To(And(HaveField("Revision", int64(7)), HaveField("Endpoint", "https://new.example:443")))
	g.Expect(first.Operations).To(Equal([]Operation{running, moved, restored}), "the record that was read has changed")
}
