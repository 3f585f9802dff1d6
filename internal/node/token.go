package node

import (
	"fmt"
	"strings"

	"github.com/kthrees/cluster-api-k3s/internal/node/service"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan/merge"
)

const (
	tokenKey      = "token"
	agentTokenKey = "agent-token"
)

func validateToken(plan nodeplan.Plan) error {
	switch token := plan.Token; {
	case token == nil:
		return nil
	case !plan.Server && (token.Standby || token.AgentPassword != ""):
		return refuse("only a server takes an agent password, or stands by for a new token")
	case token.Standby && (token.Password == "" || token.CAHash != nil):
		return refuse("a server stands by only for a new password; give the plan one, and no hash of a CA")
	}
	if err := merge.CheckToken(*plan.Token); err != nil {
		return refusal{err}
	}
	return nil
}

// hasServerPasswords reports whether the plan tells a server of passwords, to take now or to stand by for.
func (p stagedPlan) hasServerPasswords() bool {
	return p.Server && p.Token != nil && (p.Token.Password != "" || p.Token.AgentPassword != "")
}

func (p stagedPlan) setsServerPasswords() bool { return p.hasServerPasswords() && !p.Token.Standby }

func variableFor(key string) string {
	return "K3S_" + strings.ToUpper(strings.ReplaceAll(key, "-", "_"))
}

// configured gives the value that k3s's configuration files give a key, or "".
func (n Node) configured(key string) string {
	return strings.Join(merge.Values(n.configFiles())[key], ",")
}

// heldToken gives the token or agent-token that k3s would start with, or "". It fails if config.yaml does not have the last word.
func (n Node) heldToken(k3s service.K3s, key string) (string, error) {
	fileKey, variables := key+"-file", n.variables(k3s)
	if name := k3s.Overridden("--"+key, "--"+fileKey, variableFor(fileKey)); name != "" {
		return "", fmt.Errorf("the service %s sets %s, which would hide a change of %s; move the value to %s in %s", k3s.Name, name, key, key, configPath)
	}
	if n.configured(fileKey) != "" || variables[variableFor(fileKey)] != "" {
		return "", fmt.Errorf("k3s is given %s, which would hide a change of %s; move the value to %s in %s", fileKey, key, key, configPath)
	}
	if value := n.configured(key); value != "" {
		return value, nil
	}
	return variables[variableFor(key)], nil
}

// tokenSettings gives what a change comes to in config.yaml. It is empty if the host has the values already.
func (n Node) tokenSettings(k3s service.K3s, server bool, change nodeplan.Token) ([]nodeplan.Setting, error) {
	var settings []nodeplan.Setting
	for _, part := range []struct{ key, password string }{{tokenKey, change.Password}, {agentTokenKey, change.AgentPassword}} {
		if part.password == "" && change.CAHash == nil || part.key == agentTokenKey && !server {
			continue
		}
		held, err := n.heldToken(k3s, part.key)
		if err != nil {
			return nil, err
		}
		// A server with no token has made its own, and keeps it in server/token, which k3s does not read once it is given one.
		if held == "" && !server {
			return nil, fmt.Errorf("the node's token is neither in %s nor in the service's environment file; put it into %[1]s", configPath)
		}
		if wanted := merge.Token(held, part.password, change.CAHash); wanted != held {
			to := &nodeplan.Value{Kind: nodeplan.String, Items: []nodeplan.Text{{Literal: []byte(wanted)}}}
			settings = append(settings, nodeplan.Setting{Key: part.key, To: to, FromUnknown: true})
		}
	}
	return settings, nil
}

// tokenChanges gives the change of config.yaml, if there is any, by which a server takes a token that it stands by for.
func (n Node) tokenChanges(k3s service.K3s, token nodeplan.Token) ([]change, error) {
	token.Standby = false
	w := work{k3s: k3s}
	err := n.surveyConfig(stagedPlan{Plan: nodeplan.Plan{Server: true, Token: &token}}, &w)
	return w.changes, err
}

// surveyStandby refuses a standby that could not act when its time comes.
func (n Node) surveyStandby(plan stagedPlan, w *work) error {
	if plan.Token == nil || !plan.Token.Standby {
		return nil
	}
	if (n.configured("log") != "" || w.k3s.Overridden("--log") != "") && n.configured("alsologtostderr") != "true" {
		return fmt.Errorf("k3s logs only to the file that log names, so the service %s would not show that it needs the new token; set alsologtostderr: true and restart k3s", w.k3s.Name)
	}
	changes, err := n.tokenChanges(w.k3s, *plan.Token)
	if err != nil {
		return err
	}

	return n.checkRoom(work{changes: changes})
}
