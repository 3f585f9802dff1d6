// Package update is the durable record of updates in place and restarts, and their next step. It is pure.
package update

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/nodechange"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// format rises only when an older release would misread a record. Fields may be added without it.
const format = 1

// Record says what each node of a cluster holds, and which one is being updated. Its methods never change it.
type Record struct {
	// Revisions holds, by digest, those that Nodes and Current name.
	Revisions map[string]nodechange.Revision `json:"revisions,omitempty"`
	// Nodes is by Machine name.
	Nodes   map[string]Held `json:"nodes,omitempty"`
	Current *Update         `json:"current,omitempty"`
	// Failures are those that still keep a node from being updated.
	Failures []Failure `json:"failures,omitempty"`

	// Restart is the latest restart request, and UsedRestarts lists the IDs of the last ones.
	Restart      *Restart `json:"restart,omitempty"`
	UsedRestarts []string `json:"usedRestarts,omitempty"`
	// ExemptUntil is how long a Machine stays exempt from health checks after its update. The key everyMachine stands for all.
	ExemptUntil map[string]time.Time `json:"exemptUntil,omitempty"`
}

const everyMachine = "*"

// Held is what one node holds.
type Held struct {
	Revision string `json:"revision"`
	// Updated is false while that is still what the node was booted with.
	Updated bool `json:"updated,omitempty"`
	// Restarted is true once we have told the node to restart k3s.
	Restarted bool `json:"restarted,omitempty"`
	// RestartedAt is when its last restart had ended, and RenewedAt the last one that was to renew its certificates.
	RestartedAt time.Time `json:"restartedAt,omitzero"`
	RenewedAt   time.Time `json:"renewedAt,omitzero"`
	// Task is the key of the last one that it has carried out.
	Task string `json:"task,omitempty"`
	// Link is the revision of the link that a plan has last brought to it.
	Link string `json:"link,omitempty"`
}

// NoLink is the revision of a link that is removed.
const NoLink = "none"

// Phase is how far an Update has got.
type Phase string

// The phases of an Update. Only in Applying can anything on the host change.
const (
	// Staging brings the plan and its files to the node, which checks them.
	Staging Phase = "Staging"
	// Preparing exempts the Machine from health checks, and drains its Node if that is asked for.
	Preparing  Phase = "Preparing"
	Applying   Phase = "Applying"
	Cancelling Phase = "Cancelling"
)

// Update is the work on one node.
type Update struct {
	// ID is that of the node's plan.
	ID      string `json:"id"`
	Machine string `json:"machine"`
	Node    string `json:"node"`
	Server  bool   `json:"server,omitempty"`
	// Revision is the digest of what the node is to hold, and Key that of all that the plan is made from.
	Revision string `json:"revision"`
	Key      string `json:"key"`
	// Restarts is true if k3s may restart. RestartID is that of the request which demands it, or empty.
	Restarts  bool   `json:"restarts,omitempty"`
	RestartID string `json:"restartID,omitempty"`
	// Task is the key of the one that it carries out, or empty. Renews is true if the node's certificates are due.
	Task   string `json:"task,omitempty"`
	Renews bool   `json:"renews,omitempty"`
	// Link is the revision of the link that it brings, or empty. It then does nothing else.
	Link string `json:"link,omitempty"`
	// Reissues is true if a server's expiry is only estimated, so that a restart alone may renew nothing.
	Reissues bool `json:"reissues,omitempty"`
	// Alone is true for a cluster's only server, and SavesDatastore if its data goes back in an undo.
	Alone          bool `json:"alone,omitempty"`
	SavesDatastore bool `json:"savesDatastore,omitempty"`

	Phase Phase `json:"phase"`
	// Attempt rises with each return to Staging, so that the node can tell a late start from the present one.
	Attempt int `json:"attempt"`
	// Started is when Applying began, and Deadline when the node must have come to an end, its undo included.
	Started  time.Time `json:"started,omitzero"`
	Deadline time.Time `json:"deadline,omitzero"`
}

// JobKey tells the background job of this phase from every other.
func (u *Update) JobKey() string { return fmt.Sprint(u.ID, "/", u.Attempt, "/", u.Phase) }

