package jinja

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"
)

var errHyphen = errors.New("jinja reads a hyphen in a name as a subtraction: " +
	"write an underscore, or put the key in brackets and quotes")

// Parse applies the templating rule. A text is a template when it holds a jinja
// expression or statement over cloud-init's instance data, a raw block, or a quoted
// delimiter. Any other text is literal, and so is whatever in a template is not jinja.
func Parse(s string) (Text, error) {
	if !utf8.ValidString(s) {
		return Literal(s), nil
	}
	tags, isTemplate, err := meantForCloudInit(balanced(scan(s)))
	if err != nil {
		return Text{}, err
	}
	if !isTemplate {
		return Literal(s), nil
	}
	return assemble(s, tags), nil
}

// Force takes every well-formed tag for jinja, whatever variables it names.
func Force(s string) (Text, error) {
	if !utf8.ValidString(s) {
		return Text{}, errors.New("a template must be UTF-8 text")
	}
	tags := balanced(scan(s))
	if _, _, err := meantForCloudInit(tags); err != nil {
		return Text{}, err
	}
	return assemble(s, tags), nil
}

func assemble(s string, tags []tag) Text {
	var parts []part
	// Raw blocks and quoted delimiters need no jinja, so they work where there is none.
	var literals, unrendered strings.Builder
	done := 0
	for _, t := range append(tags, tag{start: len(s), end: len(s)}) {
		start, end := t.extent(s)
		if text := s[done:max(done, start)] + t.escaped; text != "" {
			parts = append(parts, part{text: text})
			literals.WriteString(text)
			unrendered.WriteString(text)
		}
		if t.kind != rawTag && t.escaped == "" {
			unrendered.WriteString(s[max(done, start):max(done, end)])
		}
		if t.source != "" {
			parts = append(parts, part{text: t.source, isTag: true})
		}
		done = end
	}
	if !slices.ContainsFunc(parts, func(p part) bool { return p.isTag }) {
		return Literal(literals.String())
	}
	return Text{unrendered: unrendered.String(), parts: parts}
}

// meantForCloudInit drops expressions that name only variables nobody defines,
// such as a Go template's {{ end }}, and reports whether the rest make a template.
func meantForCloudInit(tags []tag) (kept []tag, isTemplate bool, err error) {
	bound := map[string]bool{}
	isInstanceData := func(name string) bool { return instanceData[name] && !bound[name] }
	isDefined := func(name string) bool { return instanceData[name] || bound[name] }
	for _, t := range tags {
		if t.kind == expressionTag && len(t.reads) > 0 && !slices.ContainsFunc(t.reads, isDefined) {
			continue
		}
		readsInstanceData := slices.ContainsFunc(t.reads, isInstanceData)
		if readsInstanceData && slices.ContainsFunc(t.subtracted, func(name string) bool { return !bound[name] }) {
			return nil, false, errHyphen
		}
		isTemplate = isTemplate || readsInstanceData || t.kind == rawTag || t.escaped != ""
		for _, name := range t.binds {
			bound[name] = true
		}
		kept = append(kept, t)
	}
	return kept, isTemplate, nil
}

// extent is the tag with the whitespace that goes with it: what a hyphen strips,
// or the whole line if the tag prints nothing and stands alone on it.
func (t tag) extent(s string) (start, end int) {
	start, end = t.start, t.end
	if start == end {
		return start, end
	}
	before, after := s[:start], s[end:]
	opening, closing := s[start+2], s[end-3]

	indented := strings.TrimRight(before, " \t")
	nextLine, endsLine := strings.CutPrefix(strings.TrimLeft(after, " \t\r"), "\n")
	if t.kind != expressionTag && endsLine && (indented == "" || strings.HasSuffix(indented, "\n")) {
		if opening != '+' {
			start = len(indented)
		}
		if closing != '+' {
			end = len(s) - len(nextLine)
		}
	}
	if opening == '-' {
		start = len(strings.TrimRight(before, whitespace))
	}
	if closing == '-' {
		end = len(s) - len(strings.TrimLeft(after, whitespace))
	}
	return start, end
}
