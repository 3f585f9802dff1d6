package observe

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/collections"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/desired"
	"github.com/kthrees/cluster-api-k3s/internal/preflight"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
	"github.com/kthrees/cluster-api-k3s/pkg/sources"
	"github.com/kthrees/cluster-api-k3s/pkg/validation"
)

// observeServers describes each server, with the objects that it was made from if the control plane is managed.
func (v Observer) observeServers(ctx context.Context, o *Observation) error {
	f := &o.Facts
	f.Running, f.FailedGates = validation.RunningVersions(o.Servers), map[string]string{}
	for _, machine := range o.Servers {
		server := preflight.Server{Machine: Describe(machine), Version: machine.Spec.Version}
		server.Synced = metav1.HasAnnotation(machine.ObjectMeta, controlplanev1.PreTerminateHookAnnotation) || metav1.HasAnnotation(machine.ObjectMeta, desired.AppliedAnnotation)
		if f.Managed() {
			if err := v.observeOrigin(ctx, o, machine, &server); err != nil {
				return err
			}
		}
		made := plan.MadeOf(machine, o.Configs[machine.Name], o.Infrastructure[machine.Name])
		// What the node is recorded to hold counts, since anyone can edit its objects.
		if held, recorded := f.Updates.Record.HeldBy(machine.Name); recorded {
			made.Version, made.Config, server.Version, server.SourceDigests = held.Version, &held.Config, held.Version, held.Sources
		}
		server.Outdated = f.Spec.Drift(made, o.network(), f.Now)
		f.Servers, f.FailedGates[machine.Name] = append(f.Servers, server), failedGate(machine)
	}
	return nil
}

// observeOrigin reads a server's config, its infrastructure machine and the inputs of its user data.
func (v Observer) observeOrigin(ctx context.Context, o *Observation, machine *clusterv1.Machine, server *preflight.Server) (err error) {
	if o.Configs[machine.Name], err = sources.ConfigOf(ctx, v.Objects, machine); err != nil {
		return err
	}
	if config := o.Configs[machine.Name]; config != nil {
		server.Config, server.Restores = &config.Spec, config.Annotations[bootstrapv1.RestoreAnnotation]
	}
	if o.Infrastructure[machine.Name], err = sources.Infrastructure(ctx, v.Objects, v.Mapper, machine.Namespace, machine.Spec.InfrastructureRef); err != nil {
		return err
	}
	inputs, err := v.inputsOf(ctx, machine)
	server.Endpoint, server.SourceDigests = inputs.Endpoint, inputs.Sources
	return err
}

// inputsOf reads what a Machine's user data was made from. That is empty if it is not known.
func (v Observer) inputsOf(ctx context.Context, machine *clusterv1.Machine) (inputs sources.Inputs, err error) {
	name, secret := ptr.Deref(machine.Spec.Bootstrap.DataSecretName, ""), &corev1.Secret{}
	if name == "" {
		return inputs, nil
	}
	if err := v.Inputs.Get(ctx, client.ObjectKey{Namespace: machine.Namespace, Name: name}, secret); err != nil {
		return inputs, client.IgnoreNotFound(err)
	}
	_ = json.Unmarshal(secret.Data[sources.InputsKey], &inputs) // Another provider's data has no such key.
	return inputs, nil
}

// Describe gives a Machine as the plan sees it, as far as the Machine itself tells.
func Describe(machine *clusterv1.Machine) plan.Machine {
	has := func(key string) bool { return metav1.HasAnnotation(machine.ObjectMeta, key) }
	m := plan.Machine{
		Name:          machine.Name,
		Created:       machine.CreationTimestamp.Time,
		FailureDomain: machine.Spec.FailureDomain,
		Node:          machine.Status.NodeRef.Name,
		ProviderID:    machine.Spec.ProviderID,
		HostNames:     []string{machine.Name, machine.Spec.InfrastructureRef.Name},
		MemberAddress: machine.Annotations[controlplanev1.MemberAddressAnnotation],
		HasUserData:   ptr.Deref(machine.Spec.Bootstrap.DataSecretName, "") != "",
		Progress:      progress(machine),
		Chosen:        has(clusterv1.DeleteMachineAnnotation),
		Rejected:      collections.IsUnhealthyAndOwnerRemediated(machine),
		Busy:          has(clusterv1.UpdateInProgressAnnotation),
		Evicted:       has(controlplanev1.EvictedAnnotation),
		Deleting:      !machine.DeletionTimestamp.IsZero(),
		Hooked:        len(desired.OwnHooks(machine)) > 0,
		Drained:       awaitsOnlyHooks(machine),
	}
	m.ExclusionBegan, _ = time.Parse(time.RFC3339, machine.Annotations[controlplanev1.ExclusionBeganAnnotation])
	for _, address := range machine.Status.Addresses {
		switch address.Type {
		case clusterv1.MachineInternalIP:
			m.Addresses = slices.Insert(m.Addresses, 0, address.Address)
		case clusterv1.MachineExternalIP:
			m.Addresses = append(m.Addresses, address.Address)
		default:
			short, _, _ := strings.Cut(address.Address, ".")
			m.HostNames = append(m.HostNames, address.Address, short)
		}
	}
	for key := range machine.Annotations {
		if strings.HasPrefix(key, clusterv1.PreTerminateDeleteHookAnnotationPrefix) && !slices.Contains(desired.OwnHooks(machine), key) {
			m.OtherHooks = append(m.OtherHooks, key)
		}
	}
	slices.Sort(m.OtherHooks)
	if replaces := parseRemediation(machine.Annotations[controlplanev1.RemediationForAnnotation]); replaces != nil {
		m.Replaces = &plan.Remediation{Machine: replaces.Machine, At: replaces.Timestamp.Time, Retries: replaces.RetryCount}
	}
	return m
}

