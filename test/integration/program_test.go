package integration

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/test/internal/testbed"
)

// One call that looks up methods by reflection, as text/template and go-cmp do, makes the program a quarter larger.
// go build -ldflags=-dumpdep marks such calls with <ReflectMethod>. The control-plane manager needs text/template for Machines' names.
func TestTheLinkerDropsTheBootstrapManagersUnusedMethods(t *testing.T) {
	g := NewWithT(t)
	for provider, keepsAll := range map[testbed.Provider]bool{testbed.Bootstrap: false, testbed.ControlPlane: true} {
		program, err := os.ReadFile(filepath.Join(bed.Dir, string(provider)))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(bytes.Contains(program, []byte("k8s.io/api/core/v1.PodSpec.SwaggerDoc"))).To(Equal(keepsAll), "the %s manager", provider)
	}
}
