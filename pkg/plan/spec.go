package plan

import (
	"cmp"
	"math"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
)

// Day is the unit of ages and expiries.
const Day = 24 * time.Hour

// Spec is a control plane's spec with every default applied and every deprecated field resolved.
type Spec struct {
	Replicas int
	Version  string
	Config   bootstrapv1.KThreesConfigSpec
	// Datastore is the one that a new cluster is born on.
	Datastore k3sconfig.DatastoreKind

	InfrastructureRef clusterv1.ContractVersionedObjectReference
	NameTemplate      string
	Metadata          clusterv1.ObjectMeta
	ReadinessGates    []clusterv1.MachineReadinessGate
	Taints            []clusterv1.MachineTaint
	Deletion          clusterv1.MachineDeletionSpec

	MaxSurge     int
	RolloutAfter time.Time
	// ExpiryMargin and MaxAge are zero if unset.
	ExpiryMargin, MaxAge  time.Duration
	SnapshotBeforeUpgrade bool

	MaxRetry         *int32
	RetryPeriod      time.Duration
	MinHealthyPeriod time.Duration
}

// Resolve is the only reader of the deprecated fields. The contract's field wins where both are set.
//
//nolint:staticcheck // Deprecated fields keep working.
func Resolve(in *controlplanev1.KThreesControlPlaneSpec) Spec {
	in = in.DeepCopy()
	template, strategy := &in.MachineTemplate, &in.RemediationStrategy
	out := Spec{
		// An object that slipped past the webhook must not lose its last server.
		Replicas:          max(1, int(ptr.Deref(in.Replicas, 1))),
		Version:           k3sversion.Canonical(in.Version),
		Config:            in.KThreesConfigSpec,
		InfrastructureRef: cmp.Or(template.Spec.InfrastructureRef, DeprecatedInfrastructureRef(template)),
		NameTemplate:      cmp.Or(in.MachineNaming.Template, "{{ .kthreesControlPlane.name }}-{{ .random }}"),
		Metadata:          template.ObjectMeta,
		ReadinessGates:    template.Spec.ReadinessGates,
		Taints:            template.Spec.Taints,
		Deletion: clusterv1.MachineDeletionSpec{
			NodeDrainTimeoutSeconds:        cmp.Or(template.Spec.Deletion.NodeDrainTimeoutSeconds, seconds(template.NodeDrainTimeout)),
			NodeVolumeDetachTimeoutSeconds: cmp.Or(template.Spec.Deletion.NodeVolumeDetachTimeoutSeconds, seconds(template.NodeVolumeDetachTimeout)),
			NodeDeletionTimeoutSeconds:     cmp.Or(template.Spec.Deletion.NodeDeletionTimeoutSeconds, seconds(template.NodeDeletionTimeout)),
		},
		MaxSurge:              1,
		RolloutAfter:          ptr.Deref(cmp.Or(in.Rollout.After, in.RolloutAfter), metav1.Time{}).Time,
		ExpiryMargin:          Day * time.Duration(ptr.Deref(in.Rollout.Before.CertificatesExpiryDays, 0)),
		MaxAge:                Day * time.Duration(ptr.Deref(in.Rollout.MaxMachineAgeDays, 0)),
		SnapshotBeforeUpgrade: ptr.Deref(in.Rollout.SnapshotBeforeUpgrade, false),
		MaxRetry:              strategy.MaxRetry,
		RetryPeriod:           ptr.Deref(strategy.RetryPeriod, metav1.Duration{}).Duration,
		MinHealthyPeriod:      ptr.Deref(strategy.MinHealthyPeriod, metav1.Duration{Duration: time.Hour}).Duration,
	}
	if surge := in.Rollout.Strategy.RollingUpdate.MaxSurge; surge != nil && surge.String() == "0" && out.Replicas >= LeastWithoutSurge(&out.Config) {
		out.MaxSurge = 0
	}
	if out.Config.ServerConfig.Datastore != nil {
		out.Datastore = k3sconfig.External
	} else if in.InitialDatastore == controlplanev1.SQLiteDatastore {
		out.Datastore = k3sconfig.SQLite
	}
	out.Config.Default()
	// The Machine's version is installed, unless only the config names the +k3sN, as some older manifests do.
	if _, err := k3sversion.ParseRelease(in.Version); err == nil {
		out.Config.Version = ""
	}
	return out
}

// LeastWithoutSurge is how many servers it takes to remove one before its successor exists.
func LeastWithoutSurge(config *bootstrapv1.KThreesConfigSpec) int {
	if config.ServerConfig.Datastore != nil {
		return 2
	}
	return 3
}

// DeprecatedInfrastructureRef gives machineTemplate.infrastructureRef in the contract's form.
func DeprecatedInfrastructureRef(template *controlplanev1.MachineTemplate) clusterv1.ContractVersionedObjectReference {
	ref := template.InfrastructureRef //nolint:staticcheck // It keeps working.
	return clusterv1.ContractVersionedObjectReference{APIGroup: ref.GroupVersionKind().Group, Kind: ref.Kind, Name: ref.Name}
}

// seconds rounds up, since zero means no limit.
func seconds(d *metav1.Duration) *int32 {
	if d == nil {
		return nil
	}
	return new(int32(min(max(0, math.Ceil(d.Seconds())), math.MaxInt32)))
}
