package service

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// leaveCgroups moves this process to the top of each of the host's cgroup hierarchies.
func leaveCgroups(root string) error {
	mounts, err := os.ReadFile(filepath.Join(root, "proc/self/mounts"))
	if err != nil {
		return err
	}
	for line := range strings.Lines(string(mounts)) {
		var source, path, kind, options string
		_, _ = fmt.Sscan(line, &source, &path, &kind, &options)
		if (kind != "cgroup" && kind != "cgroup2") || !strings.HasPrefix(path, "/sys/fs/cgroup") || !strings.HasPrefix(options, "rw") {
			continue
		}
		top := filepath.Join(root, path)
		// With version 2, the top takes no process on a host that is itself a container.
		if joinCgroup(top) != nil {
			if err := joinCgroup(filepath.Join(top, updaterName)); err != nil {
				return fmt.Errorf("leaving the Pod's cgroup: %w", err)
			}
		}
	}
	return nil
}

func joinCgroup(path string) error {
	if err := os.MkdirAll(path, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(path, "cgroup.procs"), []byte(strconv.Itoa(os.Getpid())), 0o644)
}
