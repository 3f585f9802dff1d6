package status

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/util/conditions"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

const linkedReason = "Linked"

func (f Facts) setLink(controlPlane *controlplanev1.KThreesControlPlane) {
	l := f.Link
	switch {
	case !l.Enabled:
		controlPlane.Status.Link = nil
		conditions.Delete(controlPlane, controlplanev1.LinkedCondition)
	case !l.Settling:
		controlPlane.Status.Link = &controlplanev1.LinkStatus{ConnectedMachines: new(count(l.Connected))}
		if !l.OfflineSince.IsZero() {
			controlPlane.Status.Link.OfflineSince = &metav1.Time{Time: l.OfflineSince}
		}
		conditions.Set(controlPlane, trueUnless(controlplanev1.LinkedCondition, linkedReason, l.Problem))
	}
}
