package nodeplan

// State is how far a node has got with a plan.
type State string

// The states of a plan. In the first four, nothing on the host has been changed.
const (
	// Unknown means that the node does not have the plan.
	Unknown State = "Unknown"
	// Incomplete means that the carrier must bring the Missing artifacts, or that a download has broken off. Stage again to go on.
	Incomplete State = "Incomplete"
	// Staged means that every check has passed, and that the plan can be started.
	Staged  State = "Staged"
	Refused State = "Refused"

	Running   State = "Running"
	Succeeded State = "Succeeded"
	// Undone means that the node is as it was, and healthy. It is also the outcome when a command before the update fails.
	Undone State = "Undone"
	// Unhealthy means that the node was put back as it was, or could not be, and is not healthy.
	Unhealthy State = "Unhealthy"
)

// Ended reports whether the plan will do nothing more.
func (s State) Ended() bool { return s == Refused || s == Succeeded || s == Undone || s == Unhealthy }

// Result is a node's answer. It holds no credential.
type Result struct {
	State State `json:"state"`
	// Message gives the cause of a refusal, an undo or a broken download, and the step of a plan that runs.
	Message string     `json:"message,omitempty"`
	Missing []Artifact `json:"missing,omitempty"`
	// Downloading is true if a plan is Incomplete only because its download takes more than one call.
	Downloading bool `json:"downloading,omitempty"`
	// Restarted is true if k3s was restarted, and DatastoreRestored if an undo has put the saved datastore back.
	Restarted         bool `json:"restarted,omitempty"`
	DatastoreRestored bool `json:"datastoreRestored,omitempty"`
	// Revision is the least that etcd has after a Restore, and Saved the snapshot that was taken before it.
	Revision int64  `json:"revision,omitempty"`
	Saved    string `json:"saved,omitempty"`
	// Member is the name that the server's member has while a Restore is staged.
	Member string `json:"member,omitempty"`
	// Labels and Taints are the changes of LabelKey and TaintKey, with their templates filled in.
	Labels ListChange `json:"labels,omitzero"`
	Taints ListChange `json:"taints,omitzero"`
}

// ListChange gives the items that only the earlier list has, and those that only the wanted one has.
type ListChange struct {
	Removed []string `json:"removed,omitempty"`
	Added   []string `json:"added,omitempty"`
}
