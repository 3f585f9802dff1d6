package incluster

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	logsv1 "k8s.io/component-base/logs/api/v1"
	"k8s.io/klog/v2"

	"github.com/kthrees/cluster-api-k3s/internal/gateway"
)

// SecretInterval is how often the gateway and the manager read the gateway's Secret.
const SecretInterval = 10 * time.Second

// Main runs a replica with these command-line arguments, until the context ends.
func Main(ctx context.Context, arguments []string) error {
	flags, logging := pflag.NewFlagSet("gateway", pflag.ExitOnError), logsv1.NewLoggingConfiguration()
	g := &gateway.Gateway{Limits: gateway.DefaultLimits()}
	var objects Objects
	objects.AddFlags(flags)
	logsv1.AddFlags(logging, flags)
	flags.StringVar(&g.Programs, "node-programs", "/kthrees-node", "The directory that holds kthrees-node, in one file for each architecture.")
	flags.IntVar(&g.Limits.Connections, "max-connections", g.Limits.Connections, "Most connections on each port.")
	address := flags.String("address", ":8443", "The address of the public port.")
	innerAddress := flags.String("inner-address", ":"+InnerPort, "The address of the port for the management cluster's controllers.")
	kubeconfig := flags.String("kubeconfig", "", "The path of a kubeconfig, for a gateway that runs in no Pod.")
	if err := errors.Join(flags.Parse(arguments), logsv1.ValidateAndApply(logging, nil)); err != nil {
		return err
	}
	g.Log = klog.Background()
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(&clientcmd.ClientConfigLoadingRules{ExplicitPath: *kubeconfig}, &clientcmd.ConfigOverrides{}).ClientConfig()
	if err != nil {
		return err
	}
	clients, err := NewClients(config)
	if err != nil {
		return err
	}

	var peers atomic.Pointer[[]string]
	peers.Store(new([]string))
	g.Peers = func() []string { return *peers.Load() }
	go objects.WatchReplicas(ctx, clients, func(replicas map[string]string) {
		delete(replicas, os.Getenv("POD_NAME"))
		peers.Store(new(slices.Sorted(maps.Values(replicas))))
	})
	readSecret := func(ctx context.Context) bool {
		secret, err := clients.Core.Secrets(objects.Namespace).Get(ctx, objects.Name, metav1.GetOptions{})
		var identity *gateway.Identity
		if err == nil {
			identity, err = IdentityOf(secret.Data)
		}
		if err != nil {
			g.Log.Info("Waiting for the manager to write the gateway's Secret", "problem", err.Error())
			return false
		}
		g.Identity.Store(identity)
		return true
	}
	hasSecret := func(ctx context.Context) (bool, error) { return readSecret(ctx), nil }
	// A replica listens, and so is ready, only once it can tell every node from a stranger.
	if err := errors.Join(FollowMachines(ctx, config, g), wait.PollUntilContextCancel(ctx, 2*time.Second, true, hasSecret)); err != nil {
		return err
	}
	go wait.UntilWithContext(ctx, func(ctx context.Context) { readSecret(ctx) }, SecretInterval)

	public, err := g.Listen(*address)
	if err != nil {
		return err
	}
	inner, err := g.Listen(*innerAddress)
	if err != nil {
		return err
	}
	g.Log.Info("Serving", "address", *address)
	return g.Serve(ctx, public, inner)
}
