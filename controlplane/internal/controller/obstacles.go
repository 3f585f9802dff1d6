package controller

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/external"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kthrees/cluster-api-k3s/pkg/birth"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
	"github.com/kthrees/cluster-api-k3s/pkg/sources"
	"github.com/kthrees/cluster-api-k3s/pkg/validation"
)

// observeObstacles finds what would stop a new server, before an old one is given up for it.
func (r *reconciler) observeObstacles(ctx context.Context, v view, o *observation) error {
	s := &o.state
	s.CannotCreate = cmp.Or(o.clusterNotReady(), o.cannotEquip(), o.invalidSpec(), o.unsafeVersion(), o.fixedValueChanged())
	mayCreate := o.restoring() || len(s.Machines) < s.Spec.Replicas || slices.ContainsFunc(s.Machines, func(m plan.Machine) bool { return len(m.Outdated) > 0 || m.Rejected || m.Deleting })
	if mayCreate {
		s.CannotCreate = cmp.Or(s.CannotCreate, r.readTemplate(ctx, o), r.awaitsSnapshot(o))
	}

	values, err := sources.Fetch(ctx, v.secrets, o.cluster.Namespace, &s.Spec.Config, k3sconfig.JoiningServer)
	if unavailable, ok := errors.AsType[*sources.UnavailableError](err); ok {
		s.CannotBoot = plan.Because(plan.SourceUnavailableReason, "spec.kthreesConfigSpec.%v", unavailable)
		o.staleInputs = append(o.staleInputs, s.CannotBoot.Message)
	} else if err != nil {
		return err
	} else if mayCreate {
		s.CannotBoot = o.cannotRender(values)
	}
	return o.observeStaleInputs(ctx, v, sources.Digests(values))
}

func (o *observation) cannotRender(values k3sconfig.Values) *plan.Why {
	spec := &o.state.Spec
	if _, err := validation.UserData(&spec.Config, k3sconfig.Inputs{
		Role: k3sconfig.JoiningServer, Version: k3sversion.Canonical(cmp.Or(spec.Config.Version, spec.Version)), Values: values,
		Cluster: k3sconfig.Cluster{Endpoint: o.cluster.Spec.ControlPlaneEndpoint, Network: o.secrets.network()},
	}); err != nil {
		return plan.Because(plan.InvalidSpecReason, "spec.kthreesConfigSpec cannot be rendered: %v", err)
	}
	return nil
}

func (o *observation) clusterNotReady() *plan.Why {
	if ptr.Deref(o.cluster.Status.Initialization.InfrastructureProvisioned, false) && o.cluster.Spec.ControlPlaneEndpoint.IsValid() {
		return nil
	}
	return plan.Because(plan.WaitingForClusterReason,
		"Cluster %s has no infrastructure or no spec.controlPlaneEndpoint yet; see its InfrastructureReady condition", o.cluster.Name)
}

// invalidSpec catches objects that never passed the webhook.
func (o *observation) invalidSpec() *plan.Why {
	spec := &o.state.Spec
	parse := k3sversion.ParseRelease
	if ptr.Deref(spec.Config.AgentConfig.AirGapped, false) || spec.Config.Version != "" {
		parse = k3sversion.Parse
	}
	if _, err := parse(spec.Version); err != nil {
		return plan.Because(plan.InvalidSpecReason, "spec.version: %v", err)
	}
	if _, err := spec.MachineName(o.cluster.Name, o.controlPlane.Name, "xxxxx"); err != nil {
		return plan.Because(plan.InvalidSpecReason, "spec.machineNaming.template: %v", err)
	}
	// These can never be corrected afterwards.
	if !o.founded() {
		if refusals := validation.Ranges(&spec.Config, k3sconfig.NetworkOf(o.cluster)).Refusals(); len(refusals) > 0 {
			return plan.Because(plan.InvalidSpecReason, "%s", refusals[0])
		}
	}
	return nil
}

// unsafeVersion stops an upgrade that no webhook saw from starting. One that has begun may end.
func (o *observation) unsafeVersion() *plan.Why {
	version := o.state.Spec.Version
	begun := slices.ContainsFunc(o.machines, func(m *clusterv1.Machine) bool { return k3sversion.Canonical(m.Spec.Version) == version })
	if !o.state.Initialized || begun || o.restoring() {
		return nil
	}
	if err := validation.CheckUpgrade(version, validation.RunningVersions(o.machines)); err != nil {
		return plan.Because(plan.InvalidSpecReason, "spec.version: %v", err)
	}
	return nil
}

