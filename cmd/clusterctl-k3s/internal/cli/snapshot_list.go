package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/snapshots"
)

// recordsTimeout is short, since snapshots are most often listed when the cluster is down.
const recordsTimeout = 10 * time.Second

type listedSnapshot struct {
	snapshots.Stored
	// machine has the snapshot on its disk. It is empty for one in S3.
	machine string
}

// storedSnapshots gives none for a cluster without S3.
func (m management) storedSnapshots(ctx context.Context, cluster string, controlPlane *controlplanev1.KThreesControlPlane) (all []listedSnapshot, _ error) {
	place, err := m.placeOf(ctx, cluster, controlPlane)
	if err != nil || place == nil {
		return nil, err
	}
	stored, err := place.List(ctx)
	for _, snapshot := range stored {
		all = append(all, listedSnapshot{Stored: snapshot})
	}
	return all, err
}

// localSnapshots goes by k3s's records in the workload cluster. Those of a server that is gone are left out.
func (m management) localSnapshots(ctx context.Context, cluster string, servers []clusterv1.Machine) (all []listedSnapshot, _ error) {
	var raw []byte
	if err := m.withAdmin(ctx, cluster, func(admin *rest.Config) error {
		core, err := corev1client.NewForConfig(admin)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, recordsTimeout)
		defer cancel()
		raw, err = core.RESTClient().Get().AbsPath("/apis/k3s.cattle.io/v1/etcdsnapshotfiles").DoRaw(ctx)
		return err
	}); err != nil {
		return nil, err
	}
	var records struct {
		Items []struct {
			Spec   struct{ SnapshotName, NodeName, Location string }
			Status struct {
				CreationTime time.Time
				Size         resource.Quantity
				ReadyToUse   bool
			}
		}
	}
	if err := json.Unmarshal(raw, &records); err != nil {
		return nil, err
	}
	for _, record := range records.Items {
		i := slices.IndexFunc(servers, func(server clusterv1.Machine) bool { return server.Status.NodeRef.Name == record.Spec.NodeName })
		if i >= 0 && record.Status.ReadyToUse && strings.HasPrefix(record.Spec.Location, "file://") {
			stored := snapshots.Stored{Name: record.Spec.SnapshotName, Size: record.Status.Size.Value(), Time: record.Status.CreationTime}
			all = append(all, listedSnapshot{Stored: stored, machine: servers[i].Name})
		}
	}
	return all, nil
}

func (m management) allSnapshots(ctx context.Context, cluster string, warnings io.Writer) ([]listedSnapshot, error) {
	controlPlane, err := m.etcdControlPlaneOf(ctx, cluster)
	if err != nil {
		return nil, err
	}
	all, err := m.storedSnapshots(ctx, cluster, controlPlane)
	if err != nil {
		return nil, err
	}
	servers, err := m.servers(ctx, controlPlane)
	if err != nil {
		return nil, err
	}
	local, err := m.localSnapshots(ctx, cluster, servers)
	if err != nil && controlPlane.Spec.KThreesConfigSpec.ServerConfig.EtcdSnapshots.S3 == nil {
		return nil, fmt.Errorf("serverConfig.etcdSnapshots.s3 is unset, and the snapshots on the servers cannot be listed: %w", err)
	} else if err != nil {
		fmt.Fprintln(warnings, "warning: the snapshots on the servers cannot be listed:", err)
	}
	all = append(all, local...)
	slices.SortFunc(all, func(a, b listedSnapshot) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Name, b.Name), cmp.Compare(a.machine, b.machine))
	})
	return all, nil
}

// findSnapshot looks on the Machine that a request names. Without one it looks in S3, and for a restore in place then on every server.
func (m management) findSnapshot(ctx context.Context, cluster string, controlPlane *controlplanev1.KThreesControlPlane, servers []clusterv1.Machine, request *controlplanev1.Restore) (listedSnapshot, error) {
	isWanted := func(snapshot listedSnapshot) bool {
		return snapshot.Name == request.Snapshot && (request.Machine == "" || snapshot.machine == request.Machine)
	}
	if request.Machine != "" {
		if _, err := findServer(servers, "machine", request.Machine); err != nil {
			return listedSnapshot{}, err
		}
		// The record only gives the time. A file that someone has just put there has none, and the node checks that it exists.
		local, _ := m.localSnapshots(ctx, cluster, servers)
		if i := slices.IndexFunc(local, isWanted); i >= 0 {
			return local[i], nil
		}
		return listedSnapshot{machine: request.Machine}, nil
	}

	all, err := m.storedSnapshots(ctx, cluster, controlPlane)
	if err != nil {
		return listedSnapshot{}, err
	}
	inPlace := ptr.Deref(request.InPlace, false)
	if inPlace && !slices.ContainsFunc(all, isWanted) {
		if all, err = m.localSnapshots(ctx, cluster, servers); err != nil {
			return listedSnapshot{}, fmt.Errorf("the snapshots on the cluster's servers cannot be listed: %w. Without the API, only a linked cluster can be restored in place: name the server with --machine", err)
		}
	}
	switch i := slices.IndexFunc(all, isWanted); {
	case i >= 0:
		return all[i], nil
	case inPlace:
		return listedSnapshot{}, fmt.Errorf("snapshot %s does not exist; clusterctl k3s snapshot list names those that do", request.Snapshot)
	}
	return listedSnapshot{}, fmt.Errorf("snapshot %s does not exist in S3 (serverConfig.etcdSnapshots.s3); clusterctl k3s snapshot list names those that do, and one on a server's disk needs --in-place", request.Snapshot)
}
