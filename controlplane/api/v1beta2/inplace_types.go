package v1beta2

// The values of RolloutStrategy.Type.
const (
	RollingUpdateStrategy = "RollingUpdate"
	InPlaceStrategy       = "InPlace"
)

// InPlace sets how running nodes are updated, servers and workers alike.
type InPlace struct {
	// allowReplacement lets a change that needs a new host replace the Machine. Unset or false, such a change waits.
	// +optional
	AllowReplacement *bool `json:"allowReplacement,omitempty"`

	// followSources brings new content of the Secrets and ConfigMaps that a node's spec names to that node, under either strategy.
	// +optional
	FollowSources *bool `json:"followSources,omitempty"`

	// renewCertificates restarts k3s on each node before its certificates expire, which renews them.
	// Unset, it is true under the strategy InPlace.
	// +optional
	RenewCertificates *bool `json:"renewCertificates,omitempty"`

	// workers lets KThrees' Runtime Extension update the cluster's MachineDeployments in place.
	// Unset, it is true under the strategy InPlace.
	// +optional
	Workers *bool `json:"workers,omitempty"`

	// timeoutSeconds is how long a node has to become healthy before it undoes its update.
	// It also bounds each list of commands. Unset, it is 600.
	// +optional
	// +kubebuilder:validation:Minimum=30
	// +kubebuilder:validation:Maximum=86400
	TimeoutSeconds *int32 `json:"timeoutSeconds,omitempty"`

	// drain evicts a node's Pods before k3s is restarted on it. Unset, Pods keep running.
	// +optional
	Drain *Drain `json:"drain,omitempty"`

	// preCommands run in order on the host before an update changes anything. One that fails ends the update.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=131072
	PreCommands []string `json:"preCommands,omitempty"`

	// postCommands run in order on the host once it is healthy, and after an undo. One that fails undoes the update.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=131072
	PostCommands []string `json:"postCommands,omitempty"`

	// artifacts is where the management cluster fetches a new version, which it then brings to each node.
	// Air-gapped nodes need it. Unset, each node downloads the version itself.
	// +optional
	Artifacts *Artifacts `json:"artifacts,omitempty"`

	// retry is any text. A new one has an update that failed tried again.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Retry string `json:"retry,omitempty"`
}

// Drain evicts a node's Pods before k3s is restarted on it.
type Drain struct {
	// timeoutSeconds is how long the Pods have to leave. If some stay, the node is not updated. Unset, it is 600.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=86400
	TimeoutSeconds *int32 `json:"timeoutSeconds,omitempty"`
}

// Artifacts is a mirror of k3s's releases that the management cluster reaches.
type Artifacts struct {
	// url holds `<version>/k3s`, `<version>/sha256sum-<arch>.txt` and, for air-gapped nodes, `<version>/k3s-airgap-images-<arch>.tar.zst`.
	// +required
	// +kubebuilder:validation:MaxLength=2048
	URL string `json:"url"`

	// secretName is a Secret with the keys `username` and `password`, with `ca.crt`, or with all three.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	SecretName string `json:"secretName,omitempty"`
}

// Restart asks for a restart of k3s on every node, one at a time and servers first. Pods keep running.
type Restart struct {
	// id names the request, which is acted on once. A new one restarts the nodes again.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	ID string `json:"id"`
}

// RestartStatus is how the latest restart request has fared.
type RestartStatus struct {
	// id is that of the request.
	// +required
	// +kubebuilder:validation:MaxLength=63
	ID string `json:"id"`

	// remainingMachines counts the Machines that have yet to restart.
	// +required
	RemainingMachines int32 `json:"remainingMachines"`
}

// Maintenance sets when servers may be replaced and nodes updated. It does not bind repairs.
type Maintenance struct {
	// timeZone is the IANA name of the zone that the windows are in, such as Europe/Oslo. Unset, it is UTC.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	TimeZone string `json:"timeZone,omitempty"`

	// windows are the times at which work on a node may begin. Without any, it may begin at any time.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=50
	Windows []MaintenanceWindow `json:"windows,omitempty"`

	// hold lets no work on a node begin for as long as it is true.
	// +optional
	Hold *bool `json:"hold,omitempty"`

	// defragment lets KThrees defragment etcd's members, one at a time, when that frees enough.
	// Unset, it is true if there are windows, and under the strategy InPlace.
	// +optional
	Defragment *bool `json:"defragment,omitempty"`
}

// MaintenanceWindow is a time that comes back every week.
type MaintenanceWindow struct {
	// days are those on which the window opens. Without any, it opens every day.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=7
	// +kubebuilder:validation:items:Enum=Monday;Tuesday;Wednesday;Thursday;Friday;Saturday;Sunday
	Days []string `json:"days,omitempty"`

	// start is the time of day at which it opens, in quotes, such as "22:30".
	// +required
	// +kubebuilder:validation:MaxLength=5
	Start string `json:"start"`

	// end is the time of day at which it closes. One that is not after start is on the next day.
	// +required
	// +kubebuilder:validation:MaxLength=5
	End string `json:"end"`
}
