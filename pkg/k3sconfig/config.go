// Package k3sconfig turns a KThreesConfigSpec and the facts of a cluster into k3s's config.yaml.
package k3sconfig

import (
	"cmp"
	"net"
	"slices"
	"strconv"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/userdata"
)

// Role is the part that a node plays when it first starts.
type Role string

// The roles of a node.
const (
	FirstServer   Role = "first server"
	JoiningServer Role = "joining server"
	// RestoringServer founds the cluster anew, from a snapshot.
	RestoringServer Role = "restoring server"
	Agent           Role = "agent"
)

// Cluster is what a node needs to know about the cluster that it founds or joins.
type Cluster struct {
	Endpoint clusterv1.APIEndpoint
	// JoinURL, if set, is where this node joins in place of Endpoint.
	JoinURL string
	// Network fills the ranges and the domain that the spec leaves unset.
	Network Network
	// Born holds the ranges and the domain in effect, which an agent's own spec does not tell.
	Born Fixed
	// Token is the credential that this node presents.
	Token string
	// AgentPassword is what servers demand of agents. Without one, agents present the server token.
	AgentPassword string
	// Adopted is true when another provider founded the cluster.
	Adopted bool
}

// Network is the part of a Cluster's clusterNetwork that reaches k3s.
type Network struct {
	Pods     []string `json:"pods,omitempty"`
	Services []string `json:"services,omitempty"`
	Domain   string   `json:"domain,omitempty"`
}

// NetworkOf reads a Cluster's clusterNetwork. Its apiServerPort is left out:
// infrastructure providers take that for the load balancer's port, not the servers'.
func NetworkOf(cluster *clusterv1.Cluster) Network {
	network := cluster.Spec.ClusterNetwork
	return Network{Pods: network.Pods.CIDRBlocks, Services: network.Services.CIDRBlocks, Domain: network.ServiceDomain}
}

// EndpointURL is where nodes and clients reach the cluster.
func EndpointURL(endpoint clusterv1.APIEndpoint) string {
	return "https://" + net.JoinHostPort(endpointHost(endpoint), strconv.Itoa(int(endpoint.Port)))
}

// ServerURL is where a server with this spec listens, or "" if a template hides its port.
func ServerURL(spec *bootstrapv1.KThreesConfigSpec, address string) string {
	config := userSettings(spec, JoiningServer, Network{})
	port := slices.Concat(config.items("supervisor-port"), config.items("https-listen-port"), []string{"6443"})[0]
	if _, err := strconv.Atoi(port); err != nil {
		return ""
	}
	return "https://" + net.JoinHostPort(address, port)
}

func endpointHost(endpoint clusterv1.APIEndpoint) string {
	return strings.Trim(endpoint.Host, "[]")
}

// Render gives the settings of config.yaml, in order.
func Render(spec *bootstrapv1.KThreesConfigSpec, in Inputs) []userdata.Setting {
	spec = spec.DeepCopy()
	spec.Default()

	var config settings
	switch datastore := spec.ServerConfig.Datastore; {
	case in.Role != Agent && datastore != nil:
		// Servers meet in the database, so a new one can start when no other is left.
		config.secret("datastore-endpoint", strings.TrimSpace(string(in.Values.secret(datastore.SecretName, "endpoint"))))
		for _, file := range datastoreFiles(datastore, in.Values) {
			config.secret(file.setting, file.Path)
		}
	case in.Role != Agent && in.Cluster.Born.Datastore() == SQLite:
		// That is what k3s takes when it is told neither to found nor to join.
	case in.Role == FirstServer, in.Role == RestoringServer:
		config.set("cluster-init", value{kind: plain, items: []string{"true"}})
	default:
		config.text("server", cmp.Or(in.Cluster.JoinURL, EndpointURL(in.Cluster.Endpoint)))
	}
	config.secret("token", in.Cluster.Token)
	// An agent exits on any server key, whatever its value.
	if in.Role != Agent {
		config.secret("agent-token", in.Cluster.AgentPassword)
	}
	config = append(config, userSettings(spec, in.Role, in.Cluster.Network)...)

	// What the cluster needs of a list is added last, so that extraConfig does not drop it by accident.
	if spec.Hardening == bootstrapv1.CIS {
		config.harden(in.Role)
	}
	if in.Role != Agent {
		if sans, host := config.items("tls-san"), endpointHost(in.Cluster.Endpoint); !slices.Contains(sans, host) {
			config.list("tls-san", append(sans, host))
		}
		config.list("kube-apiserver-arg", apiServerArgs(config.items("kube-apiserver-arg"), in.Cluster.Adopted))
	}
	config.list("kubelet-arg", kubeletArgs(config.items("kubelet-arg"), *spec.ServerConfig.CloudProviderName, spec.AgentConfig.ProviderID))
	if in.Role == Agent && getsItsMachine(config, in.Cluster.Born) {
		// Cluster API lifts this once it has given the Node its labels and taints.
		if taints, ours := config.items("node-taint"), clusterv1.NodeUninitializedTaint.ToString(); !slices.ContainsFunc(taints, isUninitializedTaint) {
			config.list("node-taint", append(taints, ours))
		}
	}
	return config.encoded()
}

