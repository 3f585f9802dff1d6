package node

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/internal/node/cause"
	"github.com/kthrees/cluster-api-k3s/internal/node/service"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan/merge"
)

const (
	fatalLineLength = 400
	messageLength   = 1500
)

// oneLine makes an error the message of a Result.
func oneLine(err error) string {
	return cause.Redact(strings.ReplaceAll(err.Error(), "\n", "; "), nil, messageLength)
}

// withFatalLine adds to a failure what k3s has said about it since the restart.
func (u *update) withFatalLine(failure error) error {
	if !u.Restart {
		return failure
	}
	log, err := u.Services.Log(u.K3s.Name, u.LogPosition)
	if err != nil {
		u.Log.Print(err)
	}
	line := cause.FatalLine(log)
	if line == "" {
		return failure
	}
	return fmt.Errorf("%w, and its log says: %s", failure, cause.Redact(line, u.secrets(), fatalLineLength))
}

// secrets gives the credentials that k3s could have quoted.
func (u *update) secrets() []string {
	secrets := u.secretsOnHost(u.K3s)
	if token := u.plan.Token; token != nil {
		secrets = append(secrets, token.Password, token.AgentPassword)
	}
	for _, setting := range slices.Concat(u.plan.Settings, u.plan.Environment) {
		for _, value := range []*nodeplan.Value{setting.From, setting.To} {
			for i := 0; value != nil && i < len(value.Items); i++ {
				secrets = append(secrets, cause.Secrets(setting.Key, string(value.Items[i].Literal))...)
			}
		}
	}
	return secrets
}

// installEnvironmentPath holds the variables that the boot has given k3s's installer.
const installEnvironmentPath = "/etc/kthrees/install.env"

func (n Node) secretsOnHost(k3s service.K3s) (secrets []string) {
	files := n.configFiles()
	// Each file is read alone, so that a value counts even if a later file replaces it.
	for _, file := range files {
		for key, values := range merge.Values([]merge.File{file}) {
			for _, value := range values {
				secrets = append(secrets, cause.Secrets(key, value)...)
			}
		}
	}
	for _, path := range []string{k3s.EnvironmentFile, installEnvironmentPath} {
		for name, value := range n.variables(service.K3s{EnvironmentFile: path}) {
			secrets = append(secrets, cause.Secrets(name, value)...)
		}
	}
	content, _ := os.ReadFile(n.onHost(link.ConfigPath))
	if config, err := link.ParseConfig(content); err == nil {
		secrets = append(secrets, config.Ticket, string(config.Key))
	}

	config := merge.Values(files)
	for _, path := range slices.Concat(config["token-file"], config["agent-token-file"]) {
		content, _ := os.ReadFile(n.onHost(path))
		secrets = append(secrets, cause.Secrets("token", strings.TrimSpace(string(content)))...)
	}
	for _, path := range append(config["private-registry"], filepath.Join(filepath.Dir(configPath), "registries.yaml")) {
		content, _ := os.ReadFile(n.onHost(path))
		var root yaml.Node
		if yaml.Unmarshal(content, &root) == nil {
			secrets = append(secrets, secretsIn(&root)...)
		}
	}
	return secrets
}

func secretsIn(node *yaml.Node) (secrets []string) {
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 {
			secrets = append(secrets, cause.Secrets(node.Content[i-1].Value, child.Value)...)
		}
		secrets = append(secrets, secretsIn(child)...)
	}
	return secrets
}
