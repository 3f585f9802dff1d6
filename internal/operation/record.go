// Package operation is the durable record of work that outlasts a reconcile and a restart, and its next step. It is pure.
package operation

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// format rises only when an older release would misread a record. Fields may be added without it.
const format = 1

// Record holds a cluster's operations. It is kept in a Secret of its own, and its methods never change it.
type Record struct {
	// Restores holds every restore request that was ever seen, oldest first.
	Restores []Restore `json:"restores,omitempty"`
	// UpgradeSnapshot is the snapshot before the upgrade in the spec, or nil.
	UpgradeSnapshot *UpgradeSnapshot `json:"upgradeSnapshot,omitempty"`
}

// Restore is a restore request and its progress.
type Restore struct {
	plan.RestoreRecord
	// CheckedFor is the spec.version that the snapshot was found to fit.
	CheckedFor string    `json:"checkedFor,omitempty"`
	SavedAt    time.Time `json:"savedAt,omitzero"`
	// BlockedSince is when an obstacle was first met that has not been got past since.
	BlockedSince time.Time `json:"blockedSince,omitzero"`
	Attempts     Attempts  `json:"attempts,omitzero"`
}

func (r Restore) ended() bool { return r.Phase != plan.Checking && !r.Phase.Runs() }

// began reports whether the request got past its check, so that servers may have been deleted for it.
// The birth record's entry for a request that has not ended is Failed too, but has no checksum.
func began(entry plan.RestoreRecord) bool {
	return entry.Phase.Runs() || entry.Phase == plan.Succeeded || (entry.Phase == plan.Failed && entry.SHA256 != "")
}

type stored struct {
	Format int `json:"format"`
	Record
}

// Marshal gives the stored form.
func (r Record) Marshal() ([]byte, error) {
	return json.Marshal(stored{Format: format, Record: r})
}

// Unmarshal reads the stored form.
func Unmarshal(data []byte) (Record, error) {
	var s stored
	if err := json.Unmarshal(data, &s); err != nil {
		return Record{}, fmt.Errorf("is not an operation record: %w", err)
	}
	if s.Format != format {
		return Record{}, fmt.Errorf("has format %d, and this release reads %d", s.Format, format)
	}
	return s.Record, nil
}

// Including adds the requests that the birth record lists. That is the only record of what v0.5.0 stored,
// and it keeps every ID used should this record be lost, or be older.
func (r Record) Including(used []plan.RestoreRecord) Record {
	merged := Record{UpgradeSnapshot: r.UpgradeSnapshot}
	for _, entry := range used {
		// If the birth record knows how a request ended and this record does not, this record is from an older backup.
		unfinished := entry.Phase.Runs() || (entry.Phase == plan.Failed && !began(entry))
		if own := r.Restore(entry.ID); own != nil && (own.ended() || unfinished) {
			merged.Restores = append(merged.Restores, *own)
		} else {
			merged.Restores = append(merged.Restores, Restore{RestoreRecord: entry})
		}
	}
	for _, own := range r.Restores {
		if merged.Restore(own.ID) == nil {
			merged.Restores = append(merged.Restores, own)
		}
	}
	return merged
}

// Used gives the requests as the birth record should list them, given those that it lists now.
// One that has not ended stands there as Failed, so that it is not begun again if this record is lost.
func (r Record) Used(listed []plan.RestoreRecord) (used []plan.RestoreRecord) {
	for _, entry := range r.Restores {
		switch {
		// A restore that v0.5.0 began stays as it is until its next step, which moves it to this record.
		case entry.ended(), slices.Contains(listed, entry.RestoreRecord):
			used = append(used, entry.RestoreRecord)
		default:
			used = append(used, plan.RestoreRecord{ID: entry.ID, Snapshot: entry.Snapshot, Revision: entry.Revision, Phase: plan.Failed,
				Message: "Its progress was lost with the operation record. To try again, give the request a new id"})
		}
	}
	return used
}

// Restore gives the entry of a request, or nil.
func (r Record) Restore(id string) *Restore {
	return r.find(func(entry Restore) bool { return entry.ID == id })
}

// Running gives the restore that has begun and not ended, or nil.
func (r Record) Running() *Restore {
	return r.find(func(entry Restore) bool { return entry.Phase.Runs() })
}

func (r Record) find(match func(Restore) bool) *Restore {
	if i := slices.IndexFunc(r.Restores, match); i >= 0 {
		return new(r.Restores[i])
	}
	return nil
}

func (r Record) withRestore(entry Restore) Record {
	r.Restores = slices.Clone(r.Restores)
	if i := slices.IndexFunc(r.Restores, func(other Restore) bool { return other.ID == entry.ID }); i >= 0 {
		r.Restores[i] = entry
	} else {
		r.Restores = append(r.Restores, entry)
	}
	return r
}

// WithPhase gives the record after a step of the plan. A restore that begins ends any other.
func (r Record) WithPhase(entry plan.RestoreRecord) Record {
	var entries []plan.RestoreRecord
	for _, other := range r.Restores {
		entries = append(entries, other.RestoreRecord)
	}
	for i, after := range plan.Recorded(entries, entry) {
		if i >= len(entries) || after != entries[i] {
			r = r.withRestore(Restore{RestoreRecord: after})
		}
	}
	return r
}

// EndedSince names the restores that have ended since an earlier record, and may have left a checked copy in the bucket.
func (r Record) EndedSince(earlier Record) (ids []string) {
	for _, entry := range r.Restores {
		if was := earlier.Restore(entry.ID); entry.ended() && was != nil && !was.ended() {
			ids = append(ids, entry.ID)
		}
	}
	return ids
}

// RevisionFloor is the highest revision with which any restore may have started the cluster.
func (r Record) RevisionFloor() (floor int64) {
	// v0.5.0 recorded no revision. It raised that of the nth request's snapshot by n billion.
	const billion = 1_000_000_000
	unrecorded := int64(billion)
	for i, entry := range r.Restores {
		if entry.Revision == 0 && entry.SHA256 != "" {
			unrecorded += int64(i+1) * billion
			floor = max(floor, unrecorded)
		}
		floor = max(floor, entry.Revision)
	}
	return floor
}
