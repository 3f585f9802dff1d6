// Command clusterctl-k3s is a clusterctl plugin that checks KThrees manifests and looks after clusters.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/kthrees/cluster-api-k3s/cmd/clusterctl-k3s/internal/cli"
)

// version is set at link time.
var version = "devel"

func main() {
	if err := cli.New(version).Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		if errors.Is(err, cli.ErrProblems) {
			os.Exit(2)
		}
		os.Exit(1)
	}
}
