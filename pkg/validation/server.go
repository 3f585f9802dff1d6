package validation

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
)

func (c *checker) server(at *field.Path, server *bootstrapv1.KThreesServerConfig, network *k3sconfig.Network) {
	c.arguments(at.Child("kubeAPIServerArg"), "kube-apiserver-arg", server.KubeAPIServerArgs)
	c.arguments(at.Child("kubeControllerManagerArgs"), "kube-controller-manager-arg", server.KubeControllerManagerArgs)
	c.arguments(at.Child("kubeSchedulerArgs"), "kube-scheduler-arg", server.KubeSchedulerArgs)
	c.arguments(at.Child("kubeCloudControllerManagerArgs"), "kube-cloud-controller-manager-arg", server.KubeCloudControllerManagerArgs)
	c.eachLiteral(at.Child("tlsSan"), server.TLSSan, c.alternativeNames)
	c.address(at.Child("bindAddress"), server.BindAddress)
	c.address(at.Child("advertiseAddress"), server.AdvertiseAddress)
	c.port(at.Child("httpsListenPort"), server.HTTPSListenPort, 1)
	c.port(at.Child("advertisePort"), server.AdvertisePort, 0)
	c.ranges(at, server, network)
	if c.literal(at.Child("clusterDomain"), server.ClusterDomain) {
		c.form(at.Child("clusterDomain"), server.ClusterDomain, "a DNS domain", isDNSName(server.ClusterDomain))
	}
	c.eachLiteral(at.Child("disableComponents"), server.DisableComponents, c.components)
	if registry := server.SystemDefaultRegistry; c.literal(at.Child("systemDefaultRegistry"), registry) && strings.Contains(registry, "://") {
		c.refuse(at.Child("systemDefaultRegistry"), "is put before image names, so it cannot be a URL; write host or host:port")
	}
	if server.Datastore != nil {
		c.objectName(at.Child("datastore", "secretName"), server.Datastore.SecretName)
	}
	c.snapshots(at, server)
	c.deprecatedServerFields(at, server)
}

//nolint:staticcheck // These fields are read in order to warn of them.
func (c *checker) deprecatedServerFields(at *field.Path, server *bootstrapv1.KThreesServerConfig) {
	if server.DisableExternalCloudProvider != nil {
		c.warn(at.Child("disableExternalCloudProvider"), `is deprecated and has no effect; set disableCloudController: false and cloudProviderName: "" instead`)
	}
	if server.EtcdProxyImage != "" {
		c.warn(at.Child("etcdProxyImage"), "is deprecated and has no effect, since etcd is reached without a proxy; remove it")
	}
}

func isDNSName(name string) []string {
	return validation.IsDNS1123Subdomain(strings.ToLower(strings.TrimSuffix(name, ".")))
}

func isHost(name string) bool {
	_, err := netip.ParseAddr(name)
	return err == nil || len(isDNSName(strings.ReplaceAll(name, "_", "x"))) == 0
}

func (c *checker) alternativeNames(at *field.Path, item string) {
	for _, name := range k3sconfig.SplitList(item) {
		if !isHost(strings.TrimPrefix(name, "*.")) {
			c.refuse(at, "%q is neither a host name nor an IP address; leave out any scheme, port and path", name)
		}
	}
}

func (c *checker) address(at *field.Path, address string) {
	if _, err := netip.ParseAddr(address); c.literal(at, address) && err != nil {
		c.refuse(at, "%q is not an IP address; write one such as 192.0.2.10, without a port", address)
	}
}

func (c *checker) port(at *field.Path, port string, least uint64) {
	if number, err := strconv.ParseUint(port, 10, 16); c.literal(at, port) && (err != nil || number < least) {
		c.refuse(at, "%q is not a port; write a number from 1 to 65535", port)
	}
}

var packagedComponents = []string{"coredns", "servicelb", "traefik", "local-storage", "metrics-server", "runtimes"}

// components lets other names pass in silence, since users name their own manifests here too.
func (c *checker) components(at *field.Path, item string) {
	for _, name := range k3sconfig.SplitList(item) {
		if near := Nearest(name, packagedComponents); near != "" && !slices.Contains(packagedComponents, name) {
			c.warn(at, "k3s has no component %q; did you mean %q?", name, near)
		}
	}
}
