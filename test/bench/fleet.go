package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/test/internal/testbed"
)

const (
	// One namespace holds the whole fleet, which is the harder case for the API server.
	namespace      = metav1.NamespaceDefault
	version        = "v1.35.1+k3s1"
	servers        = 3
	infrastructure = "infrastructure.cluster.x-k8s.io"
)

// fleet is the simulated clusters, and their objects in the management cluster.
type fleet struct {
	// client reads from a cache.
	client client.Client
	live   client.Client
	sites  []*site
	byName map[string]*site
	// requests counts those to all sites, their etcd included.
	requests atomic.Int64
}

func startFleet(ctx context.Context, bed *testbed.Bed, size int) (*fleet, error) {
	f := &fleet{live: bed.Client, byName: map[string]*site{}}
	etcd := serveEtcd(ctx, &f.requests)
	for i := range size {
		s := &site{fleet: f, name: fmt.Sprintf("site-%04d", i), etcd: etcd, userData: make(chan string, 1)}
		if err := s.listen(ctx); err != nil {
			return nil, err
		}
		f.sites, f.byName[s.name] = append(f.sites, s), s
	}
	go f.reportNodes(ctx)
	return f, f.startCore(ctx, bed.Config)
}

// reportNodes updates each Node every five minutes, as a kubelet does.
func (f *fleet) reportNodes(ctx context.Context) {
	for i := 0; sleep(ctx, 5*time.Minute/time.Duration(servers*len(f.sites))) == nil; i++ {
		f.sites[i%len(f.sites)].report(i / len(f.sites) % servers)
	}
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: namespace, Name: name} }

func mergePatch(format string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
}

func infrastructureObject(kind, name string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": infrastructure + "/v1", "kind": kind, "metadata": map[string]any{"namespace": namespace, "name": name},
		"spec": map[string]any{"template": map[string]any{"spec": map[string]any{"size": "small"}}},
	}}
}

// create makes every cluster's objects at once, owned as Cluster API would leave them.
func (f *fleet) create(ctx context.Context) error {
	var all errgroup.Group
	all.SetLimit(8)
	for _, s := range f.sites {
		all.Go(func() error {
			cluster := &clusterv1.Cluster{ObjectMeta: named(s.name), Spec: clusterv1.ClusterSpec{
				ControlPlaneEndpoint: clusterv1.APIEndpoint{Host: "127.0.0.1", Port: int32(s.port)},
				ControlPlaneRef:      clusterv1.ContractVersionedObjectReference{APIGroup: controlplanev1.GroupVersion.Group, Kind: "KThreesControlPlane", Name: s.name},
			}}
			if err := errors.Join(f.live.Create(ctx, infrastructureObject("TestMachineTemplate", s.name)), f.live.Create(ctx, cluster),
				f.live.Status().Patch(ctx, cluster, mergePatch(`{"status": {"initialization": {"infrastructureProvisioned": true}}}`))); err != nil {
				return err
			}
			controlPlane := &controlplanev1.KThreesControlPlane{ObjectMeta: named(s.name), Spec: controlplanev1.KThreesControlPlaneSpec{Version: version, Replicas: new(int32(servers))}}
			controlPlane.Labels = map[string]string{clusterv1.ClusterNameLabel: s.name}
			controlPlane.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(cluster, clusterv1.GroupVersion.WithKind("Cluster"))}
			controlPlane.Spec.MachineTemplate.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{APIGroup: infrastructure, Kind: "TestMachineTemplate", Name: s.name}
			return f.live.Create(ctx, controlPlane)
		})
	}
	return all.Wait()
}

func isAvailable(c *controlplanev1.KThreesControlPlane) bool {
	return conditions.IsTrue(c, clusterv1.AvailableCondition)
}

func isSettled(c *controlplanev1.KThreesControlPlane) bool {
	return isAvailable(c) && conditions.IsTrue(c, controlplanev1.SettledCondition) && c.Status.ObservedGeneration == c.Generation &&
		ptr.Deref(c.Status.AvailableReplicas, 0) == servers
}

func (f *fleet) count(ctx context.Context, counts func(*controlplanev1.KThreesControlPlane) bool) (n int) {
	var list controlplanev1.KThreesControlPlaneList
	if err := f.client.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		log.Print(err)
	}
	for i := range list.Items {
		if counts(&list.Items[i]) {
			n++
		}
	}
	return n
}

// timeScaleUp edits a cluster's replicas, waits for its new Machine's user data, and takes it all back.
// Another cluster is touched just before, so that its reconcile is ahead in the queue.
func (f *fleet) timeScaleUp(ctx context.Context, s, other *site) (time.Duration, error) {
	controlPlane := &controlplanev1.KThreesControlPlane{ObjectMeta: named(s.name)}
	if err := f.live.Patch(ctx, &controlplanev1.KThreesControlPlane{ObjectMeta: named(other.name)},
		mergePatch(`{"metadata": {"annotations": {"touched": %q}}}`, time.Now().String())); err != nil {
		return 0, err
	}
	began := time.Now()
	if err := f.live.Patch(ctx, controlPlane, mergePatch(`{"spec": {"replicas": %d}}`, servers+2)); err != nil {
		return 0, err
	}
	var name string
	select {
	case name = <-s.userData:
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	took := time.Since(began)
	if err := f.live.Patch(ctx, controlPlane, mergePatch(`{"spec": {"replicas": %d}}`, servers)); err != nil {
		return 0, err
	}
	for _, obj := range []client.Object{
		&clusterv1.Machine{ObjectMeta: named(name)}, &bootstrapv1.KThreesConfig{ObjectMeta: named(name)}, &corev1.Secret{ObjectMeta: named(name)}, infrastructureObject("TestMachine", name),
	} {
		if err := client.IgnoreNotFound(f.live.Delete(ctx, obj)); err != nil {
			return 0, err
		}
	}
	return took, until(ctx, func() bool {
		var now controlplanev1.KThreesControlPlane
		return f.client.Get(ctx, client.ObjectKeyFromObject(controlPlane), &now) == nil && now.Generation == controlPlane.Generation && isSettled(&now)
	})
}
