package validation

import (
	"cmp"
	"errors"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
)

// Config judges a KThreesConfig. old is nil on creation, and version is that of its Machine, if known.
func Config(config, old *bootstrapv1.KThreesConfig, version string) Findings {
	return judge(config, config, old, func(c *checker, config *bootstrapv1.KThreesConfig) {
		c.configSpec(field.NewPath("spec"), &config.Spec, use{version: version})
	})
}

// ConfigTemplate judges a KThreesConfigTemplate. old is nil on creation, and version is that of its Machines, if known.
func ConfigTemplate(template, old *bootstrapv1.KThreesConfigTemplate, version string) Findings {
	return judge(template, template, old, func(c *checker, template *bootstrapv1.KThreesConfigTemplate) {
		at, resource := field.NewPath("spec", "template"), &template.Spec.Template
		c.metadata(at.Child("metadata"), resource.ObjectMeta)
		c.configSpec(at.Child("spec"), &resource.Spec, use{version: version, onWorkers: true})
		c.sharedIdentity(at.Child("spec"), &resource.Spec, true)
	})
}

// UserData renders a node's user data, unless its version is known to exit on the spec. No webhook knows a worker's version.
func UserData(spec *bootstrapv1.KThreesConfigSpec, in k3sconfig.Inputs) ([]byte, error) {
	var c checker
	c.forVersion(nil, spec, in.Version, use{onWorkers: in.Role == k3sconfig.Agent})
	if refusals := c.findings.Refusals(); len(refusals) > 0 {
		return nil, errors.New(refusals[0].String())
	}
	return k3sconfig.UserData(spec, in)
}

// use is what is known of where a KThreesConfigSpec will run.
type use struct {
	version string
	// network is nil where the Cluster's ranges may still fill what the spec leaves unset.
	network *k3sconfig.Network
	// A spec for which neither is true may be a server's or a worker's.
	onServers, onWorkers bool
}

func (c *checker) configSpec(at *field.Path, spec *bootstrapv1.KThreesConfigSpec, in use) {
	c.withoutJinja = spec.Format == bootstrapv1.Ignition
	defer func() { c.withoutJinja = false }()
	refused := len(c.findings.Refusals())

	if spec.Version != "" {
		c.release(at.Child("version"), spec.Version, spec)
	}
	c.files(at.Child("files"), spec, in.onServers)
	c.texts(at.Child("preK3sCommands"), spec.PreK3sCommands)
	c.texts(at.Child("postK3sCommands"), spec.PostK3sCommands)
	c.host(at, spec)
	c.kernel(at, spec)
	c.nodeIPSource(at.Child("agentConfig", "nodeIPFrom"), spec)
	c.install(at.Child("install"), &spec.Install, isAirGapped(spec))
	c.proxy(at.Child("proxy"), &spec.Proxy)
	c.registries(at, spec)
	c.agent(at.Child("agentConfig"), &spec.AgentConfig, in.onServers)
	c.server(at.Child("serverConfig"), &spec.ServerConfig, in.network)
	c.families(at, spec, in.network)
	c.extraConfigs(at, spec, in.onServers)
	c.forVersion(at, spec, cmp.Or(spec.Version, in.version), in)
	if len(c.findings.Refusals()) == refused {
		c.trialRender(at, spec, in.onServers)
	}
}

// trialRender finds what only the whole shows, above all its size. Content from other objects counts as empty.
func (c *checker) trialRender(at *field.Path, spec *bootstrapv1.KThreesConfigSpec, onServers bool) {
	spec = spec.DeepCopy()
	for i := range spec.Files {
		if spec.Files[i].ContentFrom != nil {
			spec.Files[i].Encoding = ""
		}
	}
	in := k3sconfig.Inputs{Role: k3sconfig.Agent, Version: "v1.0.0+k3s1"}
	if onServers {
		in.Role = k3sconfig.FirstServer
	}
	_, err := k3sconfig.UserData(spec, in)
	if tooLarge, ok := errors.AsType[*k3sconfig.TooLargeError](err); ok {
		c.refuse(at.Child(tooLarge.Field), "%s", tooLarge.Problem())
	} else if err != nil {
		c.refuse(at, "cannot be rendered: %v", err)
	}
}

func isAirGapped(spec *bootstrapv1.KThreesConfigSpec) bool {
	return ptr.Deref(spec.AgentConfig.AirGapped, false)
}

// release lets an air-gapped node do without the +k3sN, since it downloads nothing.
func (c *checker) release(at *field.Path, version string, spec *bootstrapv1.KThreesConfigSpec) {
	_, malformed := k3sversion.Parse(version)
	if _, err := k3sversion.ParseRelease(version); err != nil {
		c.report(malformed == nil && isAirGapped(spec), at, "%q: %v", version, err)
	}
}

// texts checks items that have no form, only jinja.
func (c *checker) texts(at *field.Path, items []string) {
	c.eachLiteral(at, items, func(*field.Path, string) {})
}
