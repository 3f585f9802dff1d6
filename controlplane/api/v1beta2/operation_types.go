package v1beta2

// The values of Rotate.Kind.
const (
	RotateCertificates  = "Certificates"
	RotateToken         = "Token"
	RotateEncryptionKey = "EncryptionKey"
	RotateCA            = "CA"
)

// Rotate asks for new credentials on the running nodes, which restart one at a time. No Machine is replaced.
type Rotate struct {
	// id names the request, which is acted on once. Once the cluster has a new credential, removing the request does not end the rotation.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	ID string `json:"id"`

	// kind is Certificates for those of the nodes, Token for the passwords of servers and workers,
	// EncryptionKey for the key that encrypts Secrets, or CA for the server, client and etcd CAs.
	// +required
	// +kubebuilder:validation:Enum=Certificates;Token;EncryptionKey;CA
	Kind string `json:"kind"`

	// secretName is a Secret with the new values, which credentials that you brought need. For Token its keys are `token` and `agent-token`.
	// For CA they are `ca.crt`, `ca.key`, `cca.crt`, `cca.key`, `etcd.crt` and `etcd.key`. What it leaves out is generated.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	SecretName string `json:"secretName,omitempty"`
}

// Recover asks for a cluster to go on from the data of one server. A person must then run the file that
// `clusterctl k3s recover` writes on that server's host. All other servers' Machines are deleted afterwards.
type Recover struct {
	// id names the request, which is acted on once.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	ID string `json:"id"`

	// from is the Machine of the server whose data is kept.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	From string `json:"from"`
}

// MoveEndpoint asks for the cluster to be moved to a new control-plane endpoint. The old one must work until that has ended.
type MoveEndpoint struct {
	// id names the request, which is acted on once.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	ID string `json:"id"`

	// host is the new name or address.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Host string `json:"host"`

	// port is the new port.
	// +required
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port"`
}

// OperationStatus is how a rotation, a recovery, a restore in place or a move of the endpoint has fared.
type OperationStatus struct {
	// id is the request's.
	// +required
	// +kubebuilder:validation:MaxLength=63
	ID string `json:"id"`

	// kind is RotateCertificates, RotateToken, RotateEncryptionKey, RotateCA, Recover, RestoreInPlace, MoveEndpoint or MigrateToEtcd.
	// +required
	// +kubebuilder:validation:MaxLength=32
	Kind string `json:"kind"`

	// phase is Running, and in the end Succeeded, Failed, Refused or Ignored.
	// +required
	// +kubebuilder:validation:MaxLength=32
	Phase string `json:"phase"`

	// steps are those of the operation, in order.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	Steps []OperationStep `json:"steps,omitempty"`
}

// OperationStep is one step of an operation.
type OperationStep struct {
	// name says what the step does.
	// +required
	// +kubebuilder:validation:MaxLength=64
	Name string `json:"name"`

	// state is Pending, Running, Done or Failed.
	// +required
	// +kubebuilder:validation:MaxLength=32
	State string `json:"state"`

	// remainingMachines counts the Machines that a running step has yet to reach.
	// +optional
	RemainingMachines *int32 `json:"remainingMachines,omitempty"`
}
