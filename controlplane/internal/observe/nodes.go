package observe

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/desired"
	"github.com/kthrees/cluster-api-k3s/internal/nodechange"
	"github.com/kthrees/cluster-api-k3s/internal/update"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
	"github.com/kthrees/cluster-api-k3s/pkg/sources"
)

// fetched is what one config's sources hold.
type fetched struct {
	values  k3sconfig.Values
	problem string
}

// observeNodes describes every server and worker for updates in place, if the cluster uses those.
func (v Observer) observeNodes(ctx context.Context, o *Observation) error {
	if !o.Facts.UsesUpdates() {
		return nil
	}
	if err := v.observeWorkerConfigs(ctx, o); err != nil {
		return err
	}
	o.Values = k3sconfig.Values{}
	targets := targetReader{Observer: v, o: o, known: map[string]fetched{}}
	for _, machine := range slices.Concat(o.Servers, slices.SortedFunc(slices.Values(o.Workers), byAge)) {
		if !IsServer(machine) && !runsK3s(machine) {
			continue
		}
		m, err := targets.describe(ctx, machine, o.Configs[machine.Name])
		if err != nil {
			return err
		}
		o.Facts.Updates.Machines = append(o.Facts.Updates.Machines, m)
	}
	return nil
}

// targetReader reads the sources of each config once, however many nodes share it.
type targetReader struct {
	Observer
	o     *Observation
	known map[string]fetched
}

func (r targetReader) describe(ctx context.Context, machine *clusterv1.Machine, config *bootstrapv1.KThreesConfig) (m update.Machine, err error) {
	f := &r.o.Facts
	exemption, exempt := machine.Annotations[clusterv1.MachineSkipRemediationAnnotation]
	m = update.Machine{
		Name: machine.Name, Server: IsServer(machine), Node: machine.Status.NodeRef.Name, Deleting: !machine.DeletionTimestamp.IsZero(),
		Alive: IsHeardFrom(machine), Objects: nodechange.Revision{Version: machine.Spec.Version}, UserExempt: exempt && exemption != desired.OwnMark,
		Marks: update.Marks{Exempt: exemption == desired.OwnMark, Updating: machine.Annotations[clusterv1.UpdateInProgressAnnotation] == desired.OwnMark},
	}
	m.Expiry, m.ExpiryEstimated = plan.ExpiryOf(machine)
	dataSecret := ptr.Deref(machine.Spec.Bootstrap.DataSecretName, "")
	held, recorded := f.Updates.Record.HeldBy(machine.Name)
	switch m.HasUserData = m.Node != "" || dataSecret != ""; {
	case config != nil:
		m.Objects.Config, m.Overwritten = config.Spec, !m.Server && metav1.HasAnnotation(machine.ObjectMeta, clusterv1.UpdateInProgressAnnotation)
	case recorded:
		m.Objects.Config = held.Config
	case m.Server:
		m.Objects.Config = f.Spec.Config // What is not known counts as a match.
	case machine.Spec.Bootstrap.ConfigRef.GroupKind() == desired.ConfigKind.GroupKind() && m.Node == "":
		m.HasUserData = false // Its config has yet to reach the cache.
	}
	if !recorded {
		inputs, err := r.inputsOf(ctx, machine)
		if err != nil {
			return m, err
		}
		m.Objects.Sources = inputs.Sources
		held = m.Objects
	}

	var wantedErr, refreshedErr error
	switch policy := f.Updates.Policy; {
	case m.Server && policy.Servers:
		m.Wanted, wantedErr = r.target(ctx, m.Server, f.Spec.Version, f.Spec.Config)
		m.Template, m.Due = nodechange.HostDrift(f.Spec, plan.MadeOf(machine, nil, r.o.Infrastructure[machine.Name]), f.Now)
	case !m.Server && policy.Workers && config != nil:
		m.Wanted, wantedErr = r.targetOfWorker(ctx, machine, &m, held)
	}
	if f.Updates.Policy.FollowSources {
		m.Refreshed, refreshedErr = r.target(ctx, m.Server, held.Version, held.Config)
	}
	return m, errors.Join(wantedErr, refreshedErr)
}

// targetOfWorker gives nil unless Cluster API asks for the worker's update, or takes it for done. It does the latter
// if its MachineDeployment went on to another spec before the update ran, and has come back.
func (r targetReader) targetOfWorker(ctx context.Context, machine *clusterv1.Machine, m *update.Machine, held nodechange.Revision) (*update.Target, error) {
	asked := m.Overwritten && awaitsUpdateHook(machine)
	if !asked && (m.Overwritten || nodechange.Node{}.SameSpec(held, m.Objects)) {
		return nil, nil
	}
	spec, err := SpecOfWorker(ctx, r.Objects, machine, &m.Objects.Config)
	if err != nil || spec.Superseded || (!asked && !spec.FromSet) {
		return nil, err
	}
	return r.target(ctx, false, spec.Version, spec.Config)
}

func (r targetReader) target(ctx context.Context, server bool, version string, config bootstrapv1.KThreesConfigSpec) (*update.Target, error) {
	role := nodechange.Node{Server: server}.Role()
	key := string(role) + nodechange.Revision{Config: config}.Digest()
	found, known := r.known[key]
	if !known {
		var err error
		found.values, err = sources.Fetch(ctx, r.Secrets, r.o.Cluster.Namespace, &config, role)
		if unavailable, ok := errors.AsType[*sources.UnavailableError](err); ok {
			found.problem = unavailable.Error()
		} else if err != nil {
			return nil, err
		}
		// A Secret that changes between two reads must not give two nodes different digests for one set of values.
		for name, value := range found.values {
			if first, read := r.o.Values[name]; read {
				value = first
			}
			found.values[name], r.o.Values[name] = value, value
		}
		r.known[key] = found
	}
	return &update.Target{Revision: nodechange.Revision{Version: version, Config: config, Sources: sources.Digests(found.values)}, Problem: found.problem}, nil
}

// IsHeardFrom reports whether Cluster API knows a Machine's Node to report, Ready or not.
func IsHeardFrom(machine *clusterv1.Machine) bool {
	ready := conditions.Get(machine, clusterv1.MachineNodeReadyCondition)
	return machine.Status.NodeRef.IsDefined() && ready != nil && ready.Status != metav1.ConditionUnknown
}

// awaitsUpdateHook is true once Cluster API has written all of a worker's new spec.
func awaitsUpdateHook(machine *clusterv1.Machine) bool {
	return slices.Contains(strings.Split(machine.Annotations[runtimev1.PendingHooksAnnotation], ","), "UpdateMachine")
}

func byAge(a, b *clusterv1.Machine) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
}

// Machine gives the server or worker of that name, or nil.
func (o *Observation) Machine(name string) *clusterv1.Machine {
	if i := slices.IndexFunc(o.Workers, func(m *clusterv1.Machine) bool { return m.Name == name }); i >= 0 {
		return o.Workers[i]
	}
	return o.Server(name)
}
