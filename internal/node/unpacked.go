package node

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// pruneUnpacked deletes the programs of older releases. k3s unpacks each release into a directory of its own, and never deletes one.
// A Pod's shim keeps running from the release that started it, so that stays too.
func (n Node) pruneUnpacked() error {
	data, err := filepath.EvalSymlinks(filepath.Join(n.DataDir, "data"))
	if err != nil {
		return nil //nolint:nilerr // This k3s has unpacked nothing here.
	}
	var used []string
	processes, _ := filepath.Glob("/proc/[0-9]*/exe")
	for _, link := range append(processes, filepath.Join(data, "current"), filepath.Join(data, "previous")) {
		if target, err := os.Readlink(link); err == nil {
			used = append(used, target)
		}
	}
	entries, err := os.ReadDir(data)
	for _, entry := range entries {
		if name := entry.Name(); nodeplan.IsSHA256(name) && !slices.ContainsFunc(used, func(path string) bool { return strings.Contains(path, name) }) {
			// k3s takes a directory of that name for complete, so a half-deleted one must not keep it.
			aside := filepath.Join(data, ".kthrees-unused")
			err = errors.Join(err, durable.Remove(aside), durable.Rename(filepath.Join(data, name), aside), durable.Remove(aside))
		}
	}
	return err
}
