package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/kthrees/cluster-api-k3s/cmd/clusterctl-k3s/internal/manifest"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/validation"
)

// azurePort warns of a port on which no server listens. Azure's provider, unlike the others, uses apiServerPort for its backends too.
func azurePort(cluster, servers *manifest.Document, file *manifest.File) validation.Findings {
	port := file.ClusterOf(cluster).Spec.ClusterNetwork.APIServerPort
	if port == 0 || cluster.Text("spec", "infrastructureRef", "kind") != "AzureCluster" {
		return nil
	}
	if url := k3sconfig.ServerURL(specOf(servers, file), "server"); url == "" || strings.HasSuffix(url, ":"+strconv.Itoa(int(port))) {
		return nil
	}
	return validation.Findings{{Field: "spec.clusterNetwork.apiServerPort", Warning: true, Problem: fmt.Sprintf(
		`Azure's load balancer looks for the servers on this port too; remove it, or set serverConfig.httpsListenPort: "%d"`, port)}}
}
