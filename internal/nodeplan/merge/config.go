package merge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// Config gives config.yaml with one setting changed, and all other lines as they are.
// The setting's templates must have been filled in. dropIns are those that the spec does not write.
func Config(file File, dropIns []File, setting nodeplan.Setting, adopted bool) ([]byte, error) {
	d, err := parse(file)
	if err = cmp.Or(err, checkNodeItems(setting)); err != nil {
		return nil, err
	}
	index, current := d.find(setting.Key)
	if setting.OnlyIfPresent && !current.value.present {
		// A drop-in that has the key must not keep an old value unnoticed.
		return file.Content, checkDropIns(dropIns, setting.Key, valueOf(setting.To))
	}
	if addedByDropIns(dropIns, setting) {
		return file.Content, nil
	}
	wanted, ok := resolve(setting, current.value, adopted)
	if !ok {
		return nil, editedOnHost(setting.Key, file.Path)
	}
	later := d.entries[index:]
	if current.value.present {
		later = later[1:]
	}
	if hides(later, setting.Key, wanted) {
		return nil, fmt.Errorf("%s is set again further down in %s, which would hide the change; remove that entry or give it the wanted value", setting.Key, file.Path)
	}
	if err := checkDropIns(dropIns, setting.Key, wanted); err != nil {
		return nil, err
	}
	if wanted.equal(current.value) {
		return file.Content, nil
	}

	text, err := encode(setting, wanted)
	if err != nil {
		return nil, fmt.Errorf("the value of %s cannot be written as YAML; correct it in the spec", setting.Key)
	}
	edited := d.replace(current, text)
	// Flow style, anchors and several documents can defeat an edit by lines, so read the outcome back.
	expected := slices.Clone(d.entries[:index])
	if wanted.present {
		expected = append(expected, entry{key: setting.Key, value: wanted})
	}
	after, err := parse(File{Content: edited})
	if err != nil || !slices.EqualFunc(after.entries, append(expected, later...), func(a, b entry) bool { return a.key == b.key && a.value.equal(b.value) }) {
		return nil, fmt.Errorf("%s in %s cannot be changed without touching other keys; write the file as one block-style mapping with no anchors", setting.Key, file.Path)
	}
	return edited, nil
}

func checkDropIns(dropIns []File, key string, wanted value) error {
	for _, dropIn := range dropIns {
		other, err := parse(dropIn)
		if err != nil {
			return err
		}
		if hides(other.entries, key, wanted) {
			return fmt.Errorf("%s is also set in %s, which would hide the change; remove it there or give it the wanted value", key, dropIn.Path)
		}
	}
	return nil
}

// addedByDropIns reports whether a setting only adds items to a list, and drop-ins give k3s all of them already.
func addedByDropIns(dropIns []File, setting nodeplan.Setting) bool {
	added := valueOf(setting.To).items
	return setting.From == nil && !setting.FromUnknown && isList(setting.To) && len(added) > 0 && len(without(added, Values(dropIns)[setting.Key])) == 0
}

// find gives the key's first entry or, for a key that is absent, an empty entry where it belongs.
func (d document) find(key string) (int, entry) {
	if i := slices.IndexFunc(d.entries, func(e entry) bool { return e.key == key }); i >= 0 {
		return i, d.entries[i]
	}
	// Placed after key+, the key would replace what that appends.
	if i := slices.IndexFunc(d.entries, func(e entry) bool { return e.key == key+"+" }); i >= 0 {
		return i, entry{start: d.entries[i].start, end: d.entries[i].start}
	}
	return len(d.entries), entry{start: len(d.lines), end: len(d.lines)}
}

// hides reports whether entries that k3s reads later replace the key's wanted value.
func hides(later []entry, key string, wanted value) bool {
	for _, e := range slices.Backward(later) {
		if e.key == strings.TrimSuffix(key, "+") {
			return !e.value.equal(wanted)
		}
	}
	return false
}

// encode quotes every string, since k3s reads YAML 1.1, where 0644 and off are not strings.
func encode(setting nodeplan.Setting, v value) (string, error) {
	if !v.present {
		return "", nil
	}
	node := &yaml.Node{Kind: yaml.SequenceNode}
	for _, item := range v.items {
		node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: item})
	}
	if setting.To != nil && !isList(setting.To) && len(v.items) == 1 {
		node = node.Content[0]
		if setting.To.Kind == nodeplan.Plain {
			node.Style = 0
		}
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(map[string]*yaml.Node{setting.Key: node}); err != nil {
		return "", err
	}
	err := encoder.Close()
	return text.String(), err
}
