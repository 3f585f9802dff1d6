package controller

import (
	"context"
	"errors"
	"strings"

	"github.com/kthrees/cluster-api-k3s/internal/records"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
)

// unpinnedDuringRotation takes the CA's hash out of a token while the servers show different bundles. The rotation puts the new one in.
func unpinnedDuringRotation(ctx context.Context, store credentials.Store, token string) (string, error) {
	record, err := records.Procedures(ctx, store)
	if unusable, ok := errors.AsType[*credentials.UnusableError](err); ok && unusable.Missing {
		return token, nil
	}
	if _, credential, pins := strings.Cut(token, "::"); pins && strings.HasPrefix(token, "K10") && record.UnpinsCA() {
		return "K10::" + credential, nil
	}
	return token, err
}
