package simulator

import (
	"fmt"
	"strconv"
	"strings"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/nodechange"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
)

// content is what a node is made from. The decisions get it as a real spec, which they classify themselves.
type content struct {
	config  config
	version k3sversion.Version
	// source counts the changes to the Secret that every config names. k3s reads it at its start.
	source int
	// compressed concerns only the user data.
	compressed bool
}

var sourceKey = k3sconfig.Key{Kind: k3sconfig.SecretKind, Name: "policy", Key: "value"}

func (s *server) holds() content {
	return content{config: s.config, version: s.version, source: s.source}
}

func (w *world) wanted() content {
	return content{config: w.config, version: w.version, source: w.source, compressed: w.compressed}
}

// onHost leaves out what no host holds.
func (c content) onHost() content {
	c.compressed = false
	return c
}

func (c content) withSource(source int) content {
	c.source = source
	return c
}

func (c content) restartsFor(to content) bool {
	c.config.label = to.config.label
	return c.onHost() != to.onHost()
}

func (w *world) revisionOf(c content, worker bool) nodechange.Revision {
	var spec bootstrapv1.KThreesConfigSpec
	if !worker {
		spec = w.configSpec()
	}
	spec.Compress, spec.PreK3sCommands = &c.compressed, []string{"echo " + strconv.Itoa(c.config.revision)}
	spec.AgentConfig.NodeLabels = []string{"rack=" + strconv.Itoa(c.config.label)}
	spec.AgentConfig.KubeletArgs = []string{"max-pods=" + strconv.Itoa(c.config.argument), "v=" + strconv.Itoa(int(c.config.flaw))}
	spec.Files = []bootstrapv1.File{{
		Path: "/etc/rancher/k3s/policy.yaml", ContentFrom: &bootstrapv1.FileSource{Secret: &bootstrapv1.KeyReference{Name: sourceKey.Name, Key: sourceKey.Key}},
	}}
	return nodechange.Revision{Version: c.version.String(), Config: spec, Sources: map[string]string{sourceName: strconv.Itoa(c.source)}}
}

var sourceName = sourceKey.String()

// contentOf undoes revisionOf.
func contentOf(r nodechange.Revision) content {
	number := func(text string) int {
		n, err := strconv.Atoi(text[strings.LastIndexAny(text, " =")+1:])
		if err != nil {
			panic(violation{"took an unreadable source for its content", fmt.Sprint(r.Sources)})
		}
		return n
	}
	version, _ := k3sversion.Parse(r.Version)
	agent := r.Config.AgentConfig
	return content{
		version: version, source: number(r.Sources[sourceName]), compressed: *r.Config.Compress,
		config: config{
			revision: number(r.Config.PreK3sCommands[0]), label: number(agent.NodeLabels[0]),
			argument: number(agent.KubeletArgs[0]), flaw: flaw(number(agent.KubeletArgs[1])),
		},
	}
}
