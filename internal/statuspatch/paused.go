package statuspatch

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ReportPaused sets an object's Paused condition, and writes it if it says something new. The Cluster may be nil.
// While reconciles go on, a new generation alone is left to the next write of the status.
//
// Cluster API's helper for this links go-cmp, whose use of reflection makes the linker keep every exported method of a program.
func ReportPaused(ctx context.Context, c client.Client, cluster *clusterv1.Cluster, obj Conditioned) (isPaused, wrote bool, err error) {
	var causes []string
	if cluster != nil && ptr.Deref(cluster.Spec.Paused, false) {
		causes = append(causes, "spec.paused of Cluster "+cluster.Name)
	}
	if annotations.HasPaused(obj) {
		causes = append(causes, "the annotation "+clusterv1.PausedAnnotation)
	}
	wanted := metav1.Condition{Type: clusterv1.PausedCondition, Status: metav1.ConditionFalse, Reason: clusterv1.NotPausedReason}
	if isPaused = len(causes) > 0; isPaused {
		wanted.Status, wanted.Reason, wanted.Message = metav1.ConditionTrue, clusterv1.PausedReason, "Paused by "+strings.Join(causes, " and by ")
	}
	stored := conditions.Get(obj, wanted.Type)
	if stored != nil && stored.Status == wanted.Status && stored.Reason == wanted.Reason && stored.Message == wanted.Message &&
		(!isPaused || stored.ObservedGeneration == obj.GetGeneration()) {
		conditions.Set(obj, wanted)
		return isPaused, false, nil
	}
	before := obj.DeepCopyObject().(Conditioned)
	conditions.Set(obj, wanted)
	return isPaused, true, Patch(ctx, c, before, obj)
}
