package simulator

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// mutant breaks one guard. source is unique in its file, and the expression between « and » in it is replaced by broken.
type mutant struct{ guard, source, broken string }

// guardedFile lists the mutants of one file.
type guardedFile struct {
	path    string
	mutants []mutant
}

var guardsBySuite = func() map[string][]guardedFile {
	guards := map[string][]guardedFile{"replacement": replacementGuards, "updates": updateGuards}
	maps.Copy(guards, drillGuards)
	return guards
}()

const mutantVariable = "SIMULATOR_MUTANT"

// mutateSource is added to each package, so that one build holds all mutants and the environment picks one.
const mutateSource = `package %s

import "os"

var activeMutant = os.Getenv(%q)

func mutate[T any](guard string, intact, broken T) T {
	if guard == activeMutant {
		return broken
	}
	return intact
}
`

// TestBrokenGuardsAreCaught breaks each guard in turn, and expects a history or a scenario to break an invariant.
func TestBrokenGuardsAreCaught(t *testing.T) {
	program := buildMutants(t)
	for suite, files := range guardsBySuite {
		for _, file := range files {
			for _, m := range file.mutants {
				t.Run(m.guard, func(t *testing.T) {
					t.Parallel()
					search := exec.CommandContext(t.Context(), program, "-test.run=^TestHistories$", "-first-violation="+suite, fmt.Sprint("-histories=", *histories))
					search.Env = append(os.Environ(), mutantVariable+"="+m.guard)
					output, _ := search.CombinedOutput()
					verdict := regexp.MustCompile(`\S+ breaks an INVARIANT: .*`).Find(output)
					NewWithT(t).Expect(verdict).NotTo(BeEmpty(), "no invariant broke:\n%.500s", output)
					t.Logf("%.160s", verdict)
				})
			}
		}
	}
}

func buildMutants(t *testing.T) (program string) {
	t.Helper()
	g, directory, replacements := NewWithT(t), t.TempDir(), map[string]string{}
	replace := func(path, content string) {
		replacements[path] = filepath.Join(directory, fmt.Sprint(len(replacements), ".go"))
		g.Expect(os.WriteFile(replacements[path], []byte(content), 0o600)).To(Succeed())
	}
	mutantsByFile := map[string][]mutant{}
	for _, file := range slices.Concat(slices.Collect(maps.Values(guardsBySuite))...) {
		mutantsByFile[file.path] = append(mutantsByFile[file.path], file.mutants...)
	}
	for file, mutants := range mutantsByFile {
		path, err := filepath.Abs(filepath.Join("..", "..", file))
		g.Expect(err).NotTo(HaveOccurred())
		source, err := os.ReadFile(path)
		g.Expect(err).NotTo(HaveOccurred())
		replace(path, withMutants(g, string(source), mutants))
		if helper := filepath.Join(filepath.Dir(path), "mutate.go"); replacements[helper] == "" {
			replace(helper, fmt.Sprintf(mutateSource, filepath.Base(filepath.Dir(path)), mutantVariable))
		}
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": replacements})
	g.Expect(err).NotTo(HaveOccurred())
	overlayFile, program := filepath.Join(directory, "overlay.json"), filepath.Join(directory, "mutants.test")
	g.Expect(os.WriteFile(overlayFile, overlay, 0o600)).To(Succeed())
	output, err := exec.CommandContext(t.Context(), "go", "test", "-c", "-overlay", overlayFile, "-vet=off", "-o", program, ".").CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", output)
	return program
}

// withMutants wraps each guard's expression in a call of mutate.
func withMutants(g Gomega, source string, mutants []mutant) string {
	type span struct {
		mutant
		start, end int
	}
	var spans []span
	for _, m := range mutants {
		before, rest, _ := strings.Cut(m.source, "«")
		intact, after, _ := strings.Cut(rest, "»")
		g.Expect(strings.Count(source, before+intact+after)).To(Equal(1), "the guard %q has changed: update its mutant", m.guard)
		start := strings.Index(source, before+intact+after) + len(before)
		spans = append(spans, span{m, start, start + len(intact)})
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(b.start, a.start) })
	for _, s := range spans {
		source = source[:s.start] + fmt.Sprintf("mutate(%q, %s, %s)", s.guard, source[s.start:s.end], s.broken) + source[s.end:]
	}
	return source
}
