package node

import (
	"fmt"
	"path/filepath"

	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
)

// Both drop-ins are named to be read last.
const (
	holdPath = configPath + ".d/zzz-kthrees-hold.yaml"
	joinPath = configPath + ".d/zzz-kthrees-join.yaml"
)

// holdSettings are a pair that k3s refuses before it opens its data. So they hold it under any service manager and across a boot,
// leave a running k3s alone, and yield to the command line of our own reset.
const holdSettings = `# kthrees-node is working on etcd's data, and removes this file when k3s may start again.
# Until then k3s exits with "invalid flag use". Started now, it could found an empty cluster.
cluster-reset: false
cluster-reset-restore-path: "held-by-kthrees-node"
`

const joinSettings = `# kthrees-node has this server join another, and removes this file once it has.
# Without it, a k3s that has no data could found an empty cluster.
cluster-init: false
server: %q
`

// hold keeps k3s from starting.
func (u *update) hold() error {
	if durable.Exists(u.onHost(holdPath)) {
		return nil
	}
	if err := u.writeDropIn(holdPath, holdSettings); err != nil {
		return err
	}
	u.Log.Printf("held %s", u.K3s.Name)
	return nil
}

func (u *update) release() error {
	if !durable.Exists(u.onHost(holdPath)) {
		return nil
	}
	if err := durable.Remove(u.onHost(holdPath)); err != nil {
		return err
	}
	u.Log.Printf("released %s", u.K3s.Name)
	return nil
}

// halt holds k3s and stops it.
func (u *update) halt() error {
	if err := u.hold(); err != nil {
		return err
	}
	u.Restart, u.Result.Restarted = true, true
	if err := u.Services.Stop(u.K3s.Name); err != nil {
		return err
	}
	u.Log.Printf("stopped %s", u.K3s.Name)
	return nil
}

// releaseAndStart fails only while k3s is still held. A failed start shows in the wait for health.
func (u *update) releaseAndStart() error {
	// After a boot, the service manager has been trying to start the held k3s. Those exits must not count against it.
	if err := u.restart(u.release); err != nil {
		u.Log.Print(err)
	}
	return u.release()
}

func (u *update) directJoin(url string) error {
	return u.writeDropIn(joinPath, fmt.Sprintf(joinSettings, url))
}

func (u *update) writeDropIn(path, settings string) error {
	return u.withReserve(func() error {
		if err := durable.Mkdir(filepath.Dir(u.onHost(path)), 0o755); err != nil {
			return err
		}
		return durable.Replace(u.onHost(path), []byte(settings), 0o644)
	})
}

// checkHold refuses a k3s that the hold would not reach.
func (s server) checkHold() error {
	for _, path := range append(s.invocation.Flag("config"), s.invocation.Variables["K3S_CONFIG_FILE"]) {
		if path != "" && filepath.Clean(path) != configPath {
			return refuse("the service %s reads its settings from %s, so it could not be kept from starting; move them to %s", s.k3s.Name, path, configPath)
		}
	}
	// Some releases read no drop-in without the file itself.
	if !durable.Exists(s.onHost(configPath)) {
		return refuse("%s does not exist, so k3s could not be kept from starting; create it, even if empty", configPath)
	}
	return checkDemands([]demand{{"a drop-in of k3s", filepath.Dir(s.onHost(holdPath)), 0}}, 0)
}
