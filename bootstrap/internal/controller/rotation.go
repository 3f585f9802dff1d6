package controller

import (
	"context"
	"errors"
	"strings"
	"time"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/procedure"
	"github.com/kthrees/cluster-api-k3s/internal/records"
	"github.com/kthrees/cluster-api-k3s/pkg/birth"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
)

// rotationOf gives the record of a cluster's operations, or a wait while a new token is on its way to the Secrets.
// It is read before the token, which is then no older than the record says.
func rotationOf(ctx context.Context, store credentials.Store, born *birth.Record) (record procedure.Record, err error) {
	if len(born.Procedures) == 0 {
		return record, nil
	}
	record, err = records.Procedures(ctx, store)
	if unusable, ok := errors.AsType[*credentials.UnusableError](err); ok && unusable.Missing {
		return record, nil
	}
	if record.SwitchesToken() {
		return record, &waitError{reason: bootstrapv1.WaitingForControlPlaneReason, retryAfter: 5 * time.Second,
			message: "The cluster's token is being rotated; see the control plane's OperationSucceeded condition"}
	}
	return record, err
}

// unpinned takes the CA's hash out of a token, for the time in which the servers show different bundles. The rotation puts the new one in.
func unpinned(token string) string {
	if _, credential, pins := strings.Cut(token, "::"); pins && strings.HasPrefix(token, "K10") {
		return "K10::" + credential
	}
	return token
}
