package samples

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/kthrees/cluster-api-k3s/test/internal/testbed"
)

// providerSchemas is a real API server with the infrastructure providers' own CRDs. None of their webhooks runs.
type providerSchemas struct{ config *rest.Config }

// startProviderSchemas gives nil unless KTHREES_PROVIDER_CRDS names a folder with a folder of CRDs for each provider.
func startProviderSchemas(t *testing.T) *providerSchemas {
	g, folder := NewWithT(t), os.Getenv("KTHREES_PROVIDER_CRDS")
	if folder == "" {
		return nil
	}
	files, err := filepath.Glob(filepath.Join(folder, "*", "*.yaml"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(files).NotTo(BeEmpty(), "KTHREES_PROVIDER_CRDS holds no <provider>/*.yaml")

	var bed testbed.Bed
	t.Cleanup(func() {
		bed.Stop()
		_ = os.RemoveAll(bed.Dir)
	})
	g.Expect(bed.Start()).To(Succeed())
	g.Expect(envtest.InstallCRDs(bed.Config, envtest.CRDInstallOptions{Paths: files, MaxTime: patience})).Error().NotTo(HaveOccurred())
	return &providerSchemas{bed.Config}
}

type warnings []string

func (w *warnings) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	*w = append(*w, text)
}

// check fails on an unknown field, a wrong value and a deprecated API version. The end-to-end specs cover the Docker provider's kinds.
// KubeVirt's are checked by nothing, as docs/samples.md says.
func (s *providerSchemas) check(ctx context.Context, g Gomega, objects []unstructured.Unstructured) {
	var warned warnings
	config := rest.CopyConfig(s.config)
	config.WarningHandlerWithContext = &warned
	api, err := client.New(config, client.Options{FieldValidation: "Strict"})
	g.Expect(err).NotTo(HaveOccurred())
	for _, object := range objects {
		if strings.HasPrefix(object.GetAPIVersion(), "infrastructure.") && !strings.HasPrefix(object.GetKind(), "Dev") && !strings.HasPrefix(object.GetKind(), "Kubevirt") {
			object := object.DeepCopy()
			object.SetNamespace("default")
			g.Expect(api.Create(ctx, object, client.DryRunAll)).To(Succeed(), object.GetKind())
		}
	}
	g.Expect(warned).To(BeEmpty())
}
