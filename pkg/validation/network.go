package validation

import (
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
)

// Ranges judges a control plane's Pod, Service and DNS addresses together with those of its Cluster,
// which may not have existed when the control plane was admitted.
func Ranges(spec *bootstrapv1.KThreesConfigSpec, network k3sconfig.Network) Findings {
	var c checker
	c.ranges(field.NewPath("spec", "kthreesConfigSpec", "serverConfig"), &spec.ServerConfig, &network)
	c.families(field.NewPath("spec", "kthreesConfigSpec"), spec, &network)
	return c.findings
}

// families finds Pod and Service ranges of different IP versions, on which k3s exits. It gives one that is unset a single version.
func (c *checker) families(at *field.Path, spec *bootstrapv1.KThreesConfigSpec, network *k3sconfig.Network) {
	values := k3sconfig.FixedValues(spec, ptr.Deref(network, k3sconfig.Network{}))
	pods, services := familyOf(values["cluster-cidr"]), familyOf(values["service-cidr"])
	if pods == services || pods == unknownFamily || services == unknownFamily {
		return
	}
	unset := pods == unsetFamily || services == unsetFamily
	if unset && pods != dualStack && services != dualStack {
		return
	}
	blamed, flag := "serviceCidr", "service-cidr"
	if services == dualStack {
		blamed, flag = "clusterCidr", "cluster-cidr"
	}
	c.report((unset && network == nil) || k3sconfig.MayBeSetOnHost(spec, flag), at.Child("serverConfig", blamed),
		"the Pod range is %s and the Service range is %s, and k3s exits unless both have the same IP versions; add the missing range here or in the Cluster's clusterNetwork", pods, services)
}

// family is the IP versions of a list of ranges, as a message names them.
type family string

const (
	unknownFamily family = ""
	unsetFamily   family = "k3s's default"
	ipv4Only      family = "IPv4"
	ipv6Only      family = "IPv6"
	dualStack     family = "dual-stack"
)

func familyOf(ranges string) family {
	found := unsetFamily
	for _, item := range k3sconfig.SplitList(ranges) {
		prefix, err := netip.ParsePrefix(item)
		if err != nil {
			return unknownFamily
		}
		one := ipv6Only
		if prefix.Addr().Is4() {
			one = ipv4Only
		}
		if found != unsetFamily && found != one {
			one = dualStack
		}
		found = one
	}
	return found
}

// rangeList is the effective value of clusterCidr or serviceCidr.
type rangeList struct {
	// prefixes is empty when they are unknown or malformed.
	prefixes []netip.Prefix
	given    bool
	// origin completes "the range ..., ", if the spec does not give it.
	origin string
}

func (c *checker) ranges(at *field.Path, server *bootstrapv1.KThreesServerConfig, network *k3sconfig.Network) {
	var fromCluster k3sconfig.Network
	if network != nil {
		fromCluster = *network
	}
	podsAt, givenPods := overridden(at, server, "cluster-cidr", "clusterCidr", server.ClusterCidr)
	servicesAt, givenServices := overridden(at, server, "service-cidr", "serviceCidr", server.ServiceCidr)
	pods := c.rangeList(podsAt, givenPods, fromCluster.Pods, "10.42.0.0/16")
	services := c.rangeList(servicesAt, givenServices, fromCluster.Services, "10.43.0.0/16")

	blamed := podsAt
	if services.given {
		blamed = servicesAt
	}
	for _, pod := range pods.prefixes {
		for _, service := range services.prefixes {
			if pod.Overlaps(service) {
				c.report(network == nil && (!pods.given || !services.given), blamed,
					"the Pod range %s%s overlaps the Service range %s%s; set clusterCidr and serviceCidr apart", pod, pods.origin, service, services.origin)
			}
		}
	}

	dnsAt, dns := overridden(at, server, "cluster-dns", "clusterDNS", server.ClusterDNS)
	if !c.literal(dnsAt, dns) {
		return
	}
	for _, item := range k3sconfig.SplitList(dns) {
		address, err := netip.ParseAddr(item)
		if err != nil {
			c.refuse(dnsAt, "%q is not an IP address; write one from the Service range, or leave it unset", item)
			continue
		}
		// k3s has a default for the other family too, which depends on the node's addresses.
		sameFamily := slices.IndexFunc(services.prefixes, func(p netip.Prefix) bool { return p.Addr().Is4() == address.Is4() })
		if len(services.prefixes) > 0 && (sameFamily >= 0 || services.given) && !slices.ContainsFunc(services.prefixes, func(p netip.Prefix) bool { return p.Contains(address) }) {
			c.report(network == nil && !services.given, dnsAt, "%s is outside the Service range %s%s; choose an address in it, or set serviceCidr",
				address, services.prefixes[max(0, sameFamily)], services.origin)
		}
	}
}

func (c *checker) rangeList(at *field.Path, given string, fromCluster []string, k3sDefault string) rangeList {
	list := rangeList{given: given != ""}
	switch {
	case list.given && !c.literal(at, given):
		return list
	case list.given:
	case len(fromCluster) > 0:
		given, list.origin = strings.Join(fromCluster, ","), " (from the Cluster's clusterNetwork)"
	default:
		given, list.origin = k3sDefault, " (k3s's default)"
	}
	for _, item := range k3sconfig.SplitList(given) {
		prefix, err := netip.ParsePrefix(item)
		if err != nil {
			c.refuse(at, "%q%s is not an address range; write one such as %s", item, list.origin, k3sDefault)
			continue
		}
		list.prefixes = append(list.prefixes, prefix.Masked())
	}
	return list
}
