package v1beta2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Restore asks for the cluster to be brought back to a snapshot. What was written since is lost.
type Restore struct {
	// id tells this request from all others of this cluster. Each ID is acted on once, whatever the outcome,
	// and never if the control plane was created with it.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	ID string `json:"id"`

	// snapshot is the name of a snapshot in the cluster's S3 folder, or with machine on that server's disk.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	Snapshot string `json:"snapshot"`

	// inPlace restores on the hosts that the servers have, which needs an API server that answers.
	// Unset or false, all servers are replaced.
	// +optional
	InPlace *bool `json:"inPlace,omitempty"`

	// machine is the server that holds the snapshot on its disk. It needs inPlace.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Machine string `json:"machine,omitempty"`

	// saveCurrent takes a snapshot first if the cluster still answers, and refuses the restore if that fails. Unset, it is true.
	// +optional
	SaveCurrent *bool `json:"saveCurrent,omitempty"`

	// timeoutSeconds is how long a server has to fetch and restore the snapshot, a new one to boot too, and so how long its download link is valid. Unset, it is 3600.
	// +optional
	// +kubebuilder:validation:Minimum=60
	// +kubebuilder:validation:Maximum=86400
	TimeoutSeconds *int32 `json:"timeoutSeconds,omitempty"`
}

// RestoreStatus is how a restore request has fared.
type RestoreStatus struct {
	// id is the request's.
	// +required
	// +kubebuilder:validation:MaxLength=63
	ID string `json:"id"`

	// phase is Checking, RemovingServers or Restoring, and in the end Succeeded, Failed, Refused or Ignored.
	// +required
	// +kubebuilder:validation:MaxLength=32
	Phase string `json:"phase"`
}

// SnapshotStatus describes a snapshot of etcd.
type SnapshotStatus struct {
	// name is what a restore request names.
	// +required
	// +kubebuilder:validation:MaxLength=512
	Name string `json:"name"`

	// location is an `s3://` URL, or a `file://` URL with the name of the server's Node as its host.
	// +required
	// +kubebuilder:validation:MaxLength=4096
	Location string `json:"location"`

	// time is when it was taken.
	// +required
	Time metav1.Time `json:"time"`
}

// CertificateStatus says when the certificates of a node, or a CA, expire.
type CertificateStatus struct {
	// kind is Machine for a server or a worker, and Secret for a CA.
	// +required
	// +kubebuilder:validation:MaxLength=32
	Kind string `json:"kind"`

	// name is that object's.
	// +required
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// expiry is when they expire.
	// +required
	Expiry metav1.Time `json:"expiry"`

	// estimated is true if no certificate could be read, and expiry is a year after the Machine was made.
	// +optional
	Estimated *bool `json:"estimated,omitempty"`
}

// EtcdMemberStatus describes a member of etcd.
type EtcdMemberStatus struct {
	// name is the member's name, or its ID until it has started.
	// +required
	// +kubebuilder:validation:MaxLength=512
	Name string `json:"name"`

	// machine is the member's Machine, if it has one.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Machine string `json:"machine,omitempty"`

	// role is Leader, Voter or Learner.
	// +required
	// +kubebuilder:validation:MaxLength=32
	Role string `json:"role"`

	// healthy is unset while that is not known.
	// +optional
	Healthy *bool `json:"healthy,omitempty"`

	// databaseMiB is the size of the member's database, rounded up to 16 MiB. It is unset while that is not known.
	// +optional
	DatabaseMiB *int64 `json:"databaseMiB,omitempty"`

	// quotaMiB is the size at which etcd stops taking writes.
	// +optional
	QuotaMiB *int64 `json:"quotaMiB,omitempty"`
}
