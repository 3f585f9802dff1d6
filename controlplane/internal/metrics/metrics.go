// Package metrics serves what the control planes' statuses say, read from the cache at each scrape, and the sizes of etcd's databases.
package metrics

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/procedure"
	"github.com/kthrees/cluster-api-k3s/internal/update"
	"github.com/kthrees/cluster-api-k3s/pkg/manager"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// Prometheus keeps `namespace` and often `cluster` for the scrape's target.
func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, append([]string{"cluster_namespace", "cluster_name"}, labels...), nil)
}

var (
	available        = describe("kthrees_control_plane_available", "Whether the API server answers and etcd has a quorum.")
	unsettledSince   = describe("kthrees_control_plane_unsettled_timestamp_seconds", "When the condition Settled became false, which means that KThrees has work left on the cluster.", "reason")
	rolloutSince     = describe("kthrees_rollout_start_timestamp_seconds", "Since when servers have been outdated, not counting a wait for a maintenance window or a hold.")
	restarting       = describe("kthrees_server_restarting", "Whether a server may be unreachable because an update in place restarts it.")
	updateFailed     = describe("kthrees_update_failed", "Whether an update in place was refused, was undone, has failed or is overdue.")
	updateUndone     = describe("kthrees_update_undone", "Whether a node has undone its update.")
	updatePending    = describe("kthrees_update_pending", "Whether a node still needs an update that no maintenance window or hold delays.")
	operationRunning = describe("kthrees_operation_running", "Whether the latest operation is running, and no maintenance window or hold delays it.", "kind")
	operationFailed  = describe("kthrees_operation_failed", "Whether the latest operation has failed or was refused.", "kind")
	linked           = describe("kthrees_linked", "Whether every Machine has its link.")
	offlineSince     = describe("kthrees_site_offline_timestamp_seconds", "Since when no node of a cluster has answered over its link.")
	paused           = describe("kthrees_control_plane_paused", "Whether the control plane is paused, and so not observed.")
	quorumMargin     = describe("kthrees_etcd_quorum_margin", "How many more of etcd's voting members can fail before it loses its quorum.")
	voterCount       = describe("kthrees_etcd_voters", "How many voters etcd has, or 0 if that is not known.")
	lastSnapshot     = describe("kthrees_last_snapshot_timestamp_seconds", "When the newest good snapshot was taken.", "place")
	snapshotsCurrent = describe("kthrees_snapshots_current", "Whether snapshots neither fail nor are overdue.")
	expiry           = describe("kthrees_certificate_expiry_timestamp_seconds", "When a node's certificates, or a CA, expire.", "kind", "name")
	databaseSize     = describe("kthrees_etcd_database_size_bytes", "The size of a member's database, which counts against its quota.", "machine")
	databaseInUse    = describe("kthrees_etcd_database_in_use_bytes", "The size that a member's database would have after a defragmentation.", "machine")
	databaseQuota    = describe("kthrees_etcd_database_quota_bytes", "The size at which a member makes etcd refuse writes.", "machine")
)

// Setup serves the metrics for as long as this replica leads, so that no cluster is counted twice.
func Setup(mgr ctrl.Manager, filter manager.WatchFilter) error {
	return mgr.Add(ctrlmanager.RunnableFunc(func(context.Context) error {
		return metrics.Registry.Register(collector{mgr.GetCache(), filter})
	}))
}

type collector struct {
	cache  client.Reader
	filter manager.WatchFilter
}

func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	var list controlplanev1.KThreesControlPlaneList
	if err := c.cache.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		out <- prometheus.NewInvalidMetric(available, err)
	}
	// One repeated series would fail the whole scrape.
	seen, probed := map[client.ObjectKey]bool{}, databases.current()
	for i := range list.Items {
		controlPlane := &list.Items[i]
		cluster := client.ObjectKey{Namespace: controlPlane.Namespace, Name: cmp.Or(controlPlane.Labels[clusterv1.ClusterNameLabel], controlPlane.Name)}
		if c.filter.Admits(controlPlane) && controlPlane.DeletionTimestamp.IsZero() && !seen[cluster] {
			seen[cluster] = true
			gauge := func(desc *prometheus.Desc, value int64, labels ...string) {
				out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), append([]string{cluster.Namespace, cluster.Name}, labels...)...)
			}
			collect(controlPlane, gauge)
			for _, member := range probed[client.ObjectKeyFromObject(controlPlane)] {
				gauge(databaseSize, member.Database.Size, member.Machine)
				gauge(databaseInUse, member.Database.InUse, member.Machine)
				if member.Database.Quota > 0 {
					gauge(databaseQuota, member.Database.Quota, member.Machine)
				}
			}
		}
	}
}

