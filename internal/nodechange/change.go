package nodechange

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// Class is the most that a change takes.
type Class int

// The classes, from least to most.
const (
	// Keep touches nothing on the node.
	Keep Class = iota
	// Apply changes labels, taints or files, with no restart.
	Apply
	Restart
	Upgrade
	// Replace needs a new host.
	Replace
)

func (c Class) String() string {
	return [...]string{"keep", "apply", "restart", "upgrade", "replace"}[c]
}

// Change is the difference between two revisions. It names fields without their values, which may be credentials.
type Change struct {
	Class Class
	// Reasons is empty if the two mean the same. For Replace it holds only what needs the new host.
	Reasons []string
}

// firstBootFields are read only by the boot system, or name the node.
var firstBootFields = []string{"preK3sCommands", "postK3sCommands", "format", "users", "ntp", "extraUserData"}

// identitySettings say who a node is, where its data lies or what runs its Pods. A restart with another value orphans those.
var identitySettings = []string{"node-name", "with-node-id", "data-dir", "snapshotter", "docker", "container-runtime-endpoint", "rootless"}

// identityArguments are the same among the kubelet's.
var identityArguments = []string{"provider-id", "hostname-override", "root-dir"}

// SameSpec reports whether two revisions mean the same, whatever their sources hold.
func (n Node) SameSpec(held, wanted Revision) bool {
	return versionChange(held, wanted) == "" && len(plan.ChangedFields("", &held.Config, &wanted.Config, n.Cluster.Network)) == 0
}

func versionChange(held, wanted Revision) string {
	for _, pair := range [][2]string{{held.Release(), wanted.Release()}, {k3sversion.Canonical(held.Version), k3sversion.Canonical(wanted.Version)}} {
		switch was, is := pair[0], pair[1]; {
		case is == "" || was == is:
		case was == "":
			return "version becomes " + is
		default:
			return fmt.Sprintf("version is %s, not %s", was, is)
		}
	}
	return ""
}

// Classify says what it takes to bring a node from one revision to the other. prefix is the path of the config in its object.
func (n Node) Classify(prefix string, held, wanted Revision) (change Change) {
	if reason := versionChange(held, wanted); reason != "" {
		change.Reasons = append(change.Reasons, reason)
	}
	fields := plan.ChangedFields(prefix, &held.Config, &wanted.Config, n.Cluster.Network)
	if len(fields) > 0 {
		change.Reasons = append(change.Reasons, strings.Join(fields, ", ")+" changed")
	}
	if objects := wanted.changedSources(held); len(objects) > 0 {
		change.Reasons = append(change.Reasons, "the content of "+strings.Join(objects, ", ")+" changed")
	}
	if len(change.Reasons) == 0 {
		return change
	}

	was, heldErr := n.outline(held)
	is, wantedErr := n.outline(wanted)
	if heldErr != nil || wantedErr != nil {
		// Writing the plan meets the error again, and reports it.
		was, is, change.Class = content{}, content{}, Restart
	}
	if reasons := n.needsHost(prefix, fields, was, is); len(reasons) > 0 {
		return Change{Class: Replace, Reasons: reasons}
	}
	note := func(restarts bool) {
		change.Class = max(change.Class, map[bool]Class{false: Apply, true: Restart}[restarts])
	}
	for _, setting := range slices.Concat(changedSettings(was.settings, is.settings), changedSettings(was.environment, is.environment)) {
		note(setting.Restart)
	}
	for _, name := range changedKeys(was.files, is.files, sameFile) {
		note(needsRestartFor(name, was, is))
	}
	if wanted.Release() != "" && wanted.Release() != held.Release() {
		change.Class = Upgrade
	}
	return change
}

