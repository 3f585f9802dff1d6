package procedure

import (
	"time"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
)

const defaultRestoreSeconds = 3600

// Request is one in the spec.
type Request struct {
	Kind Kind   `json:"kind"`
	ID   string `json:"id"`
	// SecretName holds the new values that the user brings to a rotation.
	SecretName string `json:"secretName,omitempty"`
	// Machine is the server to recover from, or the one whose disk holds the Snapshot.
	Machine        string `json:"machine,omitempty"`
	Snapshot       string `json:"snapshot,omitempty"`
	SaveCurrent    bool   `json:"saveCurrent,omitempty"`
	TimeoutSeconds int32  `json:"timeoutSeconds,omitempty"`
	// Endpoint is the one to move to.
	Endpoint clusterv1.APIEndpoint `json:"endpoint,omitzero"`
}

// RequestsOf gives those of a spec, the most pressing first.
func RequestsOf(spec *controlplanev1.KThreesControlPlaneSpec) (requests []Request) {
	if asked := spec.Recover; asked != nil {
		requests = append(requests, Request{Kind: Recover, ID: asked.ID, Machine: asked.From})
	}
	if asked := spec.Restore; asked != nil && ptr.Deref(asked.InPlace, false) {
		requests = append(requests, Request{
			Kind: RestoreInPlace, ID: asked.ID, Snapshot: asked.Snapshot, Machine: asked.Machine,
			SaveCurrent: ptr.Deref(asked.SaveCurrent, true), TimeoutSeconds: ptr.Deref(asked.TimeoutSeconds, defaultRestoreSeconds),
		})
	}
	if asked := spec.Rotate; asked != nil {
		requests = append(requests, Request{Kind: Kind("Rotate" + asked.Kind), ID: asked.ID, SecretName: asked.SecretName})
	}
	if asked := spec.MoveEndpoint; asked != nil {
		requests = append(requests, Request{Kind: MoveEndpoint, ID: asked.ID, Endpoint: clusterv1.APIEndpoint{Host: asked.Host, Port: asked.Port}})
	}
	return requests
}

// Name tells the request from all others of its cluster. It goes by the spec's field, so that editing the kind starts nothing.
func (r Request) Name() string {
	switch r.Kind {
	case Recover:
		return "recover/" + r.ID
	case RestoreInPlace:
		return RestoreName(r.ID)
	case MigrateToEtcd:
		return "migrate/" + r.ID
	case MoveEndpoint:
		return "moveEndpoint/" + r.ID
	}
	return "rotate/" + r.ID
}

// RestoreName is the Name of a restore request.
func RestoreName(id string) string { return "restore/" + id }

// String names the request for people.
func (r Request) String() string { return string(r.Kind) + " " + r.ID }

// EndpointURL is that of the endpoint to move to.
func (r Request) EndpointURL() string { return k3sconfig.EndpointURL(r.Endpoint) }

// Timeout is how long a restore may take to begin.
func (r Request) Timeout() time.Duration { return time.Duration(r.TimeoutSeconds) * time.Second }
