package v1beta2

import apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

// KThreesAgentConfig holds the k3s settings of every node.
type KThreesAgentConfig struct {
	// nodeName is the Node's name, usually jinja such as `{{ ds.meta_data.local_hostname }}`. Unset, k3s uses the host name.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	NodeName string `json:"nodeName,omitempty"`

	// providerID is the Node's providerID, usually jinja. Set it where no cloud controller or infrastructure provider does.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	ProviderID string `json:"providerID,omitempty"`

	// nodeIP holds the Node's internal addresses, separated by commas. Unset, k3s takes that of the default route.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	NodeIP string `json:"nodeIP,omitempty"`

	// nodeIPFrom picks the Node's internal addresses at the first boot, in place of nodeIP. It needs no jinja.
	// +optional
	NodeIPFrom *NodeIPSource `json:"nodeIPFrom,omitempty"`

	// nodeExternalIP holds the Node's external addresses, separated by commas.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	NodeExternalIP string `json:"nodeExternalIP,omitempty"`

	// joinTokenTTLSeconds gives a worker a token of its own with this lifetime, in place of the cluster's agent token.
	// It is extended until the Node exists. Servers cannot join by one.
	// +optional
	// +kubebuilder:validation:Minimum=60
	JoinTokenTTLSeconds *int32 `json:"joinTokenTTLSeconds,omitempty"`

	// nodeLabels are `key=value` labels that the kubelet registers with.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=2048
	NodeLabels []string `json:"nodeLabels,omitempty"`

	// nodeTaints are `key=value:Effect` taints that the kubelet registers with.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=2048
	NodeTaints []string `json:"nodeTaints,omitempty"`

	// kubeletArgs are `flag=value` arguments of the kubelet.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=8192
	KubeletArgs []string `json:"kubeletArgs,omitempty"`

	// kubeProxyArgs are `flag=value` arguments of kube-proxy.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=8192
	KubeProxyArgs []string `json:"kubeProxyArgs,omitempty"`

	// privateRegistry is the path of k3s's registries.yaml on the node.
	// +optional
	// +kubebuilder:validation:MaxLength=4096
	PrivateRegistry string `json:"privateRegistry,omitempty"`

	// airGapped installs with a script and a k3s binary that the image already holds, and downloads nothing.
	// +optional
	AirGapped *bool `json:"airGapped,omitempty"`

	// airGappedInstallScriptPath is the script that airGapped runs. Unset, it is /opt/install.sh.
	// +optional
	// +kubebuilder:validation:MaxLength=4096
	AirGappedInstallScriptPath string `json:"airGappedInstallScriptPath,omitempty"`

	// extraConfig holds further keys of k3s's config.yaml that agents know: each a string, number, boolean or list.
	// A key wins over the field that sets it, or adds to it if it ends in `+`.
	// +optional
	// +kubebuilder:validation:MaxProperties=256
	ExtraConfig map[string]apiextensionsv1.JSON `json:"extraConfig,omitempty"`
}

