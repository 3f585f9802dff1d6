package componentflags_test

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/componentflags"
)

var update = flag.Bool("update", false, "rewrite the lists of current flags")

const lab = "../../test/lab/"

func TestFlagsAreThoseOfTheLabsKubernetes(t *testing.T) {
	g := NewWithT(t)
	read := func(path string) string {
		content, err := os.ReadFile(path)
		g.Expect(err).NotTo(HaveOccurred())
		return string(content)
	}
	g.Expect(read(lab + "k3s/go.mod")).To(ContainSubstring("github.com/k3s-io/kubernetes " + componentflags.Version + "."))

	// With the settings of the lab's build of k3s, all but the program itself is in Go's cache.
	tags := regexp.MustCompile(`K3S_TAGS="(.*)"`).FindStringSubmatch(read(lab + "lib/programs.sh"))
	g.Expect(tags).To(HaveLen(2))
	program, err := filepath.Abs("testdata/print.go")
	g.Expect(err).NotTo(HaveOccurred())
	command := exec.Command("go", "-C", lab+"k3s", "run", "-trimpath=false", "-buildvcs=false", "-tags", tags[1], program)
	command.Env, command.Stderr = append(os.Environ(), "CGO_ENABLED=1"), os.Stderr
	output, err := command.Output()
	g.Expect(err).NotTo(HaveOccurred())

	var actual map[componentflags.Component][]string
	g.Expect(json.Unmarshal(output, &actual)).To(Succeed())
	g.Expect(actual).To(HaveLen(5))
	for component, flags := range actual {
		if *update {
			g.Expect(os.WriteFile("current/"+string(component)+".txt", []byte(strings.Join(flags, "\n")+"\n"), 0o644)).To(Succeed())
			continue
		}
		g.Expect(component.Flags()).To(Equal(flags), "%s: run with -update, and move the flags that it lost to former", component)
		for _, former := range component.FormerFlags() {
			g.Expect(flags).NotTo(ContainElement(former), "%s still has this flag", component)
		}
	}
}
