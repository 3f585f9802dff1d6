package merge_test

import (
	"os/exec"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan/merge"
)

type setting = nodeplan.Setting

func value(kind nodeplan.ValueKind, items ...string) *nodeplan.Value {
	v := &nodeplan.Value{Kind: kind}
	for _, item := range items {
		v.Items = append(v.Items, nodeplan.Text{Literal: []byte(item)})
	}
	return v
}

func str(item string) *nodeplan.Value      { return value(nodeplan.String, item) }
func list(items ...string) *nodeplan.Value { return value(nodeplan.List, items...) }

func TestConfig(t *testing.T) {
	scalar := setting{Key: "k", From: str("old"), To: str("new")}
	items := setting{Key: "k", From: list("a=1", "b=1"), To: list("a=2", "b=1", "c=1")}
	taints := setting{Key: nodeplan.TaintKey, From: list("t=1:NoSchedule"), To: list("t=2:NoSchedule")}
	addition := setting{Key: "k", To: list("new")}
	ifPresent := setting{Key: "k", To: str("new"), FromUnknown: true, OnlyIfPresent: true}
	for name, c := range map[string]struct {
		host, dropIn   string
		setting        setting
		adopted        bool
		want, conflict string
	}{
		"only the key's lines change": {host: "# top\na:   1\nk: old\n\n# next\nb: [x]", setting: scalar, want: "# top\na:   1\nk: \"new\"\n\n# next\nb: [x]"},
		"BOM and CRLF":                {host: "\ufeffk: 'old'\r\nb: 1\r\n", setting: scalar, want: "\ufeffk: \"new\"\r\nb: 1\r\n"},
		"indented, after a marker":    {host: "---\n  a: 1\n  k: old\n", setting: scalar, want: "---\n  a: 1\n  k: \"new\"\n"},
		"already wanted":              {host: "k:  new # mine", setting: scalar, want: "k:  new # mine"},
		"added after no newline":      {host: "a: 1\na: 2", setting: setting{Key: "k", To: value(nodeplan.Plain, "false")}, want: "a: 1\na: 2\nk: false\n"},
		"added to an empty file":      {setting: setting{Key: "k", To: str("")}, want: "k: \"\"\n"},
		"added before key+":           {host: "a: 1\nk+: [x]\n", setting: setting{Key: "k", To: list("y")}, want: "a: 1\nk:\n- \"y\"\nk+: [x]\n"},
		"compared as text":            {host: "k: 0644\n", setting: setting{Key: "k", From: str("0644"), To: str("0600")}, want: "k: \"0600\"\n"},
		"removed":                     {host: "k: old\nb: 1\n", setting: setting{Key: "k", From: str("old")}, want: "b: 1\n"},
		"removed already":             {host: "b: 1\n", setting: setting{Key: "k", From: str("old")}, want: "b: 1\n"},
		"block scalar":                {host: "k: |\n  x\n  # y\n# mine\nb: 1\n", setting: setting{Key: "k", From: str("x\n# y\n"), To: str("a\"\n")}, want: "k: \"a\\\"\\n\"\n# mine\nb: 1\n"},
		"earlier value unknown":       {host: "k: any\n", setting: setting{Key: "k", FromUnknown: true, To: str("new")}, want: "k: \"new\"\n"},
		"absent on an adopted node":   {host: "a: 1\n", setting: scalar, adopted: true, want: "a: 1\nk: \"new\"\n"},
		"drop-in appends":             {host: "k: old\n", dropIn: "k+: x\n", setting: scalar, want: "k: \"new\"\n"},
		"drop-in agrees":              {host: "k: old\n", dropIn: "k: new\n", setting: scalar, want: "k: \"new\"\n"},
		"own key with a plus":         {host: "k: [x]\nk+: [a]\nk+: [y]\n", setting: setting{Key: "k+", From: list("a"), To: list("b")}, want: "k: [x]\nk+:\n- \"b\"\nk+: [y]\n"},

		"list in a new order":     {host: "k: [a, b]\n", setting: setting{Key: "k", From: list("a", "b"), To: list("b", "a")}, want: "k:\n- \"b\"\n- \"a\"\n"},
		"list with host's extra":  {host: "k:\n  - a=1\n# why\n  - x=1\n  - b=1\n", setting: items, want: "k:\n- \"a=2\"\n- \"x=1\"\n- \"b=1\"\n- \"c=1\"\n# why\n"},
		"list with host's remove": {host: "k: a=1\n", setting: items, want: "k:\n- \"a=2\"\n- \"c=1\"\n"},
		"list with host's change": {host: "k: [a=1, b=9, c=1]\n", setting: items, want: "k:\n- \"a=2\"\n- \"b=9\"\n- \"c=1\"\n"},
		"list removed, but extra": {host: "k: [a, x]\n", setting: setting{Key: "k", From: list("a")}, want: "k:\n- \"x\"\n"},
		"list emptied":            {host: "k: [a]\n", setting: setting{Key: "k", From: list("a"), To: list()}, want: "k: []\n"},
		"taint of another effect": {host: "node-taint: ['t=1:NoSchedule', 't=9:NoExecute']", setting: taints, want: "node-taint:\n- \"t=2:NoSchedule\"\n- \"t=9:NoExecute\"\n"},

		"item added to a list":        {host: "k: [a, b]\n", setting: addition, want: "k:\n- \"a\"\n- \"b\"\n- \"new\"\n"},
		"item added to a scalar":      {host: "k: a\n", setting: addition, want: "k:\n- \"a\"\n- \"new\"\n"},
		"item added to null":          {host: "k:\n", setting: addition, want: "k:\n- \"new\"\n"},
		"item is in the list":         {host: "k: [new, a]\n", setting: addition, want: "k: [new, a]\n"},
		"item is the scalar":          {host: "k: new\n", setting: addition, want: "k: new\n"},
		"item is in a drop-in":        {host: "k: a\n", dropIn: "k: [b, new]\n", setting: addition, want: "k: a\n"},
		"item hidden by a drop-in":    {host: "k: a\n", dropIn: "k: [private]\n", setting: addition, conflict: "also set in drop-in.yaml"},
		"only if present, and is":     {host: "k: any\n", setting: ifPresent, want: "k: \"new\"\n"},
		"only if present, and is not": {host: "a: 1\n", setting: ifPresent, adopted: true, want: "a: 1\n"},
		"present only in a drop-in":   {host: "a: 1\n", dropIn: "k: private\n", setting: ifPresent, conflict: "also set in drop-in.yaml"},

		"edited":            {host: "k: private\n", setting: scalar, conflict: "k in config.yaml was edited"},
		"deleted":           {host: "a: 1\n", setting: scalar, conflict: "was edited"},
		"added by the host": {host: "k: private\n", setting: setting{Key: "k", To: str("new")}, conflict: "was edited"},
		"item altered":      {host: "k: [a=private, b=1]\n", setting: items, conflict: "was edited"},
		"item added too":    {host: "k: [a=1, b=1, --c=private]\n", setting: items, conflict: "was edited"},
		"taint altered":     {host: "node-taint: ['t:NoSchedule']\n", setting: taints, conflict: "was edited"},
		"duplicate":         {host: "k: old\nk: private\n", setting: scalar, conflict: "further down in config.yaml"},
		"drop-in replaces":  {host: "k: old\n", dropIn: "k: private\n", setting: scalar, conflict: "also set in drop-in.yaml"},
		"not YAML":          {host: "k: [private\n", setting: scalar, conflict: "not a valid YAML mapping"},
		"flow style":        {host: "{a: 1, k: old}\n", setting: scalar, conflict: "without touching other keys"},
		"anchor":            {host: "k: &x old\nb: *x\n", setting: scalar, conflict: "without touching other keys"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			dropIns := []merge.File{{Path: "drop-in.yaml", Content: []byte(c.dropIn)}}
			merged, err := merge.Config(merge.File{Path: "config.yaml", Content: []byte(c.host)}, dropIns, c.setting, c.adopted)
			if c.conflict != "" {
				g.Expect(err).To(MatchError(And(ContainSubstring(c.conflict), Not(ContainSubstring("private")))))
				return
			}
			g.Expect(string(merged), err).To(Equal(c.want))
			g.Expect(merge.Config(merge.File{Content: merged}, dropIns, c.setting, c.adopted)).To(Equal(merged), "a second merge changes nothing")
		})
	}
}

