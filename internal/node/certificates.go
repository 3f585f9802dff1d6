package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/node/cause"
	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan/merge"
)

const (
	rotationTimeout = 5 * time.Minute
	// nodeIdentity is the certificate by which a worker is known to the servers.
	nodeIdentity = "client-kubelet"
)

var (
	workerCertificates = []string{nodeIdentity, "serving-kubelet", "client-kube-proxy", "client-k3s-controller"}
	certificateBackup  = regexp.MustCompile(`^tls-\d+$`)
)

// surveyCertificates removes a worker's certificates as files of the plan, so that an undo brings them back if the servers issue no new ones.
// k3s certificate rotate would do no more than that, and fails on a worker in releases before April 2024.
func (n Node) surveyCertificates(plan stagedPlan, w *work) error {
	if !plan.RotateCertificates {
		return nil
	}
	w.restart = true
	if plan.Server {
		return nil
	}
	// A bootstrap token expires, and the certificate is then the worker's only way in. The restart renews it, with the same key.
	token, _ := n.heldToken(w.k3s, tokenKey)
	hasPassword := token != "" && !merge.IsBootstrapToken(token)
	for _, name := range workerCertificates {
		if name == nodeIdentity && !hasPassword {
			continue
		}
		// The key goes first, so that a boot in between issues no certificate for it.
		for _, extension := range []string{".key", ".crt"} {
			file, err := inspect(filepath.Join(n.DataDir, "agent", name+extension))
			if err != nil {
				return err
			}
			if file.exists {
				w.changes = append(w.changes, change{field: "the node's certificates", target: file.target, remove: true, secret: true})
			}
		}
	}
	return nil
}

// rotateServerCertificates leaves the list of files to k3s, since it differs between releases. A server issues whichever are missing when it starts.
func (u *update) rotateServerCertificates() error {
	ctx, cancel := context.WithTimeout(context.Background(), rotationTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, u.K3s.Binary, "certificate", "rotate", "--data-dir", u.DataDir)
	command.Args[0], command.WaitDelay = "k3s", time.Second
	command.Env = append(os.Environ(), "K3S_DATA_DIR="+u.DataDir)
	output, err := command.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("k3s certificate rotate failed with %w: %s", err, cause.Redact(cmp.Or(cause.FatalLine(string(output)), string(output)), u.secrets(), fatalLineLength))
	} else {
		u.Log.Print("removed the certificates")
	}
	return errors.Join(err, u.removeCertificateBackups())
}

// certificateBackups lists the copies of server/tls, CA keys included, that k3s leaves at each rotation and reset.
func (n Node) certificateBackups() (names []string) {
	entries, _ := os.ReadDir(filepath.Join(n.DataDir, "server"))
	for _, entry := range entries {
		if certificateBackup.MatchString(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// removeCertificateBackups spares those that the host had before the plan.
func (u *update) removeCertificateBackups() (failures error) {
	for _, name := range u.certificateBackups() {
		if !slices.Contains(u.EarlierBackups, name) {
			failures = errors.Join(failures, durable.Remove(filepath.Join(u.DataDir, "server", name)))
		}
	}
	return failures
}