func (n Node) needsHost(prefix string, fields []string, was, is content) (reasons []string) {
	note := func(what string) { reasons = append(reasons, what+" changed") }
	for _, field := range fields {
		top, inner, _ := strings.Cut(strings.TrimPrefix(field, prefix+"."), ".")
		if slices.Contains(firstBootFields, top) || (top == "agentConfig" && strings.HasPrefix(inner, "nodeIPFrom")) {
			note(field)
		}
	}
	for _, name := range changedKeys(was.installer, is.installer, func(a, b string) bool { return a == b }) {
		note(prefix + ".install.env[" + name + "]")
	}
	identity := identitySettings
	if n.Server && n.Cluster.Born.Datastore() == k3sconfig.Etcd {
		identity = append(slices.Clone(identity), "node-ip") // Its etcd member is tied to that address.
	}
	fieldOf := map[string]string{"node-name": "agentConfig.nodeName", "node-ip": "agentConfig.nodeIP", "provider-id": "agentConfig.providerID"}
	noteSetting := func(key, otherwise string) {
		if field := prefix + "." + fieldOf[key]; slices.Contains(fields, field) {
			otherwise = field
		}
		note(otherwise)
	}
	wasSet, isSet := was.effectiveSettings(), is.effectiveSettings()
	for _, key := range identity {
		variable := "K3S_" + strings.ToUpper(strings.ReplaceAll(key, "-", "_"))
		if !slices.Equal(wasSet[key], isSet[key]) || !reflect.DeepEqual(was.environment[variable], is.environment[variable]) {
			noteSetting(key, "k3s's setting "+key)
		}
	}
	for _, flag := range identityArguments {
		if !slices.Equal(argumentsNamed(flag, wasSet["kubelet-arg"]), argumentsNamed(flag, isSet["kubelet-arg"])) {
			noteSetting(flag, "the kubelet's argument "+flag)
		}
	}
	return reasons
}

// effectiveSettings adds what the spec's drop-ins set.
func (c content) effectiveSettings() map[string][]string {
	all := map[string][]string{}
	for key, value := range c.settings {
		all[key] = literals(value)
	}
	for _, name := range c.dropIns() {
		for key, items := range k3sconfig.DropInSettings(c.files[name].content.Literal) {
			if flag, adds := k3sconfig.FlagName(key); adds {
				all[flag] = append(all[flag], items...)
			} else {
				all[flag] = items
			}
		}
	}
	return all
}

func (c content) dropIns() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.files)), func(name string) bool { return !isWithin(name, dropInDirectory) })
}

func argumentsNamed(flag string, arguments []string) []string {
	return slices.DeleteFunc(slices.Clone(arguments), func(argument string) bool { return !strings.HasPrefix(strings.TrimLeft(argument, "-"), flag+"=") })
}

func changedSettings(was, is map[string]*nodeplan.Value) (changed []nodeplan.Setting) {
	for _, key := range changedKeys(was, is, func(a, b *nodeplan.Value) bool { return reflect.DeepEqual(a, b) }) {
		onNode := key == nodeplan.LabelKey || key == nodeplan.TaintKey
		if !onNode || !slices.Equal(slices.Sorted(slices.Values(literals(was[key]))), slices.Sorted(slices.Values(literals(is[key])))) {
			changed = append(changed, nodeplan.Setting{Key: key, From: was[key], To: is[key], Restart: !onNode})
		}
	}
	return changed
}

func sameFile(a, b file) bool { return reflect.DeepEqual(a.content, b.content) }

// changedKeys gives, in order, the keys that only one map has or whose values differ.
func changedKeys[V any](was, is map[string]V, same func(a, b V) bool) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(is))
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool {
		a, inWas := was[key]
		b, inIs := is[key]
		return inWas && inIs && same(a, b)
	})
}

// HostDrift says why a server needs a new host whatever its config: template if its machine template has changed,
// and due if a rule of rollout asks for its replacement.
func HostDrift(spec plan.Spec, made plan.Made, now time.Time) (template, due []string) {
	made.Version, made.Config = "", nil
	all := spec.Drift(made, k3sconfig.Network{}, now)
	made.TemplateName = ""
	due = spec.Drift(made, k3sconfig.Network{}, now)
	return slices.DeleteFunc(all, func(reason string) bool { return slices.Contains(due, reason) }), due
}
