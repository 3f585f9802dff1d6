package main

import (
	"io"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/node"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

func TestCommandLine(t *testing.T) {
	g, host := NewWithT(t), node.Node{Root: t.TempDir(), DataDir: t.TempDir()}
	g.Expect(os.Mkdir(nodeplan.Directory(host.DataDir), 0o700)).To(Succeed())
	call := func(args, input string) (string, error) {
		// The input never ends, like that of an exec.
		stdin, writer := io.Pipe()
		defer stdin.Close()
		go func() { _, _ = io.WriteString(writer, input) }()
		var stdout strings.Builder
		err := execute(t.Context(), host, strings.Fields(args), stdin, &stdout)
		return stdout.String(), err
	}

	g.Expect(call("stage", `{"format": 99}`)).To(HavePrefix(`{"state":"Refused","message":"the plan has format 99`))
	g.Expect(call("stage", `not JSON`)).Error().To(MatchError(ContainSubstring("the plan cannot be read")))
	for _, args := range []string{"start a1 1", "status a1 2", "discard a1"} {
		g.Expect(call(args, "")).To(MatchJSON(`{"state": "Unknown"}`))
	}
	for _, args := range []string{"", "start a1", "start a1 0", "status a1 x", "discard A", "stop a1 1", "run now"} {
		g.Expect(call(args, "")).Error().To(MatchError(errUsage))
	}
}
