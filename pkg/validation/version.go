package validation

import (
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/k3skeys"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
)

// lastWithCloudProviders is the last minor version whose kubelet does not refuse a built-in cloud provider by default.
const lastWithCloudProviders = 28

// essentialKeys are those without which a server does harm. On any other key that it lacks, it gets a warning.
var essentialKeys = []string{"embedded-registry", "etcd-s3-config-secret", "etcd-s3-retention", "secrets-encryption-provider"}

// forVersion checks what depends on k3s's version, which may be unknown.
func (c *checker) forVersion(at *field.Path, spec *bootstrapv1.KThreesConfigSpec, version string, in use) {
	parsed, err := k3sversion.Parse(version)
	nameAt, name := at.Child("serverConfig", "cloudProviderName"), ptr.Deref(spec.ServerConfig.CloudProviderName, "")
	if c.literal(nameAt, name) && name != "external" {
		c.report(err != nil || parsed.Minor <= lastWithCloudProviders, nameAt,
			`%q makes the kubelet, and with it k3s, exit from v1.%d on; use "external" and run that cloud's controller, or "" for none`, name, lastWithCloudProviders+1)
	}
	switch agentAt := at.Child("agentConfig", "extraConfig"); {
	case err != nil:
	case in.onWorkers:
		c.keysOfAgent(agentAt, spec.AgentConfig.ExtraConfig, parsed)
	default:
		c.keysOfServer(agentAt, spec.AgentConfig.ExtraConfig, parsed)
		c.keysOfServer(at.Child("serverConfig", "extraConfig"), spec.ServerConfig.ExtraConfig, parsed)
		if first, lacks := k3skeys.ServerLacks("etcd-s3-config-secret", parsed); lacks && spec.ServerConfig.EtcdSnapshots.S3 != nil {
			c.refuse(at.Child("serverConfig", "etcdSnapshots", "s3"), "is newer than k3s %s, which would ignore it; use %s or later", parsed, first)
		}
	}
}

func (c *checker) keysOfServer(at *field.Path, extra map[string]apiextensionsv1.JSON, version k3sversion.Version) {
	for _, key := range slices.Sorted(maps.Keys(extra)) {
		name, _ := k3sconfig.FlagName(key)
		if first, lacks := k3skeys.ServerLacks(name, version); lacks {
			c.report(!slices.Contains(essentialKeys, name), at.Key(key), "is newer than k3s %s, whose servers ignore it; use %s or later", version, first)
		}
	}
}

func (c *checker) keysOfAgent(at *field.Path, extra map[string]apiextensionsv1.JSON, version k3sversion.Version) {
	for _, key := range slices.Sorted(maps.Keys(extra)) {
		name, _ := k3sconfig.FlagName(key)
		if first, lacks := k3skeys.AgentLacks(name, version); lacks {
			c.refuse(at.Key(key), "is newer than k3s %s, whose agents exit on it; remove it, or use %s or later", version, first)
		}
	}
}
