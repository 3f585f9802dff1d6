package node

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/internal/node/cause"
	"github.com/kthrees/cluster-api-k3s/internal/node/health"
	"github.com/kthrees/cluster-api-k3s/internal/node/service"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan/merge"
)

const defaultDataDir = "/var/lib/rancher/k3s"

// Installation is k3s as a host has it now, which during a boot may be not at all. Its methods only read.
type Installation struct {
	Node
	// k3s has no Name until its service exists.
	k3s service.K3s
	// APIAddress is where a server's k3s listens.
	APIAddress string
	// Variables are those of k3s's service.
	Variables map[string]string
}

// Installation finds k3s, and the DataDir that the Node lacks.
func (n Node) Installation(isServer bool) Installation {
	k3s, _ := n.Services.Find(isServer)
	s, variables := server{Node: n, k3s: k3s, config: merge.Values(n.configFiles())}, n.variables(k3s)
	if isServer && k3s.Name != "" {
		s, _ = n.server(context.Background(), k3s) // The configuration alone must do for a service that cannot be read.
	}
	n.DataDir = n.onHost(cmp.Or(k3s.DataDir, s.value("data-dir"), variables["K3S_DATA_DIR"], defaultDataDir))
	return Installation{Node: n, k3s: k3s, APIAddress: strings.TrimPrefix(s.local().URL, "https://"), Variables: variables}
}

// HasService reports whether k3s's installer has run.
func (i Installation) HasService() bool { return i.k3s.Name != "" }

// Serves reports whether the API server answers this node.
func (i Installation) Serves(ctx context.Context) bool {
	return health.Checker{DataDir: i.DataDir}.Serves(ctx)
}

// ReachCluster gives nil if a server of this node's own cluster answers at the endpoint.
func (i Installation) ReachCluster(ctx context.Context, endpoint string) error {
	return health.Checker{DataDir: i.DataDir, Endpoint: endpoint, Pace: i.Pace}.ReachCluster(ctx)
}

const logLineLength = 2000

// Logs gives the last lines of each log that the host has, without credentials.
func (i Installation) Logs(lines int) string {
	type source struct {
		name string
		tail func(name string, lines int) (string, error)
	}
	file := func(path string, lines int) (string, error) { return service.LastLines(i.onHost(path), lines) }
	sources := []source{
		{link.BootLogPath, file}, {"/var/log/cloud-init-output.log", file},
		{"kthrees-bootstrap", i.Services.Tail}, {"kthrees-link", i.Services.Tail}, {"kthrees-node", i.Services.Tail},
	}
	if i.HasService() {
		sources = append(sources, source{i.k3s.Name, i.Services.Tail})
	}
	var out strings.Builder
	secrets := i.secretsOnHost(i.k3s)
	for _, source := range sources {
		text, _ := source.tail(source.name, lines) // Each host lacks some of them.
		var kept []string
		// k3s's log comes last, and may take all the room that is left.
		room := link.MaxLogs / 8
		if source.name == i.k3s.Name {
			room = link.MaxLogs - out.Len() - logLineLength
		}
		for _, line := range slices.Backward(slices.Collect(strings.Lines(text))) {
			line = cause.Redact(link.Printable(line), secrets, logLineLength)
			if room -= len(line) + 1; room < 0 {
				break
			}
			kept = append(kept, line)
		}
		if slices.Reverse(kept); len(kept) > 0 {
			fmt.Fprintf(&out, "==> %s <==\n%s\n", source.name, strings.Join(kept, "\n"))
		}
	}
	return out.String()
}
