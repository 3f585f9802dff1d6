package cloudinit_test

import (
	"flag"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/kthrees/cluster-api-k3s/pkg/userdata"
	"github.com/kthrees/cluster-api-k3s/pkg/userdata/cloudinit"
)

// TestMain makes runs repeatable. Pass -rapid.seed=0 and -rapid.checks to search further.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "60", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

func joined(pieces *rapid.Generator[string], most int) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(pieces, 0, most), func(s []string) string { return strings.Join(s, "") })
}

// anyText is rich in what YAML, jinja and the shell take for syntax, and names no instance data.
var anyText = joined(rapid.OneOf(
	rapid.SampledFrom([]string{
		"{{", "}}", "{%", "%}", "{#", "#}", "{", "\n", "\n", "\n\n", "\r", " ", "  ", "\t", "#", ": ", "- ",
		"'", `"`, `\`, "|", "---", "word", "word", "\u0085", "\u2028", "\ufeff", "\x7f", "😀",
	}),
	rapid.Map(rapid.Rune().Filter(func(r rune) bool { return r != 0 }), func(r rune) string { return string(r) }),
), 20)

func TestAnyContentPathAndCommandArrives(t *testing.T) {
	cloudInit, dir := startCloudInit(t), t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		text := anyText.Draw(t, "text")
		path := "/any/f" + strings.ReplaceAll(anyText.Draw(t, "name"), "/", "")
		content := rapid.SliceOf(rapid.Byte()).Draw(t, "content")
		node := everywhere(text)
		node.Files = append(node.Files, userdata.File{Path: path, Content: content})
		userData := encode(g, node)

		for _, m := range []machine{cloudInit.write(g, userData), cloudInit.write(g, encodedAnew(g, userData)), writeWithoutJinja(g, dir, userData)} {
			expectEverywhere(g, m, text)
			g.Expect(m.read(g, path)).To(Equal(string(content)))
		}
	})
}

func TestAnyInstanceDataArrives(t *testing.T) {
	cloudInit, dir := startCloudInit(t), t.TempDir()
	// Whole tags in the surroundings would be jinja too.
	surroundings := rapid.Map(anyText, func(s string) string { return strings.ReplaceAll(s, "}", ")") })
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		before, after := surroundings.Draw(t, "before"), surroundings.Draw(t, "after")
		note := anyText.Draw(t, "note")
		text := before + "{{ ds.meta_data.note }}" + after
		userData := encode(g, everywhere(text))

		for _, document := range [][]byte{userData, encodedAnew(g, userData)} {
			m := cloudInit.try(g, document, note)
			g.Expect(m.Error).To(BeEmpty())
			expectEverywhere(g, m, before+note+after)
		}
		expectEverywhere(g, writeWithoutJinja(g, dir, userData), text)
	})
}

// One syntax error makes cloud-init drop the whole document. Errors at run time
// are the template author's, and expected of these random tags.
func TestJinjaCompilesWhateverWeTakeForATemplate(t *testing.T) {
	cloudInit := startCloudInit(t)
	words := joined(rapid.SampledFrom([]string{
		" region", " x", "1", " 0", "'s'", ".", ".a", ",", "(", ")", "()", "[", "]", "[0]", ":", "{", "}", "=", " == ", " - ",
		"*", "|", "|int", "|nope", " is", " is odd", " not", " in", " and", " if", " else", " true", "(a=1", " loop", `'\x'`,
	}), 4)
	tag := rapid.Custom(func(t *rapid.T) string {
		shape := rapid.SampledFrom([]string{
			"{{ region@ }}", "{{@ region }}", "{{ region(@) }}", "{{ region[@] }}", "{{ region is eq@ }}",
			"{% if region@ %}{% else %}{% endif %}", "{% for x@ in region %}{% endfor %}", "{% for x in region@ %}{% endfor %}",
			"{% set x@ = 1 %}", "{% set x = 1@ %}", "{% set@ %}{% endset %}", "{% with@ %}{% endwith %}", "{% do@ %}",
			"{% macro m(@) %}{% endmacro %}", "{% filter upper@ %}{% endfilter %}", "{% endfor@ %}",
		}).Draw(t, "shape")
		return strings.Replace(shape, "@", words.Draw(t, "words"), 1)
	})
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		command := "{% for _ in v1.nothing %}" + strings.Join(rapid.SliceOfN(tag, 20, 20).Draw(t, "tags"), "") + "{% endfor %}"
		document, err := userdata.Build(userdata.Node{Role: userdata.Agent, Version: version, PreCommands: []string{command}})
		g.Expect(err).NotTo(HaveOccurred())
		userData, err := cloudinit.Encode(document)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(cloudInit.try(g, userData, "").Error).NotTo(MatchRegexp(`Syntax|Assertion`))
	})
}
