package workload

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/kthrees/cluster-api-k3s/internal/probe"
)

var snapshotFiles = schema.GroupVersionResource{Group: "k3s.cattle.io", Version: "v1", Resource: "etcdsnapshotfiles"}

// listSnapshots gives k3s's records of snapshots, and the resource version of each by its name.
func listSnapshots(ctx context.Context, core corev1client.CoreV1Interface) ([]probe.Snapshot, map[string]string, error) {
	raw, err := core.RESTClient().Get().AbsPath("/apis", snapshotFiles.Group, snapshotFiles.Version, snapshotFiles.Resource).Param("resourceVersion", "0").DoRaw(ctx)
	var list struct {
		Items []struct {
			Metadata struct{ Name, ResourceVersion string }
			Spec     struct{ SnapshotName, NodeName, Location string }
			Status   struct {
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
		return nil, nil, err
	}
	all, versions := make([]probe.Snapshot, 0, len(list.Items)), map[string]string{}
	for _, item := range list.Items {
		versions[item.Metadata.Name] = item.Metadata.ResourceVersion
		if item.Status.ReadyToUse || item.Status.Error.Message != "" {
			all = append(all, probe.Snapshot{
				Name: item.Spec.SnapshotName, Location: strings.Replace(item.Spec.Location, "file://", "file://"+item.Spec.NodeName, 1),
				Time: item.Status.CreationTime, Problem: item.Status.Error.Message,
			})
		}
	}
	slices.SortFunc(all, func(a, b probe.Snapshot) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Location, b.Location))
	})
	return all, versions, nil
}
