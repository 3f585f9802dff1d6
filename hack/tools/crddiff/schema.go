package main

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
)

type schema = apiextensionsv1.JSONSchemaProps

// compareSchemas takes a change for a break unless it is plainly none. It cannot tell whether one
// pattern or CEL rule accepts all that another does, so any edit of those counts.
func (b *breaks) compareSchemas(path string, old, current schema) {
	if old.Type != current.Type || old.XIntOrString != current.XIntOrString {
		b.add(path, "the type changed")
		return
	}
	b.ifChanged(path, "the default", old.Default, current.Default)
	b.ifChanged(path, "the list type", ptr.Deref(old.XListType, "atomic"), ptr.Deref(current.XListType, "atomic"))
	b.ifChanged(path, "the list's keys", old.XListMapKeys, current.XListMapKeys)
	b.ifChanged(path, "the map type", ptr.Deref(old.XMapType, "granular"), ptr.Deref(current.XMapType, "granular"))
	b.ifChanged(path, "x-kubernetes-embedded-resource", old.XEmbeddedResource, current.XEmbeddedResource)
	b.ifChanged(path, "allOf, anyOf, oneOf or not", []any{old.AllOf, old.AnyOf, old.OneOf, old.Not}, []any{current.AllOf, current.AnyOf, current.OneOf, current.Not})
	b.compareValues(path, old, current)
	b.compareRules(path, old, current)
	b.compareFields(path, old, current)

	if old.Items != nil {
		b.compareSchemas(path+"[]", *old.Items.Schema, ptr.Deref(ptr.Deref(current.Items, apiextensionsv1.JSONSchemaPropsOrArray{}).Schema, schema{}))
	}
	if was, is := old.AdditionalProperties, current.AdditionalProperties; was != nil && is != nil && was.Schema != nil && is.Schema != nil {
		b.compareSchemas(path+".*", *was.Schema, *is.Schema)
	} else {
		b.ifChanged(path, "additionalProperties", was, is)
	}
}

func (b *breaks) compareValues(path string, old, current schema) {
	tightened := map[string]bool{
		"maximum":          lowered(old.Maximum, current.Maximum),
		"maxLength":        lowered(old.MaxLength, current.MaxLength),
		"maxItems":         lowered(old.MaxItems, current.MaxItems),
		"maxProperties":    lowered(old.MaxProperties, current.MaxProperties),
		"minimum":          current.Minimum != nil && (old.Minimum == nil || *current.Minimum > *old.Minimum),
		"minLength":        ptr.Deref(current.MinLength, 0) > ptr.Deref(old.MinLength, 0),
		"minItems":         ptr.Deref(current.MinItems, 0) > ptr.Deref(old.MinItems, 0),
		"minProperties":    ptr.Deref(current.MinProperties, 0) > ptr.Deref(old.MinProperties, 0),
		"exclusiveMaximum": current.ExclusiveMaximum && !old.ExclusiveMaximum,
		"exclusiveMinimum": current.ExclusiveMinimum && !old.ExclusiveMinimum,
		"multipleOf":       current.MultipleOf != nil && !ptr.Equal(old.MultipleOf, current.MultipleOf),
		"uniqueItems":      current.UniqueItems && !old.UniqueItems,
		"nullable":         old.Nullable && !current.Nullable,
		"enum":             len(current.Enum) > 0 && (len(old.Enum) == 0 || len(missing(old.Enum, current.Enum)) > 0),
		"pattern":          current.Pattern != "" && current.Pattern != old.Pattern,
		"format":           current.Format != "" && current.Format != old.Format,
	}
	for _, keyword := range slices.Sorted(maps.Keys(tightened)) {
		if tightened[keyword] {
			b.add(path, "%s was tightened", keyword)
		}
	}
}

func lowered[T cmp.Ordered](old, current *T) bool {
	return current != nil && (old == nil || *current < *old)
}

// guardedRule matches a rule that holds whenever one field is unset. A "?" could bind more loosely than the "||".
var guardedRule = regexp.MustCompile(`^!has\(self\.(\w+)\) \|\| [^?]*$`)

func (b *breaks) compareRules(path string, old, current schema) {
	for _, rule := range current.XValidations {
		existed := slices.ContainsFunc(old.XValidations, func(was apiextensionsv1.ValidationRule) bool {
			return was.Rule == rule.Rule && ptr.Equal(was.OptionalOldSelf, rule.OptionalOldSelf)
		})
		// No old object has a new field, so a rule about that field alone refuses none.
		guard := guardedRule.FindStringSubmatch(strings.TrimSpace(rule.Rule))
		onlyForNewField := guard != nil && hasField(current, guard[1]) && !hasField(old, guard[1])
		if !existed && !onlyForNewField {
			b.add(path, "the CEL rule %q is new", rule.Rule)
		}
	}
}

func hasField(object schema, name string) bool {
	_, found := object.Properties[name]
	return found
}

func (b *breaks) compareFields(path string, old, current schema) {
	for _, name := range missing(current.Required, old.Required) {
		b.add(path+"."+name, "the field is newly required")
	}
	wasOpen := ptr.Deref(old.XPreserveUnknownFields, false)
	if wasOpen && !ptr.Deref(current.XPreserveUnknownFields, false) {
		b.add(path, "unknown fields are no longer kept")
	}
	for _, name := range slices.Sorted(maps.Keys(old.Properties)) {
		if hasField(current, name) {
			b.compareSchemas(path+"."+name, old.Properties[name], current.Properties[name])
		} else {
			b.add(path+"."+name, "the field was removed")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(current.Properties)) {
		switch {
		case hasField(old, name):
		case wasOpen:
			b.add(path+"."+name, "the field could hold anything before")
		case current.Properties[name].Default != nil:
			b.add(path+"."+name, "the new field's default would change stored objects")
		}
	}
}
