// Package sqlitebackup saves and prunes the backups in S3 of a server that keeps its data in SQLite.
package sqlitebackup

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/rest"

	"github.com/kthrees/cluster-api-k3s/internal/bucket"
	"github.com/kthrees/cluster-api-k3s/internal/carrier"
	"github.com/kthrees/cluster-api-k3s/internal/carrier/pod"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

const saveTimeout = 30 * time.Minute

// Site is a cluster's only server, and its folder in S3.
type Site struct {
	Admin *rest.Config
	Node  string
	// Programs is the directory that holds kthrees-node, in one file for each architecture.
	Programs string
	Folder   *bucket.Folder
}

// Save has the server upload a backup, and records it in the cluster as k3s records a snapshot of etcd. It tries once.
// If only the record fails, it gives the name together with the error.
func Save(ctx context.Context, site Site, prefix string) (name string, err error) {
	ctx, cancel := context.WithTimeout(ctx, saveTimeout)
	defer cancel()
	host, err := pod.New(site.Admin, site.Node)
	if err != nil {
		return "", err
	}
	defer host.Close()

	now := time.Now()
	name = nodeplan.BackupName(prefix, site.Node, now.Unix())
	link, err := site.Folder.Target(ctx, name, saveTimeout)
	if err != nil {
		return "", err
	}
	var uploaded nodeplan.Uploaded
	err = host.Borrow(ctx, site.Programs, func(session carrier.Session) error {
		uploaded, err = session.BackUp(ctx, *link)
		return err
	})
	if err != nil {
		return "", fmt.Errorf("the backup of Node %s failed: %s", site.Node, site.Folder.Redact(err.Error()))
	}
	if err := confirm(ctx, site.Folder, name, uploaded.Size); err != nil {
		return "", err
	}
	if err := (records{host.API().RESTClient()}).add(ctx, site, name, uploaded.Size, now); err != nil {
		return name, fmt.Errorf("%s is saved, but status will not show it: %w", site.Folder.Location(name), err)
	}
	return name, nil
}

// confirm asks the bucket, since the site may reach another server under the endpoint's name.
func confirm(ctx context.Context, folder *bucket.Folder, name string, size int64) error {
	object, err := folder.Open(ctx, name)
	if errors.Is(err, bucket.ErrNotFound) {
		return fmt.Errorf("the server has uploaded %s, but the bucket does not have it; check the site's proxy, and where %s leads from there", folder.Location(name), folder.Endpoint)
	} else if err != nil {
		return err
	}
	defer object.Close()
	if object.Size != size {
		return errors.Join(fmt.Errorf("%s has arrived with %d of %d bytes; check the site's proxy", folder.Location(name), object.Size, size), folder.Remove(ctx, name))
	}
	return nil
}
