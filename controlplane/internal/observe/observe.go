// Package observe reads what the management cluster holds about a control plane. It changes nothing.
package observe

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/links"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/workload"
	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/internal/keyring"
	"github.com/kthrees/cluster-api-k3s/internal/kubeconfig"
	"github.com/kthrees/cluster-api-k3s/internal/preflight"
	"github.com/kthrees/cluster-api-k3s/internal/procedure"
	"github.com/kthrees/cluster-api-k3s/internal/update"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
	"github.com/kthrees/cluster-api-k3s/pkg/snapshots"
)

// Observer reads the management cluster, from the caches or live.
type Observer struct {
	Objects, Secrets client.Reader
	// Inputs reads a Secret with user data, and may leave the data itself out.
	Inputs client.Reader
	Mapper meta.RESTMapper
	// ClusterIndex finds cached objects by their cluster. It is empty for a live Observer.
	ClusterIndex string
	// DryRun tries out a new server's objects, and stores none. Only a live Observer has it.
	DryRun  client.Writer
	Gateway *links.Gateway
}

func (v Observer) isLive() bool { return v.ClusterIndex == "" }

// Observation is one look at a control plane: the facts that decisions rest on, and the objects that steps need.
// Nothing changes it afterwards.
type Observation struct {
	Facts decision.Facts

	ControlPlane *controlplanev1.KThreesControlPlane
	// Cluster is nil while none owns the control plane.
	Cluster          *clusterv1.Cluster
	Servers, Workers []*clusterv1.Machine
	// Configs and Infrastructure are by Machine name, and lack what does not exist. Workers have a config here only if the cluster uses updates in place.
	Configs        map[string]*bootstrapv1.KThreesConfig
	Infrastructure map[string]*metav1.PartialObjectMetadata
	// TemplateMetadata is nil if the infrastructure template does not exist.
	TemplateMetadata *metav1.PartialObjectMetadata
	// Template is read whole only by a live Observer, and only when a Machine may have to be made.
	Template *unstructured.Unstructured

	// Secrets holds those of the cluster's Secrets that exist, and Credentials what is usable in them.
	Secrets map[credentials.Purpose]*corev1.Secret
	Credentials
	// Keyring is empty until a credential has been rotated.
	Keyring keyring.Keyring
	// Place is where snapshots go. It is nil without S3, or if its Secret is unusable.
	Place *snapshots.Place
	// Deliveries holds the data of each Secret that the workload cluster must hold, by name.
	Deliveries map[string]map[string][]byte
	// CloudConfigProblem is why spec.cloudConfig is not among them.
	CloudConfigProblem *plan.Why
	// Values holds what the sources of the nodes' wanted specs give.
	Values k3sconfig.Values
	Link   Link
	// Proxy is the one that the cluster's kubeconfig should have.
	Proxy kubeconfig.Proxy
}

// Observe reads all that the management cluster knows. The Cluster may be nil.
func (v Observer) Observe(ctx context.Context, controlPlane *controlplanev1.KThreesControlPlane, cluster *clusterv1.Cluster) (_ *Observation, err error) {
	o := &Observation{
		ControlPlane: controlPlane, Cluster: cluster,
		Configs: map[string]*bootstrapv1.KThreesConfig{}, Infrastructure: map[string]*metav1.PartialObjectMetadata{},
	}
	f := &o.Facts
	f.Facts = preflight.Facts{
		Now: time.Now(), Spec: plan.Resolve(&controlPlane.Spec),
		Deleting:           !controlPlane.DeletionTimestamp.IsZero(),
		Orphaning:          slices.Contains(controlPlane.Finalizers, metav1.FinalizerOrphanDependents),
		MarkedInitialized:  ptr.Deref(controlPlane.Status.Initialization.ControlPlaneInitialized, false) || ptr.Deref(controlPlane.Status.Initialized, false),
		AllowedEtcdUpgrade: controlPlane.Annotations[controlplanev1.AllowEtcdUpgradeAnnotation],
		BornWith:           controlPlane.Annotations[controlplanev1.BornWithAnnotation],
	}
	f.Updates.Policy, f.Maintenance = update.PolicyOf(&controlPlane.Spec), controlPlane.Spec.Rollout.Maintenance
	f.Procedures.Requests, f.Procedures.Initial = procedure.RequestsOf(&controlPlane.Spec), controlPlane.Generation == 1
	o.observeCluster()
	if o.Servers, o.Workers, err = v.machines(ctx, controlPlane); err != nil {
		return nil, err
	}
	if !f.Managed() {
		pools, err := v.countPools(ctx, controlPlane)
		f.Workers = len(o.Workers) + pools
		return o, errors.Join(err, v.observeServers(ctx, o))
	}

	o.observeRequest()
	for _, step := range []func(context.Context, *Observation) error{
		v.observeSecrets, v.observeServers, v.observeLink, v.observeProxy, v.observeProcedures, v.observeNodes, v.observeDeliveries, v.observeNewServer,
	} {
		if err := step(ctx, o); err != nil {
			return nil, err
		}
	}
	return o, nil
}

