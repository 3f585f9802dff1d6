// Package desired builds the objects of a control plane's servers as they should be. It is pure.
package desired

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/cluster-api/util/labels/format"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

const (
	// AppliedAnnotation holds a digest of what was last applied in place, by which a removal from the template is noticed.
	AppliedAnnotation = "controlplane.cluster.x-k8s.io/kthrees-applied"
	// OwnMark is the value of those of Cluster API's annotations that we set for an update, and remove after it.
	OwnMark = "kthrees"
	// serverConfigurationAnnotation is on adopted Machines. Nothing reads it, but an apply that left it out would remove it.
	serverConfigurationAnnotation = "controlplane.cluster.x-k8s.io/kthrees-server-configuration"
)

// The kinds of the two providers.
var (
	ControlPlaneKind = controlplanev1.GroupVersion.WithKind("KThreesControlPlane")
	ConfigKind       = bootstrapv1.GroupVersion.WithKind("KThreesConfig")
)

// OwnGates are the readiness gates whose conditions we set.
var OwnGates = []clusterv1.MachineReadinessGate{
	{ConditionType: controlplanev1.MachineAgentHealthyCondition},
	{ConditionType: controlplanev1.MachineEtcdMemberHealthyCondition},
}

// Servers builds the objects of one control plane.
type Servers struct {
	ControlPlane *controlplanev1.KThreesControlPlane
	Cluster      string
	Spec         *plan.Spec
	Datastore    k3sconfig.DatastoreKind
}

// OwnerRef makes the control plane an object's controller.
func (s Servers) OwnerRef() metav1.OwnerReference {
	return *metav1.NewControllerRef(s.ControlPlane, ControlPlaneKind)
}

// gates leaves a gate off an inherited Machine until that has the condition, or the Machine would turn Unknown meanwhile.
func (s Servers) gates(current *clusterv1.Machine) []clusterv1.MachineReadinessGate {
	gates := slices.Clone(OwnGates)
	if s.Datastore != k3sconfig.Etcd {
		gates = gates[:1]
	}
	return slices.DeleteFunc(gates, func(gate clusterv1.MachineReadinessGate) bool {
		return current.UID != "" && !slices.Contains(current.Spec.ReadinessGates, gate) && !conditions.Has(current, gate.ConditionType)
	})
}

// Labels are on every object of a server, whatever the template says.
func (s Servers) Labels() map[string]string {
	return map[string]string{
		clusterv1.ClusterNameLabel:             s.Cluster,
		clusterv1.MachineControlPlaneLabel:     "",
		clusterv1.MachineControlPlaneNameLabel: format.MustFormatValue(s.ControlPlane.Name),
	}
}

// Metadata is shared by a Machine, its KThreesConfig and its infrastructure machine.
func (s Servers) Metadata(name string) metav1.ObjectMeta {
	template := s.Spec.Metadata
	labels := map[string]string{}
	// An installation with a watch filter must see the objects that it makes.
	if filter, filtered := s.ControlPlane.Labels[clusterv1.WatchLabel]; filtered {
		labels[clusterv1.WatchLabel] = filter
	}
	maps.Copy(labels, template.Labels)
	maps.Copy(labels, s.Labels())
	return metav1.ObjectMeta{Namespace: s.ControlPlane.Namespace, Name: name, Labels: labels, Annotations: maps.Clone(template.Annotations)}
}