func (o *observation) fixedValueChanged() *plan.Why {
	record := o.secrets.birth
	if record == nil || !record.Initialized {
		return nil
	}
	changes := k3sconfig.FixedValues(&o.state.Spec.Config, record.Network).ChangesFrom(record.Fixed)
	if len(changes) == 0 {
		return nil
	}
	return plan.Because(plan.FixedValueChangedReason, "spec.kthreesConfigSpec.serverConfig.%s: %s", changes[0].Field(&o.state.Spec.Config), changes[0])
}

// readTemplate reads live: a cache would watch every template in order to serve a rare read.
func (r *reconciler) readTemplate(ctx context.Context, o *observation) *plan.Why {
	ref := o.state.Spec.InfrastructureRef
	if !ref.IsDefined() {
		return plan.Because(plan.InvalidSpecReason, "spec.machineTemplate.spec.infrastructureRef is unset; name a machine template there")
	}
	template, err := external.GetObjectFromContractVersionedRef(ctx, r.live.objects, ref, o.cluster.Namespace)
	switch {
	case apierrors.IsNotFound(err):
		return plan.Because(plan.TemplateUnavailableReason, "%s %s does not exist; create it, or correct the infrastructureRef", ref.Kind, ref.Name)
	case err != nil:
		return plan.Because(plan.TemplateUnavailableReason, "%s %s cannot be read; check that its provider is installed: %v", ref.Kind, ref.Name, err)
	}
	o.template = template
	return nil
}

// observeStaleInputs compares what each server's user data was made from with what it would be made from now.
func (o *observation) observeStaleInputs(ctx context.Context, v view, digests map[string]string) error {
	endpoint := k3sconfig.EndpointURL(o.cluster.Spec.ControlPlaneEndpoint)
	behind := map[string][]string{}
	for _, machine := range o.machines {
		made, err := inputsOf(ctx, v, machine)
		if err != nil {
			return err
		}
		o.hasInheritedServer = o.hasInheritedServer || made.Endpoint == ""
		if made.Endpoint != "" && made.Endpoint != endpoint {
			behind["the control-plane endpoint"] = append(behind["the control-plane endpoint"], machine.Name)
		}
		for source, digest := range digests {
			if was, used := made.Sources[source]; used && was != digest {
				behind["the "+source] = append(behind["the "+source], machine.Name)
			}
		}
	}
	for _, input := range slices.Sorted(maps.Keys(behind)) {
		o.staleInputs = append(o.staleInputs, fmt.Sprintf("Machines made before %s changed: %s. Set spec.rollout.after to replace them", input, strings.Join(behind[input], ", ")))
	}
	if !o.networkIsInUse() {
		o.staleInputs = append(o.staleInputs, fmt.Sprintf(
			"The clusterNetwork of Cluster %s is not the one that k3s was born with, and k3s cannot change it. Make it match Secret %s-k3s-birth", o.cluster.Name, o.cluster.Name))
	}
	return nil
}

// inputsOf gives empty Inputs where they are not known.
func inputsOf(ctx context.Context, v view, machine *clusterv1.Machine) (inputs sources.Inputs, err error) {
	name := ptr.Deref(machine.Spec.Bootstrap.DataSecretName, "")
	if name == "" {
		return inputs, nil
	}
	secret := &corev1.Secret{}
	if err := v.inputs.Get(ctx, client.ObjectKey{Namespace: machine.Namespace, Name: name}, secret); err != nil {
		return inputs, client.IgnoreNotFound(err)
	}
	_ = json.Unmarshal(secret.Data[sources.InputsKey], &inputs) // Another provider's data has no such key.
	return inputs, nil
}

func (o *observation) networkIsInUse() bool {
	record := o.secrets.birth
	if record == nil || (record.Origin == birth.Created && !o.founded()) {
		return true
	}
	config := &o.state.Spec.Config
	return equality.Semantic.DeepEqual(k3sconfig.FixedValues(config, k3sconfig.NetworkOf(o.cluster)), k3sconfig.FixedValues(config, record.Network))
}
