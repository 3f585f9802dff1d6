package workload

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/kthrees/cluster-api-k3s/internal/probe"
)

const snapshotsPath = "/apis/k3s.cattle.io/v1/etcdsnapshotfiles"

// listSnapshots gives the newest of k3s's records of snapshots, and the version of that list.
func listSnapshots(ctx context.Context, core corev1client.CoreV1Interface) ([]probe.Snapshot, int64, error) {
	raw, err := core.RESTClient().Get().AbsPath(snapshotsPath).Param("resourceVersion", "0").DoRaw(ctx)
	var list struct {
		Metadata struct{ ResourceVersion string }
		Items    []struct {
			Spec   struct{ SnapshotName, NodeName, Location string }
			Status struct {
				CreationTime time.Time
				ReadyToUse   bool
				Error        struct{ Message string }
			}
		}
	}
	if err == nil {
		err = json.Unmarshal(raw, &list)
	}
	if err != nil {
		return nil, 0, err
	}
	all := make([]probe.Snapshot, 0, len(list.Items))
	for _, item := range list.Items {
		if item.Status.ReadyToUse || item.Status.Error.Message != "" {
			all = append(all, probe.Snapshot{
				Name: item.Spec.SnapshotName, Location: strings.Replace(item.Spec.Location, "file://", "file://"+item.Spec.NodeName, 1),
				Time: item.Status.CreationTime, Problem: item.Status.Error.Message,
			})
		}
	}
	return probe.NewestSnapshots(all), revisionOf(list.Metadata.ResourceVersion), nil
}
