package nodechange

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
	"github.com/kthrees/cluster-api-k3s/pkg/userdata"
)

const (
	dropInDirectory = userdata.ConfigPath + ".d"
	defaultReleases = "https://github.com/k3s-io/k3s/releases"
)

// Inputs is what a plan takes beside the two revisions.
type Inputs struct {
	// Values are those of the wanted revision's sources. They may be nil if the two revisions are the same.
	Values k3sconfig.Values
	// Written gives the SHA-256 of the files in the node's user data, by path, as far as that is known.
	Written                   map[string]string
	PreCommands, PostCommands []string
}

// Plan gives what must change on the host. A new version is downloaded by the node, unless the caller brings it.
// Its errors quote no content.
func (n Node) Plan(held, wanted Revision, in Inputs) (p nodeplan.Plan, err error) {
	p = nodeplan.Plan{Format: nodeplan.Format, Server: n.Server, Endpoint: k3sconfig.EndpointURL(n.Cluster.Endpoint), Adopted: n.Cluster.Adopted}
	if p.PreCommands, err = commands("preCommands", in.PreCommands); err != nil {
		return p, err
	}
	if p.PostCommands, err = commands("postCommands", in.PostCommands); err != nil || held.Digest() == wanted.Digest() {
		return p, err
	}

	was, err := n.outline(held)
	if err != nil {
		return p, fmt.Errorf("the spec that the node was made from cannot be rendered: %w", err)
	}
	is, err := n.outline(wanted)
	if err != nil {
		return p, err
	}
	whole, err := n.render(wanted, in.Values, true)
	if err != nil {
		return p, err
	}
	// The host may hold the wanted files already, and k3s still run with the old ones. Only if nothing is known of a node's sources must the host tell.
	if held.Sources != nil || !n.SameSpec(held, wanted) {
		p.Restart = n.Classify("", held, wanted).Class >= Restart
	}
	p.Settings, p.Environment, p.OwnDropIns = changedSettings(was.settings, is.settings), changedSettings(was.environment, is.environment), append(was.dropIns(), is.dropIns()...)
	for i, setting := range p.Settings {
		// No other setting comes from a Secret.
		if setting.Key == "datastore-endpoint" {
			p.Settings[i].From, p.Settings[i].FromUnknown, p.Settings[i].To = nil, true, whole.settings[setting.Key]
		}
	}
	for _, name := range changedKeys(was.files, is.files, sameFile) {
		change := nodeplan.File{Restart: needsRestartFor(name, was, is), AppendTo: cmp.Or(is.files[name].appendTo, was.files[name].appendTo)}
		if old, existed := was.files[name]; existed {
			change.Field, change.Path, change.From = "a file that the spec no longer has", old.path, old.written(in.Written[name], n.Cluster.Adopted)
		}
		if now, stays := whole.files[name]; stays {
			change.Field, change.Path, change.To = now.field, now.path, &now.content
		}
		p.Files = append(p.Files, change)
	}
	p.Modules = slices.DeleteFunc(slices.Clone(wanted.Config.KernelModules), func(module string) bool { return slices.Contains(held.Config.KernelModules, module) })
	before := k3sconfig.Sysctls(&held.Config)
	p.Sysctls = k3sconfig.Sysctls(&wanted.Config)
	maps.DeleteFunc(p.Sysctls, func(name, value string) bool { return before[name] == value })
	if wanted.Release() != "" && wanted.Release() != held.Release() {
		p.K3s, err = upgrade(held, wanted, whole)
	}
	return p, err
}

// written identifies a file's earlier content. atBoot is its digest in the user data, which is all that is left of a Secret that has changed.
// Another provider does not write a spec's content byte for byte, so there only the user data tells.
func (f file) written(atBoot string, adopted bool) *nodeplan.Written {
	switch {
	case adopted && !f.forced:
	case f.inline && f.content.Template != "":
		return &nodeplan.Written{Template: &f.content.Text}
	case f.inline:
		return &nodeplan.Written{SHA256: fmt.Sprintf("%x", sha256.Sum256(f.content.Literal))}
	case f.forced:
		return &nodeplan.Written{}
	}
	return &nodeplan.Written{SHA256: atBoot}
}

func upgrade(held, wanted Revision, whole content) (*nodeplan.K3s, error) {
	if _, err := k3sversion.ParseRelease(wanted.Release()); err != nil {
		return nil, fmt.Errorf("the version %s: %w", wanted.Release(), err)
	}
	install := wanted.Config.Install
	releases := strings.TrimSuffix(cmp.Or(whole.installer["GITHUB_URL"], defaultReleases), "/") + "/download"
	download := &nodeplan.Download{
		URL:    ReleaseURL(cmp.Or(install.ArtifactURL, whole.installer["INSTALL_K3S_ARTIFACT_URL"], releases), wanted.Release()),
		SHA256: strings.ToLower(install.BinarySHA256), Proxy: map[string]string{},
	}
	for name, value := range whole.environment {
		// What jinja has filled in is only in the service's environment.
		if name = strings.ToUpper(name); name == "HTTP_PROXY" || name == "HTTPS_PROXY" || name == "NO_PROXY" {
			if download.Proxy[name] = string(value.Items[0].Literal); value.Items[0].Template != "" {
				download.Proxy = nil
				break
			}
		}
	}
	return &nodeplan.K3s{From: held.Release(), To: wanted.Release(), Download: download}, nil
}

// ReleaseURL gives the directory of one release in a mirror.
func ReleaseURL(mirror, release string) string {
	return strings.TrimSuffix(mirror, "/") + "/" + strings.ReplaceAll(release, "+", "%2B")
}

func commands(field string, given []string) (texts []nodeplan.Text, err error) {
	for i, command := range given {
		text, err := userdata.ParseShellText(command)
		if err != nil {
			return nil, fmt.Errorf("rollout.inPlace.%s[%d]: %w", field, i, err)
		}
		texts = append(texts, textOf(text))
	}
	return texts, nil
}
