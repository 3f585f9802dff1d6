// Package link is what a node, the gateway and the manager agree on: credentials, paths and messages.
// kthrees-node imports it, so it must import nothing of Kubernetes. Old nodes speak it for years, so it only grows.
package link

import (
	"errors"
	"net/url"
	"regexp"
	"time"
)

// The gateway's paths.
const (
	// NodePath is where a node opens its link, by WebSocket.
	NodePath = "/v1/link"
	// ConnectPath is CONNECT by WebSocket, for a caller outside the management cluster whose way leads through an ingress.
	ConnectPath = "/v1/connect"
	// FilesPath is followed by a Machine's namespace, name and link ID, and by TagsFile, CAFile or an architecture.
	FilesPath = "/v1/files/"
	// EventsPath tells the manager of each link, on the port inside the management cluster.
	EventsPath = "/v1/links"

	TagsFile = "tags"
	CAFile   = "ca"
)

// With these headers a node says what it holds: the Revision of its Config, and the SHA-256 of its program.
const (
	RevisionHeader = "Kthrees-Revision"
	ProgramHeader  = "Kthrees-Program"
)

// The services that a node offers. They are names and no addresses, so that the gateway cannot choose what a node dials.
const (
	// APIService is the API server of the node itself.
	APIService = "api"
	// ControlService is the node's own server for the manager. It speaks TLS with the keys of ManagerTLS and Config.TLS.
	ControlService = "control"
)

// A node begins each stream with one of these bytes.
const (
	Ready byte = 'R'
	// NotReady is for a k3s that takes connections, and does not serve its API.
	NotReady byte = 'L'
)

// LongestTicket is the longest life of a ticket that is used from outside the management cluster.
const LongestTicket = 30 * 24 * time.Hour

// Architectures are those for which there is a kthrees-node.
func Architectures() []string { return []string{"amd64", "arm64", "arm"} }

// Event is one line of the answer at EventsPath. One without a Machine keeps the connection alive.
type Event struct {
	Namespace string `json:"namespace,omitempty"`
	Machine   string `json:"machine,omitempty"`
	Up        bool   `json:"up,omitempty"`
	Revision  string `json:"revision,omitempty"`
	Program   string `json:"program,omitempty"`
	// Synced follows the links that were up when the stream began.
	Synced bool `json:"synced,omitempty"`
}

var gatewayURL = regexp.MustCompile(`^https://([A-Za-z0-9]([A-Za-z0-9.-]*[A-Za-z0-9])?|\[[0-9A-Fa-f:.]+\])(:[0-9]{1,5})?/?$`)

// ParseURL reads a gateway's URL. What it accepts is safe in a shell's quotes.
func ParseURL(text string) (*url.URL, error) {
	parsed, err := url.Parse(text)
	if err != nil || !gatewayURL.MatchString(text) {
		return nil, errors.New("must be https://HOST or https://HOST:PORT, with no path")
	}
	parsed.Path = ""
	return parsed, nil
}
