package service

import (
	"regexp"
	"slices"
	"strings"
)

var override = regexp.MustCompile(`(?m)(?:^|[\s'"])(?:--?((?:agent-)?token(?:-file)?|t|server|log)(?:[\s'"=]|$)|(K3S_(?:AGENT_)?TOKEN_FILE)=)`)

// overridesIn names what, in a service's command line or variables, takes precedence over token, agent-token, server or log in config.yaml.
// K3S_TOKEN does not: k3s reads config.yaml as flags, which come before variables.
func overridesIn(definition string) string {
	var names []string
	// Matches cannot overlap, so each word gets white space of its own on both sides.
	for _, match := range override.FindAllStringSubmatch(strings.Join(strings.Fields(definition), "  "), -1) {
		switch {
		case match[2] != "":
			names = append(names, match[2])
		case match[1] == "t":
			names = append(names, "--token")
		default:
			names = append(names, "--"+match[1])
		}
	}
	return strings.Join(names, " ")
}

// Overridden gives the first of these flags and variables that the service sets, or "".
func (k K3s) Overridden(names ...string) string {
	for _, name := range strings.Fields(k.Overrides) {
		if slices.Contains(names, name) {
			return name
		}
	}
	return ""
}

// withoutComments drops the lines of a script or an environment file that set nothing.
func withoutComments(text []byte) string {
	var kept strings.Builder
	for line := range strings.Lines(string(text)) {
		if !strings.HasPrefix(strings.TrimSpace(line), "#") {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
