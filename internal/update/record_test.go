package update_test

import (
	"bytes"
	"compress/gzip"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/nodechange"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/internal/update"
)

func TestARecordIsReadAsItWasStored(t *testing.T) {
	at := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	revision := nodechange.Revision{
		Version: "v1.35.1+k3s1", Sources: map[string]string{"key": "sum"},
		Config: bootstrapv1.KThreesConfigSpec{Compress: new(false), PreK3sCommands: []string{"true"}},
	}
	for name, record := range map[string]update.Record{
		"empty": {},
		"full": {
			Revisions: map[string]nodechange.Revision{revision.Digest(): revision},
			Nodes:     map[string]update.Held{"a": {Revision: revision.Digest(), Updated: true, Restarted: true}},
			Current: &update.Update{
				ID: "id", Machine: "a", Node: "host", Server: true, Revision: revision.Digest(), Key: "key", Restarts: true, RestartID: "second",
				Alone: true, SavesDatastore: true, Phase: update.Applying, Attempt: 2, Started: at, Deadline: at.Add(time.Hour),
			},
			Failures: []update.Failure{{Machine: "b", Worker: true, Key: "other", State: nodeplan.Refused, Message: "The disk is full", RetryAt: at}},
			Restart:  &update.Restart{ID: "second", Pending: []string{"a"}}, UsedRestarts: []string{"first", "second"},
			ExemptUntil: map[string]time.Time{"b": at},
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			stored, err := record.Marshal()
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(update.Unmarshal(stored)).To(Equal(record))
		})
	}
}

func TestAForeignRecordIsRefusedWithoutBeingQuoted(t *testing.T) {
	const notARecord = "is not an update record"
	gzipped := func(text string) []byte {
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		_, _ = writer.Write([]byte(text))
		_ = writer.Close()
		return packed.Bytes()
	}
	for name, c := range map[string]struct {
		data  []byte
		error string
	}{
		"nothing":        {nil, notARecord},
		"not gzipped":    {[]byte(`{"format":1,"usedRestarts":["hunter2"]}`), notARecord},
		"cut off":        {gzipped(`{"format":1,"usedRestarts":["hunter2"]}`)[:20], notARecord},
		"not JSON":       {gzipped("hunter2"), notARecord},
		"a wrong value":  {gzipped(`{"format":1,"exemptUntil":{"a":"hunter2"}}`), notARecord},
		"no format":      {gzipped(`{"usedRestarts":["hunter2"]}`), "has format 0, and this release reads 1"},
		"a later format": {gzipped(`{"format":2,"usedRestarts":["hunter2"]}`), "has format 2, and this release reads 1"},
	} {
		t.Run(name, func(t *testing.T) {
			record, err := update.Unmarshal(c.data)
			NewWithT(t).Expect(err).To(MatchError(c.error))
			NewWithT(t).Expect(record).To(BeZero())
		})
	}
}
