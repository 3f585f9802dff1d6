package observe

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/desired"
	"github.com/kthrees/cluster-api-k3s/internal/nodechange"
	"github.com/kthrees/cluster-api-k3s/pkg/sources"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinedeployments;machinesets,verbs=get;list;watch
// +kubebuilder:rbac:groups=bootstrap.cluster.x-k8s.io,resources=kthreesconfigtemplates,verbs=get;list;watch

// fewWorkers is the most whose configs are read by name. For a list by label, an API server looks at every config in the namespace.
const fewWorkers = 10

func (v Observer) observeWorkerConfigs(ctx context.Context, o *Observation) (err error) {
	if len(o.Workers) <= fewWorkers {
		for _, machine := range o.Workers {
			if o.Configs[machine.Name], err = sources.ConfigOf(ctx, v.Objects, machine); err != nil {
				return err
			}
		}
		return nil
	}
	configs := &bootstrapv1.KThreesConfigList{}
	if err := v.listInCluster(ctx, configs, o.ControlPlane); err != nil {
		return err
	}
	byName := map[string]*bootstrapv1.KThreesConfig{}
	for i := range configs.Items {
		byName[configs.Items[i].Name] = &configs.Items[i]
	}
	for _, machine := range o.Workers {
		if ref := machine.Spec.Bootstrap.ConfigRef; ref.GroupKind() == desired.ConfigKind.GroupKind() {
			o.Configs[machine.Name] = byName[ref.Name]
		}
	}
	return nil
}

// WorkerSpec is what a worker's owners ask of it.
type WorkerSpec struct {
	nodechange.Revision
	// FromSet is false for a Machine without a MachineSet, which has only its own objects to go by.
	FromSet bool
	// Superseded is true if its MachineDeployment has gone on to another spec.
	Superseded bool
}

// SpecOfWorker goes by the MachineSet's template, since Cluster API cannot remove from a KThreesConfig what another field manager has written there.
// That is every field under Cluster API before v1.12, and the version under k3s-io/cluster-api-k3s.
func SpecOfWorker(ctx context.Context, reader client.Reader, machine *clusterv1.Machine, config *bootstrapv1.KThreesConfigSpec) (WorkerSpec, error) {
	spec := WorkerSpec{Revision: nodechange.Revision{Version: machine.Spec.Version, Config: *config}}
	get := func(name string, obj client.Object) error {
		return reader.Get(ctx, client.ObjectKey{Namespace: machine.Namespace, Name: name}, obj)
	}
	set, deployment, template := &clusterv1.MachineSet{}, &clusterv1.MachineDeployment{}, &bootstrapv1.KThreesConfigTemplate{}
	owner := metav1.GetControllerOf(machine)
	if owner == nil || owner.Kind != "MachineSet" {
		return spec, nil
	}
	if err := get(owner.Name, set); err != nil {
		return spec, client.IgnoreNotFound(err)
	}
	made := &set.Spec.Template.Spec
	if owner = metav1.GetControllerOf(set); owner != nil && owner.Kind == "MachineDeployment" {
		if err := get(owner.Name, deployment); err != nil {
			return spec, client.IgnoreNotFound(err)
		}
		wanted := &deployment.Spec.Template.Spec
		spec.Superseded = made.Version != wanted.Version || made.Bootstrap.ConfigRef != wanted.Bootstrap.ConfigRef || made.InfrastructureRef != wanted.InfrastructureRef
	}
	if err := get(made.Bootstrap.ConfigRef.Name, template); err != nil {
		return spec, client.IgnoreNotFound(err)
	}
	spec.Version, spec.Config, spec.FromSet = made.Version, template.Spec.Template.Spec, true
	spec.Config.Default()
	return spec, nil
}
