package k3skeys

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
)

func TestEveryKeyIsOneOfK3s(t *testing.T) {
	for _, table := range []map[string]release{firstWith, firstOnAgents} {
		for key := range table {
			NewWithT(t).Expect(k3sconfig.FlagNames()).To(ContainElement(key))
		}
	}
}

func TestIgnoredInS3Secret(t *testing.T) {
	g := NewWithT(t)
	both := map[string][]byte{"etcd-s3-session-token": []byte("a"), "etcd-s3-bucket-lookup-type": []byte("path")}
	v131 := func(patch int) k3sversion.Version { return k3sversion.Version{Major: 1, Minor: 31, Patch: patch} }
	g.Expect(IgnoredInS3Secret(both, v131(5))).To(Equal("etcd-s3-bucket-lookup-type before v1.31.9, and etcd-s3-session-token before v1.31.6"))
	g.Expect(IgnoredInS3Secret(both, v131(6))).To(Equal("etcd-s3-bucket-lookup-type before v1.31.9"))
	g.Expect(IgnoredInS3Secret(both, v131(9))).To(BeEmpty())
	g.Expect(IgnoredInS3Secret(map[string][]byte{"etcd-s3-retention": []byte("5")}, v131(0))).To(BeEmpty())
}
