package probe

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"
)

// Snapshot is one attempt of k3s to save etcd, locally or to S3.
type Snapshot struct {
	Name, Location string
	Time           time.Time
	// Problem is empty for a good one.
	Problem string
}

// NewestSnapshots keeps, oldest first, the last good and the last failed one of each folder and each first word of a name.
// No decision needs an older one, and a fleet's would take much memory.
func NewestSnapshots(all []Snapshot) []Snapshot {
	type series struct {
		folder, prefix string
		failed         bool
	}
	seen, newest := map[series]bool{}, []Snapshot{}
	for _, snapshot := range slices.Backward(slices.SortedFunc(slices.Values(all), func(a, b Snapshot) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Location, b.Location))
	})) {
		prefix, _, _ := strings.Cut(snapshot.Name, "-")
		if key := (series{path.Dir(snapshot.Location), prefix, snapshot.Problem != ""}); !seen[key] {
			seen[key], newest = true, slices.Insert(newest, 0, snapshot)
		}
	}
	return newest
}
