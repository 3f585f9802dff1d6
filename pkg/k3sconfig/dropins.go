package k3sconfig

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/userdata"
)

// dropIn is an entry of files that k3s reads after config.yaml.
type dropIn struct {
	index int
	name  string
	// settings is nil if the content comes from another object, or is not YAML before jinja has run.
	settings map[string]apiextensionsv1.JSON
}

// hidePlaceholders keeps an unquoted placeholder from being read as a YAML map.
var hidePlaceholders = strings.NewReplacer("{{", "((", "}}", "))")

// dropIns gives them in the order in which k3s reads them.
func dropIns(spec *bootstrapv1.KThreesConfigSpec) (all []dropIn) {
	for i, file := range spec.Files {
		directory, name := path.Split(path.Clean(file.Path))
		if extension := strings.ToLower(path.Ext(name)); directory != userdata.ConfigPath+".d/" || (extension != ".yaml" && extension != ".yml") {
			continue
		}
		resolved, _ := UserFile(file, nil).Resolve() // Validation reports what is wrong with a file.
		all = append(all, dropIn{index: i, name: name, settings: parseDropIn(resolved.Content.Unrendered())})
	}
	slices.SortFunc(all, func(a, b dropIn) int { return cmp.Compare(a.name, b.name) })
	return all
}

func parseDropIn(content string) (settings map[string]apiextensionsv1.JSON) {
	if yaml.Unmarshal([]byte(hidePlaceholders.Replace(content)), &settings) != nil {
		return nil
	}
	return settings
}

// DropInSettings gives the values of each key in a drop-in. It is empty if that is not YAML before jinja has run.
func DropInSettings(content []byte) map[string][]string {
	settings := map[string][]string{}
	for key, given := range parseDropIn(string(content)) {
		if value, err := ParseExtraValue(given); err == nil {
			settings[key] = value.Items
		}
	}
	return settings
}

// sets reports whether the drop-in replaces a flag's value or adds to it.
func (d dropIn) sets(flag string) bool {
	for key := range d.settings {
		if name, _ := FlagName(key); name == flag {
			return true
		}
	}
	return false
}

// OwnedFlagsInDropIns gives, by the index in files, the flags that a drop-in sets although they are KThrees' to decide.
func OwnedFlagsInDropIns(spec *bootstrapv1.KThreesConfigSpec) map[int][]string {
	found := map[int][]string{}
	for _, d := range dropIns(spec) {
		for _, key := range slices.Sorted(maps.Keys(d.settings)) {
			if name, _ := FlagName(key); OwnedFlag(name) != "" {
				found[d.index] = append(found[d.index], name)
			}
		}
	}
	return found
}

// MayBeSetOnHost reports whether a command or a drop-in that KThrees cannot read may set a flag.
func MayBeSetOnHost(spec *bootstrapv1.KThreesConfigSpec, flag string) bool {
	return slices.ContainsFunc(dropIns(spec), func(d dropIn) bool { return d.settings == nil }) ||
		slices.ContainsFunc(spec.PreK3sCommands, func(command string) bool { return strings.Contains(command, flag) })
}
