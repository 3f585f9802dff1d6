package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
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
	namespace            = metav1.NamespaceDefault
	version, nextVersion = "v1.35.1+k3s1", "v1.35.2+k3s1"
	servers, workers     = 3, 3
	infrastructure       = "infrastructure.cluster.x-k8s.io"
	// The sites' ports lie below those that the kernel hands out, or they would take the ones chosen for the managers.
	firstPort        = 20000
	bucket, s3Secret = "snapshots", "s3"
)

// fleet is the simulated clusters, and their objects in the management cluster.
type fleet struct {
	// running ends with the benchmark.
	running context.Context
	// client reads from a cache.
	client  client.Client
	live    client.Client
	gateway *gateway
	sites   []*site
	byName  map[string]*site
	// etcd and controls take the connections to every member, and to every linked host.
	etcd, controls pipeListener
	// requests counts those to all sites, their etcd included, and links those that are up.
	requests, links atomic.Int64
}

// startFleet links every third site.
func startFleet(ctx context.Context, bed *testbed.Bed, g *gateway, size int) (*fleet, error) {
	f := &fleet{running: ctx, live: bed.Client, gateway: g, byName: map[string]*site{}, controls: serveControls()}
	f.etcd = serveEtcd(&f.requests)
	for i := range size {
		s := &site{fleet: f, name: fmt.Sprintf("site-%05d", i), port: firstPort + i, linked: i%3 == 0, serversChanged: make(chan struct{})}
		if err := s.listen(ctx); err != nil {
			return nil, err
		}
		f.sites, f.byName[s.name] = append(f.sites, s), s
	}
	return f, errors.Join(f.startCore(ctx, bed.Config), f.live.Create(ctx, &corev1.Secret{ObjectMeta: named(s3Secret), StringData: map[string]string{
		"etcd-s3-endpoint": "s3.invalid", "etcd-s3-bucket": bucket, "etcd-s3-access-key": "access", "etcd-s3-secret-key": "secret",
	}}))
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

// create makes these clusters' objects at once, owned as Cluster API would leave them.
func (f *fleet) create(ctx context.Context, sites []*site) error {
	var all errgroup.Group
	all.SetLimit(8)
	for _, s := range sites {
		all.Go(func() error { return s.create(ctx) })
	}
	return all.Wait()
}

func (s *site) create(ctx context.Context) error {
	cluster := &clusterv1.Cluster{ObjectMeta: named(s.name), Spec: clusterv1.ClusterSpec{
		ControlPlaneEndpoint: clusterv1.APIEndpoint{Host: "127.0.0.1", Port: int32(s.port)},
		ControlPlaneRef:      clusterv1.ContractVersionedObjectReference{APIGroup: controlplanev1.GroupVersion.Group, Kind: "KThreesControlPlane", Name: s.name},
	}}
	if err := errors.Join(s.live.Create(ctx, infrastructureObject("TestMachineTemplate", s.name)), s.live.Create(ctx, cluster),
		s.live.Status().Patch(ctx, cluster, mergePatch(`{"status": {"initialization": {"infrastructureProvisioned": true}}}`))); err != nil {
		return err
	}
	labels := map[string]string{clusterv1.ClusterNameLabel: s.name}
	controlPlane := &controlplanev1.KThreesControlPlane{ObjectMeta: named(s.name), Spec: controlplanev1.KThreesControlPlaneSpec{Version: version, Replicas: new(int32(servers))}}
	controlPlane.Labels, controlPlane.OwnerReferences = labels, []metav1.OwnerReference{*metav1.NewControllerRef(cluster, clusterv1.GroupVersion.WithKind("Cluster"))}
	spec := &controlPlane.Spec
	spec.MachineTemplate.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{APIGroup: infrastructure, Kind: "TestMachineTemplate", Name: s.name}
	spec.Rollout.Strategy.Type, spec.Link = controlplanev1.InPlaceStrategy, &controlplanev1.Link{Enabled: &s.linked}
	spec.KThreesConfigSpec.ServerConfig.EtcdSnapshots.S3 = &bootstrapv1.SnapshotS3{SecretName: s3Secret}
	errs := []error{s.live.Create(ctx, controlPlane)}
	for i := range workers {
		meta := named(fmt.Sprint(s.name, "-worker-", i))
		meta.Labels = labels
		errs = append(errs, s.live.Create(ctx, infrastructureObject("TestMachine", meta.Name)), s.live.Create(ctx, &bootstrapv1.KThreesConfig{ObjectMeta: *meta.DeepCopy()}),
			s.live.Create(ctx, &clusterv1.Machine{ObjectMeta: *meta.DeepCopy(), Spec: clusterv1.MachineSpec{
				ClusterName: s.name, Version: version,
				Bootstrap:         clusterv1.Bootstrap{ConfigRef: clusterv1.ContractVersionedObjectReference{APIGroup: bootstrapv1.GroupVersion.Group, Kind: "KThreesConfig", Name: meta.Name}},
				InfrastructureRef: clusterv1.ContractVersionedObjectReference{APIGroup: infrastructure, Kind: "TestMachine", Name: meta.Name},
			}}))
	}
	return errors.Join(errs...)
}

// state gives the control plane from the cache. It must not be changed, and is empty if there is none.
func (s *site) state(ctx context.Context) *controlplanev1.KThreesControlPlane {
	controlPlane := &controlplanev1.KThreesControlPlane{}
	_ = s.client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: s.name}, controlPlane, client.UnsafeDisableDeepCopy)
	return controlPlane
}

func (s *site) isAvailable(ctx context.Context) bool {
	return conditions.IsTrue(s.state(ctx), clusterv1.AvailableCondition)
}

// isSettled is true once every condition says that there is nothing left to do.
func (s *site) isSettled(ctx context.Context) bool {
	c := s.state(ctx)
	servers, all := s.size()
	return c.Status.ObservedGeneration == c.Generation && int(ptr.Deref(c.Spec.Replicas, 0)) == servers && all == servers+workers &&
		int(ptr.Deref(c.Status.AvailableReplicas, 0)) == servers && !conditions.IsFalse(c, controlplanev1.LinkedCondition) &&
		!slices.ContainsFunc([]string{
			clusterv1.AvailableCondition, controlplanev1.SettledCondition, controlplanev1.NodesUsableCondition, controlplanev1.NodesUpdatedCondition, controlplanev1.SnapshotsCurrentCondition,
		}, func(condition string) bool { return !conditions.IsTrue(c, condition) })
}

// await returns once something holds of each of these sites. It says from time to time what one of the others waits for.
func await(ctx context.Context, sites []*site, holds func(*site, context.Context) bool) error {
	left, logged := slices.Clone(sites), time.Now()
	return until(ctx, func() bool {
		if left = slices.DeleteFunc(left, func(s *site) bool { return holds(s, ctx) }); len(left) > 0 && time.Since(logged) > time.Minute {
			logged = time.Now()
			log.Printf("Waiting for %d clusters, among them %s: %s", len(left), left[0].name, conditions.GetMessage(left[0].state(ctx), controlplanev1.SettledCondition))
		}
		return len(left) == 0
	})
}