// Failure is an update that did not succeed. It holds back every node that waits with the same Key.
type Failure struct {
	Machine string         `json:"machine"`
	Worker  bool           `json:"worker,omitempty"`
	Key     string         `json:"key"`
	State   nodeplan.State `json:"state"`
	Message string         `json:"message"`
	// RetryAt is zero if only the user can have it tried again.
	RetryAt time.Time `json:"retryAt,omitzero"`
}

// Restart is a request to restart every node.
type Restart struct {
	ID      string   `json:"id"`
	Pending []string `json:"pending,omitempty"`
}

// HeldBy gives what a Machine's node holds, if that is recorded.
func (r Record) HeldBy(machine string) (nodechange.Revision, bool) {
	revision, found := r.Revisions[r.Nodes[machine].Revision]
	return revision, found
}

// clone gives a copy that may be changed.
func (r Record) clone() Record {
	r.Revisions, r.Nodes, r.ExemptUntil = cloneMap(r.Revisions), cloneMap(r.Nodes), cloneMap(r.ExemptUntil)
	r.Failures, r.UsedRestarts = slices.Clone(r.Failures), slices.Clone(r.UsedRestarts)
	if r.Current != nil {
		r.Current = new(*r.Current)
	}
	if r.Restart != nil {
		r.Restart = &Restart{ID: r.Restart.ID, Pending: slices.Clone(r.Restart.Pending)}
	}
	return r
}

func cloneMap[V any](original map[string]V) map[string]V {
	copied := map[string]V{}
	maps.Copy(copied, original)
	return copied
}

func (r *Record) keep(revision nodechange.Revision) (digest string) {
	digest = revision.Digest()
	r.Revisions[digest] = revision
	return digest
}

func (r *Record) noteUpdated(machine, digest string) {
	held := r.Nodes[machine]
	held.Revision, held.Updated = digest, true
	r.Nodes[machine] = held
}

func (r *Record) noteDone(u *Update, restarted bool, now time.Time) {
	held := r.Nodes[u.Machine]
	held.Link = cmp.Or(u.Link, held.Link)
	if held.Task = cmp.Or(u.Task, held.Task); restarted {
		held.RestartedAt = now
	}
	if u.Renews {
		held.RenewedAt = now
	}
	r.Nodes[u.Machine] = held
}

// dropUnused keeps the record small.
func (r *Record) dropUnused(now time.Time) {
	used := map[string]bool{}
	for _, held := range r.Nodes {
		used[held.Revision] = true
	}
	if r.Current != nil {
		used[r.Current.Revision] = true
	}
	maps.DeleteFunc(r.Revisions, func(digest string, _ nodechange.Revision) bool { return !used[digest] })
	maps.DeleteFunc(r.ExemptUntil, func(_ string, until time.Time) bool { return !now.Before(until) })
}

type stored struct {
	Format int `json:"format"`
	Record
}

// gzip's buffers are many times the size of a record, and every reconcile reads one.
var (
	gzipWriters = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}
	gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}
)

// Marshal gives the stored form. It is gzipped, since a Secret holds 1 MiB and the record holds whole specs.
func (r Record) Marshal() ([]byte, error) {
	var packed bytes.Buffer
	writer := gzipWriters.Get().(*gzip.Writer)
	defer gzipWriters.Put(writer)
	writer.Reset(&packed)
	err := errors.Join(json.NewEncoder(writer).Encode(stored{Format: format, Record: r}), writer.Close())
	return packed.Bytes(), err
}

// Unmarshal reads the stored form. Its errors quote no content.
func Unmarshal(data []byte) (Record, error) {
	var s stored
	reader := gzipReaders.Get().(*gzip.Reader)
	defer gzipReaders.Put(reader)
	if reader.Reset(bytes.NewReader(data)) != nil || json.NewDecoder(reader).Decode(&s) != nil {
		return Record{}, errors.New("is not an update record")
	}
	if s.Format != format {
		return Record{}, fmt.Errorf("has format %d, and this release reads %d", s.Format, format)
	}
	return s.Record, nil
}

// stamp gives a time as it will be read back.
func stamp(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }
