package snapshots

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
)

// manualPrefix starts the names that `k3s etcd-snapshot save` gives by default.
const manualPrefix = "on-demand"

// Save has whichever server answers take a snapshot and upload it, and gives its name, which starts with the prefix.
// Such snapshots are never pruned from S3. A server keeps at most two local copies for each prefix.
// With a nil Place, the snapshot stays on that server's disk and nothing is pruned.
func (p *Place) Save(ctx context.Context, admin *rest.Config, serverPassword, prefix string) (string, error) {
	server, err := dialSupervisor(ctx, admin, serverPassword)
	if err != nil {
		return "", err
	}
	defer server.close()
	if p == nil {
		return server.saveLocally(ctx, prefix)
	}

	// Pruning goes by name, and a snapshot that someone took on the host may have no other copy.
	if prefix == manualPrefix {
		prefix += "-kthrees"
	}
	// k3s writes a local copy first, and keeps it whatever becomes of the upload or of this request. So earlier copies are pruned
	// beforehand, by a request without S3: before v1.32.8 and v1.33.4, the retention of a save would prune the bucket too.
	// The status is 500 if the server has no directory for snapshots yet.
	answer, err := server.ask(ctx, snapshotRequest{Operation: "prune", Name: []string{prefix + "-"}, Retention: 1})
	if err != nil {
		return "", err
	}
	if answer.status == http.StatusOK || answer.status == http.StatusInternalServerError {
		if answer, err = server.ask(ctx, snapshotRequest{Operation: "save", Name: []string{prefix}, S3: p.forK3s()}); err != nil {
			return "", err
		}
	}
	if answer.status != http.StatusOK {
		return "", fmt.Errorf("k3s answers with status %d: %s", answer.status, strings.TrimSuffix(p.Redact(answer.Message), "."))
	}

	// k3s answers 200 even if the save or the upload has failed, so the bucket is asked.
	stored, err := p.List(ctx)
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(stored, func(s Stored) bool { return slices.Contains(answer.Created, s.Name) }); i >= 0 {
		return stored[i].Name, nil
	}
	return "", fmt.Errorf("k3s has put no snapshot in %s; see the server's disk space and k3s's log", p.Location(""))
}

func (s *supervisor) saveLocally(ctx context.Context, prefix string) (string, error) {
	answer, err := s.ask(ctx, snapshotRequest{Operation: "save", Name: []string{prefix}})
	switch {
	case err != nil:
		return "", err
	case answer.status != http.StatusOK:
		return "", fmt.Errorf("k3s answers with status %d: %s", answer.status, strings.TrimSuffix(answer.Message, "."))
	case len(answer.Created) == 0:
		return "", errors.New("k3s has saved no snapshot; see the server's disk space and k3s's log")
	}
	return answer.Created[0], nil
}
