// Package statuspatch writes the status of an object that may have come from a cache.
//
// A conflict is returned, and the caller must then read the object live. Waiting for the newer object's event
// is not enough: an API server on kine, as k3s has by default, can leave an event out of a watch that is just starting.
package statuspatch

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// InheritedReason stands where an older provider gave a condition no reason.
const InheritedReason = "Inherited"

var validReason = regexp.MustCompile(`^[A-Za-z]([\w,:]*\w)?$`)

// Conditioned is an object with conditions.
type Conditioned interface {
	client.Object
	conditions.Setter
}

// Patch writes a status if it has changed, and leaves the stored object in after.
func Patch[T client.Object](ctx context.Context, c client.Client, before, after T) error {
	// The common case, at a small part of the cost of the patch that settles it.
	if equality.Semantic.DeepEqual(before, after) {
		return nil
	}
	if diff, err := client.MergeFrom(before).Data(after); err != nil || string(diff) == "{}" {
		return err
	}
	return client.IgnoreNotFound(c.Status().Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
}

// RepairConditions drops the retired conditions of an older provider and gives its others a valid reason,
// without which the API server refuses every write of the list. It updates obj, so the caller can go on with it.
func RepairConditions(ctx context.Context, c client.Client, obj Conditioned, retired ...string) (repaired bool, err error) {
	kept := slices.DeleteFunc(slices.Clone(obj.GetConditions()), func(c metav1.Condition) bool { return slices.Contains(retired, c.Type) })
	for i := range kept {
		// Some name their cause, as in "Waiting @ Machine/a".
		if kept[i].Reason, _, _ = strings.Cut(kept[i].Reason, " "); !validReason.MatchString(kept[i].Reason) {
			kept[i].Reason = InheritedReason
		}
	}
	if slices.Equal(kept, obj.GetConditions()) {
		return false, nil
	}
	before := obj.DeepCopyObject().(Conditioned)
	obj.SetConditions(kept)
	return true, Patch(ctx, c, before, obj)
}
