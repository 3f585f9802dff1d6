package controller

import (
	"context"
	"errors"
	"strings"
	"time"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/records"
	"github.com/kthrees/cluster-api-k3s/pkg/birth"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
)

// mayPinCA gives a wait while a new token is on its way to the Secrets. It is asked before the token is read, which is then no older than its answer.
func mayPinCA(ctx context.Context, store credentials.Store, born *birth.Record) (bool, error) {
	if len(born.Procedures) == 0 {
		return true, nil
	}
	record, err := records.Procedures(ctx, store)
	switch {
	case isMissing(err):
		// Only the keyring tells of a rotation whose record is lost.
		ring, err := records.Keyring(ctx, store)
		if isMissing(err) {
			return true, nil
		}
		return len(ring.Next.Authorities) == 0, err
	case record.SwitchesToken():
		return false, &waitError{reason: bootstrapv1.WaitingForControlPlaneReason, retryAfter: 5 * time.Second,
			message: "The cluster's token is being rotated; see the control plane's OperationSucceeded condition"}
	}
	return !record.UnpinsCA(), err
}

func isMissing(err error) bool {
	unusable, ok := errors.AsType[*credentials.UnusableError](err)
	return ok && unusable.Missing
}

// unpinned takes the CA's hash out of a token, for the time in which the servers show different bundles. The rotation puts the new one in.
func unpinned(token string) string {
	if _, credential, pins := strings.Cut(token, "::"); pins && strings.HasPrefix(token, "K10") {
		return "K10::" + credential
	}
	return token
}
