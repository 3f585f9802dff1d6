package workload

import (
	"context"
	"fmt"
	"slices"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/ptr"
)

// electionLeases are held by one of k3s's servers at a time. The first two last 45 seconds, and no Node is let go without their holders.
var electionLeases = []string{"k3s", "k3s-etcd", "kube-controller-manager", "kube-scheduler", "k3s-cloud-controller-manager"}

// ReleaseLeases gives up those that a host of one of these names holds, as a leader does when it stops. Another server then takes over at once.
func (t Target) ReleaseLeases(ctx context.Context, hostNames []string) error {
	if _, err := askAPIServer(ctx, t, func(ctx context.Context, core corev1client.CoreV1Interface) (none struct{}, _ error) {
		var leases coordinationv1.LeaseList
		if err := core.RESTClient().Get().UseProtobufAsDefault().AbsPath(leasesPath).Do(ctx).Into(&leases); err != nil {
			return none, err
		}
		for _, lease := range leases.Items {
			// Kubernetes' own components add a UUID to the host's name.
			holder, _, _ := strings.Cut(ptr.Deref(lease.Spec.HolderIdentity, ""), "_")
			if !slices.Contains(electionLeases, lease.Name) || !slices.Contains(hostNames, holder) {
				continue
			}
			// The version leaves a Lease alone that has been renewed or taken since.
			patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"spec":{"holderIdentity":"","leaseDurationSeconds":1}}`, lease.ResourceVersion)
			if err := core.RESTClient().Patch(types.MergePatchType).AbsPath(leasesPath, lease.Name).Body(patch).Do(ctx).Error(); err != nil && !apierrors.IsConflict(err) {
				return none, err
			}
		}
		return none, nil
	}); err != nil {
		return fmt.Errorf("releasing a removed server's Leases at the endpoint: %s", cause(err))
	}
	return nil
}
