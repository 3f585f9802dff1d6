package main

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

// widgets is a CRD whose spec has the schema %s.
const widgets = `
metadata: {name: widgets.example.com}
spec:
  scope: Namespaced
  names: {kind: Widget, plural: widgets, shortNames: [wg]}
  versions:
    - name: v1
      served: true
      selectableFields: [{jsonPath: .spec.a}]
      subresources: {status: {}, scale: {specReplicasPath: .spec.replicas}}
      schema: {openAPIV3Schema: {type: object, properties: {spec: {%s}}}}
`

func parse(g Gomega, text string) []apiextensionsv1.CustomResourceDefinition {
	crds := make([]apiextensionsv1.CustomResourceDefinition, 1)
	g.Expect(yaml.UnmarshalStrict([]byte(text), &crds[0])).To(Succeed())
	return crds
}

func compareText(g Gomega, old, current string) []string {
	return compare(parse(g, old), parse(g, current))
}

func TestATighterSchemaIsABreakAndTheWayBackIsNot(t *testing.T) {
	for _, c := range []struct{ loose, tight, finding string }{
		{"maximum: 5", "maximum: 4", ": maximum was tightened"},
		{"", "maximum: 4", ": maximum was tightened"},
		{"minimum: -2", "minimum: -1", ": minimum was tightened"},
		{"", "minimum: 0", ": minimum was tightened"},
		{"maximum: 5", "maximum: 5, exclusiveMaximum: true", ": exclusiveMaximum was tightened"},
		{"minimum: 5", "minimum: 5, exclusiveMinimum: true", ": exclusiveMinimum was tightened"},
		{"maxLength: 5", "maxLength: 4", ": maxLength was tightened"},
		{"maxItems: 5", "maxItems: 4", ": maxItems was tightened"},
		{"", "maxProperties: 4", ": maxProperties was tightened"},
		{"", "minLength: 1", ": minLength was tightened"},
		{"minItems: 1", "minItems: 2", ": minItems was tightened"},
		{"", "minProperties: 1", ": minProperties was tightened"},
		{"", "multipleOf: 2", ": multipleOf was tightened"},
		{"", "uniqueItems: true", ": uniqueItems was tightened"},
		{"nullable: true", "", ": nullable was tightened"},
		{"enum: [a, b]", "enum: [a]", ": enum was tightened"},
		{"", "enum: [a]", ": enum was tightened"},
		{"", "pattern: a", ": pattern was tightened"},
		{"", "format: date", ": format was tightened"},
		{"", "x-kubernetes-validations: [{rule: self.a}]", `: the CEL rule "self.a" is new`},
		{"x-kubernetes-preserve-unknown-fields: true", "", ": unknown fields are no longer kept"},
		{"properties: {a: {}}", "", ".a: the field was removed"},
		{"properties: {a: {}}", "properties: {a: {}}, required: [a]", ".a: the field is newly required"},
		{"items: {properties: {a: {}}}", "items: {}", "[].a: the field was removed"},
		{"additionalProperties: {maxLength: 2}", "additionalProperties: {maxLength: 1}", ".*: maxLength was tightened"},
	} {
		t.Run(c.finding, func(t *testing.T) {
			g := NewWithT(t)
			loose, tight := fmt.Sprintf(widgets, c.loose), fmt.Sprintf(widgets, c.tight)
			g.Expect(compareText(g, loose, tight)).To(ConsistOf("Widget v1 .spec" + c.finding))
			g.Expect(compareText(g, tight, loose)).To(BeEmpty())
		})
	}
}

func TestOtherChangesOfASchema(t *testing.T) {
	const open = "x-kubernetes-preserve-unknown-fields: true"
	rule := func(text string) string { return ", x-kubernetes-validations: [{rule: '" + text + "'}]" }
	for name, c := range map[string]struct{ old, current, finding string }{
		"type":                   {"type: string", "type: integer", "the type changed"},
		"int or string":          {"x-kubernetes-int-or-string: true", "", "the type changed"},
		"default":                {"default: a", "default: b", "the default changed"},
		"added default":          {"", "default: b", "the default changed"},
		"removed default":        {"default: a", "", "the default changed"},
		"new field with default": {"", "properties: {a: {default: b}}", "would change stored objects"},
		"new required field":     {"", "properties: {a: {}}, required: [a]", "newly required"},
		"field of an open map":   {open, open + ", properties: {a: {type: string}}", "could hold anything"},
		"list type":              {"", "x-kubernetes-list-type: set", "the list type changed"},
		"list keys":              {"x-kubernetes-list-map-keys: [a]", "x-kubernetes-list-map-keys: [a, b]", "keys changed"},
		"map type":               {"", "x-kubernetes-map-type: atomic", "the map type changed"},
		"map values":             {"additionalProperties: {type: string}", "", "additionalProperties changed"},
		"embedded resource":      {"", "x-kubernetes-embedded-resource: true", "embedded-resource changed"},
		"alternatives":           {"", "oneOf: [{required: [a]}]", "oneOf or not changed"},
		"pattern":                {"pattern: a+", "pattern: a", "pattern was tightened"},
		"rule":                   {"type: integer" + rule("self > 0"), "type: integer" + rule("self > 1"), "CEL rule"},
		"rule for an old field":  {"properties: {a: {}}", "properties: {a: {}}" + rule("!has(self.a) || self.a"), "CEL rule"},
		"rule beyond its guard":  {"", "properties: {a: {}}" + rule("!has(self.a) || self.a ? false : true"), "CEL rule"},

		"rule for a new field":  {"", "properties: {a: {}}" + rule("!has(self.a) || self.a"), ""},
		"new optional object":   {"", "properties: {a: {properties: {b: {maxLength: 1}}, required: [b]}}", ""},
		"spelt-out list type":   {"", "x-kubernetes-list-type: atomic", ""},
		"description":           {"description: a", "description: b", ""},
		"the message of a rule": {"x-kubernetes-validations: [{rule: a, message: b}]", "x-kubernetes-validations: [{rule: a, message: c}]", ""},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			found := compareText(g, fmt.Sprintf(widgets, c.old), fmt.Sprintf(widgets, c.current))
			if c.finding == "" {
				g.Expect(found).To(BeEmpty())
			} else {
				g.Expect(found).To(ConsistOf(ContainSubstring(c.finding)))
			}
		})
	}
}

func TestChangesAroundTheSchema(t *testing.T) {
	for _, c := range []struct{ from, to, finding string }{
		{"widgets.example.com", "gadgets.example.com", "the CRD was removed"},
		{"Namespaced", "Cluster", "the scope changed"},
		{"kind: Widget", "kind: Gadget", `the name "Widget" was removed`},
		{"[wg]", "[]", `the name "wg" was removed`},
		{"name: v1", "name: v2", "the version was removed"},
		{"served: true", "served: false", "no longer served"},
		{"[{jsonPath: .spec.a}]", "[]", "no longer selectable"},
		{"status: {}, ", "", "the status subresource changed"},
		{".spec.replicas", ".spec.size", "the scale subresource changed"},
	} {
		t.Run(c.finding, func(t *testing.T) {
			g := NewWithT(t)
			old := fmt.Sprintf(widgets, "")
			g.Expect(compareText(g, old, strings.Replace(old, c.from, c.to, 1))).To(ConsistOf(ContainSubstring(c.finding)))
		})
	}
}
