package snapshots_test

import (
	"context"
	"maps"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/snapshots"
)

// secret overrides the keys of a usable Secret, named without their prefix.
type secret map[string]string

func (s secret) Get(_ context.Context, _ client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	texts, data := secret{"bucket": "backups\r\n", "access-key": "name", "secret-key": "hunter2"}, map[string][]byte{}
	maps.Copy(texts, s)
	for key, text := range texts {
		data["etcd-s3-"+key] = []byte(text)
	}
	obj.(*corev1.Secret).Data = data
	return nil
}

func (s secret) place(t *testing.T, folder *string) (*snapshots.Place, error) {
	spec := &bootstrapv1.KThreesConfigSpec{}
	spec.ServerConfig.EtcdSnapshots.S3 = &bootstrapv1.SnapshotS3{SecretName: "s3", Folder: folder}
	return snapshots.ReadPlace(t.Context(), s, client.ObjectKey{Namespace: "edge", Name: "site"}, spec)
}

func TestEachClusterHasItsOwnFolder(t *testing.T) {
	g := NewWithT(t)
	g.Expect(secret{}.place(t, nil)).To(HaveField("Folder", "edge/site"))
	g.Expect(secret{"folder": "/fleet/"}.place(t, nil)).To(HaveField("Folder", "fleet/edge/site"))
	g.Expect(secret{"folder": "fleet"}.place(t, new("mine/"))).To(HaveField("Folder", "mine"))
	g.Expect(secret{}.place(t, new(""))).To(HaveField("Folder", ""))
}

func TestAnUnusableSecretIsNamedByItsKeyAlone(t *testing.T) {
	for key, text := range (secret{"bucket": " ", "secret-key": "", "insecure": "hunter2", "endpoint": "https://hunter2", "timeout": "5", "endpoint-ca": "hunter2", "regoin": "a"}) {
		NewWithT(t).Expect(secret{key: text}.place(t, nil)).Error().To(MatchError(And(ContainSubstring(`"etcd-s3-`+key+`"`), Not(ContainSubstring("hunter2")))))
	}
}

func TestWhatTheServersGet(t *testing.T) {
	g := NewWithT(t)
	place, err := secret{}.place(t, nil)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(place.WorkloadData(&bootstrapv1.EtcdSnapshots{Retention: new(int32(4))}, 3)).To(And(
		HaveKeyWithValue("etcd-s3-retention", []byte("12")), HaveKeyWithValue("etcd-s3-bucket", []byte("backups")), HaveKeyWithValue("etcd-s3-folder", []byte("edge/site/"))))
	g.Expect(place.Download(t.Context(), "id", "sum", time.Hour)).To(HaveField("URL", And(ContainSubstring("X-Amz-Expires=3600"), Not(ContainSubstring("hunter2")))))
	g.Expect(place.Redact("name:hunter2 is refused")).To(Equal("***:*** is refused"))
}
