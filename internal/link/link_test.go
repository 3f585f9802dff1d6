package link_test

import (
	"bytes"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/internal/node/cause"
)

var seed = link.Seed(bytes.Repeat([]byte{1}, link.SeedSize))

const id = "0123456789abcdef0123456789abcdef"

// Nodes keep their keys for years, so no release may derive others.
func TestTheKeysOfASeedNeverChange(t *testing.T) {
	g, config := NewWithT(t), seed.Config([]string{"https://gateway.example.com"}, "sites", "shop-1", id, true)
	g.Expect(string(config.Marshal()) + seed.Entry(id, link.Files{"arm": link.Sum([]byte("program"))}).String()).To(Equal(`urls='https://gateway.example.com'
ticket='server_sites_shop-1_0123456789abcdef0123456789abcdef_0_f32f3cc3a98c9c707be9aa7395f4b7370c6482ee7fa362ba8742cd7aa7f3c794_b420f3c8101e8bf94e896238bf526ed49ec6fadd31da7416ee449e2745843b2aaca2ba302ff984e386f3cb1afa43ac30ca1103af396e60361a2272c2082b2f09'
key='00fda1433d4c4afc8300da28baec8e96aceb6c3fe893f1a8362b51afcc884417'
manager='f3e4b4478d912b522457ade743b8914764610c0eaea8608368c58e0f8c593821'
machine='sites/shop-1/0123456789abcdef0123456789abcdef'
revision='4db04fcb4c74d1b8'
f32f3cc3a98c9c707be9aa7395f4b7370c6482ee7fa362ba8742cd7aa7f3c794.0123456789abcdef0123456789abcdef.11843ccce62245543de4ddcb7f3000f8`))
	g.Expect(link.ParseConfig(append(config.Marshal(), "later='release'\r\n"...))).To(Equal(config))
}

func FuzzParseTicket(f *testing.F) {
	known := []link.Ticket{
		{Right: link.ReachAPI, Namespace: "sites"},
		{Right: link.ReachNode, Namespace: "sites", Machine: "shop.1", ID: id, Expires: time.Unix(2_000_000_000, 0)},
	}
	for i, ticket := range known {
		text := seed.Sign(ticket)
		known[i].Cluster = seed.Cluster()
		NewWithT(f).Expect(link.ParseTicket(text)).To(Equal(known[i]))
		for _, changed := range []string{
			text, text[:len(text)-2], text + "00", text + "_", strings.ToUpper(text), strings.Replace(text, "sites", "other", 1),
			strings.Replace(text, "_0_", "_00_", 1), strings.Replace(text, "_0_", "_-1_", 1), strings.Replace(text, "_2000", "_3000", 1), strings.Replace(text, "api", "server", 1),
		} {
			f.Add(changed)
		}
	}
	f.Add("______")
	f.Fuzz(func(t *testing.T, text string) {
		// Anyone can sign a ticket with a key of their own. None but ours may pass with this cluster's, in any spelling.
		if ticket, err := link.ParseTicket(text); err == nil && strings.EqualFold(ticket.Cluster, seed.Cluster()) {
			NewWithT(t).Expect([]string{seed.Sign(known[0]), seed.Sign(known[1])}).To(ContainElement(text))
		}
	})
}

func FuzzParseEntry(f *testing.F) {
	good := seed.Entry(id, link.Files{"arm": "a", link.CAFile: "b"}).String()
	for _, text := range []string{good, good + "\n", good + ".", good[1:], "", ".."} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if entry, ok := link.ParseEntry(text); ok || text == good {
			NewWithT(t).Expect(entry).To(And(HaveField("String()", text), HaveField("ID", HaveLen(32))))
		}
	})
}

