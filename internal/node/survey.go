package node

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
	"github.com/kthrees/cluster-api-k3s/internal/node/service"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan/merge"
)

const configPath = "/etc/rancher/k3s/config.yaml"

// work is what a plan comes to on the host as it is now.
type work struct {
	k3s service.K3s
	// installed is the version that the binary reports.
	installed string
	// changes begin with the binary, if newBinary is true.
	changes                           []change
	newBinary, saveDatastore, restart bool
	// newServer is true if the node is pointed at another endpoint.
	newServer bool
}

// change is one file that differs from what is wanted.
type change struct {
	field string
	// target has no symbolic links in it.
	target string
	remove bool
	// secret is true if the old content must not outlast the plan.
	secret bool
	// The new content is either content or an artifact.
	content    []byte
	artifact   *nodeplan.Artifact
	attributes durable.Attributes
}

// survey compares a plan with the host, and changes nothing.
func (n Node) survey(plan stagedPlan) (work, error) {
	k3s, err := n.Services.Find(plan.Server)
	if errors.Is(err, service.ErrNotFound) {
		return work{}, refusal{err}
	} else if err != nil {
		return work{}, err
	}
	k3s.Binary = n.onHost(k3s.Binary)
	w := work{k3s: k3s, restart: plan.Restart}
	for _, part := range []func(stagedPlan, *work) error{
		n.surveyVersion, n.surveyConfig, n.surveyServer, n.surveyStandby, n.surveyEnvironment, n.surveyFiles, n.surveyCertificates, n.surveyLink,
	} {
		if err := part(plan, &w); err != nil {
			return work{}, refusal{err}
		}
	}
	for i, c := range w.changes {
		if j := slices.IndexFunc(w.changes[:i], func(other change) bool { return other.target == c.target }); j >= 0 {
			return work{}, refuse("%s and %s both change %s; keep only one of them", w.changes[j].field, c.field, c.target)
		}
	}
	return w, nil
}

// configFiles gives config.yaml and its drop-ins, in the order in which k3s reads them.
func (n Node) configFiles() []merge.File {
	paths := []string{configPath}
	entries, _ := os.ReadDir(n.onHost(configPath + ".d"))
	for _, entry := range entries {
		if extension := strings.ToLower(filepath.Ext(entry.Name())); !entry.IsDir() && (extension == ".yaml" || extension == ".yml") {
			paths = append(paths, configPath+".d/"+entry.Name())
		}
	}
	files := make([]merge.File, len(paths))
	for i, path := range paths {
		content, _ := os.ReadFile(n.onHost(path))
		files[i] = merge.File{Path: path, Content: content}
	}
	return files
}

func (n Node) surveyConfig(plan stagedPlan, w *work) error {
	own := slices.Clone(plan.OwnDropIns)
	for _, file := range plan.Files {
		own = append(own, string(file.Path.Literal))
	}
	foreign := slices.DeleteFunc(n.configFiles()[1:], func(file merge.File) bool {
		return slices.ContainsFunc(own, func(path string) bool { return filepath.Clean(path) == file.Path })
	})
	settings := plan.Settings
	if plan.Token != nil && !plan.Token.Standby {
		tokens, err := n.tokenSettings(w.k3s, plan.Server, *plan.Token)
		if err != nil {
			return err
		}
		settings = slices.Concat(settings, tokens)
	}
	return n.surveySettings(w, "k3s's settings", configPath, settings, func(file merge.File, setting nodeplan.Setting) ([]byte, error) {
		// What an operation changes must arrive, whatever the spec's own drop-ins say.
		if setting.Key == tokenKey || setting.Key == agentTokenKey || setting.OnlyIfPresent {
			return merge.Config(file, n.configFiles()[1:], setting, plan.Adopted)
		}
		return merge.Config(file, foreign, setting, plan.Adopted)
	})
}

func (n Node) surveyEnvironment(plan stagedPlan, w *work) error {
	if len(plan.Environment) > 0 && w.k3s.EnvironmentFile == "" {
		return fmt.Errorf("%s cannot be changed, since the service %s reads no environment file; give it one", plan.Environment[0].Key, w.k3s.Name)
	}
	return n.surveySettings(w, "k3s's environment", w.k3s.EnvironmentFile, plan.Environment, func(file merge.File, setting nodeplan.Setting) ([]byte, error) {
		return merge.Environment(file, setting, plan.Adopted)
	})
}

func (n Node) surveySettings(w *work, field, path string, settings []nodeplan.Setting, apply func(merge.File, nodeplan.Setting) ([]byte, error)) error {
	if len(settings) == 0 {
		return nil
	}
	present, err := inspect(n.onHost(path))
	if err != nil {
		return err
	}
	original, err := present.read()
	if err != nil {
		return err
	}
	content := original
	for _, setting := range settings {
		merged, err := apply(merge.File{Path: path, Content: content}, setting)
		if err != nil {
			return err
		}
		w.restart = w.restart || setting.Restart && !bytes.Equal(merged, content)
		content = merged
	}
	if !bytes.Equal(content, original) {
		w.changes = append(w.changes, change{field: field, target: present.target, content: content, attributes: present.attributes})
	}
	return nil
}

func (n Node) variables(k3s service.K3s) map[string]string {
	content, _ := os.ReadFile(n.onHost(k3s.EnvironmentFile))
	return merge.Variables(content)
}
