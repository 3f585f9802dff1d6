package operation

import (
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
)

// VersionChange is how the command line changed spec.version for a restore request. It is kept in an annotation.
type VersionChange struct {
	ID   string `json:"id"`
	From string `json:"from"`
	To   string `json:"to"`
}

// Settle reports whether the change's request is past its check. If that request never began, and nobody has set
// another version since, revertTo is the version to go back to. Otherwise a refused restore would start a rollout.
func (c VersionChange) Settle(record Record, request *Request, version string) (revertTo string, settled bool) {
	if record.IsOpen(request) && request.ID == c.ID {
		return "", false
	}
	entry := record.Restore(c.ID)
	if (entry == nil || !began(entry.RestoreRecord)) && k3sversion.Canonical(c.To) == version {
		return c.From, true
	}
	return "", true
}
