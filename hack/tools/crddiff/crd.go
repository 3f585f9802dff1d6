package main

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// breaks holds one line for each incompatible change.
type breaks []string

func (b *breaks) add(path, format string, args ...any) {
	*b = append(*b, path+": "+fmt.Sprintf(format, args...))
}

func (b *breaks) ifChanged(path, what string, old, current any) {
	if !reflect.DeepEqual(old, current) {
		b.add(path, "%s changed", what)
	}
}

func compare(old, current []apiextensionsv1.CustomResourceDefinition) (found breaks) {
	for _, was := range old {
		i := slices.IndexFunc(current, func(crd apiextensionsv1.CustomResourceDefinition) bool { return crd.Name == was.Name })
		if i < 0 {
			found.add(was.Name, "the CRD was removed")
			continue
		}
		found.compareSpecs(&was.Spec, &current[i].Spec)
	}
	return found
}

func (b *breaks) compareSpecs(old, current *apiextensionsv1.CustomResourceDefinitionSpec) {
	kind := old.Names.Kind
	b.ifChanged(kind, "the scope", old.Scope, current.Scope)
	names := func(n apiextensionsv1.CustomResourceDefinitionNames) []string {
		return slices.Concat([]string{n.Kind, n.ListKind, n.Singular}, n.ShortNames, n.Categories)
	}
	for _, name := range missing(names(old.Names), names(current.Names)) {
		b.add(kind, "the name %q was removed", name)
	}
	for _, was := range old.Versions {
		path := kind + " " + was.Name
		i := slices.IndexFunc(current.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == was.Name })
		if i < 0 {
			b.add(path, "the version was removed")
			continue
		}
		b.compareVersions(path, &was, &current.Versions[i])
	}
}

func (b *breaks) compareVersions(path string, old, current *apiextensionsv1.CustomResourceDefinitionVersion) {
	if old.Served && !current.Served {
		b.add(path, "the version is no longer served")
	}
	none := &apiextensionsv1.CustomResourceSubresources{}
	was, is := cmp.Or(old.Subresources, none), cmp.Or(current.Subresources, none)
	// Adding the status subresource is a break too: writes of the object then ignore its status.
	b.ifChanged(path, "the status subresource", was.Status, is.Status)
	if was.Scale != nil {
		b.ifChanged(path, "the scale subresource", was.Scale, is.Scale)
	}
	for _, field := range missing(old.SelectableFields, current.SelectableFields) {
		b.add(path, "%s is no longer selectable", field.JSONPath)
	}
	b.compareSchemas(path+" ", *old.Schema.OpenAPIV3Schema, *current.Schema.OpenAPIV3Schema)
}

// missing gives the items of wanted that are not among have.
func missing[T any](wanted, have []T) []T {
	return slices.DeleteFunc(slices.Clone(wanted), func(item T) bool {
		return slices.ContainsFunc(have, func(other T) bool { return reflect.DeepEqual(item, other) })
	})
}
