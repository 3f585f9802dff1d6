package link

import (
	_ "embed"
	"errors"
	"fmt"
	"path"
	"strings"
)

// The link's files on a host. They are outside k3s's data directory, which a command may yet move or mount.
const (
	ConfigPath  = "/etc/rancher/kthrees/link.env"
	ScriptPath  = "/etc/rancher/kthrees/link.sh"
	ProgramPath = "/opt/kthrees/kthrees-node"
	// StatePath holds a State, for the plan that has changed the link.
	StatePath = "/run/kthrees-link.json"
	// BootLogPath has a line for each step of a boot.
	BootLogPath = "/var/log/kthrees-boot.log"
)

// Script sets up the link's service, and fetches kthrees-node for it.
//
//go:embed link.sh
var Script string

// Config is all that a node needs for its link.
type Config struct {
	// URLs are those of the gateways, in the order in which they are tried.
	URLs   []string
	Ticket string
	Key    NodeKey
	// Manager is the public key by which the manager is known.
	Manager string
	// Machine is the namespace, the name and the link ID, as in a path under FilesPath.
	Machine string
	// Revision is the same for all nodes of a cluster, and changes with the URLs.
	Revision string
}

// Revision gives that of the Configs with these URLs.
func (s Seed) Revision(urls []string) string {
	return Sum([]byte(s.Cluster() + strings.Join(urls, " ")))[:16]
}

// Config gives that of one Machine.
func (s Seed) Config(urls []string, namespace, machine, id string, server bool) Config {
	ticket := Ticket{Right: LinkWorker, Namespace: namespace, Machine: machine, ID: id}
	if server {
		ticket.Right = LinkServer
	}
	return Config{
		URLs: urls, Ticket: s.Sign(ticket), Key: s.NodeKey(id), Manager: publicOf(s.managerKey(id)),
		Machine: path.Join(namespace, machine, id), Revision: s.Revision(urls),
	}
}

// IsServer reports whether the node may carry a tunnel.
func (c Config) IsServer() bool {
	return strings.HasPrefix(c.Ticket, string(LinkServer)+ticketSeparator)
}

// Marshal gives the file at ConfigPath, which Script reads as shell. No value can hold a quote.
func (c Config) Marshal() []byte {
	return fmt.Appendf(nil, "urls='%s'\nticket='%s'\nkey='%s'\nmanager='%s'\nmachine='%s'\nrevision='%s'\n",
		strings.Join(c.URLs, " "), c.Ticket, c.Key, c.Manager, c.Machine, c.Revision)
}

// ParseConfig passes over what a later release may add.
func ParseConfig(content []byte) (Config, error) {
	values := map[string]string{}
	for line := range strings.Lines(string(content)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		values[name] = strings.Trim(value, "'")
	}
	c := Config{
		URLs: strings.Fields(values["urls"]), Ticket: values["ticket"], Key: NodeKey(values["key"]),
		Manager: values["manager"], Machine: values["machine"], Revision: values["revision"],
	}
	if len(c.URLs) == 0 || c.Ticket == "" || c.Key == "" || c.Manager == "" || c.Machine == "" {
		return Config{}, errors.New(ConfigPath + " lacks one of urls, ticket, key, manager and machine")
	}
	return c, nil
}

// State is what the resident program says of itself on its host.
type State struct {
	// Machine and Revision are those of the Config that it runs with, and Program is its own SHA-256.
	Machine  string `json:"machine"`
	Revision string `json:"revision"`
	Program  string `json:"program"`
	// Reached is true once the manager has spoken to this process.
	Reached bool `json:"reached,omitempty"`
	// Problem is why it has no link, or empty.
	Problem string `json:"problem,omitempty"`
}
