// Package e2e tests KThrees in the lab, on real k3s. Run it with `make e2e`; docs/lab.md shows how to add a spec.
package e2e

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/kubernetes/scheme"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

const (
	// Timeouts only bound a failure: they are generous, and measure nothing.
	shortWait = 2 * time.Minute
	longWait  = 10 * time.Minute

	requestTimeout = 15 * time.Second

	// lastingSilence is how long KThrees waits before it takes a silent cluster or member for lost.
	lastingSilence = 5 * time.Minute
)

var (
	artifacts = flag.String("artifacts", "out/e2e", "directory for the logs and objects of failed specs")

	lab = struct {
		script, state, sample, managementNode, pauseImage string
		// The two versions are the same code, unless the lab was given released binaries.
		version, nextVersion string
	}{
		script:         os.Getenv("LAB_SCRIPT"),
		state:          os.Getenv("LAB_STATE"),
		sample:         os.Getenv("LAB_SAMPLE"),
		managementNode: os.Getenv("LAB_MANAGEMENT_NODE"),
		pauseImage:     os.Getenv("LAB_PAUSE_IMAGE"),
		version:        os.Getenv("LAB_K3S_VERSION"),
		nextVersion:    os.Getenv("LAB_K3S_NEXT_VERSION"),
	}

	management client.Client
)

func TestE2E(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(shortWait)
	SetDefaultEventuallyPollingInterval(2 * time.Second)
	SetDefaultConsistentlyPollingInterval(2 * time.Second)
	EnforceDefaultTimeoutsWhenUsingContexts()
	log.SetLogger(GinkgoLogr)
	RunSpecs(t, "KThrees")
}

var _ = BeforeSuite(func() {
	// Outside the lab, the current kubeconfig could be that of a cluster that matters.
	Expect(lab.script).NotTo(BeEmpty(), "these specs run only in the lab: use `make e2e`")

	Expect(clusterv1.AddToScheme(scheme.Scheme)).To(Succeed())
	Expect(bootstrapv1.AddToScheme(scheme.Scheme)).To(Succeed())
	Expect(controlplanev1.AddToScheme(scheme.Scheme)).To(Succeed())
	first.use()
})

// managementCluster is one of the lab's two.
type managementCluster struct{ state, node string }

var first = managementCluster{lab.state, lab.managementNode}

// use makes it the one that all helpers, kubectl and clusterctl talk to.
func (m managementCluster) use() {
	GinkgoHelper()
	lab.managementNode = m.node
	Expect(os.Setenv("KUBECONFIG", filepath.Join(m.state, "management.kubeconfig"))).To(Succeed())
	restConfig, err := config.GetConfig()
	Expect(err).NotTo(HaveOccurred())
	restConfig.Timeout = requestTimeout
	management, err = client.New(restConfig, client.Options{})
	Expect(err).NotTo(HaveOccurred())
}

// useSecondCluster starts an empty management cluster, for as long as the spec runs.
func useSecondCluster(ctx context.Context) managementCluster {
	GinkgoHelper()
	By("starting a second management cluster")
	second := managementCluster{mustRun(ctx, lab.script, "second-cluster"), "kthrees-second"}
	DeferCleanup(func(ctx context.Context) {
		first.use()
		if !CurrentSpecReport().Failed() || os.Getenv("KEEP") == "" {
			mustRun(ctx, "docker", "rm", "--force", "--volumes", second.node)
		}
	})
	second.use()
	return second
}

// run returns what a command printed, trimmed. An error includes its stderr.
func run(ctx context.Context, name string, args ...string) (string, error) {
	var stderr strings.Builder
	command := exec.CommandContext(ctx, name, args...)
	command.Stderr = &stderr
	command.WaitDelay = time.Second
	output, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", command, err, stderr.String())
	}
	return strings.TrimSpace(string(output)), err
}

func mustRun(ctx context.Context, name string, args ...string) string {
	GinkgoHelper()
	output, err := run(ctx, name, args...)
	Expect(err).NotTo(HaveOccurred())
	return output
}
