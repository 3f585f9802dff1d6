package workload

import (
	"context"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

// leasesVersion changes whenever an API server renews its own Lease, which each does every ten seconds. So it shows,
// with no write of ours, whether the datastore takes writes. It is empty if the API servers keep no Leases.
// The read has no resource version, and so also goes through etcd's quorum.
func leasesVersion(ctx context.Context, core corev1client.CoreV1Interface) (string, error) {
	var leases coordinationv1.LeaseList
	err := core.RESTClient().Get().UseProtobufAsDefault().AbsPath("/apis/coordination.k8s.io/v1/namespaces/kube-system/leases").
		Param("labelSelector", "apiserver.kubernetes.io/identity=kube-apiserver").Do(ctx).Into(&leases)
	var versions []string
	for _, lease := range leases.Items {
		versions = append(versions, lease.ResourceVersion)
	}
	return strings.Join(versions, ","), err
}
