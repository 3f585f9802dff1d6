// Package invocation finds the arguments and variables with which a host's service runs k3s, so that k3s can be run likewise.
package invocation

import (
	"maps"
	"slices"
	"strings"
)

// Invocation is how the service runs k3s server. It may hold credentials.
type Invocation struct {
	// Arguments are those after the word server.
	Arguments []string
	Variables map[string]string
}

var (
	shortFlags = map[string]string{"c": "config", "d": "data-dir", "i": "node-ip", "l": "log", "s": "server", "t": "token"}
	// secretFlags gives the variable that k3s takes in the place of each flag that holds a credential.
	secretFlags = map[string]string{
		"token": "K3S_TOKEN", "agent-token": "K3S_AGENT_TOKEN", "vpn-auth": "K3S_VPN_AUTH", "datastore-endpoint": "K3S_DATASTORE_ENDPOINT",
		"etcd-s3-access-key": "AWS_ACCESS_KEY_ID", "etcd-s3-secret-key": "AWS_SECRET_ACCESS_KEY", "etcd-s3-session-token": "AWS_SESSION_TOKEN",
	}
)

// Flag gives the values of a flag that takes one, in their order.
func (i Invocation) Flag(name string) []string {
	values, _ := cut(i.Arguments, name)
	return values
}

// Without leaves out flags that take a value. k3s refuses a flag that is given by both its short and its long name.
func (i Invocation) Without(names ...string) Invocation {
	for _, name := range names {
		_, i.Arguments = cut(i.Arguments, name)
	}
	return i
}

// Discreet moves credentials from the arguments, which every user of the host can see, to the variables.
func (i Invocation) Discreet() Invocation {
	variables := map[string]string{}
	maps.Copy(variables, i.Variables)
	for name, variable := range secretFlags {
		var values []string
		if values, i.Arguments = cut(i.Arguments, name); len(values) > 0 {
			variables[variable] = values[len(values)-1]
		}
	}
	i.Variables = variables
	return i
}

// Environment gives the variables as exec takes them.
func (i Invocation) Environment() (environment []string) {
	for _, name := range slices.Sorted(maps.Keys(i.Variables)) {
		environment = append(environment, name+"="+i.Variables[name])
	}
	return environment
}

func cut(arguments []string, name string) (values, rest []string) {
	for i := 0; i < len(arguments); i++ {
		flag, value, hasValue := strings.Cut(strings.TrimLeft(arguments[i], "-"), "=")
		if !strings.HasPrefix(arguments[i], "-") || flag != name && shortFlags[flag] != name {
			rest = append(rest, arguments[i])
			continue
		}
		if !hasValue && i+1 < len(arguments) {
			i++
			value = arguments[i]
		}
		values = append(values, value)
	}
	return values, rest
}