// Machine gives all that we own of a Machine. What cannot change in place comes from current.
func (s Servers) Machine(current *clusterv1.Machine) (*clusterv1.Machine, error) {
	spec := s.Spec
	machine := &clusterv1.Machine{
		TypeMeta:   metav1.TypeMeta{APIVersion: clusterv1.GroupVersion.String(), Kind: "Machine"},
		ObjectMeta: s.Metadata(current.Name),
		Spec: clusterv1.MachineSpec{
			ClusterName:       s.Cluster,
			Version:           current.Spec.Version,
			FailureDomain:     current.Spec.FailureDomain,
			Bootstrap:         clusterv1.Bootstrap{ConfigRef: current.Spec.Bootstrap.ConfigRef},
			InfrastructureRef: current.Spec.InfrastructureRef,
			Deletion:          spec.Deletion,
			Taints:            spec.Taints,
			ReadinessGates: slices.Concat(s.gates(current), slices.DeleteFunc(slices.Clone(spec.ReadinessGates), func(gate clusterv1.MachineReadinessGate) bool {
				return slices.Contains(OwnGates, clusterv1.MachineReadinessGate{ConditionType: gate.ConditionType})
			})),
		},
	}
	inPlace, err := json.Marshal([]any{machine.Labels, machine.Annotations, spec.Deletion, spec.Taints, machine.Spec.ReadinessGates})
	if err != nil {
		return nil, err
	}
	annotate := func(key, value string) { metav1.SetMetaDataAnnotation(&machine.ObjectMeta, key, value) }
	annotate(AppliedAnnotation, fmt.Sprintf("%.8x", sha256.Sum256(inPlace)))
	machine.OwnerReferences = []metav1.OwnerReference{s.OwnerRef()}

	// A released Machine must not be held again.
	if current.DeletionTimestamp.IsZero() || metav1.HasAnnotation(current.ObjectMeta, controlplanev1.PreTerminateHookAnnotation) {
		annotate(controlplanev1.PreTerminateHookAnnotation, "")
	}
	for _, key := range []string{controlplanev1.RemediationForAnnotation, serverConfigurationAnnotation, controlplanev1.ExpiryMarginAnnotation} {
		if value := current.Annotations[key]; value != "" {
			annotate(key, value)
		}
	}
	return machine, nil
}

// Holds reports whether applying desired would change nothing.
func Holds(current, desired *clusterv1.Machine) bool {
	timeout := func(is, wanted *int32) bool { return wanted == nil || equality.Semantic.DeepEqual(is, wanted) }
	is, wanted := current.Spec.Deletion, desired.Spec.Deletion
	return hasEntries(current.Labels, desired.Labels) && hasEntries(current.Annotations, desired.Annotations) &&
		slices.ContainsFunc(current.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.UID == desired.OwnerReferences[0].UID }) &&
		hasItems(current.Spec.Taints, desired.Spec.Taints) && hasItems(current.Spec.ReadinessGates, desired.Spec.ReadinessGates) &&
		timeout(is.NodeDrainTimeoutSeconds, wanted.NodeDrainTimeoutSeconds) &&
		timeout(is.NodeVolumeDetachTimeoutSeconds, wanted.NodeVolumeDetachTimeoutSeconds) &&
		timeout(is.NodeDeletionTimeoutSeconds, wanted.NodeDeletionTimeoutSeconds)
}

func hasEntries(all, wanted map[string]string) bool {
	for key, value := range wanted {
		if is, found := all[key]; !found || is != value {
			return false
		}
	}
	return true
}

func hasItems[T comparable](all, wanted []T) bool {
	return !slices.ContainsFunc(wanted, func(item T) bool { return !slices.Contains(all, item) })
}

// OwnHooks are the pre-terminate hooks on a Machine that we answer for.
// k3s-io/cluster-api-k3s sets the bare key just before it deletes a Machine.
func OwnHooks(machine *clusterv1.Machine) (keys []string) {
	if metav1.HasAnnotation(machine.ObjectMeta, controlplanev1.PreTerminateHookAnnotation) {
		keys = append(keys, controlplanev1.PreTerminateHookAnnotation)
	}
	if machine.Annotations[clusterv1.PreTerminateDeleteHookAnnotationPrefix] == "k3s" {
		keys = append(keys, clusterv1.PreTerminateDeleteHookAnnotationPrefix)
	}
	return keys
}
