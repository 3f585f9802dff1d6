package pod

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kthrees/cluster-api-k3s/internal/carrier"
)

// Borrow lends a session for one question. It shares the Pod of an update that is under way, and leaves it to that update.
// One that begins later loses the Pod in mid-call at worst, and repeats the call as after any broken connection.
func (h *Host) Borrow(ctx context.Context, programs string, use func(carrier.Session) error) error {
	shared, err := h.inUse(ctx)
	if err != nil {
		return err
	}
	if !shared {
		defer func() {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
			defer cancel()
			_ = h.Leave(ctx) // A Pod that cannot be deleted ends by itself.
		}()
	}
	return use(carrier.Session{Host: carrier.ByShell(h), API: h.api, Node: h.node, Programs: programs, Report: func(string, string) {}})
}

// inUse reports whether the node's Pod is there and has not ended. Other work has made it then, and will delete it.
func (h *Host) inUse(ctx context.Context) (bool, error) {
	pod, err := h.pods().Get(ctx, podName(h.node), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return false, nil
	} else if err != nil {
		return false, carrier.Explain("reading the node's Pod", err)
	}
	return pod.DeletionTimestamp.IsZero() && pod.Status.Phase != corev1.PodFailed && pod.Status.Phase != corev1.PodSucceeded, nil
}
