package controller

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/birth"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
	"github.com/kthrees/cluster-api-k3s/pkg/manager"
	"github.com/kthrees/cluster-api-k3s/pkg/sources"
	"github.com/kthrees/cluster-api-k3s/pkg/validation"
)

// render gives the content of the data Secret. Without a valid join token to reuse, it makes one if the config asks for that.
func (r *reconciler) render(ctx context.Context, config *bootstrapv1.KThreesConfig, owner *configOwner, token *credentials.JoinToken) (map[string][]byte, k3sconfig.Role, error) {
	switch {
	case joinTokenTTL(config, owner) == 0:
		token = nil
	case token == nil:
		token = credentials.NewJoinToken()
	}
	in, err := r.gather(ctx, config, owner, token)
	if err != nil {
		return nil, "", err
	}
	value, err := validation.UserData(&config.Spec, in)
	if err != nil {
		return nil, "", waitFor(bootstrapv1.InvalidConfigurationReason, "The spec cannot be rendered: %v", err)
	}
	data := map[string][]byte{"value": value, "format": []byte(k3sconfig.FormatOf(&config.Spec))}
	if data[sources.InputsKey], err = json.Marshal(sources.Inputs{Endpoint: k3sconfig.EndpointURL(in.Cluster.Endpoint), Sources: sources.Digests(in.Values)}); err != nil {
		return nil, "", err
	}
	// These come last, so that a config that cannot be rendered holds up no other and leaves no token behind.
	switch {
	case in.Role == k3sconfig.FirstServer:
		err = r.lock(ctx, owner.cluster, owner.machine)
	case token != nil && token.Expires.IsZero():
		data[joinTokenKey], err = r.extend(ctx, config, owner, token)
	case token != nil:
		data[joinTokenKey], err = json.Marshal(token)
	}
	return data, in.Role, err
}

func (r *reconciler) store(owner *configOwner) credentials.Store {
	return credentials.Store{Reader: r.live, Cluster: client.ObjectKeyFromObject(owner.cluster)}
}

func (r *reconciler) gather(ctx context.Context, config *bootstrapv1.KThreesConfig, owner *configOwner, token *credentials.JoinToken) (in k3sconfig.Inputs, err error) {
	cluster := owner.cluster
	if !ptr.Deref(cluster.Status.Initialization.InfrastructureProvisioned, false) || !cluster.Spec.ControlPlaneEndpoint.IsValid() {
		return in, waitFor(bootstrapv1.WaitingForClusterReason,
			"Cluster %s has no infrastructure or no spec.controlPlaneEndpoint yet; see its InfrastructureReady condition", cluster.Name)
	}
	if in.Role = k3sconfig.Agent; owner.isServer() {
		in.Role = k3sconfig.JoiningServer
	}
	if in.Values, err = sources.Fetch(ctx, r.live, config.Namespace, &config.Spec, in.Role); err != nil {
		return in, err
	}
	store := r.store(owner)
	record, err := birthOf(ctx, store, cluster)
	if err != nil {
		return in, err
	}

	if !record.Initialized && !ptr.Deref(cluster.Status.Initialization.ControlPlaneInitialized, false) {
		if !owner.isServer() {
			return in, waitForControlPlane(cluster)
		}
		in.Role = k3sconfig.FirstServer
		if in.Authorities, err = store.Authorities(ctx); err != nil {
			return in, err
		}
	}

	in.Cluster = k3sconfig.Cluster{Endpoint: cluster.Spec.ControlPlaneEndpoint, Network: record.Network, Born: record.Fixed, Adopted: record.Origin == birth.Adopted}
	if owner.isServer() {
		in.Cluster.JoinURL = config.Annotations[bootstrapv1.JoinURLAnnotation]
		in.TrialRun = config.Annotations[bootstrapv1.TrialRunAnnotation] == "true"
	}
	pins, err := mayPinCA(ctx, store, record)
	if err != nil {
		return in, err
	}
	if token != nil {
		in.Cluster.Token, err = store.Present(ctx, record.Origin, token)
	} else {
		in.Cluster.Token, in.Cluster.AgentPassword, err = store.Join(ctx, record.Origin, in.Role)
	}
	if !pins {
		in.Cluster.Token = unpinned(in.Cluster.Token)
	}
	if err == nil && owner.isServer() && config.Annotations[bootstrapv1.RestoreAnnotation] != "" {
		err = gatherRestore(ctx, store, config, record, &in)
	}
	if err != nil {
		return in, err
	}
	if in.Link, err = linkOf(ctx, store, owner); err != nil {
		return in, err
	}
	in.Version, err = r.versionOf(ctx, config, owner)
	return in, err
}

// birthOf takes a cluster that some other provider runs for an adopted one. Our own control plane
// always writes a record, and without it a worker might be handed the server token.
func birthOf(ctx context.Context, store credentials.Store, cluster *clusterv1.Cluster) (*birth.Record, error) {
	record, err := store.Birth(ctx)
	if !isMissing(err) {
		return record, err
	}
	if manager.ControlPlaneName(cluster) == "" {
		return &birth.Record{Origin: birth.Adopted}, nil
	}
	if !ptr.Deref(cluster.Status.Initialization.ControlPlaneInitialized, false) {
		return nil, waitForControlPlane(cluster)
	}
	return nil, err
}

func waitForControlPlane(cluster *clusterv1.Cluster) error {
	return waitFor(bootstrapv1.WaitingForControlPlaneReason, "The first server of Cluster %s has not answered yet; see its control plane's conditions", cluster.Name)
}

// versionOf falls back on the oldest server's version, since no kubelet may be newer than an API server.
func (r *reconciler) versionOf(ctx context.Context, config *bootstrapv1.KThreesConfig, owner *configOwner) (string, error) {
	version := cmp.Or(config.Spec.Version, owner.spec.Version)
	if version == "" {
		machines := &clusterv1.MachineList{}
		if err := r.client.List(ctx, machines, client.InNamespace(config.Namespace),
			client.MatchingFields{manager.ClusterIndex: owner.cluster.Name}, client.HasLabels{clusterv1.MachineControlPlaneLabel}); err != nil {
			return "", err
		}
		var running []k3sversion.Version
		for _, machine := range machines.Items {
			if parsed, err := k3sversion.Parse(machine.Spec.Version); err == nil {
				running = append(running, parsed)
			}
		}
		if len(running) > 0 {
			version = slices.MinFunc(running, k3sversion.Compare).String()
		}
	}
	// An air-gapped image brings its own binary.
	if _, err := k3sversion.ParseRelease(version); err != nil && !ptr.Deref(config.Spec.AgentConfig.AirGapped, false) {
		return "", waitFor(bootstrapv1.InvalidConfigurationReason, "The version %q, from spec.version here or on the owner: %v", version, err)
	}
	return k3sversion.Canonical(version), nil
}
