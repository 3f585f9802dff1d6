package merge

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const byteOrderMark = "\ufeff"

// document is a configuration file of k3s, with the lines that each top-level key takes.
type document struct {
	prefix  string
	lines   []string
	entries []entry
	indent  string
}

type entry struct {
	key   string
	value value
	// The entry is lines[start:end], without the comments that follow it.
	start, end int
	// block is true if the value has lines of text, which may look like comments.
	block bool
}

func parse(file File) (document, error) {
	text, marked := strings.CutPrefix(string(file.Content), byteOrderMark)
	d := document{lines: slices.Collect(strings.Lines(text))}
	if marked {
		d.prefix = byteOrderMark
	}
	var root yaml.Node
	// The parser's own message may quote a value.
	invalid := fmt.Errorf("%s is not a valid YAML mapping; correct it on the host", file.Path)
	if yaml.Unmarshal([]byte(text), &root) != nil {
		return d, invalid
	}
	if len(root.Content) == 0 || root.Content[0].Tag == "!!null" {
		return d, nil
	}
	if root.Content[0].Kind != yaml.MappingNode {
		return d, invalid
	}

	pairs := root.Content[0].Content
	for i := 0; i < len(pairs); i += 2 {
		key, node := pairs[i], pairs[i+1]
		e := entry{key: key.Value, value: read(node), start: min(key.Line-1, len(d.lines)), end: len(d.lines), block: hasBlock(node)}
		if i+2 < len(pairs) {
			e.end = min(pairs[i+2].Line-1, e.end)
		}
		for e.end > e.start+1 && (strings.TrimSpace(d.lines[e.end-1]) == "" || e.isComment(d.lines[e.end-1])) {
			e.end--
		}
		d.entries, d.indent = append(d.entries, e), strings.Repeat(" ", key.Column-1)
	}
	return d, nil
}

func read(node *yaml.Node) value {
	v := value{present: true}
	switch {
	case node.Kind == yaml.AliasNode && node.Alias.Kind == yaml.ScalarNode:
		return read(node.Alias)
	case node.Kind == yaml.AliasNode:
		for _, item := range node.Alias.Content {
			v.items = append(v.items, item.Value)
		}
	case node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			v.items = append(v.items, read(item).items...)
		}
	case node.Tag != "!!null":
		v.items = []string{node.Value}
	}
	return v
}

func hasBlock(node *yaml.Node) bool {
	return node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 || slices.ContainsFunc(node.Content, hasBlock)
}

func (e entry) isComment(line string) bool {
	if !e.block {
		line = strings.TrimLeft(line, " \t")
	}
	return strings.HasPrefix(line, "#")
}

// replace gives the file with text in the place of an entry. Comments on lines of their own stay.
func (d document) replace(e entry, text string) []byte {
	newline := "\n"
	if len(d.lines) > 0 && strings.HasSuffix(d.lines[0], "\r\n") {
		newline = "\r\n"
	}
	edited := strings.Join(d.lines[:e.start], "")
	if edited != "" && !strings.HasSuffix(edited, "\n") {
		edited += newline
	}
	for line := range strings.Lines(text) {
		edited += d.indent + strings.TrimSuffix(line, "\n") + newline
	}
	for _, line := range d.lines[e.start:e.end] {
		if e.isComment(line) {
			edited += line
		}
	}
	return []byte(d.prefix + edited + strings.Join(d.lines[e.end:], ""))
}

// Values gives what k3s makes of its configuration files, in the order in which it reads them. It skips a file that is not valid.
func Values(files []File) map[string][]string {
	values := map[string][]string{}
	for _, file := range files {
		d, _ := parse(file)
		for _, e := range d.entries {
			key, appends := strings.CutSuffix(e.key, "+")
			if !appends {
				values[key] = nil
			}
			values[key] = append(values[key], e.value.items...)
		}
	}
	return values
}
