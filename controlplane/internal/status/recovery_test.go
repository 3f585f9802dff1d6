package status

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/probe"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

func TestAFailedSnapshotNamesTheKeysThatK3sIgnores(t *testing.T) {
	g := NewWithT(t)
	facts := Facts{Snapshots: Snapshots{Attempts: []probe.Snapshot{{Time: time.Unix(1, 0), Problem: "Access Denied."}}}}
	g.Expect(facts.snapshotTrouble(nil).Message).To(And(ContainSubstring("Access Denied"), Not(ContainSubstring("ignores"))))

	facts.Snapshots.Ignored = "etcd-s3-session-token before v1.31.6"
	g.Expect(facts.snapshotTrouble(nil).Message).To(ContainSubstring("k3s ignores etcd-s3-session-token before v1.31.6"))
}

func TestTheLastSnapshotIsNotOnADeletedHost(t *testing.T) {
	g := NewWithT(t)
	facts := Facts{State: &plan.State{Machines: []plan.Machine{{Node: "a"}, {Node: "a2"}}}, Snapshots: Snapshots{Attempts: []probe.Snapshot{
		{Location: "file://a/older", Time: time.Unix(1, 0)}, {Location: "file://a2/newer", Time: time.Unix(2, 0)},
	}}}
	shown := facts.lastSnapshot(nil)
	g.Expect(shown.Location).To(Equal("file://a2/newer"))
	facts.State.Machines = facts.State.Machines[:1]
	g.Expect(facts.lastSnapshot(shown).Location).To(Equal("file://a/older"))
	facts.Snapshots.Attempts = nil
	g.Expect(facts.lastSnapshot(shown)).To(BeNil())
	for _, kept := range []string{"file://a/older", "s3://bucket/a2"} {
		g.Expect(facts.lastSnapshot(&controlplanev1.SnapshotStatus{Location: kept})).To(HaveField("Location", kept))
	}
}

func TestADatabaseThatWobblesChangesNoStatus(t *testing.T) {
	facts := Facts{State: &plan.State{}}
	var shown []controlplanev1.EtcdMemberStatus
	var sizes []int64
	// 0 is a probe that did not reach the member.
	for _, size := range []int64{3, 15, 17, 15, 17, 0, 400, 20} {
		facts.State.Etcd.Members = []plan.Member{{Name: "a", Database: plan.Database{Size: size << 20, Quota: 2 << 30}}}
		shown = facts.etcdMembers(shown)
		sizes = append(sizes, *shown[0].DatabaseMiB)
	}
	g := NewWithT(t)
	g.Expect(sizes).To(Equal([]int64{16, 16, 32, 32, 32, 32, 400, 32}))
	g.Expect(shown[0].QuotaMiB).To(HaveValue(BeEquivalentTo(2048)))
}

func TestWhichCertificateIsNamed(t *testing.T) {
	for name, c := range map[string]struct {
		renews, hold       bool
		workerDays, caDays int
		want               string
	}{
		"renewal is off":            {false, true, 20, 900, "^Expiring .*Machine w .*renewCertificates to true"},
		"renewal is overdue":        {true, false, 20, 900, "^Expiring .*Machine w .*NodesUpdated"},
		"renewal is held":           {true, true, 80, 900, "^RenewalBlocked .*Machine w"},
		"a hold hides no urgent CA": {true, true, 80, 5, "^Expiring The CA"},
	} {
		t.Run(name, func(t *testing.T) {
			now := time.Unix(0, 0)
			facts := Facts{State: &plan.State{Now: now}, Certificates: []controlplanev1.CertificateStatus{
				{Kind: "Secret", Name: "ca", Expiry: metav1.NewTime(now.AddDate(0, 0, c.caDays))},
				{Kind: "Machine", Name: "w", Expiry: metav1.NewTime(now.AddDate(0, 0, c.workerDays))},
			}}
			var spec controlplanev1.KThreesControlPlaneSpec
			spec.Rollout.InPlace, spec.Rollout.Maintenance = &controlplanev1.InPlace{RenewCertificates: &c.renews}, &controlplanev1.Maintenance{Hold: &c.hold}
			why := facts.certificateTrouble(&spec)
			NewWithT(t).Expect(why.Reason + " " + why.Message).To(MatchRegexp(c.want))
		})
	}
}
