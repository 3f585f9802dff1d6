package maintenance

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

func schedule(g Gomega, text string) *controlplanev1.Maintenance {
	given := &controlplanev1.Maintenance{}
	g.Expect(yaml.UnmarshalStrict([]byte(text), given)).To(Succeed())
	return given
}

func TestWorkBeginsOnlyInAWindow(t *testing.T) {
	const (
		night = `{timeZone: Europe/Oslo, windows: [{days: [Saturday], start: "22:00", end: "02:00"}]}`
		// Oslo's clocks skip this hour on 2030-03-31, and repeat it on 2030-10-27.
		early = `{timeZone: Europe/Oslo, windows: [{days: [Sunday], start: "02:00", end: "03:00"}]}`
	)
	for _, c := range []struct{ name, schedule, now, opens string }{
		{"no windows", `{}`, "2030-01-01T12:00:00Z", ""},
		{"before", night, "2030-01-05T20:59:59Z", "2030-01-05T21:00:00Z"},
		{"at the start", night, "2030-01-05T21:00:00Z", ""},
		{"past midnight", night, "2030-01-06T00:59:59Z", ""},
		{"at the end", night, "2030-01-06T01:00:00Z", "2030-01-12T21:00:00Z"},
		{"in summer", night, "2030-07-01T00:00:00Z", "2030-07-06T20:00:00Z"},
		{"over the new year", night, "2030-12-30T00:00:00Z", "2031-01-04T21:00:00Z"},
		{"in the hour that is skipped", early, "2030-03-25T00:00:00Z", "2030-04-07T00:00:00Z"},
		{"in the hour that is repeated", early, "2030-10-27T01:30:00Z", ""},
		{"on another day than in UTC", `{timeZone: Pacific/Auckland, windows: [{days: [Monday], start: "01:00", end: "03:00"}]}`, "2030-01-06T12:30:00Z", ""},
		{"a whole day", `{windows: [{days: [Tuesday], start: "00:00", end: "00:00"}]}`, "2030-01-01T23:59:59Z", ""},
		{"the sooner of two", `{windows: [{start: "20:00", end: "21:00"}, {start: "3:00", end: "4:00"}]}`, "2030-01-01T22:00:00Z", "2030-01-02T03:00:00Z"},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := NewWithT(t)
			now, err := time.Parse(time.RFC3339, c.now)
			g.Expect(err).NotTo(HaveOccurred())
			var opens string
			if deferral := Defer(schedule(g, c.schedule), now); deferral != nil {
				opens = deferral.Until.UTC().Format(time.RFC3339)
			}
			g.Expect(opens).To(Equal(c.opens))
		})
	}
}

func TestAHoldOrAnUnreadableScheduleAllowsNothing(t *testing.T) {
	g, now := NewWithT(t), time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	g.Expect(Defer(schedule(g, `{hold: true, windows: [{start: "00:00", end: "00:00"}]}`), now)).To(HaveField("Reason", OnHoldReason))
	g.Expect(Defer(schedule(g, `{hold: false}`), now)).To(BeNil())
	g.Expect(Defer(schedule(g, `{timeZone: Local}`), now)).To(HaveField("Message", ContainSubstring("maintenance.timeZone")))
	g.Expect(Defer(schedule(g, `{windows: [{start: "11:00", end: "24:00"}]}`), now)).To(HaveField("Message", ContainSubstring("windows[0].end")))
}
