// Package tools tests the scripts that use the pinned tools.
package tools

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const crdFile = "config/widget/crd/bases/widgets.yaml"

// released is a small repository with the layout of ours.
var released = map[string]string{
	"go.mod":                   "module example.com/m\n\ngo 1.26\n",
	"pkg/a/a.go":               "package a\n\nconst Limit = 1\n\ntype Key struct{ Name string }\n\nfunc Run(int) {}\n",
	"pkg/b/b.go":               "package b\n",
	"pkg/a/internal/c/c.go":    "package c\n\nfunc Hidden() {}\n",
	"widget/api/v1/types.go":   "package v1\n\ntype Widget struct{ Size int }\n",
	"widget/internal/d/run.go": "package d\n\nfunc Hidden() {}\n",
	crdFile: `{metadata: {name: widgets.example.com}, spec: {names: {kind: Widget}, versions: [{name: v1,
  schema: {openAPIV3Schema: {properties: {size: {maximum: 9}}}}}]}}`,
}

func TestVerifyCompatibility(t *testing.T) {
	g, tools, repository := NewWithT(t), t.TempDir(), t.TempDir()
	run := func(dir string, command ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
		cmd.Dir = dir
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	mustRun := func(dir string, command ...string) string {
		output, err := run(dir, command...)
		g.Expect(err).NotTo(HaveOccurred(), output)
		return output
	}
	write := func(name, content string) {
		path := filepath.Join(repository, name)
		g.Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
		g.Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	}
	nameRelease := func(commit string) {
		write("hack/last-release.env", "LAST_RELEASE_VERSION=v1.2.3\nLAST_RELEASE_COMMIT="+commit)
	}
	verify := func() (string, error) { return run(repository, "hack/verify-compatibility.sh", tools) }

	mustRun(".", "go", "build", "-o", tools, "golang.org/x/exp/cmd/apidiff", "./crddiff")
	for name, content := range released {
		write(name, content)
	}
	mustRun(repository, "git", "init")
	mustRun(repository, "git", "add", ".")
	mustRun(repository, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--no-gpg-sign", "--message=Release")
	nameRelease(strings.Repeat("1", 40))
	mustRun(".", "cp", "../verify-compatibility.sh", "../unpack-last-release.sh", filepath.Join(repository, "hack"))
	output, err := verify()
	g.Expect(err).To(HaveOccurred())
	g.Expect(output).To(ContainSubstring("this checkout does not have it"))
	nameRelease(mustRun(repository, "git", "rev-parse", "HEAD"))

	for name, c := range map[string]struct{ file, from, to, finding string }{
		"a new function":              {"pkg/a/a.go", "func Run", "func Stop() {}\nfunc Run", ""},
		"an internal package":         {"pkg/a/internal/c/c.go", "Hidden", "Other", ""},
		"a removed function":          {"pkg/a/a.go", "Run", "run", "Run: removed"},
		"another signature":           {"pkg/a/a.go", "(int)", "(string)", "Run: changed"},
		"another constant":            {"pkg/a/a.go", "= 1", "= 2", "Limit: value changed"},
		"a struct that cannot be key": {"pkg/a/a.go", "Name string", "Name string; Tags []string", "old is comparable, new is not"},
		"a removed package":           {"pkg/b/b.go", "package", "//go:build ignore\n\npackage", "example.com/m/pkg/b: removed"},
		"a retyped API field":         {"widget/api/v1/types.go", "int", "*int", "Widget.Size: changed"},
		"a tighter CRD":               {crdFile, "9", "8", "Widget v1 .size: maximum was tightened"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			write(c.file, strings.Replace(released[c.file], c.from, c.to, 1))
			defer write(c.file, released[c.file])
			output, err := verify()
			if c.finding == "" {
				g.Expect(err).NotTo(HaveOccurred(), output)
				g.Expect(output).To(ContainSubstring("are compatible with v1.2.3"))
			} else {
				g.Expect(err).To(HaveOccurred(), output)
				g.Expect(output).To(And(ContainSubstring(c.finding), ContainSubstring("break what v1.2.3 released")))
			}
		})
	}
}
