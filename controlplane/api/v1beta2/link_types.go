package v1beta2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Link has each node dial out to the gateway in the management cluster.
type Link struct {
	// enabled turns the link on, for new and for running nodes. It needs the gateway. No Machine is replaced, and k3s does not restart.
	// +optional
	Enabled *bool `json:"enabled,omitempty"`

	// fallbackURLs are those of other gateways, which the nodes try when that of this management cluster does not take them.
	// Name the target's here before clusterctl move.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=3
	// +kubebuilder:validation:items:MaxLength=280
	FallbackURLs []string `json:"fallbackURLs,omitempty"`
}

// Kubeconfig holds settings of the kubeconfig that KThrees issues for Cluster API and for itself.
type Kubeconfig struct {
	// proxyURL is an http, https or socks5 proxy through which the management cluster reaches the control-plane endpoint.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	ProxyURL string `json:"proxyURL,omitempty"`

	// proxySecretName names a Secret whose keys username and password that proxy asks for.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	ProxySecretName string `json:"proxySecretName,omitempty"`
}

// LinkStatus is how the link stands. The Linked condition says why.
type LinkStatus struct {
	// connectedMachines counts the servers and workers whose link is up.
	// +optional
	ConnectedMachines *int32 `json:"connectedMachines,omitempty"`

	// offlineSince is when the site went out of reach. It is unset while any of its nodes answers.
	// +optional
	OfflineSince *metav1.Time `json:"offlineSince,omitempty"`
}
