package validation_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/pkg/validation"
)

func TestTheWaysToASite(t *testing.T) {
	for spec, want := range map[string]string{
		`link: {enabled: true, fallbackURLs: ["https://a.example", "https://[2001:db8::1]:8443/"]}`: "",
		`link: {fallbackURLs: ["https://a.example"]}`:                                               "refuse link.enabled: is unset",
		`link: {enabled: true, fallbackURLs: ["http://a.example"]}`:                                 "refuse link.fallbackURLs[0]: https://HOST",
		`link: {enabled: true, fallbackURLs: ["https://a.example/gateway"]}`:                        "refuse link.fallbackURLs[0]: no path",

		`kubeconfig: {proxyURL: "socks5://a.example:1080", proxySecretName: a}`:   "",
		`link: {enabled: false}, kubeconfig: {proxyURL: "https://a.example"}`:     "",
		`link: {enabled: true}, kubeconfig: {proxyURL: "https://a.example"}`:      "refuse kubeconfig.proxyURL: remove one of them",
		`kubeconfig: {proxyURL: "a.example:3128"}`:                                "refuse kubeconfig.proxyURL: http://HOST:PORT",
		`kubeconfig: {proxyURL: "http://user:password@a.example"}`:                "refuse kubeconfig.proxyURL: put it in a Secret",
		`kubeconfig: {proxySecretName: a}`:                                        "refuse kubeconfig.proxySecretName: without proxyURL",
		`kubeconfig: {proxyURL: "http://a.example", proxySecretName: Not_A_Name}`: "refuse kubeconfig.proxySecretName: a Secret's name",
	} {
		t.Run(spec, func(t *testing.T) {
			g := NewWithT(t)
			expect(g, validation.ControlPlane(controlPlane(g, spec), nil, validation.Cluster{}), want)
		})
	}
}
