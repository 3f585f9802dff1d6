package nodechange

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/userdata"
	"github.com/kthrees/cluster-api-k3s/pkg/userdata/jinja"
)

// Node is what a node's files depend on beside its revision.
type Node struct {
	Server  bool
	Cluster k3sconfig.Cluster
}

// Role is the one that the node's files are rendered for. A first server differs only in what no update touches.
func (n Node) Role() k3sconfig.Role {
	if n.Server {
		return k3sconfig.JoiningServer
	}
	return k3sconfig.Agent
}

// content is what a revision puts on a host, as far as that can change while the node runs.
type content struct {
	dataDir               string
	settings, environment map[string]*nodeplan.Value
	// installer holds the variables that only k3s's installer reads.
	installer map[string]string
	files     map[string]file
}

type file struct {
	field   string
	path    nodeplan.Text
	content nodeplan.Content
	// inline is true if the spec itself holds the content, and forced if it has jinja forced on.
	inline, forced bool
	// appendTo is the file that gets the content too, or nil.
	appendTo *nodeplan.Text
}

// serviceVariable matches the variables that k3s's installer keeps for the service.
var serviceVariable = regexp.MustCompile(`^(K3S|CONTAINERD)_|^(?i:(no|http|https)_proxy)$`)

// outline gives the content with digests in place of what comes from other objects.
func (n Node) outline(revision Revision) (content, error) {
	return n.render(revision, revision.standInValues(), false)
}

func (n Node) render(revision Revision, values k3sconfig.Values, decodes bool) (content, error) {
	rendered, err := k3sconfig.NodeOf(&revision.Config, k3sconfig.Inputs{Role: n.Role(), Cluster: n.Cluster, Values: values})
	if err != nil {
		return content{}, err
	}
	c := content{
		dataDir: rendered.DataDir, settings: map[string]*nodeplan.Value{}, environment: map[string]*nodeplan.Value{},
		installer: map[string]string{}, files: map[string]file{},
	}
	for _, setting := range rendered.Config {
		if c.settings[setting.Key], err = valueOf(setting.Value); err != nil {
			return c, fmt.Errorf("the setting %s: %w", setting.Key, err)
		}
	}
	for name, value := range rendered.Install.Environment {
		if !serviceVariable.MatchString(name) {
			c.installer[name] = value
		} else if c.environment[name], err = valueOf(userdata.String(value)); err != nil {
			return c, fmt.Errorf("the variable %s: %w", name, err)
		}
	}
	for _, given := range rendered.Files {
		f := fileOf(&revision.Config, given)
		if !f.inline && !decodes {
			given.Content, given.Encoding, given.ForceTemplate = fmt.Appendf(nil, "%s %t %s", given.Encoding, given.ForceTemplate, given.Content), "", false
		}
		resolved, problems := given.Resolve()
		if len(problems) > 0 {
			return c, fmt.Errorf("%s.%s: %w", f.field, problems[0].Field, problems[0].Err)
		}
		f.path, f.content = textOf(resolved.Path), nodeplan.Content{Text: textOf(resolved.Content), User: resolved.User, Group: resolved.Group, Mode: resolved.Mode}
		if given.AppendTo != "" {
			target, err := userdata.ParseShellText(given.AppendTo)
			if err != nil {
				return c, fmt.Errorf("%s.path: %w", f.field, err)
			}
			f.appendTo = new(textOf(target))
		}
		c.files[path.Clean(given.Path)] = f
	}
	return c, nil
}

// fileOf finds the part of a spec that a file comes from.
func fileOf(config *bootstrapv1.KThreesConfigSpec, given userdata.File) file {
	for i, own := range slices.Backward(config.Files) {
		if path.Join("/", own.Path) == path.Clean(cmp.Or(given.AppendTo, given.Path)) {
			return file{field: fmt.Sprintf("files[%d]", i), inline: own.ContentFrom == nil, forced: given.ForceTemplate}
		}
	}
	switch {
	case strings.HasPrefix(given.Path, "/etc/kthrees/datastore/"):
		return file{field: "serverConfig.datastore"}
	case strings.HasPrefix(given.Path, "/etc/sysctl.d/"):
		return file{field: "sysctls", inline: true}
	case strings.HasPrefix(given.Path, "/etc/modules-load.d/"):
		return file{field: "kernelModules", inline: true}
	// A later release may word these otherwise, so what a node was given is not known from its spec.
	case strings.Contains(given.Path, "hardening"):
		return file{field: "hardening"}
	}
	return file{field: "registries"}
}

func valueOf(given userdata.Value) (*nodeplan.Value, error) {
	texts, err := given.Texts()
	value := &nodeplan.Value{Kind: nodeplan.String}
	switch {
	case given.IsList():
		value.Kind = nodeplan.List
	case given.IsPlain():
		value.Kind = nodeplan.Plain
	}
	for _, text := range texts {
		value.Items = append(value.Items, textOf(text))
	}
	return value, err
}

func textOf(text jinja.Text) nodeplan.Text {
	converted := nodeplan.Text{Literal: []byte(text.Unrendered())}
	if text.IsTemplate() {
		converted.Template = strings.Join(text.Source(), "")
	}
	return converted
}

func literals(value *nodeplan.Value) (items []string) {
	if value != nil {
		for _, item := range value.Items {
			items = append(items, string(item.Literal))
		}
	}
	return items
}

var (
	absolutePath = regexp.MustCompile(`/[\w@.-][\w@./-]*`)
	// readAtStart matches k3s's own configuration, and that of its service.
	readAtStart = regexp.MustCompile(`^/etc/(rancher|kthrees)/|^/etc/(systemd/system|default|sysconfig|conf\.d|init\.d)/k3s`)
)

// needsRestartFor judges appended lines by the file that they go to.
func needsRestartFor(name string, was, is content) bool {
	if target := cmp.Or(is.files[name].appendTo, was.files[name].appendTo); target != nil {
		name = path.Clean(string(target.Literal))
	}
	return was.needsRestart(name) || is.needsRestart(name)
}

// needsRestart reports whether k3s reads a file only when it starts. It does not read most files at all.
func (c content) needsRestart(name string) bool {
	if c.isWatched(name) {
		return false
	}
	// A file that a setting names may name further ones, as an admission configuration does.
	for other, f := range c.files {
		if f.appendTo != nil {
			other = path.Clean(string(f.appendTo.Literal))
		}
		if !c.isWatched(other) && c.isConfiguration(other) && mentions(string(f.content.Literal), name) {
			return true
		}
	}
	return c.isConfiguration(name)
}

// isWatched reports whether k3s follows a file while it runs.
func (c content) isWatched(name string) bool {
	return slices.ContainsFunc([]string{"server/manifests", "server/static", "agent/pod-manifests"}, func(directory string) bool {
		return isWithin(name, path.Join(c.dataDir, directory))
	})
}

func (c content) isConfiguration(name string) bool {
	for _, value := range slices.AppendSeq(slices.Collect(maps.Values(c.settings)), maps.Values(c.environment)) {
		if mentions(strings.Join(literals(value), " "), name) {
			return true
		}
	}
	return readAtStart.MatchString(name) || isWithin(name, c.dataDir)
}

func mentions(text, name string) bool {
	return slices.ContainsFunc(absolutePath.FindAllString(text, -1), func(named string) bool { return isWithin(name, path.Clean(named)) })
}

func isWithin(name, directory string) bool {
	return name == directory || strings.HasPrefix(name, directory+"/")
}
