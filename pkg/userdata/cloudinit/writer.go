package cloudinit

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kthrees/cluster-api-k3s/pkg/userdata/jinja"
)

const (
	header = "## template: jinja\n#cloud-config\n"

	// replaceMacro is given a rendered value and a full stop, and then the line of YAML whose value it replaces.
	replaceMacro = `{% macro kthrees_replace() %}{% set value, line = caller().split("\n", 1) %}` +
		`{{ "\n" ~ line.split(' "')[0] }} "{{ value[:-1] }}" #{% endmacro %}`

	// Text follows each statement that would end a line, because jinja swallows a line break after one.
	prelude = "# " + jinja.Prelude + replaceMacro + "jinja replaces a template's value with what the comment above it renders to.\n"

	// wrapAt keeps lines far below the 64 KiB that the Docker provider can read.
	wrapAt = 4096
)

var (
	jinjaDelimiter = regexp.MustCompile(`\{[{%#]|#\}`)

	// endRaw would end the raw block that keeps a value from jinja.
	endRaw = regexp.MustCompile(`\{(%[-+]?\s*endraw)`)

	// quotedUnit is what a line break may not split in a double-quoted scalar: an escape, or a placeholder that a provider may look for.
	quotedUnit = regexp.MustCompile(`\\x..|\\u.{4}|\\U.{8}|\\.|\{\{[^\\{}]{1,200}\}\}|[^\\{]{1,64}|\{`)
)

// writer encodes YAML that means the same before and after jinja, except for the templates in it.
// Every value stands as the user wrote it, for providers that substitute placeholders and for readers without jinja.
// All that is meant for jinja is in comments above and behind it, which survive a provider's new encoding:
//
//	# {% call kthrees_replace() %}the template, escaped for YAML{% raw %}.
//	key: "the template as written" # {% endraw %}{% endcall %}.
type writer struct {
	templates map[*yaml.Node]jinja.Text
	err       error
}

func (w *writer) scalar(text jinja.Text) *yaml.Node {
	node := quoted(text.Unrendered())
	switch {
	case text.IsTemplate():
		if w.templates == nil {
			w.templates = map[*yaml.Node]jinja.Text{}
		}
		w.templates[node] = text
	case fitsBlock(node.Value):
		node.Style = yaml.LiteralStyle
	}
	return node
}

// fitsBlock reports whether s can be a block scalar, which is easier to read
// but has no escapes.
func fitsBlock(s string) bool {
	lines := strings.Split(s, "\n")
	return len(lines) > 1 && isPlainASCII(s) && !jinjaDelimiter.MatchString(s) &&
		s[0] > ' ' && !strings.HasSuffix(s, "\n\n") &&
		!slices.ContainsFunc(lines, func(line string) bool { return len(line) > wrapAt })
}

// write encodes root, then respells each double-quoted scalar. The encoder has
// no say over escapes or wrapping, but it gives each such scalar the rest of one line.
func (w *writer) write(root *yaml.Node) ([]byte, error) {
	var encoded strings.Builder
	encoder := yaml.NewEncoder(&encoded)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(root), encoder.Close()); err != nil {
		return nil, err
	}
	var positions yaml.Node
	if err := yaml.Unmarshal([]byte(encoded.String()), &positions); err != nil {
		return nil, err
	}
	lines := strings.Split(encoded.String(), "\n")
	w.respell(root, positions.Content[0], lines)

	start := header
	if len(w.templates) > 0 {
		start += prelude
	}
	return []byte(start + strings.Join(lines, "\n")), nil
}

func (w *writer) respell(node, position *yaml.Node, lines []string) {
	for i, child := range node.Content {
		w.respell(child, position.Content[i], lines)
	}
	if position.Style != yaml.DoubleQuotedStyle {
		return
	}
	line := lines[position.Line-1]
	lead, scalar := line[:position.Column-1], line[position.Column-1:]
	newLine := "\n" + strings.Repeat(" ", len(lead)-len(strings.TrimLeft(lead, " -"))+2)
	line = lead + wrapQuoted(endRaw.ReplaceAllString(inASCII(scalar), `\x7B$1`), newLine)

	comment := lead[:len(lead)-len(strings.TrimLeft(lead, " "))] + "# "
	if template, ok := w.templates[node]; ok {
		source := strings.Join(fill(template.EscapedForYAML("").Source()), "{#\n"+comment+"#}")
		line = comment + "{% call kthrees_replace() %}" + source + "{% raw %}.\n" + line + " # {% endraw %}{% endcall %}."
	} else if jinjaDelimiter.MatchString(scalar) {
		line = comment + "{% raw %}.\n" + line + " # {% endraw %}."
	}
	lines[position.Line-1] = line
}

// inASCII escapes all else in a double-quoted scalar, since not every way to a machine preserves it.
func inASCII(scalar string) string {
	var escaped strings.Builder
	for _, r := range scalar {
		switch {
		case r > 0xFFFF:
			fmt.Fprintf(&escaped, `\U%08X`, r)
		case r > '~':
			fmt.Fprintf(&escaped, `\u%04X`, r)
		default:
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

func wrapQuoted(scalar, newLine string) string {
	if len(scalar) <= wrapAt {
		return scalar
	}
	lines := fill(quotedUnit.FindAllString(scalar, -1))
	for i, line := range lines {
		// YAML would take a leading space for indentation.
		if line[0] == ' ' {
			lines[i] = `\` + line
		}
	}
	return strings.Join(lines, `\`+newLine)
}

// fill joins pieces into lines of about wrapAt bytes.
func fill(pieces []string) []string {
	var lines []string
	var line strings.Builder
	for _, piece := range pieces {
		if line.Len() >= wrapAt {
			lines = append(lines, line.String())
			line.Reset()
		}
		line.WriteString(piece)
	}
	return append(lines, line.String())
}
