package cli

import (
	"context"
	"errors"

	"k8s.io/client-go/rest"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/bucket"
	"github.com/kthrees/cluster-api-k3s/internal/sqlitebackup"
	"github.com/kthrees/cluster-api-k3s/pkg/snapshots"
)

// saveSQLite has kthrees-node make the backup, since k3s takes snapshots only of etcd.
func (m management) saveSQLite(ctx context.Context, cluster string, controlPlane *controlplanev1.KThreesControlPlane, place *snapshots.Place, programFile string) (name string, _ error) {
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
	err = m.withPrograms(ctx, &servers[0], programFile, func(programs string) error {
		return m.withAdmin(ctx, cluster, func(admin *rest.Config) error {
			name, err = sqlitebackup.Save(ctx, sqlitebackup.Site{Admin: admin, Node: servers[0].Status.NodeRef.Name, Programs: programs, Folder: (*bucket.Folder)(place)}, "on-demand")
			return err
		})
	})
	return name, err
}
