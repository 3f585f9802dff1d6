package cause_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/node/cause"
)

func TestFatalLine(t *testing.T) {
	const stopping = "time=\"x\" level=error msg=\"Shutdown request received: context canceled\"\n"
	for log, want := range map[string]string{
		"Error: first\nError: unknown flag: --max-podz\ntime=\"x\" level=fatal msg=\"kubelet exited\"\n": "Error: unknown flag: --max-podz",
		`time="x" level=fatal msg="open \"a\": denied" error="more"`:                                     `open "a": denied`,
		"level=error msg=\"Shutdown request received: no route\"\n" + stopping:                           "Shutdown request received: no route",
		"F1229 10:00:00.1   7 server.go:1] bad port\n" + stopping:                                        "bad port",
		"panic: invalid downgrade\n\ngoroutine 1 [running]:\n":                                           "panic: invalid downgrade",
		"Incorrect Usage: flag provided but not defined: -x\n\nNAME:\n":                                  "flag provided but not defined: -x",
		"k3s.service: Failed to execute /usr/local/bin/k3s: Permission denied\n":                         "Failed to execute /usr/local/bin/k3s: Permission denied",
		"E1229 10:00:00.1 7 a.go:1] Error: passing\nlevel=error msg=\"retrying\"\n" + stopping:           "",
	} {
		NewWithT(t).Expect(cause.FatalLine(log)).To(Equal(want))
	}
}

func TestRedact(t *testing.T) {
	g := NewWithT(t)
	var secrets []string
	for name, value := range map[string]string{
		"token": "K10abc::server:inner", "datastore-endpoint": "mysql://me:p/w@tcp(db)/k3s", "agent-token": `quo"ted`,
		"etcd-arg": "--auth-token=simple", "kube-apiserver-arg": "enable-bootstrap-token-auth=true", "node-name": "one",
	} {
		secrets = append(secrets, cause.Secrets(name, value)...)
	}
	g.Expect(cause.Redact(`inner p/w quo\"ted simple true one`, secrets, 400)).To(Equal("[redacted] [redacted] [redacted] [redacted] true one"))
	g.Expect(cause.Redact("K100123456789abcdef::node:x K10::node:x abcdef.0123456789abcdef\nhttps://me:x@host/a?sig=x end", nil, 400)).To(Equal("[redacted] [redacted] [redacted] https://host/a end"))
	g.Expect(cause.Redact(strings.Repeat("é", 5)+"inner", secrets, 10)).To(Equal("ééééé[r..."))
}