// getsItsMachine is false where k3s's own cloud controller makes up the providerID, which a Machine seldom has.
func getsItsMachine(config settings, born Fixed) bool {
	return born.Effective("disable-cloud-controller") == "true" || setsFlag(config.items("kubelet-arg"), "provider-id")
}

func isUninitializedTaint(taint string) bool {
	return strings.HasPrefix(taint, clusterv1.NodeUninitializedTaint.Key)
}

// userSettings gives all that a defaulted spec and the Cluster's network set.
func userSettings(spec *bootstrapv1.KThreesConfigSpec, role Role, network Network) settings {
	config := typedSettings(spec, role, network)
	config.extra(spec.AgentConfig.ExtraConfig)
	if role != Agent {
		config.extra(spec.ServerConfig.ExtraConfig)
	}
	return config
}

func typedSettings(spec *bootstrapv1.KThreesConfigSpec, role Role, network Network) (config settings) {
	if spec.Hardening == bootstrapv1.CIS {
		if config.flag("protect-kernel-defaults", new(true)); role != Agent {
			config.flag("secrets-encryption", new(true))
		}
	}
	if role != Agent {
		config.server(&spec.ServerConfig, network)
	}
	config.node(&spec.AgentConfig)
	return config
}

// SetByField reports whether a field other than extraConfig sets a flag to something that is not its default.
func SetByField(spec *bootstrapv1.KThreesConfigSpec, flag string) bool {
	spec = spec.DeepCopy()
	spec.ServerConfig.DisableCloudController, spec.Hardening = nil, ""
	return len(typedSettings(spec, JoiningServer, Network{}).items(flag)) > 0
}

func (s *settings) server(server *bootstrapv1.KThreesServerConfig, network Network) {
	s.list("tls-san", server.TLSSan)
	s.text("bind-address", server.BindAddress)
	s.text("https-listen-port", server.HTTPSListenPort)
	s.text("advertise-address", server.AdvertiseAddress)
	s.text("advertise-port", server.AdvertisePort)

	s.text("cluster-cidr", cmp.Or(server.ClusterCidr, strings.Join(network.Pods, ",")))
	s.text("service-cidr", cmp.Or(server.ServiceCidr, strings.Join(network.Services, ",")))
	s.text("cluster-dns", server.ClusterDNS)
	s.text("cluster-domain", cmp.Or(server.ClusterDomain, network.Domain))
	s.text("flannel-backend", server.FlannelBackend)

	s.list("disable", server.DisableComponents)
	s.flag("disable-cloud-controller", server.DisableCloudController)
	s.flag("disable-network-policy", server.DisableNetworkPolicy)
	s.flag("disable-kube-proxy", server.DisableKubeProxy)
	s.flag("secrets-encryption", server.SecretsEncryption)
	s.snapshots(&server.EtcdSnapshots)
	s.text("system-default-registry", server.SystemDefaultRegistry)
	s.list("kube-apiserver-arg", server.KubeAPIServerArgs)
	s.list("kube-controller-manager-arg", server.KubeControllerManagerArgs)
	s.list("kube-scheduler-arg", server.KubeSchedulerArgs)
	s.list("kube-cloud-controller-manager-arg", server.KubeCloudControllerManagerArgs)
}

func (s *settings) node(agent *bootstrapv1.KThreesAgentConfig) {
	s.text("node-name", agent.NodeName)
	s.text("node-ip", agent.NodeIP)
	s.text("node-external-ip", agent.NodeExternalIP)
	s.list("node-label", agent.NodeLabels)
	s.list("node-taint", agent.NodeTaints)
	s.list("kubelet-arg", agent.KubeletArgs)
	s.list("kube-proxy-arg", agent.KubeProxyArgs)
	s.text("private-registry", agent.PrivateRegistry)
}
