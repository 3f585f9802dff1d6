package status

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/probe"
)

func TestAFailedSnapshotNamesTheKeysThatK3sIgnores(t *testing.T) {
	g := NewWithT(t)
	facts := Facts{Snapshots: Snapshots{Attempts: []probe.Snapshot{{Time: time.Unix(1, 0), Problem: "Access Denied."}}}}
	g.Expect(facts.snapshotTrouble(nil).Message).To(And(ContainSubstring("Access Denied"), Not(ContainSubstring("ignores"))))

	facts.Snapshots.Ignored = "etcd-s3-session-token before v1.31.6"
	g.Expect(facts.snapshotTrouble(nil).Message).To(ContainSubstring("k3s ignores etcd-s3-session-token before v1.31.6"))
}
