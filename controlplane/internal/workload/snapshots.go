package workload

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"time"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
)

// EtcdSnapshot is one attempt of k3s to save etcd, locally or to S3.
type EtcdSnapshot struct {
	Name, Location string
	Time           time.Time
	// Problem is empty for a good one.
	Problem string
}

func snapshotFiles(core corev1client.CoreV1Interface, version string) *rest.Request {
	return core.RESTClient().Get().AbsPath("/apis/k3s.cattle.io/v1/etcdsnapshotfiles").Param("resourceVersion", version)
}

// awaitSnapshotChange returns at the first event after a version of the list, or fails when the watch ends.
func awaitSnapshotChange(ctx context.Context, core corev1client.CoreV1Interface, version string) error {
	events, err := snapshotFiles(core, version).Param("watch", "true").Stream(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = events.Close() }()
	_, err = io.CopyN(io.Discard, events, 1)
	return err
}

func listSnapshots(ctx context.Context, core corev1client.CoreV1Interface) (_ []EtcdSnapshot, version string, _ error) {
	raw, err := snapshotFiles(core, "0").DoRaw(ctx)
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
		return nil, "", err
	}
	all := make([]EtcdSnapshot, 0, len(list.Items))
	for _, item := range list.Items {
		if item.Status.ReadyToUse || item.Status.Error.Message != "" {
			all = append(all, EtcdSnapshot{
				Name: item.Spec.SnapshotName, Location: strings.Replace(item.Spec.Location, "file://", "file://"+item.Spec.NodeName, 1),
				Time: item.Status.CreationTime, Problem: item.Status.Error.Message,
			})
		}
	}
	slices.SortFunc(all, func(a, b EtcdSnapshot) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Location, b.Location))
	})
	return all, list.Metadata.ResourceVersion, nil
}
