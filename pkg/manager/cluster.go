package manager

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

// ClusterIndex finds cached objects by their cluster-name label, without a scan of the namespace.
const ClusterIndex = "cluster"

// IndexByCluster adds ClusterIndex for a kind.
func IndexByCluster(ctx context.Context, mgr ctrl.Manager, kind client.Object) error {
	return mgr.GetFieldIndexer().IndexField(ctx, kind, ClusterIndex, func(obj client.Object) []string {
		return []string{obj.GetLabels()[clusterv1.ClusterNameLabel]}
	})
}

// ControlPlaneName gives the name of a Cluster's KThreesControlPlane, or "" if it has another kind or none.
func ControlPlaneName(cluster *clusterv1.Cluster) string {
	if ref := cluster.Spec.ControlPlaneRef; ref.APIGroup == controlplanev1.GroupVersion.Group && ref.Kind == "KThreesControlPlane" {
		return ref.Name
	}
	return ""
}

// Requests gives a request for each cached object that an index finds.
func Requests(ctx context.Context, cache client.Reader, list client.ObjectList, namespace, index, value string) []ctrl.Request {
	var requests []ctrl.Request
	err := cache.List(ctx, list, client.InNamespace(namespace), client.MatchingFields{index: value}, client.UnsafeDisableDeepCopy)
	if err == nil {
		err = meta.EachListItem(list, func(item runtime.Object) error {
			if obj, ok := item.(client.Object); ok {
				requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(obj)})
			}
			return nil
		})
	}
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot find the objects that an event concerns", "index", index)
	}
	return requests
}
