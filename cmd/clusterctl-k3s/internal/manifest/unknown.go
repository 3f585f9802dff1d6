package manifest

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/validation"
)

// unknownFields finds the fields that the API server would drop. An object's own metadata is not in its schema.
func (s schema) unknownFields(at *field.Path, value any, node *structural.Structural) (findings validation.Findings) {
	switch value := value.(type) {
	case []any:
		for i := 0; i < len(value) && node.Items != nil; i++ {
			findings = append(findings, s.unknownFields(at.Index(i), value[i], node.Items)...)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			switch child, known := node.Properties[name]; {
			case node.Type != "object", node.XPreserveUnknownFields, at == nil && name == "metadata":
			case known:
				findings = append(findings, s.unknownFields(at.Child(name), value[name], &child)...)
			case node.AdditionalProperties != nil:
				findings = append(findings, s.unknownFields(at.Key(name), value[name], node.AdditionalProperties.Structural)...)
			default:
				findings = append(findings, validation.Finding{Field: at.Child(name).String(), Problem: cmp.Or(foreignField(name), unknownField(s.suggest(at, name, node)))})
			}
		}
	}
	return findings
}

var foreignCommands = regexp.MustCompile(`^(pre|post)(Kubeadm|RKE2|Start|K0s)Commands$`)

// foreignField says where a field of another bootstrap provider goes, or gives "".
func foreignField(name string) string {
	const unknown = "is unknown, and would be lost; "
	if match := foreignCommands.FindStringSubmatch(name); match != nil {
		return unknown + "use " + match[1] + "K3sCommands"
	}
	key, isCloudInits := map[string]string{
		"mounts": "mounts", "diskSetup": "disk_setup and fs_setup", "bootCommands": "bootcmd", "packages": "packages",
	}[name]
	if isCloudInits {
		return unknown + "write it in extraUserData, as cloud-init's " + key
	}
	return ""
}

func unknownField(suggestion string) string {
	if suggestion == "" {
		return "is unknown, and would be lost; remove it"
	}
	return "is unknown; did you mean " + suggestion + "?"
}

// suggest prefers the same name in its place, then that name elsewhere, then a near name, and then a key of k3s's own.
func (s schema) suggest(at *field.Path, name string, parent *structural.Structural) string {
	plain := strings.NewReplacer("-", "", "_", "").Replace(name)
	here := validation.Nearest(plain, slices.Collect(maps.Keys(parent.Properties)))
	places := map[string][]string{}
	spec := s.Properties["spec"]
	listPlaces("spec", &spec, places)
	elsewhere := validation.Nearest(plain, slices.Collect(maps.Keys(places)))

	flag, isFlag := k3sconfig.LookUpFlag(name)
	switch {
	case here != "" && (strings.EqualFold(here, plain) || !strings.EqualFold(elsewhere, plain)):
		return at.Child(here).String()
	case elsewhere != "" && (strings.EqualFold(elsewhere, plain) || !isFlag):
		return closest(places[elsewhere], at.Child(name).String())
	case isFlag && k3sconfig.OwnedFlag(name) == "":
		section := map[bool]string{true: "serverConfig", false: "agentConfig"}[flag.Scope == k3sconfig.ServersOnly]
		return places[section][0] + ".extraConfig[" + name + "]"
	}
	return ""
}

// listPlaces gathers the paths at which each name is known.
func listPlaces(at string, node *structural.Structural, places map[string][]string) {
	for name, child := range node.Properties {
		places[name] = append(places[name], at+"."+name)
		listPlaces(at+"."+name, &child, places)
	}
	if node.Items != nil {
		listPlaces(at+"[]", node.Items, places)
	}
	if values := node.AdditionalProperties; values != nil && values.Structural != nil {
		listPlaces(at+"[]", values.Structural, places)
	}
}

// closest gives the path that is the fewest steps from another.
func closest(paths []string, to string) string {
	steps := func(path string) int {
		a, b := strings.Split(path, "."), strings.Split(to, ".")
		for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
			a, b = a[1:], b[1:]
		}
		return len(a) + len(b)
	}
	return slices.MinFunc(paths, func(a, b string) int { return cmp.Or(cmp.Compare(steps(a), steps(b)), cmp.Compare(a, b)) })
}