// KThreesServerConfig holds the k3s settings of servers.
type KThreesServerConfig struct {
	// kubeAPIServerArg holds `flag=value` arguments of the API server.
	// `anonymous-auth=true` is added for load balancers' probes, unless that flag or `authentication-config` is given here.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=8192
	KubeAPIServerArgs []string `json:"kubeAPIServerArg,omitempty"`

	// kubeControllerManagerArgs are `flag=value` arguments of the controller manager.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=8192
	KubeControllerManagerArgs []string `json:"kubeControllerManagerArgs,omitempty"`

	// kubeSchedulerArgs are `flag=value` arguments of the scheduler.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=8192
	KubeSchedulerArgs []string `json:"kubeSchedulerArgs,omitempty"`

	// kubeCloudControllerManagerArgs are `flag=value` arguments of k3s's own cloud controller.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=8192
	KubeCloudControllerManagerArgs []string `json:"kubeCloudControllerManagerArgs,omitempty"`

	// tlsSan holds further names and addresses for the API server's certificate. The control-plane endpoint is always added.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=2048
	TLSSan []string `json:"tlsSan,omitempty"`

	// bindAddress is the address that k3s listens on. Unset, it listens on all.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	BindAddress string `json:"bindAddress,omitempty"`

	// httpsListenPort is the port that k3s listens on. Unset, it is 6443.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	HTTPSListenPort string `json:"httpsListenPort,omitempty"`

	// advertiseAddress is the address at which other nodes reach this server.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	AdvertiseAddress string `json:"advertiseAddress,omitempty"`

	// advertisePort is the port at which other nodes reach this server. Unset, it is httpsListenPort.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	AdvertisePort string `json:"advertisePort,omitempty"`

	// clusterCidr holds the Pod ranges, separated by commas. Unset, it comes from the Cluster's clusterNetwork.pods.
	// Fixed once the cluster is initialized.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	ClusterCidr string `json:"clusterCidr,omitempty"`

	// serviceCidr holds the Service ranges, separated by commas. Unset, it comes from the Cluster's clusterNetwork.services.
	// Fixed once the cluster is initialized.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	ServiceCidr string `json:"serviceCidr,omitempty"`

	// clusterDNS holds the addresses of the DNS Service, separated by commas. Unset, it is the tenth address of each Service range.
	// Fixed once the cluster is initialized.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	ClusterDNS string `json:"clusterDNS,omitempty"`

	// clusterDomain is the DNS domain of Services. Unset, it comes from the Cluster's clusterNetwork.serviceDomain.
	// Fixed once the cluster is initialized.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	ClusterDomain string `json:"clusterDomain,omitempty"`

	// disableComponents names packaged components and manifests that k3s must not deploy, such as traefik.
	// Whether it names servicelb is fixed once the cluster is initialized.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=2048
	DisableComponents []string `json:"disableComponents,omitempty"`

	// disableCloudController turns off k3s's own cloud controller. Unset, it becomes true.
	// Fixed once the cluster is initialized.
	// +optional
	DisableCloudController *bool `json:"disableCloudController,omitempty"`

	// cloudProviderName is the kubelet's `cloud-provider`, on every role. Unset, it becomes `external`; an empty string passes nothing.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	CloudProviderName *string `json:"cloudProviderName,omitempty"`

	// systemDefaultRegistry is the registry from which all nodes pull k3s's own images.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	SystemDefaultRegistry string `json:"systemDefaultRegistry,omitempty"`

	// flannelBackend is Flannel's backend, or `none` to bring another CNI. Unset, it is vxlan.
	// Fixed once the cluster is initialized.
	// +optional
	// +kubebuilder:validation:Enum=none;vxlan;host-gw;wireguard-native
	FlannelBackend string `json:"flannelBackend,omitempty"`

	// disableNetworkPolicy turns off k3s's network policy controller. Fixed once the cluster is initialized.
	// +optional
	DisableNetworkPolicy *bool `json:"disableNetworkPolicy,omitempty"`

	// disableKubeProxy turns off kube-proxy on all nodes.
	// +optional
	DisableKubeProxy *bool `json:"disableKubeProxy,omitempty"`

	// secretsEncryption encrypts Secrets in the datastore. Fixed once the cluster is initialized.
	// +optional
	SecretsEncryption *bool `json:"secretsEncryption,omitempty"`

	// datastore keeps the cluster's data in a database, in place of etcd on the servers.
	// Whether it is set is fixed once the cluster is initialized.
	// +optional
	Datastore *Datastore `json:"datastore,omitempty"`

	// etcdSnapshots sets when the servers take snapshots of etcd, and where those go.
	// +optional
	EtcdSnapshots EtcdSnapshots `json:"etcdSnapshots,omitempty,omitzero"`

	// extraConfig holds further keys of a server's config.yaml: each a string, number, boolean or list.
	// A key wins over the field that sets it and over agentConfig.extraConfig, or adds to them if it ends in `+`.
	// +optional
	// +kubebuilder:validation:MaxProperties=256
	ExtraConfig map[string]apiextensionsv1.JSON `json:"extraConfig,omitempty"`

	// disableExternalCloudProvider has no effect in API v1beta2. In v1beta1, true stands for the two values below.
	//
	// Deprecated: set disableCloudController to false and cloudProviderName to an empty string.
	// +optional
	DisableExternalCloudProvider *bool `json:"disableExternalCloudProvider,omitempty"`

	// etcdProxyImage has no effect.
	//
	// Deprecated: etcd is reached through the control-plane endpoint, with no proxy Pod.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	EtcdProxyImage string `json:"etcdProxyImage,omitempty"`
}

// Datastore is an external database: PostgreSQL, MySQL, MariaDB, NATS or etcd.
type Datastore struct {
	// secretName is a Secret with k3s's `datastore-endpoint` in the key `endpoint`.
	// It may also have `ca.crt`, and a client certificate in `tls.crt` and `tls.key`.
	// +required
	// +kubebuilder:validation:MaxLength=253
	SecretName string `json:"secretName"`
}
