package k3sversion

import (
	"fmt"
	"math"
)

// CheckUpgrade says why a server on from cannot be succeeded by one on to.
func CheckUpgrade(from, to Version) error {
	switch {
	case Compare(to, from) < 0:
		return fmt.Errorf("a server runs %s, and k3s cannot be downgraded; use that version or a later one", from)
	case to.Major != from.Major || to.Minor > from.Minor+1:
		return fmt.Errorf("a server runs %s, and k3s cannot skip a minor version; upgrade all servers to v%d.%d first", from, from.Major, from.Minor+1)
	}
	return nil
}

// FirstSafeBeforeEtcd36 is the first v1.33 release with etcd 3.5.26.
var FirstSafeBeforeEtcd36 = Version{Major: 1, Minor: 33, Patch: 7, Revision: 3}

// MayReviveMembers reports whether an upgrade takes etcd to 3.6 from before 3.5.26,
// which can bring back members that were removed long ago.
func MayReviveMembers(from, to Version) bool {
	return to.Minor >= 34 && Compare(from, FirstSafeBeforeEtcd36) < 0
}

// firstSafeBeforeEtcd37 is the first v1.36 release with etcd 3.6.11, which every member must run before one runs 3.7.
var firstSafeBeforeEtcd37 = Version{Major: 1, Minor: 36, Patch: 2, Revision: 1}

// CheckEtcdUpgrade says why an upgrade would take etcd to its next minor version from a patch that is too old for that.
func CheckEtcdUpgrade(from, to Version) error {
	// A version without +k3sN is given the benefit of the doubt about its revision.
	if from.Revision == 0 {
		from.Revision = math.MaxInt
	}
	switch {
	case MayReviveMembers(from, to):
		return fmt.Errorf("a server runs v%d.%d.%d with etcd before 3.5.26, from which an upgrade can revive removed members and break quorum; go to %s or a later v1.33 first",
			from.Major, from.Minor, from.Patch, FirstSafeBeforeEtcd36)
	case to.Minor >= 37 && Compare(from, firstSafeBeforeEtcd37) < 0:
		return fmt.Errorf("a server runs v%d.%d.%d with etcd before 3.6.11, which etcd 3.7 needs on every member; go to %s or a later v1.36 first",
			from.Major, from.Minor, from.Patch, firstSafeBeforeEtcd37)
	}
	return nil
}
