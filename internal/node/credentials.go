package node

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/node/cause"
	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
)

// passwordCures bounds how often one wait for health deletes cred/passwd and starts k3s again.
const passwordCures = 2

// renewsCredentials reports whether the plan's restart makes a server write credentials anew.
func (u *update) renewsCredentials() bool {
	return u.Restart && u.plan.Server && (u.plan.RotateCertificates || u.plan.setsServerPasswords())
}

// dropCredentials deletes what k3s, which is stopped, is to write anew. It can be repeated.
func (u *update) dropCredentials() error {
	if u.plan.Server && u.plan.RotateCertificates {
		if err := u.rotateServerCertificates(); err != nil {
			return err
		}
	}
	if u.plan.setsServerPasswords() {
		return u.dropPasswordFile()
	}
	return nil
}

// awaitCredentials is awaitHealth for a plan that renews credentials. It also sees to it that k3s can start with them again.
func (u *update) awaitCredentials(ctx context.Context) error {
	// After a power cut, what k3s wrote at its first start may be incomplete, or newer than the datastore.
	if u.restartedAt.IsZero() {
		if err := u.restart(u.dropCredentials); err != nil {
			return err
		}
	}
	err := u.awaitHealth(ctx, u.wantedVersion())
	if !u.plan.setsServerPasswords() {
		if err != nil {
			return err
		}
		return u.flushCredentials()
	}
	// One exit for any reason, such as a lost Lease, makes every later start fail.
	for cures := 0; err != nil && cures < passwordCures && u.failsOnPasswordFile(); cures++ {
		if err = u.restart(u.dropPasswordFile); err == nil {
			err = u.awaitHealth(ctx, u.wantedVersion())
		}
	}
	if err != nil {
		return err
	}
	return u.awaitSave(ctx)
}

func (u *update) failsOnPasswordFile() bool {
	log, _ := u.Services.Log(u.K3s.Name, u.LogPosition)
	return cause.MismatchIn(log) == cause.NewerPasswords
}

func (u *update) awaitSave(ctx context.Context) error {
	for deadline := time.Now().Add(u.timeout()); ; time.Sleep(4 * u.Pace.Interval) {
		err := u.savePasswords(ctx, u.K3s, *u.plan.Token)
		if err == nil {
			return u.dropGuard()
		}
		if time.Now().After(deadline) {
			return u.withFatalLine(fmt.Errorf("after %s, its passwords are not saved to the datastore, which the node goes on trying: %w", u.timeout(), err))
		}
	}
}

// flushCredentials puts a server's credentials on the disk, which k3s leaves to the kernel. It does not replace a certificate that is empty.
func (n Node) flushCredentials() error {
	var failures error
	for _, directory := range []string{"server/tls", "server/cred"} {
		failures = errors.Join(failures, filepath.WalkDir(filepath.Join(n.DataDir, directory), func(path string, _ fs.DirEntry, err error) error {
			if err == nil {
				err = durable.Sync(path)
			}
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			return err
		}))
	}
	return failures
}
