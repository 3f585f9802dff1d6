package jinja

import (
	"regexp"
	"strconv"
	"strings"
)

type tagKind int

const (
	expressionTag tagKind = iota
	statementTag
	commentTag
	rawTag // either end of a raw block
)

// tag is a stretch of text that is well-formed jinja when taken alone.
type tag struct {
	kind       tagKind
	start, end int
	source     string // on one line, without whitespace control
	keyword    string
	opens      bool
	escaped    string // the text of an expression such as {{ '{{' }}, which only keeps a delimiter from jinja
	usage
}

var (
	rawPattern    = regexp.MustCompile(`^\{%[-+]?\s*raw\s*-?%\}`)
	endRawPattern = regexp.MustCompile(`\{%[-+]?\s*endraw\s*[-+]?%\}`)
	anyDelimiter  = regexp.MustCompile(`\{[{%#]|[}%#]\}`)
)

func scan(s string) []tag {
	var tags []tag
	endRawMayFollow := true
	for at := 0; at < len(s)-1; at++ {
		if s[at] != '{' {
			continue
		}
		if opening := rawPattern.FindString(s[at:]); opening != "" && endRawMayFollow {
			body := at + len(opening)
			closing := endRawPattern.FindStringIndex(s[body:])
			if endRawMayFollow = closing != nil; endRawMayFollow {
				tags = append(tags,
					tag{kind: rawTag, start: at, end: body},
					tag{kind: rawTag, start: body + closing[0], end: body + closing[1]})
				at = body + closing[1] - 1
			}
		} else if t, ok := scanTag(s, at); ok {
			tags = append(tags, t)
			at = t.end - 1
		}
	}
	return tags
}

func scanTag(s string, start int) (tag, bool) {
	switch s[start+1] {
	case '{':
		return scanCode(s, tag{kind: expressionTag, start: start}, "}}")
	case '%':
		return scanCode(s, tag{kind: statementTag, start: start}, "%}")
	case '#':
		return scanComment(s, start)
	}
	return tag{}, false
}

func scanCode(s string, t tag, closer string) (tag, bool) {
	body := t.start + 2
	opener := s[t.start:body]
	if strings.HasPrefix(s[body:], "-") || strings.HasPrefix(s[body:], "+") {
		body++
	}
	tokens, length, ok := lex(s[body:], closer)
	if !ok {
		return tag{}, false
	}
	if t.kind == expressionTag && len(tokens) == 1 && tokens[0].kind == stringToken && anyDelimiter.MatchString(tokens[0].text) {
		t.escaped, _ = strconv.Unquote(tokens[0].text) // lex has quoted it.
		t.end = body + length
		return t, true
	}
	g := grammar{tokens: tokens}
	if t.kind == statementTag {
		t.keyword, t.opens = g.statement()
	} else {
		g.tuple(g.expression)
	}
	t.end, t.usage = body+length, g.usage
	t.source = opener + " " + spell(tokens) + " " + closer
	return t, !g.failed && len(g.tokens) == 0
}

// scanComment passes over the shell's ${#name}, ${#} and $#.
func scanComment(s string, start int) (tag, bool) {
	if strings.HasSuffix(s[:start], "$") {
		return tag{}, false
	}
	rest, _, _ := strings.Cut(s[start+2:], "{#")
	body, _, closed := strings.Cut(rest, "#}")
	return tag{kind: commentTag, start: start, end: start + len(body) + 4}, closed && !strings.HasSuffix(body, "$")
}
