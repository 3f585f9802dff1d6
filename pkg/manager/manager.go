// Package manager holds what the two manager binaries share: flags, caches, probes and webhook serving.
package manager

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/component-base/logs"
	logsv1 "k8s.io/component-base/logs/api/v1"
	_ "k8s.io/component-base/logs/json/register" // Offers --logging-format=json.
	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/caching"
)

// The diagnostics endpoint authenticates and authorizes its callers.
// +kubebuilder:rbac:groups=authentication.k8s.io,resources=tokenreviews,verbs=create
// +kubebuilder:rbac:groups=authorization.k8s.io,resources=subjectaccessreviews,verbs=create
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// version is set by the linker.
var version = "dev"

// reconcileTimeout frees a worker whose API call or cache never answers.
const reconcileTimeout = time.Minute

// gcPercent stands in for an unset GOGC. The heap is mostly caches, which Go's default would double.
const gcPercent = 30

// Program is one manager binary.
type Program struct {
	Name             string
	LeaderElectionID string
	// Kinds are those whose CRDs the program ships.
	Kinds []client.Object
	// Trim gives, for some kinds, a function that drops from a cached object what the program never reads.
	// It must change the object in place.
	Trim map[client.Object]toolscache.TransformFunc
	// Setup adds the controllers and webhooks.
	Setup func(ctx context.Context, mgr ctrl.Manager, options Options) error
}

// Main runs the program until it is told to stop, and exits the process if it fails.
func (p Program) Main() {
	options := newOptions(pflag.CommandLine, p.LeaderElectionID)
	pflag.CommandLine.AddGoFlagSet(flag.CommandLine)
	pflag.Parse()
	if options.printVersion {
		fmt.Println(p.Name, version)
		return
	}
	if err := p.run(ctrl.SetupSignalHandler(), options); err != nil {
		klog.ErrorS(err, "Exiting")
		logs.FlushLogs()
		os.Exit(1)
	}
}

func (p Program) run(ctx context.Context, options *Options) error {
	if err := logsv1.ValidateAndApply(options.logging, nil); err != nil {
		return err
	}
	ctrl.SetLogger(klog.Background())
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}

	mgr, err := p.newManager(options)
	if err != nil {
		return fmt.Errorf("creating the manager: %w", err)
	}
	if err := mgr.AddHealthzCheck("ping", healthz.Ping); err != nil {
		return err
	}
	if err := mgr.AddReadyzCheck("webhook", mgr.GetWebhookServer().StartedChecker()); err != nil {
		return err
	}
	if err := errors.Join(p.serveVersions(ctx, mgr, options), p.Setup(ctx, mgr, *options)); err != nil {
		return fmt.Errorf("setting up: %w", err)
	}
	klog.InfoS("Starting", "program", p.Name, "version", version)
	return mgr.Start(ctx)
}

func (p Program) newManager(options *Options) (ctrl.Manager, error) {
	restConfig, err := ctrl.GetConfig()
	if err != nil {
		return nil, err
	}
	restConfig.QPS, restConfig.Burst = options.qps, options.burst
	// Compressing a fleet's lists costs CPU on both sides, and the API server is usually near.
	restConfig.DisableCompression = true
	restConfig.UserAgent = p.Name + "/" + version

	tlsOptions, err := options.diagnostics.TLS()
	if err != nil {
		return nil, err
	}
	scheme, err := NewScheme()
	if err != nil {
		return nil, err
	}
	cacheOptions := cache.Options{
		SyncPeriod:       &options.syncPeriod,
		DefaultTransform: caching.Compacted(nil),
		ByObject:         map[client.Object]cache.ByObject{&corev1.Secret{}: {Transform: keepIdentity}, &corev1.ConfigMap{}: {Transform: keepIdentity}},
	}
	for kind, trim := range p.Trim {
		cacheOptions.ByObject[kind] = cache.ByObject{Transform: caching.Compacted(trim)}
	}
	return ctrl.NewManager(restConfig, ctrl.Options{
		Scheme:                        scheme,
		Cache:                         cacheOptions,
		NewCache:                      caching.Of(options.namespace),
		Controller:                    config.Controller{MaxConcurrentReconciles: options.Concurrency, ReconciliationTimeout: reconcileTimeout},
		LeaderElection:                options.leaderElect,
		LeaderElectionID:              options.leaseName,
		LeaderElectionNamespace:       options.leaseNamespace,
		LeaderElectionReleaseOnCancel: true,
		LeaseDuration:                 &options.leaseDuration,
		RenewDeadline:                 &options.renewDeadline,
		RetryPeriod:                   &options.retryPeriod,
		HealthProbeBindAddress:        options.healthAddress,
		PprofBindAddress:              options.profilerAddress,
		Metrics:                       options.diagnostics.Server(tlsOptions),
		WebhookServer: webhook.NewServer(webhook.Options{
			Host: options.webhookHost, Port: options.webhookPort, TLSOpts: tlsOptions,
			CertDir: options.webhookCertDir, CertName: options.webhookCertName, KeyName: options.webhookKeyName,
		}),
	})
}

// NewScheme knows Kubernetes', Cluster API's and KThrees' kinds.
func NewScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, clusterv1.AddToScheme, bootstrapv1.AddToScheme, controlplanev1.AddToScheme)
	return scheme, builder.AddToScheme(scheme)
}