func FuzzParseURL(f *testing.F) {
	g := NewWithT(f)
	for _, text := range []string{"https://gateway.example.com", "https://192.0.2.1:8443/", "https://[2001:db8::1]:443"} {
		g.Expect(link.ParseURL(text)).To(HaveField("String()", strings.TrimSuffix(text, "/")))
		f.Add(text)
	}
	for _, text := range []string{"http://a", "https://a/b", "https://u:p@a", "https://a'b", "https://a b", "https://a\n", "https://", "https://a?b", "https://$(id)"} {
		g.Expect(link.ParseURL(text)).Error().To(HaveOccurred(), text)
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, err := link.ParseURL(text); err == nil && strings.ContainsAny(parsed.String(), "'\" \t\n$`\\*?") {
			t.Errorf("%q is not safe in a shell", parsed)
		}
	})
}

func FuzzReport(f *testing.F) {
	const withSecrets = "K10abc::node:secret https://u:secret@host/?key=secret"
	for _, text := range []string{"\x1b]0;title\a\x1b[2Jred", "a\u202eb\u009b\x00\xff", strings.Repeat("é ", 2000), withSecrets} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		report := link.Report{Step: text, State: link.BootFailed, Problem: text, Cause: text}
		_, message, _ := report.Cleaned(func(text string, limit int) string { return cause.Redact(text, nil, limit) }).Verdict()
		if utf8.RuneCountInString(message) > 3*link.MaxReportLine || strings.ContainsFunc(message, func(r rune) bool { return !unicode.IsGraphic(r) }) {
			t.Errorf("the message is %q", message)
		}
		if text == withSecrets && strings.Contains(message, "secret") {
			t.Errorf("the message is %q", message)
		}
	})
}

func TestVerdicts(t *testing.T) {
	for _, c := range []struct {
		report          link.Report
		reason, message string
		ended           bool
	}{
		{link.Report{Step: "install", State: link.BootRunning}, link.BootingReason, "The boot is at the step install", false},
		{link.Report{Step: "download", State: link.BootRetrying, Problem: "404"}, link.BootFailedReason, "The step download has failed, and is tried again: 404", false},
		{link.Report{Step: "verify", State: link.BootFailed, Problem: "bad"}, link.BootFailedReason, "The step verify has failed: bad", true},
		{link.Report{Step: "install", State: link.BootRunning, Exits: 1, Cause: "bad flag"}, link.BootingReason, "k3s has exited, and starts again. k3s says: bad flag", false},
		{link.Report{State: link.BootDone, Serves: true, Exits: 2, Cause: "bad flag"}, link.K3sFailingReason, "k3s starts and keeps exiting. k3s says: bad flag", false},
		{link.Report{Refused: true, Cause: "not authorized"}, link.K3sFailingReason, "The servers do not accept this node's token or password. k3s says: not authorized", false},
		{link.Report{State: link.BootDone}, link.BootingReason, "The boot has ended, and the API server does not answer this node", false},
		{link.Report{State: link.BootDone, Serves: true, Exits: 1, Cause: "once"}, link.BootedReason, "", true},
		{link.Report{Serves: true}, link.BootedReason, "", true},
	} {
		reason, message, ended := c.report.Verdict()
		NewWithT(t).Expect([]any{reason, message, ended}).To(Equal([]any{c.reason, c.message, c.ended}))
	}
}

func TestTheStoredRecord(t *testing.T) {
	g := NewWithT(t)
	const stored = `{"format":1,"seed":"AQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQE=","urls":["https://a"],"ca":"Y2E="}`
	record := link.Record{Seed: seed, URLs: []string{"https://a"}, CA: []byte("ca")}
	g.Expect(link.UnmarshalRecord([]byte(stored))).To(Equal(record))
	g.Expect(record.Marshal()).To(MatchJSON(stored))
	for old, damaged := range map[string]string{`"format":1`: `"format":2`, "AQEB": "", "https://a": "https://a'", "{": ""} {
		g.Expect(link.UnmarshalRecord([]byte(strings.Replace(stored, old, damaged, 1)))).Error().To(MatchError(Not(ContainSubstring("AQEB"))))
	}
}
