package manager

import (
	"time"

	"github.com/spf13/pflag"
	logsv1 "k8s.io/component-base/logs/api/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kthrees/cluster-api-k3s/internal/diagnostics"
)

// Options are the command-line flags.
type Options struct {
	WatchFilter WatchFilter
	Concurrency int

	namespace                                       string
	syncPeriod                                      time.Duration
	qps                                             float32
	burst                                           int
	leaderElect                                     bool
	leaseDuration, renewDeadline, retryPeriod       time.Duration
	leaseName, leaseNamespace                       string
	healthAddress, profilerAddress                  string
	webhookHost                                     string
	webhookPort                                     int
	webhookCertDir, webhookCertName, webhookKeyName string
	diagnostics                                     diagnostics.Options
	logging                                         *logsv1.LoggingConfiguration
	skipMigrationPhases                             []string
	printVersion                                    bool
}

// Namespace is the only one that this installation reconciles, or empty.
func (o Options) Namespace() string { return o.namespace }

// SyncPeriod is how often the caches offer every object again.
func (o Options) SyncPeriod() time.Duration { return o.syncPeriod }

// WatchFilter is the value of the watch-filter label on the objects that this installation reconciles.
type WatchFilter string

// Admits reports whether this installation reconciles an object. An empty filter admits all.
func (f WatchFilter) Admits(obj client.Object) bool {
	return f == "" || obj.GetLabels()[clusterv1.WatchLabel] == string(f)
}

func newOptions(fs *pflag.FlagSet, leaseName string) *Options {
	o := &Options{logging: logsv1.NewLoggingConfiguration()}
	fs.StringVar(&o.namespace, "namespace", "", "Reconcile only in this namespace. Empty means all.")
	fs.StringVar((*string)(&o.WatchFilter), "watch-filter", "", "Reconcile only objects whose "+clusterv1.WatchLabel+" label has this value. Empty means all.")
	fs.IntVar(&o.Concurrency, "concurrency", 10, "How many objects are reconciled at once.")
	fs.DurationVar(&o.syncPeriod, "sync-period", 10*time.Minute, "How often every object is reconciled without a cause.")
	// --concurrency bounds how many requests are in flight.
	fs.Float32Var(&o.qps, "kube-api-qps", 500, "Most requests per second to the management cluster, per kind.")
	fs.IntVar(&o.burst, "kube-api-burst", 1000, "Most requests in a burst to the management cluster, per kind.")

	fs.BoolVar(&o.leaderElect, "leader-elect", false, "Reconcile only while holding the leader Lease.")
	fs.StringVar(&o.leaseName, "leader-elect-resource-name", leaseName, "The name of the Lease. Installations that share a fleet each need their own.")
	fs.StringVar(&o.leaseNamespace, "leader-elect-resource-namespace", "", "The namespace of the Lease. Empty means the Pod's.")
	fs.DurationVar(&o.leaseDuration, "leader-elect-lease-duration", 15*time.Second, "How long a silent leader keeps the Lease.")
	fs.DurationVar(&o.renewDeadline, "leader-elect-renew-deadline", 10*time.Second, "How long the leader tries to renew the Lease before it exits.")
	fs.DurationVar(&o.retryPeriod, "leader-elect-retry-period", 2*time.Second, "The pause between attempts to get or renew the Lease.")

	fs.StringVar(&o.healthAddress, "health-addr", ":9440", "The address of /healthz and /readyz.")
	fs.StringVar(&o.profilerAddress, "profiler-address", "", "The address of an unauthenticated pprof endpoint. Empty means none.")
	fs.StringVar(&o.webhookHost, "webhook-host", "", "The address that the webhook server listens on. Empty means all.")
	fs.IntVar(&o.webhookPort, "webhook-port", 9443, "The port of the webhook server.")
	fs.StringVar(&o.webhookCertDir, "webhook-cert-dir", "/tmp/k8s-webhook-server/serving-certs", "The directory of the webhook server's certificate and key.")
	fs.StringVar(&o.webhookCertName, "webhook-cert-name", "tls.crt", "The file name of the webhook server's certificate.")
	fs.StringVar(&o.webhookKeyName, "webhook-key-name", "tls.key", "The file name of the webhook server's key.")
	fs.StringSliceVar(&o.skipMigrationPhases, "skip-crd-migration-phases", nil, "Steps to leave out when a CRD changes: StorageVersionMigration, CleanupManagedFields.")
	// The Cluster API Operator adds this flag to every provider for which a feature gate is set.
	fs.String("feature-gates", "", "Accepted and ignored: KThrees has no feature gates.")
	fs.BoolVar(&o.printVersion, "version", false, "Print the version and exit.")

	o.diagnostics.AddFlags(fs)
	logsv1.AddFlags(o.logging, fs)
	return o
}
