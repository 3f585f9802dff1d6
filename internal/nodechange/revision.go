// Package nodechange says what it takes to bring a running node from one spec to another, and writes the node's plan. It is pure.
package nodechange

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
)

// Revision is all that a node is made from.
type Revision struct {
	// Version is the Machine's.
	Version string                        `json:"version,omitempty"`
	Config  bootstrapv1.KThreesConfigSpec `json:"config"`
	// Sources holds the SHA-256 of each value that Config takes from a Secret or ConfigMap. Another provider's node has none.
	Sources map[string]string `json:"sources,omitempty"`
}

// Release is the version of k3s that the node runs. It is empty for a worker that names none.
func (r Revision) Release() string { return k3sversion.Canonical(cmp.Or(r.Config.Version, r.Version)) }

// Digest tells revisions apart.
func (r Revision) Digest() string {
	encoded, _ := json.Marshal(r) // It was decoded from JSON.
	return fmt.Sprintf("%.8x", sha256.Sum256(encoded))
}

// KeepingPasswords gives the revision with the users' passwords that a node holds, since only a first boot sets those.
func (r Revision) KeepingPasswords(held Revision) Revision {
	live := map[string]bool{}
	eachSource(&r.Config, func(field string, key k3sconfig.Key) {
		live[key.String()] = live[key.String()] || !strings.HasPrefix(field, "users[")
	})
	r.Sources = maps.Clone(r.Sources)
	for key, digest := range held.Sources {
		if _, used := r.Sources[key]; used && !live[key] {
			r.Sources[key] = digest
		}
	}
	return r
}

// standInValues gives each value's digest in its place, so that two revisions can be compared without any credential.
func (r Revision) standInValues() k3sconfig.Values {
	values := k3sconfig.Values{}
	eachSource(&r.Config, func(_ string, key k3sconfig.Key) { values[key] = []byte(r.Sources[key.String()]) })
	return values
}

// changedSources names the objects whose content differs from what a node holds.
func (r Revision) changedSources(held Revision) (objects []string) {
	was := map[k3sconfig.Key]bool{}
	eachSource(&held.Config, func(_ string, key k3sconfig.Key) { was[key] = true })
	eachSource(&r.Config, func(_ string, key k3sconfig.Key) {
		if object := key.Kind + " " + key.Name; was[key] && r.Sources[key.String()] != held.Sources[key.String()] && !slices.Contains(objects, object) {
			objects = append(objects, object)
		}
	})
	return objects
}

func eachSource(config *bootstrapv1.KThreesConfigSpec, visit func(field string, key k3sconfig.Key)) {
	for _, reference := range k3sconfig.References(config, k3sconfig.JoiningServer) {
		for _, name := range slices.Concat(reference.KeySets...) {
			visit(reference.Field, k3sconfig.Key{Kind: reference.Kind, Name: reference.Name, Key: name})
		}
	}
}
