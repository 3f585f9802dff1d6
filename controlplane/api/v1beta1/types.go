package v1beta1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

// KThreesControlPlane has the fields of v1beta2, three of them under other names.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=kthreescontrolplanes,scope=Namespaced,categories=cluster-api
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas,selectorpath=.status.selector
// +kubebuilder:deprecatedversion:warning="controlplane.cluster.x-k8s.io/v1beta1 is deprecated; use controlplane.cluster.x-k8s.io/v1beta2"
type KThreesControlPlane struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the desired control plane.
	// +optional
	Spec KThreesControlPlaneSpec `json:"spec,omitempty"`

	// status is the control plane as last observed.
	// +optional
	Status v1beta2.KThreesControlPlaneStatus `json:"status,omitempty,omitzero"`
}

// KThreesControlPlaneSpec is the desired control plane.
type KThreesControlPlaneSpec struct {
	// infrastructureTemplate is machineTemplate.infrastructureRef in v1beta2.
	// +optional
	InfrastructureTemplate corev1.ObjectReference `json:"infrastructureTemplate,omitempty,omitzero"`

	// upgradeAfter is rolloutAfter in v1beta2.
	// +optional
	UpgradeAfter *metav1.Time `json:"upgradeAfter,omitempty"`

	// nodeDrainTimeout is machineTemplate.nodeDrainTimeout in v1beta2.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^(0|([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+)$`
	NodeDrainTimeout *metav1.Duration `json:"nodeDrainTimeout,omitempty"`

	// +optional
	// +kubebuilder:default=1
	Replicas *int32 `json:"replicas,omitempty"`
	// +required
	// +kubebuilder:validation:MaxLength=256
	Version string `json:"version,omitempty"`
	// +optional
	KThreesConfigSpec bootstrapv1.KThreesConfigSpec `json:"kthreesConfigSpec,omitempty"`
	// +optional
	// +kubebuilder:validation:Enum=Etcd;SQLite
	InitialDatastore string `json:"initialDatastore,omitempty"`
	// +optional
	MachineTemplate MachineTemplate `json:"machineTemplate,omitempty,omitzero"`
	// +optional
	CloudConfig *v1beta2.CloudConfig `json:"cloudConfig,omitempty"`
	// +optional
	Link *v1beta2.Link `json:"link,omitempty"`
	// +optional
	Kubeconfig *v1beta2.Kubeconfig `json:"kubeconfig,omitempty"`
	// +optional
	MachineNaming v1beta2.MachineNaming `json:"machineNaming,omitempty,omitzero"`
	// +optional
	Rollout v1beta2.Rollout `json:"rollout,omitempty,omitzero"`
	// +optional
	RemediationStrategy v1beta2.RemediationStrategy `json:"remediationStrategy,omitempty,omitzero"`
	// +optional
	Restore *v1beta2.Restore `json:"restore,omitempty"`
	// +optional
	Restart *v1beta2.Restart `json:"restart,omitempty"`
	// +optional
	Rotate *v1beta2.Rotate `json:"rotate,omitempty"`
	// +optional
	Recover *v1beta2.Recover `json:"recover,omitempty"`
	// +optional
	MoveEndpoint *v1beta2.MoveEndpoint `json:"moveEndpoint,omitempty"`
}

// MachineTemplate describes the servers' Machines.
type MachineTemplate struct {
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`
	// +optional
	Spec v1beta2.MachineTemplateSpec `json:"spec,omitempty,omitzero"`
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^(0|([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+)$`
	NodeVolumeDetachTimeout *metav1.Duration `json:"nodeVolumeDetachTimeout,omitempty"`
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^(0|([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+)$`
	NodeDeletionTimeout *metav1.Duration `json:"nodeDeletionTimeout,omitempty"`
}

// KThreesControlPlaneList is a list of KThreesControlPlanes.
//
// +kubebuilder:object:root=true
type KThreesControlPlaneList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []KThreesControlPlane `json:"items"`
}