func (o *Observation) observeCluster() {
	cluster, f := o.Cluster, &o.Facts
	if cluster == nil {
		return
	}
	f.MarkedInitialized = f.MarkedInitialized || ptr.Deref(cluster.Status.Initialization.ControlPlaneInitialized, false)
	f.Cluster = &preflight.Cluster{
		Name: cluster.Name, Deleting: !cluster.DeletionTimestamp.IsZero(), Provisioned: ptr.Deref(cluster.Status.Initialization.InfrastructureProvisioned, false),
		Endpoint: cluster.Spec.ControlPlaneEndpoint, Network: k3sconfig.NetworkOf(cluster),
	}
	for _, domain := range cluster.Status.FailureDomains {
		if ptr.Deref(domain.ControlPlane, false) {
			f.FailureDomains = append(f.FailureDomains, domain.Name)
		}
	}
}

// network is the one that the cluster was born with. An adopted cluster never got the Cluster's.
func (o *Observation) network() k3sconfig.Network {
	if o.Facts.Birth == nil {
		return k3sconfig.Network{}
	}
	return o.Facts.Birth.Network
}

// Server gives the server Machine of that name, or nil.
func (o *Observation) Server(name string) *clusterv1.Machine {
	if i := slices.IndexFunc(o.Servers, func(m *clusterv1.Machine) bool { return m.Name == name }); i >= 0 {
		return o.Servers[i]
	}
	return nil
}

// AwaitingNodes gives the servers and workers that have had no usable Node yet.
func (o *Observation) AwaitingNodes() []*clusterv1.Machine {
	return slices.DeleteFunc(slices.Concat(o.Servers, o.Workers), func(m *clusterv1.Machine) bool { return !AwaitsNode(m) })
}

// Target says how to reach the cluster and what to ask it. It is nil when there is nothing to probe, or no way to.
func (o *Observation) Target(p decision.Preflight) *workload.Target {
	f := &o.Facts
	if !p.NeedsProbe(f) {
		return nil
	}
	target := &workload.Target{
		Admin: o.Admin, EtcdCA: o.EtcdCA, ServerPassword: o.ServerPassword, Datastore: p.Datastore, HasMachines: len(f.Servers) > 0,
		WantsAllNodes: len(o.AwaitingNodes()) > 0 || p.Restoring || f.Procedures.Record.WantsAllNodes(), WantsEtcdProxy: p.RetiresEtcdProxy(f),
	}
	if known := o.Keyring.ServerPasswords(); len(o.Keyring.Next.Passwords) > 0 && len(known) > 1 {
		target.EarlierPassword = known[1]
	}
	if (f.Link.Routed || f.Link.HasAny()) && len(f.Servers) > 0 {
		target.AskSite = o.askSite
	}
	if p.Datastore == k3sconfig.SQLite {
		target.InnerAPI = innerAPIAddress(&f.Spec)
	}
	for name := range o.Deliveries {
		target.WantsSecrets = append(target.WantsSecrets, name)
	}
	for _, server := range slices.Backward(f.Servers) {
		target.WantsEndpointPods = target.WantsEndpointPods || (server.Deleting && server.Hooked)
		if server.Node != "" {
			target.Nodes = append(target.Nodes, server.Node)
		}
		if len(server.Addresses) > 0 {
			target.Addresses = append(target.Addresses, server.Addresses[0])
		}
	}
	return target
}
