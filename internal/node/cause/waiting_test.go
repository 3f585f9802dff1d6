package cause_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/node/cause"
)

func TestAK3sThatHangsOnADamagedDatabaseSaysSo(t *testing.T) {
	const (
		started = `time="2030-01-01T00:00:00Z" level=info msg="Starting k3s v1.35.2+k3s1 (HEAD)"` + "\n"
		damaged = `{"level":"panic","caller":"backend/backend.go:205","msg":"failed to open database","path":"/db","error":"invalid database","stacktrace":"a\n\tb"}` + "\n"
	)
	g := NewWithT(t)
	g.Expect(cause.WaitingLine(started + damaged)).To(Equal("etcd: failed to open database: invalid database"))
	g.Expect(cause.WaitingLine(started + damaged + started)).To(BeEmpty())
}
