// Package k3skeys knows which keys of k3s's configuration came after the oldest supported release.
package k3skeys

import (
	"maps"
	"slices"
	"strings"

	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
)

// release maps a minor version to the first of its patches that has a key. Later minors all have it, and earlier ones never do.
type release map[int]int

var (
	june2024     = release{28: 11, 29: 6, 30: 2}
	december2024 = release{29: 12, 30: 8, 31: 4}

	firstWith = map[string]release{
		"default-runtime":                   {28: 5},
		"disable-default-registry-endpoint": {28: 6, 29: 1},
		"embedded-registry":                 {28: 6, 29: 1},
		"etcd-s3-config-secret":             {28: 13, 29: 8, 30: 4},
		"nonroot-devices":                   {29: 11, 30: 7, 31: 3},
		"node-internal-dns":                 december2024,
		"node-external-dns":                 december2024,
		"etcd-s3-session-token":             {29: 14, 30: 10, 31: 6, 32: 2},
		"secrets-encryption-provider":       {30: 12, 31: 8, 32: 4},
		"etcd-s3-bucket-lookup-type":        {30: 13, 31: 9, 32: 5, 33: 1},
		"etcd-s3-retention":                 {32: 8, 33: 4},
	}

	// Servers have always had these.
	firstOnAgents = map[string]release{"bind-address": june2024, "enable-pprof": june2024}
)

// ServerLacks reports whether a server of this version ignores the key, and gives the next version that knows it.
func ServerLacks(key string, version k3sversion.Version) (first k3sversion.Version, lacks bool) {
	return firstWith[key].after(version)
}

// AgentLacks reports whether an agent of this version exits on the key, and gives the next version that knows it.
func AgentLacks(key string, version k3sversion.Version) (first k3sversion.Version, lacks bool) {
	if first, lacks := firstOnAgents[key].after(version); lacks {
		return first, true
	}
	return ServerLacks(key, version)
}

// ServesStaleBootstrapData reports whether a server of this version gives others the CAs and keys on its disk, not those in the datastore.
func ServesStaleBootstrapData(version k3sversion.Version) (first k3sversion.Version, stale bool) {
	return release{30: 11, 31: 7, 32: 3}.after(version)
}

// IgnoredInS3Secret names the keys of a user's S3 Secret that a server of this version passes over.
func IgnoredInS3Secret(data map[string][]byte, version k3sversion.Version) string {
	var ignored []string
	for _, key := range []string{"etcd-s3-bucket-lookup-type", "etcd-s3-session-token"} {
		if first, lacks := ServerLacks(key, version); lacks && len(data[key]) > 0 {
			ignored = append(ignored, key+" before "+first.String())
		}
	}
	return strings.Join(ignored, ", and ")
}

func (r release) after(version k3sversion.Version) (k3sversion.Version, bool) {
	for _, minor := range slices.Sorted(maps.Keys(r)) {
		if minor >= version.Minor {
			return k3sversion.Version{Major: 1, Minor: minor, Patch: r[minor]}, minor > version.Minor || r[minor] > version.Patch
		}
	}
	return k3sversion.Version{}, false
}
