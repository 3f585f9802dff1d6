package controller

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
)

// ownerGrace is how long a config may lack an owner before that is taken for a mistake.
const ownerGrace = 2 * time.Minute

// configOwner is the Machine or MachinePool that a config belongs to.
type configOwner struct {
	cluster *clusterv1.Cluster
	// machine is nil for a MachinePool.
	machine *clusterv1.Machine
	spec    clusterv1.MachineSpec
}

func (o *configOwner) isPool() bool   { return o.machine == nil }
func (o *configOwner) isServer() bool { return !o.isPool() && util.IsControlPlaneMachine(o.machine) }

// hasBooted relies on the spec too, since a move drops the status.
func (o *configOwner) hasBooted() bool {
	return !o.isPool() && (o.spec.ProviderID != "" || o.machine.Status.NodeRef.IsDefined() ||
		ptr.Deref(o.machine.Status.Initialization.InfrastructureProvisioned, false))
}

func (r *reconciler) ownerOf(ctx context.Context, config *bootstrapv1.KThreesConfig) (*configOwner, error) {
	for _, ref := range config.OwnerReferences {
		if !strings.HasPrefix(ref.APIVersion, clusterv1.GroupVersion.Group+"/") {
			continue
		}
		key := client.ObjectKey{Namespace: config.Namespace, Name: ref.Name}
		owner := &configOwner{cluster: &clusterv1.Cluster{}}
		var err error
		switch ref.Kind {
		case "Machine":
			owner.machine = &clusterv1.Machine{}
			err = r.getConfirmed(ctx, key, owner.machine)
			owner.spec = owner.machine.Spec
		case "MachinePool":
			pool := &clusterv1.MachinePool{}
			err = r.getConfirmed(ctx, key, pool)
			owner.spec = pool.Spec.Template.Spec
			owner.spec.ClusterName = pool.Spec.ClusterName
		default:
			continue
		}
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		key.Name = owner.spec.ClusterName
		err = r.getConfirmed(ctx, key, owner.cluster)
		if apierrors.IsNotFound(err) {
			return nil, waitFor(bootstrapv1.WaitingForClusterReason, "Cluster %s does not exist; create it", key.Name)
		}
		return owner, err
	}
	return nil, r.waitForOwner(ctx, config)
}

// getConfirmed asks the API server before it calls an object missing, since the cache of each kind lags on its own.
func (r *reconciler) getConfirmed(ctx context.Context, key client.ObjectKey, obj client.Object) error {
	if err := r.client.Get(ctx, key, obj); !apierrors.IsNotFound(err) {
		return err
	}
	return r.live.Get(ctx, key, obj)
}

// waitForOwner gives advice only once the wait has lasted. Every new config waits for a moment:
// it is created before its Machine, and Cluster API sets the owner after that.
func (r *reconciler) waitForOwner(ctx context.Context, config *bootstrapv1.KThreesConfig) error {
	left := ownerGrace
	if ready := conditions.Get(config, clusterv1.ReadyCondition); ready != nil && ready.Status == metav1.ConditionFalse {
		left -= time.Since(ready.LastTransitionTime.Time)
	}
	if left > 0 {
		return &waitError{reason: bootstrapv1.WaitingForOwnerReason, retryAfter: left, message: "Waiting for Cluster API to set this config's owner"}
	}

	// This is too rare to be worth an index, which would take a tenth of the memory.
	user, err := userOf(ctx, r.client, config, client.UnsafeDisableDeepCopy)
	if err == nil && user == "" {
		// The label keeps the API server's list short in a namespace of many clusters.
		inCluster := client.MatchingLabels{}
		if cluster := config.Labels[clusterv1.ClusterNameLabel]; cluster != "" {
			inCluster[clusterv1.ClusterNameLabel] = cluster
		}
		user, err = userOf(ctx, r.live, config, inCluster)
	}
	switch {
	case err != nil:
		return err
	case user != "":
		return waitFor(bootstrapv1.WaitingForOwnerReason,
			"%s names this config, but Cluster API has not made it the owner; see whether it is paused, and Cluster API's log", user)
	}
	return waitFor(bootstrapv1.WaitingForOwnerReason, "No Machine or MachinePool names this config; refer to it in the bootstrap.configRef of one of them")
}

// userOf gives the kind and name of a Machine or MachinePool that names a config, or "".
func userOf(ctx context.Context, reader client.Reader, config *bootstrapv1.KThreesConfig, option client.ListOption) (string, error) {
	machines, pools, namespace := &clusterv1.MachineList{}, &clusterv1.MachinePoolList{}, client.InNamespace(config.Namespace)
	if err := errors.Join(reader.List(ctx, machines, namespace, option), reader.List(ctx, pools, namespace, option)); err != nil {
		return "", err
	}
	var users []string
	for _, machine := range machines.Items {
		if slices.Contains(configNamedBy(&machine), config.Name) {
			users = append(users, "Machine "+machine.Name)
		}
	}
	for _, pool := range pools.Items {
		if slices.Contains(configNamedBy(&pool), config.Name) {
			users = append(users, "MachinePool "+pool.Name)
		}
	}
	if len(users) == 0 {
		return "", nil
	}
	// A cache lists in random order, and a message that changed would be written again.
	return slices.Min(users), nil
}

// configNamedBy gives the name of a Machine's or MachinePool's KThreesConfig, if it has one.
func configNamedBy(obj client.Object) []string {
	var ref clusterv1.ContractVersionedObjectReference
	switch owner := obj.(type) {
	case *clusterv1.Machine:
		ref = owner.Spec.Bootstrap.ConfigRef
	case *clusterv1.MachinePool:
		ref = owner.Spec.Template.Spec.Bootstrap.ConfigRef
	}
	if ref.GroupKind() != configKind.GroupKind() {
		return nil
	}
	return []string{ref.Name}
}
