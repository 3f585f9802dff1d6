package carrier

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// cordonAnnotation is on a Node that we have cordoned. One that someone else had cordoned stays so.
const cordonAnnotation = "controlplane.cluster.x-k8s.io/kthrees-cordoned"

// editNode writes only if the edit changes something.
func (s Session) editNode(ctx context.Context, edit func(*corev1.Node)) error {
	if s.API == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node, err := s.API.Nodes().Get(ctx, s.Node, metav1.GetOptions{})
		if err != nil {
			return err
		}
		edited := node.DeepCopy()
		if edit(edited); !equality.Semantic.DeepEqual(node, edited) {
			_, err = s.API.Nodes().Update(ctx, edited, metav1.UpdateOptions{})
		}
		return err
	})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return Explain("changing Node "+s.Node, err)
}

func (s Session) cordon(ctx context.Context) error {
	return s.editNode(ctx, func(node *corev1.Node) {
		if !node.Spec.Unschedulable {
			node.Spec.Unschedulable = true
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, cordonAnnotation, "true")
		}
	})
}

func (s Session) uncordon(ctx context.Context) error {
	return s.finishNode(ctx, nodeplan.ListChange{}, nodeplan.ListChange{})
}

// finishNode uncordons the Node, and gives it what a kubelet sets only when it registers.
func (s Session) finishNode(ctx context.Context, labels, taints nodeplan.ListChange) error {
	return s.editNode(ctx, func(node *corev1.Node) {
		if metav1.HasAnnotation(node.ObjectMeta, cordonAnnotation) {
			node.Spec.Unschedulable = false
			delete(node.Annotations, cordonAnnotation)
		}
		for _, label := range splitItems(labels.Removed) {
			key, _, _ := strings.Cut(label, "=")
			delete(node.Labels, key)
		}
		for _, label := range splitItems(labels.Added) {
			key, value, _ := strings.Cut(label, "=")
			metav1.SetMetaDataLabel(&node.ObjectMeta, key, value)
		}
		for _, text := range splitItems(slices.Concat(taints.Removed, taints.Added)) {
			taint := parseTaint(text)
			node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(other corev1.Taint) bool { return other.MatchTaint(&taint) })
		}
		for _, text := range splitItems(taints.Added) {
			node.Spec.Taints = append(node.Spec.Taints, parseTaint(text))
		}
	})
}

// splitItems splits at commas, as the kubelet does.
func splitItems(items []string) []string {
	return strings.FieldsFunc(strings.Join(items, ","), func(r rune) bool { return r == ',' || r == ' ' })
}

func parseTaint(text string) corev1.Taint {
	text, effect, _ := strings.Cut(text, ":")
	key, value, _ := strings.Cut(text, "=")
	return corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)}
}