type gaugeFunc func(desc *prometheus.Desc, value int64, labels ...string)

func oneIf(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}

// collectWork gives the gauges of what is under way.
func collectWork(controlPlane *controlplanev1.KThreesControlPlane, gauge gaugeFunc) {
	if c := conditions.Get(controlPlane, controlplanev1.SettledCondition); c != nil && c.Status == metav1.ConditionFalse {
		gauge(unsettledSince, c.LastTransitionTime.Unix(), c.Reason)
	}
	window := cmp.Or(conditions.Get(controlPlane, controlplanev1.MaintenanceAllowedCondition), &metav1.Condition{})
	allowed := window.Status != metav1.ConditionFalse
	if c := conditions.Get(controlPlane, clusterv1.RollingOutCondition); c != nil && c.Status == metav1.ConditionTrue && allowed {
		gauge(rolloutSince, max(c.LastTransitionTime.Unix(), window.LastTransitionTime.Unix()))
	}
	if c := conditions.Get(controlPlane, controlplanev1.NodesUpdatedCondition); c != nil {
		gauge(restarting, oneIf(c.Reason == update.RestartingServerReason))
		gauge(updateFailed, oneIf(update.HasStopped(c.Reason) || c.Reason == update.UpdateOverdueReason))
		gauge(updateUndone, oneIf(c.Reason == update.UpdateUndoneReason))
		gauge(updatePending, oneIf(c.Status == metav1.ConditionFalse && allowed))
	}
	if op := controlPlane.Status.Operation; op != nil {
		phase := procedure.Phase(op.Phase)
		gauge(operationRunning, oneIf(phase == procedure.Running && allowed), op.Kind)
		gauge(operationFailed, oneIf(phase == procedure.Failed || phase == procedure.Refused), op.Kind)
	}
}

func collect(controlPlane *controlplanev1.KThreesControlPlane, gauge gaugeFunc) {
	status := &controlPlane.Status
	for desc, conditionType := range map[*prometheus.Desc]string{
		available: clusterv1.AvailableCondition, snapshotsCurrent: controlplanev1.SnapshotsCurrentCondition, linked: controlplanev1.LinkedCondition,
	} {
		if c := conditions.Get(controlPlane, conditionType); c != nil && c.Status != metav1.ConditionUnknown {
			gauge(desc, oneIf(c.Status == metav1.ConditionTrue))
		}
	}
	gauge(paused, oneIf(conditions.IsTrue(controlPlane, clusterv1.PausedCondition)))
	if status.Link != nil && status.Link.OfflineSince != nil {
		gauge(offlineSince, status.Link.OfflineSince.Unix())
	}
	collectWork(controlPlane, gauge)

	voters, healthy := 0, 0
	for _, member := range status.EtcdMembers {
		if member.Role != "Learner" {
			if voters++; ptr.Deref(member.Healthy, false) {
				healthy++
			}
		}
	}
	// With no members known, etcd is called unhealthy only if it has lost its quorum.
	if voters > 0 || conditions.IsFalse(controlPlane, controlplanev1.EtcdClusterHealthyCondition) {
		gauge(quorumMargin, int64(healthy-plan.Quorum(voters)))
	}
	gauge(voterCount, int64(voters))

	if last := status.LastSnapshot; last != nil {
		place := "local"
		if strings.HasPrefix(last.Location, "s3://") {
			place = strings.TrimSuffix(last.Location, "/"+last.Name)
		}
		gauge(lastSnapshot, last.Time.Unix(), place)
	}
	for _, certificate := range status.Certificates {
		gauge(expiry, certificate.Expiry.Unix(), certificate.Kind, certificate.Name)
	}
}
