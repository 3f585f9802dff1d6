package probe

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestOnlyTheNewestSnapshotOfEachSeriesIsKept(t *testing.T) {
	taken := func(hour int64, folder, name, problem string) Snapshot {
		return Snapshot{Name: name, Location: folder + name, Time: time.Unix(hour*3600, 0), Problem: problem}
	}
	kept := []Snapshot{
		taken(2, "file://a/db/", "etcd-2", ""), taken(2, "s3://old/", "scheduled-2", ""), taken(3, "file://b/db/", "etcd-3", ""),
		taken(4, "s3://new/", "scheduled-4", ""), taken(5, "s3://new/", "pre-upgrade-5", ""), taken(7, "s3://new/", "scheduled-7", "denied"),
	}
	older := []Snapshot{taken(1, "file://a/db/", "etcd-1", ""), taken(3, "s3://new/", "scheduled-3", ""), taken(6, "s3://new/", "scheduled-6", "denied")}
	g := NewWithT(t)
	g.Expect(NewestSnapshots(append(older, kept...))).To(Equal(kept))
	g.Expect(NewestSnapshots(nil)).To(And(BeEmpty(), Not(BeNil())), "nil means that the list could not be read")
}
