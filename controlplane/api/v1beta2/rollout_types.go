package v1beta2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Rollout sets when and how changes reach the nodes.
type Rollout struct {
	// after replaces, once that time has come, every server made before it.
	// +optional
	After *metav1.Time `json:"after,omitempty"`

	// before replaces a server ahead of something that would break it.
	// +optional
	Before RolloutBefore `json:"before,omitempty,omitzero"`

	// maxMachineAgeDays replaces each server when it is that old.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=36500
	MaxMachineAgeDays *int32 `json:"maxMachineAgeDays,omitempty"`

	// snapshotBeforeUpgrade lets no server run a new version until a snapshot of etcd is in S3.
	// +optional
	SnapshotBeforeUpgrade *bool `json:"snapshotBeforeUpgrade,omitempty"`

	// strategy sets whether a change replaces the servers or updates them in place.
	// +optional
	Strategy RolloutStrategy `json:"strategy,omitempty,omitzero"`

	// inPlace sets how running nodes are updated and restarted.
	// +optional
	InPlace *InPlace `json:"inPlace,omitempty"`

	// maintenance sets when servers may be replaced and nodes updated. It does not bind repairs.
	// +optional
	Maintenance *Maintenance `json:"maintenance,omitempty"`
}

// RolloutBefore replaces a server ahead of something that would break it.
type RolloutBefore struct {
	// certificatesExpiryDays replaces a server whose certificates expire within that many days.
	// One that was made under this rule keeps at least half of their lifetime, so that short ones cause no endless rollout.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=36500
	CertificatesExpiryDays *int32 `json:"certificatesExpiryDays,omitempty"`
}

// RolloutStrategy sets whether a change replaces the servers or updates them in place.
type RolloutStrategy struct {
	// type is RollingUpdate to replace the servers, which is also what unset means, or InPlace to update them where they run.
	// +optional
	// +kubebuilder:validation:Enum=RollingUpdate;InPlace
	Type string `json:"type,omitempty"`

	// rollingUpdate sets how servers are replaced. Under InPlace it applies if inPlace.allowReplacement is true.
	// +optional
	RollingUpdate RollingUpdate `json:"rollingUpdate,omitempty,omitzero"`
}

// RollingUpdate replaces one server at a time.
type RollingUpdate struct {
	// maxSurge is 1 to add each new server before an old one leaves, which is also what unset means.
	// It is 0 to remove the old one first, which needs no spare host and at least three replicas, or two with a datastore.
	// +optional
	MaxSurge *intstr.IntOrString `json:"maxSurge,omitempty"`
}

// RemediationStrategy limits how often an unhealthy server is replaced.
// Replacing a server that itself replaced an unhealthy one within minHealthyPeriod is a retry.
type RemediationStrategy struct {
	// maxRetry is how many retries may follow each other. Unset, there is no limit.
	// +optional
	MaxRetry *int32 `json:"maxRetry,omitempty"`

	// retryPeriod is the least time from a remediation to its retry, such as 5m. Unset, there is no wait.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^(0|([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+)$`
	RetryPeriod *metav1.Duration `json:"retryPeriod,omitempty"`

	// minHealthyPeriod is the time after a remediation from which a failure counts as a new one. Unset, it is 1h.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^(0|([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+)$`
	MinHealthyPeriod *metav1.Duration `json:"minHealthyPeriod,omitempty"`
}
