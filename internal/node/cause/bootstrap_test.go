package cause_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/node/cause"
)

func TestMismatchIn(t *testing.T) {
	const (
		start = `time="x" level=info msg="Starting k3s v1.35.1+k3s1 (0123abcd)"` + "\n"
		words = "bootstrap data already found and encrypted with different token"
		fatal = `time="x" level=fatal msg="Error: preparing server: failed to reconcile with local datastore: ` + words + "\"\n"
		newer = ` newer than datastore and could cause a cluster outage."`
	)
	for _, c := range []struct {
		log  string
		want cause.Mismatch
	}{
		{fatal, cause.OtherToken},
		{start + fatal + start, cause.OtherToken},
		{`time="x" level=error msg="Shutdown request received: \"failed to save bootstrap data: ` + words + `\""`, cause.OtherToken},
		{start + "panic: " + words + "\n\ngoroutine 7 [running]:\n", cause.OtherToken},
		{`time="x" level=fatal msg="/k3s/server/cred/passwd` + newer, cause.NewerPasswords},
		{`time="x" level=fatal msg="/k3s/server/cred/passwd, /k3s/server/cred/ipsec.psk` + newer, cause.NewerPasswords},

		{start + fatal + start + start, cause.NoMismatch},
		{`time="x" level=error msg="token error ID 1: ` + words + `"`, cause.NoMismatch},
		{"E1229 10:00:00.1 7 a.go:1] a container said " + fatal, cause.NoMismatch},
		{`time="x" level=fatal msg="/k3s/server/tls/server-ca.crt` + newer, cause.NoMismatch},
	} {
		NewWithT(t).Expect(cause.MismatchIn(c.log)).To(Equal(c.want), c.log)
	}
}
