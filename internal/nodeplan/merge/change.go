// Package merge applies a change to a file that the host's owner may have edited too. It is pure.
// Its errors name keys and files but never values, which may be credentials.
package merge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// File is a file as the host has it.
type File struct {
	Path    string
	Content []byte
}

// value is what a key holds. A scalar has one item.
type value struct {
	present bool
	items   []string
}

// valueOf reads a Value whose templates have been filled in.
func valueOf(v *nodeplan.Value) value {
	if v == nil {
		return value{}
	}
	items := make([]string, len(v.Items))
	for i, item := range v.Items {
		items[i] = string(item.Literal)
	}
	return value{present: true, items: items}
}

func (v value) equal(other value) bool {
	return v.present == other.present && slices.Equal(v.items, other.items)
}

func isList(v *nodeplan.Value) bool { return v != nil && v.Kind == nodeplan.List }

// Difference gives the items that a change removes and adds.
func Difference(setting nodeplan.Setting) nodeplan.ListChange {
	from, to := valueOf(setting.From).items, valueOf(setting.To).items
	return nodeplan.ListChange{Removed: without(from, to), Added: without(to, from)}
}

func without(items, unwanted []string) []string {
	var kept []string
	for _, item := range items {
		if !slices.Contains(unwanted, item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// resolve gives what the host should hold. ok is false if the host's own edit stands in the way.
func resolve(setting nodeplan.Setting, host value, adopted bool) (merged value, ok bool) {
	from, to := valueOf(setting.From), valueOf(setting.To)
	switch {
	case setting.OnlyIfPresent && !host.present:
		return host, true
	case host.equal(to), host.equal(from), setting.FromUnknown, adopted && !host.present:
		return to, true
	case isList(setting.From) || isList(setting.To):
		return resolveList(setting, host)
	default:
		return value{}, false
	}
}

func resolveList(setting nodeplan.Setting, host value) (merged value, ok bool) {
	from, to, ours := valueOf(setting.From), valueOf(setting.To), Difference(setting)
	sameName := func(item string) func(string) bool {
		return func(other string) bool { return itemName(setting.Key, item) == itemName(setting.Key, other) }
	}
	for _, theirs := range without(without(host.items, from.items), to.items) {
		if slices.ContainsFunc(slices.Concat(ours.Added, ours.Removed), sameName(theirs)) {
			return value{}, false
		}
	}

	var items []string
	missing := without(ours.Added, host.items)
	for _, item := range host.items {
		if !slices.Contains(ours.Removed, item) {
			items = append(items, item)
		} else if i := slices.IndexFunc(missing, sameName(item)); i >= 0 {
			// A changed item keeps its place, since the order of arguments can matter.
			items = append(items, missing[i])
			missing = slices.Delete(missing, i, i+1)
		}
	}
	items = append(items, missing...)
	return value{present: len(items) > 0 || (to.present && host.present), items: items}, true
}

// itemName is what two items share if they set the same thing.
func itemName(key, item string) string {
	if strings.TrimSuffix(key, "+") == nodeplan.TaintKey {
		taint, effect, _ := strings.Cut(item, ":")
		name, _, _ := strings.Cut(taint, "=")
		return name + ":" + effect
	}
	name, _, _ := strings.Cut(item, "=")
	return strings.TrimLeft(name, "-")
}

func editedOnHost(key, path string) error {
	return fmt.Errorf("%s in %s was edited on the host; make it hold either the old or the wanted value", key, path)
}
