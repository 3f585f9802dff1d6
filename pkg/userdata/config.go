package userdata

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/kthrees/cluster-api-k3s/pkg/userdata/jinja"
)

// Setting is one top-level key of k3s's config.yaml.
type Setting struct {
	Key   string
	Value Value
}

// Value is a string, boolean, integer or list of strings. The zero Value is
// the empty string.
type Value struct {
	kind   valueKind
	scalar string
	items  []string
}

type valueKind int

const (
	stringValue valueKind = iota
	secretValue
	boolValue
	intValue
	listValue
)

// String is a string that may be a template.
func String(s string) Value { return Value{kind: stringValue, scalar: s} }

// Secret is a string that is never a template.
func Secret(s string) Value { return Value{kind: secretValue, scalar: s} }

// Bool is true or false.
func Bool(b bool) Value { return Value{kind: boolValue, scalar: strconv.FormatBool(b)} }

// Int is a whole number.
func Int(i int) Value { return Value{kind: intValue, scalar: strconv.Itoa(i)} }

// List is a list of strings, each of which may be a template.
func List(items ...string) Value {
	return Value{kind: listValue, items: append([]string(nil), items...)}
}

var keyPattern = regexp.MustCompile(`^[A-Za-z][\w.-]{0,99}\+?$`)

// IsKey reports whether a text has the form of a key of config.yaml.
func IsKey(key string) bool { return keyPattern.MatchString(key) }

// ConfigYAML is k3s's config.yaml: block style, in the order given, and ready
// for more keys to be appended.
func ConfigYAML(settings []Setting) (jinja.Text, error) {
	var entries []jinja.Text
	seen := map[string]bool{}
	for _, setting := range settings {
		if !IsKey(setting.Key) {
			return jinja.Text{}, fmt.Errorf("key %q is not the name of a k3s flag", setting.Key)
		}
		if seen[setting.Key] {
			return jinja.Text{}, fmt.Errorf("key %q is set twice", setting.Key)
		}
		seen[setting.Key] = true
		entry, err := setting.encode()
		if err != nil {
			return jinja.Text{}, fmt.Errorf("key %q: %w", setting.Key, err)
		}
		entries = append(entries, entry)
	}
	return jinja.Join(entries...), nil
}

func (s Setting) encode() (jinja.Text, error) {
	texts, err := s.Value.texts()
	if err != nil {
		return jinja.Text{}, err
	}
	var encoded strings.Builder
	encoder := yaml.NewEncoder(&encoded)
	// Users add items with sed, and expect them to start in the first column.
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(map[string]*yaml.Node{s.Key: s.Value.node(texts)}); err != nil {
		return jinja.Text{}, err
	}
	if err := encoder.Close(); err != nil {
		return jinja.Text{}, err
	}
	if len(texts) == 0 {
		return jinja.Literal(encoded.String()), nil
	}

	// Each string ends a line of its own, and these are the last lines.
	lines := strings.SplitAfter(strings.TrimSuffix(encoded.String(), "\n"), "\n")
	first := len(lines) - len(texts)
	pieces := []jinja.Text{jinja.Literal(strings.Join(lines[:first], ""))}
	for i, line := range lines[first:] {
		start := strings.Index(line, ` "`) + 2
		end := strings.LastIndex(line, `"`)
		pieces = append(pieces, jinja.Literal(line[:start]), texts[i].EscapedForYAML(line[start:end]), jinja.Literal("\"\n"))
	}
	return jinja.Join(pieces...), nil
}

// IsList reports whether the value is a list.
func (v Value) IsList() bool { return v.kind == listValue }

// IsPlain reports whether the value is a boolean or a number.
func (v Value) IsPlain() bool { return v.kind == boolValue || v.kind == intValue }

// Texts gives a list's items, and any other value as one item.
func (v Value) Texts() ([]jinja.Text, error) {
	if v.IsPlain() {
		return []jinja.Text{jinja.Literal(v.scalar)}, nil
	}
	return v.texts()
}

// texts returns the strings in the value.
func (v Value) texts() ([]jinja.Text, error) {
	items := v.items
	if v.kind == stringValue || v.kind == secretValue {
		items = []string{v.scalar}
	}
	texts := make([]jinja.Text, len(items))
	for i, item := range items {
		if !utf8.ValidString(item) {
			return nil, errNotText
		}
		if v.kind == secretValue {
			texts[i] = jinja.Literal(item)
			continue
		}
		var err error
		if texts[i], err = jinja.Parse(item); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

// node quotes every string, since k3s reads YAML 1.1, where 0644 and off are not strings.
func (v Value) node(texts []jinja.Text) *yaml.Node {
	quoted := make([]*yaml.Node, len(texts))
	for i, text := range texts {
		quoted[i] = &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: text.Unrendered()}
	}
	switch v.kind {
	case listValue:
		return &yaml.Node{Kind: yaml.SequenceNode, Content: quoted}
	case boolValue, intValue:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: v.scalar}
	default:
		return quoted[0]
	}
}
