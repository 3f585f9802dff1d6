package nodeplan

import "fmt"

// Datastore is work on a server's etcd or SQLite data. Exactly one field is set, and the plan changes nothing else.
type Datastore struct {
	Reset   *Reset   `json:"reset,omitempty"`
	Restore *Restore `json:"restore,omitempty"`
	Rejoin  *Rejoin  `json:"rejoin,omitempty"`
	Migrate *Migrate `json:"migrate,omitempty"`
}

// Migrate moves the only server from SQLite to etcd, with a revision above all that clients have seen.
// It adds cluster-init to config.yaml. If k3s does not become healthy on etcd, the server goes back to SQLite.
type Migrate struct{}

// Reset makes the server etcd's only member, at the address that it has now, and keeps its data.
// The node refuses it while its member is in touch with a quorum.
type Reset struct{}

// Restore makes the server etcd's only member, with a snapshot's data. Staging fetches, checks and changes a copy of the snapshot.
// If k3s does not become healthy on it, the data that the server had is put back.
type Restore struct {
	// Snapshot is a name in the server's directory of snapshots, unless it is fetched From S3.
	Snapshot string  `json:"snapshot"`
	From     *Source `json:"from,omitempty"`
	// SQLite is true if the server keeps its data there, and the snapshot must be a backup of that.
	SQLite bool `json:"sqlite,omitempty"`
	// Version is that of k3s, whose minor version the snapshot must have.
	Version     string      `json:"version"`
	Credentials Credentials `json:"credentials"`
	// RevisionFloor is the highest revision of etcd that clients are known to have been given.
	RevisionFloor int64 `json:"revisionFloor"`
	// ServerNodes are the Nodes of the present servers. Those of other servers are taken out of the copy.
	ServerNodes []string `json:"serverNodes"`
	// SaveAs starts the name of the snapshot that is taken before k3s stops. If it is empty, none is.
	SaveAs string `json:"saveAs,omitempty"`
	// Down is true if the cluster does not serve. The other servers are then still etcd's members, and have stopped.
	Down bool `json:"down,omitempty"`
}

// Source is a presigned link to a snapshot in S3, or to the place for a new one.
type Source struct {
	URL      string `json:"url"`
	CA       []byte `json:"ca,omitempty"`
	Insecure bool   `json:"insecure,omitempty"`
	// Proxy is empty for the service's own, and "none" for none.
	Proxy string `json:"proxy,omitempty"`
}

// Rejoin has a server sit out the restore of another. It waits until its member is removed, keeps k3s stopped,
// and joins the other server as a new member, without its old data.
type Rejoin struct {
	// URL is where the other server listens, and Member the name that its etcd member has before the restore.
	URL    string `json:"url"`
	Member string `json:"member"`
	// AfterVoters is how many voters etcd must have before this server joins, so that servers join one at a time.
	AfterVoters int `json:"afterVoters"`
	// WaitSeconds bounds the wait. A server that is still a member then ends the plan as Undone. Any other joins, restored or not.
	WaitSeconds int `json:"waitSeconds"`
	// Down is true if the cluster does not serve, so that no member can be removed. The server stops k3s at once, and waits
	// without a bound: on its old data it could form a second cluster. If the plan is called off, it starts on that data again.
	Down bool `json:"down,omitempty"`
}

// AwaitingRemoval is the message of a running Rejoin that is ready for its member's removal.
// Until then, nothing keeps k3s from founding an empty cluster after that removal.
const AwaitingRemoval = "waiting for this server's member to be removed from etcd"

// AwaitingRestore is the message of a running Rejoin that keeps k3s stopped.
const AwaitingRestore = "waiting for the other server's restore"

// Uploaded is the answer of kthrees-node to a request for a backup of SQLite.
type Uploaded struct {
	Size int64 `json:"size"`
}

// BackupSuffix ends the name of a backup of SQLite.
const BackupSuffix = ".sqlite.zip"

// BackupName names a backup of SQLite as k3s names a snapshot of etcd.
func BackupName(prefix, node string, unixTime int64) string {
	return fmt.Sprintf("%s-%s-%d%s", prefix, node, unixTime, BackupSuffix)
}
