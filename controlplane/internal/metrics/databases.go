package metrics

import (
	"maps"
	"slices"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// databases holds the exact sizes, which would cost a write at every probe if status had them.
var databases = databaseStore{byControlPlane: map[client.ObjectKey][]plan.Member{}}

type databaseStore struct {
	sync.Mutex
	byControlPlane map[client.ObjectKey][]plan.Member
}

// NoteDatabases takes a control plane's members as the last probe has found them.
func NoteDatabases(controlPlane client.ObjectKey, members []plan.Member) {
	// Two members never share a Machine, so no series is repeated.
	members = slices.DeleteFunc(slices.Clone(members), func(m plan.Member) bool { return m.Machine == "" || m.Database.Size == 0 })
	databases.Lock()
	defer databases.Unlock()
	if databases.byControlPlane[controlPlane] = members; len(members) == 0 {
		delete(databases.byControlPlane, controlPlane)
	}
}

// ForgetDatabases is for a control plane that is paused or gone. It is not probed, so its sizes must not stay on show.
func ForgetDatabases(controlPlane client.ObjectKey) { NoteDatabases(controlPlane, nil) }

func (s *databaseStore) current() map[client.ObjectKey][]plan.Member {
	s.Lock()
	defer s.Unlock()
	return maps.Clone(s.byControlPlane)
}
