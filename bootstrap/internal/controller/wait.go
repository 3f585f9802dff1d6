package controller

import (
	"errors"
	"fmt"
	"time"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
	"github.com/kthrees/cluster-api-k3s/pkg/sources"
)

// waitError ends a reconcile with a condition. A watch resumes the work, or else retryAfter.
type waitError struct {
	reason, message string
	retryAfter      time.Duration
	// needsUser is true if the wait does not end by itself. That is worth a warning event.
	needsUser bool
}

func (e *waitError) Error() string { return e.message }

// waitFor is for a wait that is part of a normal start.
func waitFor(reason, format string, args ...any) error {
	return &waitError{reason: reason, message: fmt.Sprintf(format, args...)}
}

// waitForUser is for a wait that only the user can end.
func waitForUser(reason, format string, args ...any) *waitError {
	return &waitError{reason: reason, message: fmt.Sprintf(format, args...), needsUser: true}
}

// asWait gives nil for a success, and for a failure that a retry may mend.
func asWait(err error) *waitError {
	if credential, ok := errors.AsType[*credentials.UnusableError](err); ok {
		return waitForUser(bootstrapv1.CredentialsUnavailableReason, "%v; create it, or restore it from a backup", credential)
	}
	if source, ok := errors.AsType[*sources.UnavailableError](err); ok {
		return waitForUser(bootstrapv1.SourceUnavailableReason, "spec.%v", source)
	}
	wait, _ := errors.AsType[*waitError](err)
	return wait
}
