package pod

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kthrees/cluster-api-k3s/internal/carrier"
)

// InUse reports whether the node's Pod is there and has not ended. Other work has made it then, and will delete it.
func (h *Host) InUse(ctx context.Context) (bool, error) {
	pod, err := h.pods().Get(ctx, podName(h.node), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return false, nil
	} else if err != nil {
		return false, carrier.Explain("reading the node's Pod", err)
	}
	return pod.DeletionTimestamp.IsZero() && pod.Status.Phase != corev1.PodFailed && pod.Status.Phase != corev1.PodSucceeded, nil
}
