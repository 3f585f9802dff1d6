package metrics

import (
	"maps"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// databaseLife is three probes of a cluster at rest. A paused cluster is not probed, and its sizes must not stay on show.
const databaseLife = 15 * time.Minute

// databases holds the exact sizes, which would cost a write at every probe if status had them.
var databases = databaseStore{byControlPlane: map[client.ObjectKey]probedMembers{}}

type databaseStore struct {
	sync.Mutex
	byControlPlane map[client.ObjectKey]probedMembers
}

type probedMembers struct {
	members []plan.Member
	at      time.Time
}

// NoteDatabases takes a control plane's members as a probe has found them.
func NoteDatabases(controlPlane client.ObjectKey, members []plan.Member, at time.Time) {
	// Two members never share a Machine, so no series is repeated.
	members = slices.DeleteFunc(slices.Clone(members), func(m plan.Member) bool { return m.Machine == "" || m.Database.Size == 0 })
	databases.Lock()
	defer databases.Unlock()
	if databases.byControlPlane[controlPlane] = (probedMembers{members, at}); len(members) == 0 {
		delete(databases.byControlPlane, controlPlane)
	}
}

// current drops what is too old, and gives the rest.
func (s *databaseStore) current() map[client.ObjectKey]probedMembers {
	s.Lock()
	defer s.Unlock()
	maps.DeleteFunc(s.byControlPlane, func(_ client.ObjectKey, p probedMembers) bool { return time.Since(p.at) > databaseLife })
	return maps.Clone(s.byControlPlane)
}
