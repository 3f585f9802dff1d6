package link

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Annotation is on each Machine that may open a link. It holds an Entry, and no secret.
const Annotation = "controlplane.cluster.x-k8s.io/kthrees-link"

// Entry is what the gateway knows of a Machine.
type Entry struct {
	// Cluster is the public key of its cluster.
	Cluster string
	// ID is random. It keeps a ticket from serving a later Machine of the same name.
	ID string
	// Tags vouch for the files that the gateway serves. They are separated by commas.
	Tags string
}

// A bounded repeat for the tags would cost every node half a megabyte.
var entryPattern = regexp.MustCompile(`^([0-9a-f]{64})\.([0-9a-f]{32})\.([0-9a-f,]*)$`)

// ParseEntry gives false for a Machine without a well-formed Annotation.
func ParseEntry(text string) (Entry, bool) {
	match := entryPattern.FindStringSubmatch(text)
	if match == nil || len(match[3]) > 1000 {
		return Entry{}, false
	}
	return Entry{Cluster: match[1], ID: match[2], Tags: match[3]}, true
}

func (e Entry) String() string { return e.Cluster + "." + e.ID + "." + e.Tags }

// Files gives the SHA-256 of files that the gateway serves, by their names under FilesPath.
type Files map[string]string

// Entry vouches for these files.
func (s Seed) Entry(id string, files Files) Entry {
	key, tags := s.NodeKey(id), make([]string, 0, len(files))
	for _, name := range slices.Sorted(maps.Keys(files)) {
		tags = append(tags, key.Tag(name, files[name]))
	}
	return Entry{Cluster: s.Cluster(), ID: id, Tags: strings.Join(tags, ",")}
}
