// Package nodeplan is the format in which a running node is told what to change, and in which it answers. It is pure.
// kthrees-node imports it, so it must import nothing of Kubernetes.
package nodeplan

// Format rises only when an older kthrees-node would misread a Plan.
const Format = 1

// Plan is one update of one node. It names only what changes, so all else on the host stays as it is.
// It holds credentials, and never reaches a log or a command line.
type Plan struct {
	Format int `json:"format"`
	// ID consists of lower-case letters and digits. A plan runs once, and asking again gives the stored Result.
	ID string `json:"id"`

	Server   bool   `json:"server,omitempty"`
	NodeName string `json:"nodeName"`
	// Endpoint is the URL of the control-plane endpoint. A node that reached it before the update must reach it afterwards.
	Endpoint string `json:"endpoint,omitempty"`
	// Adopted is true if another provider wrote the node's config.yaml, which may then lack a value that a Setting expects.
	Adopted bool `json:"adopted,omitempty"`

	// K3s is nil unless the version changes.
	K3s         *K3s      `json:"k3s,omitempty"`
	Settings    []Setting `json:"settings,omitempty"`
	Environment []Setting `json:"environment,omitempty"`
	Files       []File    `json:"files,omitempty"`
	// Modules are loaded and Sysctls set in the running kernel. Files has what brings them back after a reboot.
	Modules []string          `json:"modules,omitempty"`
	Sysctls map[string]string `json:"sysctls,omitempty"`
	// OwnDropIns are the paths in config.yaml.d that the spec itself writes. Any other drop-in that overrides a Setting is a conflict.
	OwnDropIns []string `json:"ownDropIns,omitempty"`

	// Token and Datastore are nil unless an operation asks for them.
	Token     *Token     `json:"token,omitempty"`
	Datastore *Datastore `json:"datastore,omitempty"`
	// Link is nil unless the plan sets up, updates or removes the link. It then changes nothing else.
	Link *Link `json:"link,omitempty"`
	// RotateCertificates has k3s issue all of the node's certificates anew, with new keys. It comes with Restart.
	RotateCertificates bool `json:"rotateCertificates,omitempty"`
	// ForwardOnly is true if the cluster would refuse the node as it was. The plan is then never undone, and ends as Unhealthy if it fails.
	ForwardOnly bool `json:"forwardOnly,omitempty"`

	// Restart asks for a restart even if nothing that changes needs one.
	Restart bool `json:"restart,omitempty"`
	// SaveDatastore is true for a cluster's only server. Its datastore is saved before a new binary starts, and goes back with the old one.
	SaveDatastore bool `json:"saveDatastore,omitempty"`

	PreCommands  []Text `json:"preCommands,omitempty"`
	PostCommands []Text `json:"postCommands,omitempty"`
	// TimeoutSeconds is how long the node has to become healthy, and how long each list of commands may run.
	TimeoutSeconds int `json:"timeoutSeconds"`
}

// Link makes the program that runs the plan the resident one. The plan is undone unless the manager then reaches the node over the link.
type Link struct {
	// Config is the link's file. If it is empty, the link is removed.
	Config []byte `json:"config,omitempty"`
}

// Text is a value that may be filled in from cloud-init's instance data.
type Text struct {
	// Literal is the value or, for a template, the text that a boot system without jinja has written.
	Literal []byte `json:"literal,omitempty"`
	// Template is jinja source without a header. It is empty for a value that is no template.
	Template string `json:"template,omitempty"`
}

// Setting is the change of one top-level key of config.yaml, or of one variable in the service's environment.
type Setting struct {
	Key string `json:"key"`
	// From is what was written before, and To what is wanted. Nil means that the key is absent.
	From *Value `json:"from,omitempty"`
	To   *Value `json:"to,omitempty"`
	// FromUnknown is true if the earlier value came from a Secret that has changed since. Whatever the host holds is replaced then.
	FromUnknown bool `json:"fromUnknown,omitempty"`
	// OnlyIfPresent is true if a host whose config.yaml lacks the key is to stay without it.
	OnlyIfPresent bool `json:"onlyIfPresent,omitempty"`
	// Restart is true if k3s must restart to take the change.
	Restart bool `json:"restart,omitempty"`
}

// Value is that of a Setting. Unless it is a list, it has one item.
type Value struct {
	Kind  ValueKind `json:"kind"`
	Items []Text    `json:"items"`
}

// ValueKind says how a Value is written.
type ValueKind string

// The kinds of Value.
const (
	String ValueKind = "string"
	// Plain is a boolean or a number, which is written without quotes.
	Plain ValueKind = "plain"
	List  ValueKind = "list"
)

// The keys of config.yaml whose changes are also made on the Node, through the API.
const (
	LabelKey = "node-label"
	TaintKey = "node-taint"
)

// File is the change of one file.
type File struct {
	// Field is the part of the spec that a refusal names.
	Field string `json:"field"`
	Path  Text   `json:"path"`
	// From is what was written before. It is nil for a new file.
	From *Written `json:"from,omitempty"`
	// To is nil if the file is to be removed.
	To *Content `json:"to,omitempty"`
	// AppendTo, unless it is nil, is another file that holds this one's lines among its own, and changes with it.
	AppendTo *Text `json:"appendTo,omitempty"`
	// Restart is true if k3s must restart to take the change.
	Restart bool `json:"restart,omitempty"`
}

// Written identifies a file's earlier content, by one of its fields. With neither, that content is not known.
type Written struct {
	SHA256   string `json:"sha256,omitempty"`
	Template *Text  `json:"template,omitempty"`
}

// Content is a file as it is wanted.
type Content struct {
	Text
	// User and Group are names or numbers. Mode holds chmod's twelve bits.
	User  string `json:"user"`
	Group string `json:"group"`
	Mode  uint32 `json:"mode"`
}

// K3s is a change of version. Exactly one of Download and Binary is set.
type K3s struct {
	// From may lack its +k3sN, or be empty. To is a full release, such as v1.35.1+k3s1.
	From string `json:"from,omitempty"`
	To   string `json:"to"`

	Download *Download `json:"download,omitempty"`
	// Binary, and for an air-gapped node Images, are brought by the carrier.
	Binary *Artifact `json:"binary,omitempty"`
	Images *Artifact `json:"images,omitempty"`
}

// Download says where the node itself fetches the binary.
type Download struct {
	// URL is the directory of the release, which holds the files that ReleaseFiles names.
	URL string `json:"url"`
	// SHA256 is empty unless the spec pins it. The release's list of checksums gives it then.
	SHA256 string `json:"sha256,omitempty"`
	// Proxy holds HTTP_PROXY, HTTPS_PROXY and NO_PROXY as the spec sets them. If it is empty, the service's environment is used.
	Proxy map[string]string `json:"proxy,omitempty"`
}

// Artifact is a large file that the carrier puts at IncomingPath.
type Artifact struct {
	// Name is its name in the release.
	Name   string `json:"name"`
	SHA256 string `json:"sha256"`
	Size   int64  `json:"size"`
}
