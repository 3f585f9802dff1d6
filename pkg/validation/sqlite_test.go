package validation_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/pkg/validation"
)

const (
	inPlace    = `rollout: {strategy: {type: InPlace}}, `
	withBucket = `kthreesConfigSpec: {serverConfig: {etcdSnapshots: {s3: {secretName: a}}}}, `
	onSQLite   = inPlace + withBucket + `replicas: 1, initialDatastore: SQLite`
)

func TestANewClusterOnSQLite(t *testing.T) {
	for spec, want := range map[string]string{
		onSQLite: "",
		withBucket + `replicas: 1, initialDatastore: SQLite`:                                      "refuse type: InPlace",
		inPlace + `replicas: 1, initialDatastore: SQLite`:                                         "warn s3: no backups",
		inPlace + withBucket + `initialDatastore: SQLite`:                                         "warn initialDatastore: moved to etcd",
		`initialDatastore: Etcd, kthreesConfigSpec: {serverConfig: {datastore: {secretName: a}}}`: "refuse initialDatastore: remove one",
	} {
		t.Run(spec, func(t *testing.T) {
			g := NewWithT(t)
			expect(g, validation.ControlPlane(controlPlane(g, spec), nil, validation.Cluster{}), want)
		})
	}
}

func TestEditsOfTheInitialDatastore(t *testing.T) {
	const grown = withBucket + `initialDatastore: SQLite`
	for _, c := range []struct{ old, edit, want string }{
		{onSQLite, inPlace + grown, ""},
		{onSQLite, inPlace + withBucket + `replicas: 1`, ""},
		{onSQLite, inPlace + withBucket + `replicas: 1, initialDatastore: Etcd`, "refuse initialDatastore: cannot change"},
		{onSQLite, withBucket + `replicas: 1, initialDatastore: SQLite`, "refuse type: InPlace"},
		{inPlace + withBucket + `replicas: 1`, onSQLite, "refuse initialDatastore: cannot change"},
		// This one has moved to etcd.
		{inPlace + grown, grown, ""},
	} {
		t.Run(c.old+" to "+c.edit, func(t *testing.T) {
			g := NewWithT(t)
			old := controlPlane(g, c.old)
			expect(g, validation.ControlPlane(controlPlane(g, c.edit), old, validation.Cluster{}.Assuming(&old.Spec)), c.want)
		})
	}
}
