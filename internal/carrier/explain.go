package carrier

import (
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Explain words a failed call to a workload cluster so that it stays the same from try to try. It gives nil for nil.
func Explain(doing string, err error) error {
	if err == nil {
		return nil
	}
	if status, answered := errors.AsType[*apierrors.StatusError](err); answered {
		return fmt.Errorf("%s: %w", doing, status)
	}
	return fmt.Errorf("%s: the API server does not answer", doing)
}
