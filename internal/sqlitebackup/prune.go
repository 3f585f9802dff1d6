package sqlitebackup

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/kthrees/cluster-api-k3s/internal/carrier/pod"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// Prune keeps the newest backups whose names start with the prefix and a hyphen, and the records of only those.
// With keep below 1 it deletes nothing, as k3s does with such a retention.
func Prune(ctx context.Context, site Site, prefix string, keep int) error {
	if keep < 1 {
		return nil
	}
	host, err := pod.New(site.Admin, site.Node)
	if err != nil {
		return err
	}
	defer host.Close()
	api := records{host.API().RESTClient()}
	// The records are read first, so that the bucket's list has the backup of each one that is still there.
	recorded, failures := api.list(ctx)
	names, err := site.Folder.Names(ctx, prefix+"-")
	if err != nil {
		return err
	}

	names = slices.DeleteFunc(names, func(name string) bool { return timeOf(name, prefix) == 0 })
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(cmp.Compare(timeOf(b, prefix), timeOf(a, prefix)), cmp.Compare(a, b))
	})
	kept := names[:min(keep, len(names))]
	for _, name := range names[len(kept):] {
		if err := site.Folder.Remove(ctx, name); err != nil {
			return err
		}
	}
	// A restore brings back the records of backups that have gone since.
	for _, record := range recorded {
		if name := record.Spec.SnapshotName; timeOf(name, prefix) != 0 && !slices.Contains(kept, name) {
			failures = errors.Join(failures, api.remove(ctx, record.Metadata.Name))
		}
	}
	return failures
}

// timeOf gives the Unix time in a backup's name. It is 0 for any name that Save does not give for the prefix.
func timeOf(name, prefix string) int64 {
	stem, isBackup := strings.CutSuffix(name, nodeplan.BackupSuffix)
	seconds, err := strconv.ParseInt(stem[strings.LastIndexByte(stem, '-')+1:], 10, 64)
	if !isBackup || err != nil || !strings.HasPrefix(name, prefix+"-") {
		return 0
	}
	return seconds
}
