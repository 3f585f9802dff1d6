package simulator

import (
	"fmt"
	"slices"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/operation"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// A snapshot's name says what its check will find. A poisonous one brings the manager down.
const older, newer, damaged, poisonous = "older", "newer", "damaged", "poisonous"

var snapshotRevisions = map[string]int64{older: 100, newer: 200}

const (
	// bump is how far a check raises the revision of its copy.
	bump           = 1_000_000_000
	restoreTimeout = 900
	// reusedHost is the host name of a server in every snapshot.
	reusedHost = "rack-1"
)

// recovery is the part of the world that snapshots and restores touch.
type recovery struct {
	// request is the one in the spec, and requests are all that ever were.
	request       *operation.Request
	requests      []*operation.Request
	versionChange *operation.VersionChange
	// versionFor names the request that set spec.version, until that begins.
	versionFor string

	bucketDown, s3SecretLost bool
	// copies gives the revision of each checked copy by its checksum, and saves the version that the spec named at each save.
	copies map[string]int64
	saves  map[string]string
	// savedAt is when each save was first recorded.
	savedAt  map[string]time.Time
	attempts attempts
	// crashes counts by request how often its check has brought the manager down.
	crashes map[string]int
	// backups holds every operation record that was stored.
	backups []operation.Record

	// The requests that have begun, that a server has started from, and that have ended.
	begun, restored, ended []string
	// revision is the highest that clients have seen. formerRevision is that of the etcd before the last restore.
	revision, formerRevision int64
	// staleNodes are those that came with the snapshot.
	staleNodes []plan.Node
}

// attempts are those at one operation since it last succeeded or its inputs changed.
type attempts struct {
	operation string
	count     int
	last      time.Time
	keys      []string
}

// entry gives a request as the bootstrap controller would read it.
func (w *world) entry(id string) plan.RestoreRecord {
	if entry := w.operations.Restore(id); entry != nil && w.secrets[operationRecord].usable() {
		return entry.RestoreRecord
	}
	if entry := w.birth.Restore(id); entry != nil {
		return *entry
	}
	return plan.RestoreRecord{}
}

func (w *world) restoring() bool {
	return slices.ContainsFunc(w.begun, func(id string) bool { return w.entry(id).Phase.Runs() })
}

func (w *world) storeOperations(record operation.Record) {
	w.operations = roundTrip(record.Marshal, operation.Unmarshal)
	w.backups = append(w.backups, w.operations)
	if !w.secrets[operationRecord].exists() {
		w.generate(operationRecord)
	}
	for _, entry := range record.Restores {
		if _, noted := w.savedAt[entry.Saved]; !noted {
			w.savedAt[entry.Saved] = w.now
		}
		if entry.Phase.Runs() && !slices.Contains(w.begun, entry.ID) {
			w.begun = append(w.begun, entry.ID)
		}
		if entry.Phase.Runs() && w.versionFor == entry.ID {
			w.versionFor = ""
		}
		if !entry.Phase.Runs() && entry.Phase != plan.Checking && !slices.Contains(w.ended, entry.ID) {
			w.ended = append(w.ended, entry.ID)
		}
	}
}

// startFromSnapshot makes a new etcd, which knows no member of the old.
func (w *world) startFromSnapshot(s *server) {
	for _, old := range w.where((*server).isMember) {
		old.membership, old.removalRequested = former, false
	}
	for _, old := range w.where(func(other *server) bool { return other.membership == outside }) {
		old.hasNode = false
	}
	w.join(s, voter)
	w.elect(s)
	w.alarms, w.restored = nil, append(w.restored, s.restores)
	w.formerRevision, w.revision = w.revision, w.copies[w.entry(s.restores).SHA256]
	w.staleNodes = []plan.Node{{Name: reusedHost, Ready: true, Member: reusedHost + "-1", Machine: "gone"}, {Name: "rack-2", Member: "rack-2-1"}, {Name: "worker", Machine: "gone-worker"}}
}

// finishJob ends the background job that runs, if any does.
func (h *history) finishJob() {
	job, work := &h.job, h.work
	if !job.Running {
		return
	}
	job.Running = false
	h.serial++
	switch {
	case h.bucketDown:
		job.Failure = "the bucket does not answer"
	case work.Snapshot == poisonous:
		h.crashes[work.RestoreID]++
		h.restart()
	case work.Snapshot == damaged:
		job.Failure, job.Final = "The snapshot is damaged", true
	case work.Snapshot != "":
		job.SHA256, job.Revision = fmt.Sprint("sum-", h.serial), max(snapshotRevisions[work.Snapshot], work.RevisionFloor)+bump
		h.copies[job.SHA256], h.attempts.count = job.Revision, 0
	case !h.hasQuorum() || !h.endpointAnswers() || h.refusesUs:
		job.Failure = "no server answers"
	default:
		job.Saved = fmt.Sprint(work.SnapshotPrefix, "-", h.serial)
		h.saves[job.Saved], h.attempts.count = h.workVersion, 0
	}
	h.note("the job ends: %+v", *job)
}

func (w *world) ask(snapshot string, saveCurrent bool) *operation.Request {
	w.serial++
	w.edits++
	w.request = &operation.Request{ID: fmt.Sprint("r", w.serial), Snapshot: snapshot, TimeoutSeconds: restoreTimeout, SaveCurrent: saveCurrent}
	w.requests = append(w.requests, w.request)
	return w.request
}

// askWithVersion does what restore --version does.
func (w *world) askWithVersion(snapshot string) {
	from := w.version.String()
	w.version.Patch++
	w.versionFor = w.ask(snapshot, false).ID
	w.versionChange = &operation.VersionChange{ID: w.versionFor, From: from, To: w.version.String()}
}

// inheritRestore adds a request as v0.5.0 stored it: in the birth record alone, and without its revision.
func (w *world) inheritRestore(phase plan.RestorePhase) {
	id := w.ask(older, false).ID
	entry := plan.RestoreRecord{ID: id, Snapshot: older, Phase: phase, SHA256: "sum-" + id, TimeoutSeconds: restoreTimeout}
	w.birth.Restores, w.begun = append(w.birth.Restores, entry), append(w.begun, id)
	w.copies[entry.SHA256] = snapshotRevisions[older] + int64(len(w.birth.Restores))*bump
	if !phase.Runs() {
		w.restored, w.ended, w.revision = append(w.restored, id), append(w.ended, id), w.copies[entry.SHA256]
	}
}

func (h *history) anySnapshot() string {
	return []string{older, older, older, newer, newer, damaged, poisonous}[h.IntN(7)]
}

var restoreRequests = []change{
	{"a restore is asked for", func(h *history) { h.ask(h.anySnapshot(), true) }},
	{"a restore is asked for", func(h *history) { h.ask(h.anySnapshot(), true) }},
	{"a restore is asked for, without saveCurrent", func(h *history) { h.ask(h.anySnapshot(), false) }},
	{"a restore is asked for, with --version", func(h *history) {
		if h.versionChange == nil && h.initialized {
			h.askWithVersion(h.anySnapshot())
		}
	}},
	edit("the request is taken back", func(h *history) { h.request = nil }),
	edit("the request names another snapshot", func(h *history) {
		if h.request != nil {
			h.request.Snapshot = h.anySnapshot()
		}
	}),
	edit("Git brings an earlier request back", func(h *history) {
		if len(h.requests) > 0 {
			h.request = h.requests[h.IntN(len(h.requests))]
		}
	}),
	{"clients write", func(h *history) { h.revision += 1000 }},
}

var recordFaults = []change{
	{"the operation record is lost", func(h *history) {
		h.keepUp()
		h.secrets[operationRecord], h.operations, h.attempts, h.pending = secret{}, operation.Record{}, attempts{}, nil
	}},
	{"the operation record is damaged or mended", func(h *history) {
		h.secrets[operationRecord].damaged, h.pending = !h.secrets[operationRecord].damaged, nil
	}},
	// The birth record keeps an ID used from the time that its request has ended.
	{"an older operation record comes from a backup", func(h *history) {
		unfinished := slices.ContainsFunc(h.operations.Restores, func(r operation.Restore) bool { return !slices.Contains(h.ended, r.ID) })
		if h.keepUp(); len(h.backups) > 0 && !unfinished && h.secrets[birthRecord].usable() && h.secrets[operationRecord].usable() {
			h.operations, h.attempts, h.pending = h.backups[h.IntN(len(h.backups))], attempts{}, nil
		}
	}},
}
