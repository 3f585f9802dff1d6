package k3sconfig_test

import (
	"testing"

	. "github.com/onsi/gomega"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
)

func TestDropInsCountAsK3sReadsThem(t *testing.T) {
	const directory = "/etc/rancher/k3s/config.yaml.d/"
	for name, c := range map[string]struct {
		files []bootstrapv1.File
		want  k3sconfig.Fixed
	}{
		"a later name wins": {[]bootstrapv1.File{
			{Path: directory + "b.yml", Content: "flannel-backend: none"}, {Path: directory + "a.yaml", Content: "flannel-backend: host-gw"},
		}, k3sconfig.Fixed{"flannel-backend": "none", "disable-servicelb": "true"}},
		"a list replaces":      {[]bootstrapv1.File{{Path: directory + "a.yaml", Content: "disable: [traefik]"}}, k3sconfig.Fixed{}},
		"a list with + adds":   {[]bootstrapv1.File{{Path: directory + "a.yaml", Content: "disable+: [traefik]"}}, k3sconfig.Fixed{"disable-servicelb": "true"}},
		"encoded":              {[]bootstrapv1.File{{Path: directory + "a.yaml", Encoding: "base64", Content: "ZGlzYWJsZTogW10="}}, k3sconfig.Fixed{}},
		"beside a placeholder": {[]bootstrapv1.File{{Path: directory + "a.yaml", Content: "node-name: {{ v1.region }}\r\ndisable: traefik\r\n"}}, k3sconfig.Fixed{}},
		"files that k3s passes over": {[]bootstrapv1.File{
			{Path: directory + "a.txt", Content: "disable: []"}, {Path: directory + "below/a.yaml", Content: "disable: []"},
		}, k3sconfig.Fixed{"disable-servicelb": "true"}},
	} {
		spec := &bootstrapv1.KThreesConfigSpec{Files: c.files}
		spec.ServerConfig.DisableComponents, spec.ServerConfig.DisableCloudController = []string{"servicelb"}, new(false)
		NewWithT(t).Expect(k3sconfig.FixedValues(spec, k3sconfig.Network{})).To(Equal(c.want), name)
	}
}
