package validation

import (
	"net/url"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/link"
)

// access checks the ways by which the management cluster reaches a site.
func (c *checker) access(at *field.Path, spec *controlplanev1.KThreesControlPlaneSpec) {
	given, kubeconfig := ptr.Deref(spec.Link, controlplanev1.Link{}), ptr.Deref(spec.Kubeconfig, controlplanev1.Kubeconfig{})
	enabled := ptr.Deref(given.Enabled, false)
	if given.Enabled == nil && len(given.FallbackURLs) > 0 {
		c.refuse(at.Child("link", "enabled"), "is unset, so fallbackURLs would do nothing; set it to true or false")
	}
	for i, address := range given.FallbackURLs {
		if _, err := link.ParseURL(address); err != nil {
			c.refuse(at.Child("link", "fallbackURLs").Index(i), "%v", err)
		}
	}

	at = at.Child("kubeconfig")
	switch proxy, err := url.Parse(kubeconfig.ProxyURL); {
	case kubeconfig.ProxyURL == "" && kubeconfig.ProxySecretName != "":
		c.refuse(at.Child("proxySecretName"), "is of no use without proxyURL; set that, or remove this")
	case kubeconfig.ProxyURL == "":
	case enabled:
		c.refuse(at.Child("proxyURL"), "cannot be used with link.enabled, whose gateway is the proxy; remove one of them")
	case err != nil || proxy.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5"}, proxy.Scheme):
		c.refuse(at.Child("proxyURL"), "is not a proxy's URL; use the form http://HOST:PORT, with http, https or socks5")
	case proxy.User != nil:
		c.refuse(at.Child("proxyURL"), "holds a credential, which all who read this object would see; put it in a Secret, and name that in proxySecretName")
	}
	if name := kubeconfig.ProxySecretName; name != "" {
		c.form(at.Child("proxySecretName"), name, "a Secret's name", validation.IsDNS1123Subdomain(name))
	}
}