func TestValues(t *testing.T) {
	NewWithT(t).Expect(merge.Values([]merge.File{{Content: []byte("a: [1]\nb: x\n")}, {Content: []byte("[")}, {Content: []byte("a+: 2\nb: z\n")}})).
		To(Equal(map[string][]string{"a": {"1", "2"}, "b": {"z"}}))
}

func TestEnvironment(t *testing.T) {
	g := NewWithT(t)
	change := setting{Key: "K", From: str("it's"), To: str("new")}
	edit := func(host string, s setting) (string, error) {
		merged, err := merge.Environment(merge.File{Path: "k3s.env", Content: []byte(host)}, s, false)
		return string(merged), err
	}
	// The first two are what dash and bash make the installer write.
	for _, line := range []string{`K='it'"'"'s'`, `K="it's"`, `K=it\'s`} {
		g.Expect(edit("# K=1\n"+line+"\nKK=2", change)).To(Equal("# K=1\nK='new'\nKK=2"))
	}
	g.Expect(edit("A=1", setting{Key: "K", To: str("")})).To(Equal("A=1\nK=''\n"))
	g.Expect(edit("K=0\nA=1\nK=1\n", setting{Key: "K", From: str("1")})).To(Equal("A=1\n"))
	g.Expect(edit("K=private\n", change)).Error().To(MatchError("K in k3s.env was edited on the host; make it hold either the old or the wanted value"))
	g.Expect(edit("", setting{Key: "K", To: str("a\nb")})).Error().To(MatchError(ContainSubstring("one line")))

	for _, text := range []string{`a $HOME "b" #`, "it's `id` $HOME \"x\"", `back\slash\`} {
		merged, err := edit("", setting{Key: "K", To: str(text)})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(merge.Variables([]byte(merged))).To(Equal(map[string]string{"K": text}))
		g.Expect(exec.Command("sh", "-c", merged+`printf %s "$K"`).Output()).To(BeEquivalentTo(text))
	}
}
