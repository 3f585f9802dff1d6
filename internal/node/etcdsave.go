package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// savedSnapshots is how many of those that are taken before a restore a server keeps.
const savedSnapshots = 2

func (s server) snapshotDirectory() string {
	if directory := s.value("etcd-snapshot-dir"); directory != "" {
		return s.onHost(directory)
	}
	return filepath.Join(s.datastore("").Live, "snapshots")
}

// snapshots gives the names of the complete ones with a prefix, or of all, oldest first.
func (s server) snapshots(prefix string) (names []string) {
	entries, _ := os.ReadDir(s.snapshotDirectory())
	times := map[string]int64{}
	for _, entry := range entries {
		name := entry.Name()
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && (prefix == "" || strings.HasPrefix(name, prefix+"-")) && !strings.HasSuffix(name, ".part") {
			names, times[name] = append(names, name), info.ModTime().UnixNano()
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(times[a], times[b]) })
	return names
}

func (u *update) saveSnapshot(ctx context.Context) (phase, error) {
	restore := u.plan.Datastore.Restore
	s, err := u.server(ctx, u.K3s)
	if err == nil && restore.SQLite {
		u.Result.Saved, err = u.saveBackup(ctx, s, restore.SaveAs)
	} else if err == nil {
		u.Result.Saved, err = u.takeSnapshot(ctx, s, restore.SaveAs)
	}
	if err != nil {
		u.conclude(nodeplan.Undone, fmt.Errorf("no snapshot could be taken before the restore, so nothing was changed: %w", err))
		return ending, nil
	}
	u.Log.Print("saved a snapshot")
	// The other servers may have stopped waiting meanwhile, and joined again.
	if !restore.SQLite {
		members, err := s.awaitMembers(ctx, u.timeout())
		if len(members) > 1 {
			err = errors.New("others have joined")
		}
		if err != nil {
			u.conclude(nodeplan.Undone, fmt.Errorf("after the snapshot, this server is not known to be etcd's only member, so nothing was changed: %w", err))
			return ending, nil
		}
	}

	earlier := slices.DeleteFunc(s.snapshots(restore.SaveAs), func(name string) bool { return name == u.Result.Saved })
	for _, name := range earlier[:max(0, len(earlier)+1-savedSnapshots)] {
		// A restore that fails may be asked for again.
		if name == restore.Snapshot {
			continue
		}
		if err := errors.Join(durable.Remove(filepath.Join(s.snapshotDirectory(), name)), durable.Remove(filepath.Join(s.snapshotDirectory(), "../.metadata", name))); err != nil {
			u.Log.Print(err)
		}
	}
	return settingAside, nil
}

// takeSnapshot goes by the file, since the command fails if only the upload does.
func (u *update) takeSnapshot(ctx context.Context, s server, prefix string) (string, error) {
	if _, err := s.awaitMembers(ctx, u.timeout()); err != nil {
		return "", fmt.Errorf("etcd does not answer: %w", err)
	}
	arguments := []string{"etcd-snapshot", "save", "--name=" + prefix, "--data-dir=" + s.DataDir, "--log="}
	if s.value("etcd-snapshot-dir") != "" {
		arguments = append(arguments, "--etcd-snapshot-dir="+s.snapshotDirectory())
	}
	// Early releases of v1.28 lack this flag.
	if url := s.local().URL; url != usualLocalURL {
		arguments = append(arguments, "--etcd-server="+url)
	}
	var failure error
	// k3s saves nothing at all if it cannot reach the bucket.
	for _, more := range [][]string{nil, {"--etcd-s3=false"}} {
		before := s.snapshots(prefix)
		output, err := s.run(ctx, u.timeoutFor(s.datastore("").Size()), slices.Concat(arguments, more)...)
		// While k3s compresses a snapshot there are two files.
		if added := slices.DeleteFunc(s.snapshots(prefix), func(name string) bool { return slices.Contains(before, name) }); len(added) == 1 {
			return added[0], errors.Join(durable.Sync(filepath.Join(s.snapshotDirectory(), added[0])), durable.Sync(s.snapshotDirectory()))
		}
		failure = u.explain(s, cmp.Or(err, fmt.Errorf("no new file is in %s", s.snapshotDirectory())), output)
	}
	return "", failure
}
