package validation

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
)

func (c *checker) snapshots(serverAt *field.Path, server *bootstrapv1.KThreesServerConfig) {
	at, snapshots := serverAt.Child("etcdSnapshots"), server.EtcdSnapshots
	if server.Datastore != nil && snapshots != (bootstrapv1.EtcdSnapshots{}) {
		c.refuse(at, "cannot work with a datastore, where the servers run no etcd; back the database up instead")
	}
	if _, err := k3sconfig.ParseSchedule(snapshots.Schedule); c.literal(at.Child("schedule"), snapshots.Schedule) && err != nil {
		c.refuse(at.Child("schedule"), "%q is not a cron expression (%v); write five fields, such as %q", snapshots.Schedule, err, k3sconfig.DefaultSchedule)
	}
	if snapshots.S3 == nil {
		return
	}
	c.objectName(at.Child("s3", "secretName"), snapshots.S3.SecretName)
	for _, key := range slices.Sorted(maps.Keys(server.ExtraConfig)) {
		if strings.HasPrefix(key, "etcd-s3") || key == "etcd-disable-snapshots" {
			c.refuse(serverAt.Child("extraConfig").Key(key), "makes k3s ignore etcdSnapshots.s3; put S3's settings in that Secret")
		}
	}
}

func (c *checker) snapshotBeforeUpgrade(at *field.Path, rollout *controlplanev1.Rollout, config *bootstrapv1.KThreesConfigSpec) {
	if ptr.Deref(rollout.SnapshotBeforeUpgrade, false) && config.ServerConfig.EtcdSnapshots.S3 == nil {
		c.refuse(at.Child("rollout", "snapshotBeforeUpgrade"), "needs kthreesConfigSpec.serverConfig.etcdSnapshots.s3, since a local snapshot dies with its Machine")
	}
}

// asksForRestore reports whether an edit brings a new request.
func asksForRestore(spec, old *controlplanev1.KThreesControlPlaneSpec) bool {
	return spec.Restore != nil && (old.Restore == nil || old.Restore.ID != spec.Restore.ID)
}

// restore judges a request. old is nil on creation.
func restore(at *field.Path, spec *controlplanev1.KThreesControlPlaneSpec, old *controlplanev1.KThreesControlPlane) Findings {
	var c checker
	switch request, at := spec.Restore, at.Child("restore"); {
	case request == nil:
	case old == nil:
		c.warn(at, "is there from the start, and so will not run; to restore, give it a new id once the cluster is up")
	case !asksForRestore(spec, &old.Spec) && request.Snapshot != old.Spec.Restore.Snapshot:
		c.refuse(at.Child("id"), "is unchanged although the snapshot is not, and an id is acted on once; give the request a new one")
	case asksForRestore(spec, &old.Spec):
		c.form(at.Child("id"), request.ID, "an ID", validation.IsValidLabelValue(request.ID))
		if strings.Contains(request.Snapshot, "/") {
			c.refuse(at.Child("snapshot"), "%q is a path; write the name that clusterctl k3s snapshot list prints", request.Snapshot)
		}
		if spec.KThreesConfigSpec.ServerConfig.EtcdSnapshots.S3 == nil {
			c.refuse(at, "needs kthreesConfigSpec.serverConfig.etcdSnapshots.s3, where the snapshot is looked for")
		}
	}
	return c.findings
}
