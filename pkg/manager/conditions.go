package manager

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kthrees/cluster-api-k3s/internal/statuspatch"
)

// InheritedReason stands where an older provider gave a condition no reason.
const InheritedReason = statuspatch.InheritedReason

type conditioned interface {
	client.Object
	conditions.Setter
}

// RepairConditions drops the retired conditions of an older provider and gives its others a valid reason,
// without which the API server refuses every write of the list. It leaves obj as it is, and ignores a conflict as PatchStatus does.
func RepairConditions(ctx context.Context, c client.Client, obj conditioned, retired ...string) (repaired bool, err error) {
	repaired, err = statuspatch.RepairConditions(ctx, c, obj.DeepCopyObject().(conditioned), retired...)
	return repaired, ignoreConflict(err)
}

// PatchStatus writes a status if it has changed. A conflict is no error, so it suits a caller that is sure to look again.
func PatchStatus[T client.Object](ctx context.Context, c client.Client, before, after T) error {
	return ignoreConflict(statuspatch.Patch(ctx, c, before, after))
}

func ignoreConflict(err error) error {
	if apierrors.IsConflict(err) {
		return nil
	}
	return err
}
