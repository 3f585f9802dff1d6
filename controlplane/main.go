// The control-plane manager runs the k3s servers of KThreesControlPlanes.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/pflag"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/controller"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/extension"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/links"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/metrics"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/webhook"
	"github.com/kthrees/cluster-api-k3s/internal/carrier/byhand"
	"github.com/kthrees/cluster-api-k3s/internal/gateway/incluster"
	"github.com/kthrees/cluster-api-k3s/internal/staging"
	"github.com/kthrees/cluster-api-k3s/pkg/manager"
)

// Migrating stored objects takes these.
// +kubebuilder:rbac:groups=controlplane.cluster.x-k8s.io,resources=kthreescontrolplanes;kthreescontrolplanetemplates,verbs=get;list;patch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions;customresourcedefinitions/status,resourceNames=kthreescontrolplanes.controlplane.cluster.x-k8s.io;kthreescontrolplanetemplates.controlplane.cluster.x-k8s.io,verbs=patch

func main() {
	staging.RunChildIfAsked()
	// The gateway shares the image, so that it serves the very kthrees-node for which the manager vouches.
	if len(os.Args) > 1 && os.Args[1] == "gateway" {
		if err := incluster.Main(ctrl.SetupSignalHandler(), os.Args[2:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	gateway := &links.Gateway{}
	gateway.AddFlags(pflag.CommandLine)
	nodePrograms := pflag.String("node-programs", "/kthrees-node", "The directory that holds kthrees-node, in one file for each architecture.")
	// The image has no shell, so this is how clusterctl k3s recover gets the program out of it.
	pflag.Func(byhand.PrintFlag, "Print kthrees-node for this architecture, compressed with gzip, and exit. It must come after --node-programs.", func(architecture string) error {
		if err := byhand.PrintProgram(os.Stdout, *nodePrograms, architecture); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
		return nil
	})
	manager.Program{
		Name: "kthrees-control-plane-manager",
		// The Lease of the provider that we replace, so that the two never lead together.
		LeaderElectionID: "148fa072.controlplane.cluster.x-k8s.io",
		Kinds:            []client.Object{&controlplanev1.KThreesControlPlane{}, &controlplanev1.KThreesControlPlaneTemplate{}},
		Setup: func(ctx context.Context, mgr ctrl.Manager, options manager.Options) error {
			webhook.Setup(mgr)
			extension.Setup(mgr)
			return errors.Join(staging.CleanScratch(), gateway.Setup(mgr, *nodePrograms), controller.Setup(ctx, mgr, options, *nodePrograms, gateway), metrics.Setup(mgr, options.WatchFilter))
		},
	}.Main()
}