// awaitsOnlyHooks also goes by the condition, since Cluster API before v1.14 notes no time.
func awaitsOnlyHooks(machine *clusterv1.Machine) bool {
	return (machine.Status.Deletion != nil && !machine.Status.Deletion.WaitForPreTerminateHookStartTime.IsZero()) ||
		conditions.GetReason(machine, clusterv1.MachineDeletingCondition) == clusterv1.MachineDeletingWaitingForPreTerminateHookReason
}

// progress repeats no message of another provider, since those may quote a user's commands.
func progress(machine *clusterv1.Machine) string {
	if c := conditions.Get(machine, clusterv1.MachineBootstrapConfigReadyCondition); c != nil && c.Status == metav1.ConditionFalse && c.Message != "" {
		// A linked node's report of its boot comes by the same condition.
		if machine.Spec.Bootstrap.DataSecretName != nil {
			return "its host reports: " + c.Message
		}
		return "it has no user data. " + c.Message
	}
	for _, step := range []string{clusterv1.MachineInfrastructureReadyCondition, clusterv1.MachineNodeHealthyCondition} {
		if c := conditions.Get(machine, step); c != nil && c.Status != metav1.ConditionTrue {
			return fmt.Sprintf("see its %s condition (%s)", step, c.Reason)
		}
	}
	return ""
}

// failedGate names a readiness gate of the user's that the Machine has not passed, or gives "".
func failedGate(machine *clusterv1.Machine) string {
	for _, gate := range machine.Spec.ReadinessGates {
		passes := conditions.IsTrue(machine, gate.ConditionType)
		if gate.Polarity == clusterv1.NegativePolarityCondition {
			passes = conditions.IsFalse(machine, gate.ConditionType)
		}
		if !passes && !slices.Contains(desired.OwnGates, gate) {
			return gate.ConditionType
		}
	}
	return ""
}

// parseRemediation gives nil for what it cannot read, so that a damaged note only resets the count of retries.
func parseRemediation(annotation string) *controlplanev1.LastRemediationStatus {
	remediation := &controlplanev1.LastRemediationStatus{}
	if json.Unmarshal([]byte(annotation), remediation) != nil || remediation.Timestamp.IsZero() {
		return nil
	}
	return remediation
}

// LastRemediation gives the latest one that a note or the status tells of, or nil.
func (o *Observation) LastRemediation() *controlplanev1.LastRemediationStatus {
	notes := []string{o.ControlPlane.Annotations[controlplanev1.RemediationInProgressAnnotation]}
	for _, machine := range o.Servers {
		notes = append(notes, machine.Annotations[controlplanev1.RemediationForAnnotation])
	}
	last := o.ControlPlane.Status.LastRemediation
	for _, note := range notes {
		if parsed := parseRemediation(note); parsed != nil && (last == nil || last.Timestamp.Before(&parsed.Timestamp)) {
			last = parsed
		}
	}
	return last
}

// innerAPIAddress is where k3s runs its API server: on loopback, one port above its own. It is empty if a template hides that.
func innerAPIAddress(spec *plan.Spec) string {
	outer, err := netip.ParseAddrPort(strings.TrimPrefix(k3sconfig.ServerURL(&spec.Config, "127.0.0.1"), "https://"))
	if err != nil {
		return ""
	}
	return netip.AddrPortFrom(outer.Addr(), outer.Port()+1).String()
}
