package preflight

import (
	"cmp"

	"github.com/kthrees/cluster-api-k3s/pkg/birth"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// Verdict is what follows from Facts, before any probe.
type Verdict struct {
	// Frozen forbids every step.
	Frozen *plan.Why
	// Initialized is true once the API server has ever answered, or if that can no longer be ruled out.
	Initialized bool
	// Founded is true once a server may hold the credentials. From then on none is ever generated.
	Founded   bool
	Datastore k3sconfig.DatastoreKind
	// Birth is the record as it should be stored. It is nil before the first server, and if the record is lost.
	Birth *birth.Record

	// CannotCreate is why no Machine can be made, and CannotBoot why one that was made would get no user data.
	CannotCreate, CannotBoot *plan.Why
	// CannotProbe is why the cluster cannot be asked, and CannotUseS3 why its bucket cannot.
	CannotProbe, CannotUseS3 *plan.Why
	// CannotRecord is why the operation record cannot be read, so that no operation may begin.
	CannotRecord *plan.Why
	// CannotRecordUpdates is the same for the record of the nodes, and CannotUpdate why no running server may get the spec.
	CannotRecordUpdates, CannotUpdate *plan.Why
	// CannotRecordProcedures is the same for the record of rotations and their like, and for the keyring.
	CannotRecordProcedures *plan.Why
	// UnsafeEtcdUpgrade is why the upgrade in the spec is held.
	UnsafeEtcdUpgrade *plan.Why
	// Credentials names all of the cluster's Secrets that are unusable.
	Credentials *plan.Why
}

// Check judges the facts. restoring is true while a restore is asked for or runs.
func Check(f *Facts, restoring bool) Verdict {
	v := Verdict{Frozen: f.frozen(), Initialized: f.MarkedInitialized, Founded: f.MarkedInitialized || len(f.Servers) > 0}
	if !f.Managed() {
		return v
	}
	v.settleBirth(f)
	// Once a server exists, no edit of the spec may switch off etcd's guards.
	switch {
	case !v.Founded:
		v.Datastore = f.Spec.Datastore
	case v.Birth != nil:
		v.Datastore = v.Birth.Fixed.Datastore()
	}
	v.checkSecrets(f)
	v.CannotUseS3 = unavailable(f.Failures.S3)

	invalid := cmp.Or(v.invalidSpec(f), v.impossibleUpgrade(f, restoring), v.fixedValueChanged(f))
	v.CannotCreate, v.CannotUpdate = cmp.Or(f.Cluster.notReady(), v.lacksCredential(f), invalid), cmp.Or(invalid, f.cannotRender())
	v.CannotBoot = unavailable(f.Failures.Source)
	if f.MayCreate(restoring) {
		v.CannotCreate = cmp.Or(v.CannotCreate, f.templateUnavailable(), f.objectsRefused())
		v.CannotBoot = cmp.Or(v.CannotBoot, f.cannotRender())
	}
	if !restoring {
		v.UnsafeEtcdUpgrade = v.unsafeEtcdUpgrade(f)
	}
	return v
}
