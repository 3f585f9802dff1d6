package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"k8s.io/client-go/rest"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/bucket"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/internal/sqlitebackup"
	"github.com/kthrees/cluster-api-k3s/pkg/snapshots"
)

// saveSQLite has kthrees-node make the backup, since k3s takes snapshots only of etcd.
func (m management) saveSQLite(ctx context.Context, controlPlane *controlplanev1.KThreesControlPlane, admin *rest.Config, place *snapshots.Place, programFile string) (string, error) {
	if place == nil {
		return "", errors.New("a backup of SQLite goes only to S3, and serverConfig.etcdSnapshots.s3 is unset; set it")
	}
	servers, err := m.servers(ctx, controlPlane)
	if err != nil {
		return "", err
	}
	if len(servers) != 1 || servers[0].Status.NodeRef.Name == "" || servers[0].Status.NodeInfo == nil {
		return "", errors.New("a backup of SQLite needs the cluster's one server, with a Node; see clusterctl k3s status")
	}
	architecture := servers[0].Status.NodeInfo.Architecture
	if _, known := nodeplan.ReleaseFiles(architecture); !known {
		return "", fmt.Errorf("the architecture of Machine %s is %q, and kthrees-node runs on amd64, arm64 and arm", servers[0].Name, architecture)
	}
	program, err := m.nodeProgram(ctx, programFile, architecture)
	if err != nil {
		return "", err
	}
	programs, err := os.MkdirTemp("", "kthrees-node-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(programs)
	if err := os.WriteFile(filepath.Join(programs, architecture), program, 0o600); err != nil {
		return "", err
	}
	site := sqlitebackup.Site{Admin: admin, Node: servers[0].Status.NodeRef.Name, Programs: programs, Folder: (*bucket.Folder)(place)}
	return sqlitebackup.Save(ctx, site, "on-demand")
}
