package e2e

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
)

// These helpers update a MachineDeployment through Cluster API's hooks.

func (c *cluster) workerHosts(ctx context.Context) (hosts []host) {
	for _, name := range nodeNamesOf(c.machines(ctx, Default, client.HasLabels{clusterv1.MachineDeploymentNameLabel})) {
		hosts = append(hosts, host(name))
	}
	return hosts
}

// awaitWorkers waits until Cluster API has ended the MachineDeployment's rollout.
func (c *cluster) awaitWorkers(ctx context.Context, count int) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) {
		deployment := &clusterv1.MachineDeployment{}
		g.Expect(management.Get(ctx, c.key("-workers"), deployment)).To(Succeed())
		g.Expect(deployment.Status.ObservedGeneration).To(Equal(deployment.Generation))
		g.Expect([]*int32{deployment.Status.UpToDateReplicas, deployment.Status.AvailableReplicas}).To(HaveEach(HaveValue(BeEquivalentTo(count))))
		for _, machine := range c.machines(ctx, g, client.HasLabels{clusterv1.MachineDeploymentNameLabel}) {
			g.Expect(machine.Annotations).NotTo(HaveKey(clusterv1.UpdateInProgressAnnotation))
			g.Expect(machine.Spec.Version).To(Equal(deployment.Spec.Template.Spec.Version))
		}
	}).WithTimeout(longWait).Should(Succeed())
}

// editWorkers gives the MachineDeployment a new template, and a version.
func (c *cluster) editWorkers(ctx context.Context, version string, edit func(*bootstrapv1.KThreesConfigSpec)) {
	GinkgoHelper()
	template := &bootstrapv1.KThreesConfigTemplate{}
	Expect(management.Get(ctx, c.key("-workers"), template)).To(Succeed())
	if edit != nil {
		template.ObjectMeta = metav1.ObjectMeta{Namespace: c.name, Name: template.Name + "-" + rand.String(4)}
		edit(&template.Spec.Template.Spec)
		Expect(management.Create(ctx, template)).To(Succeed())
	}
	mustRun(ctx, "kubectl", "patch", "--namespace", c.name, "machinedeployment", c.name+"-workers", "--type=merge", "--patch", fmt.Sprintf(
		`{"spec": {"rollout": {"strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}},
			"template": {"spec": {"version": %q, "bootstrap": {"configRef": {"name": %q}}}}}}`, version, template.Name))
}

// registerExtension turns on core's gates and registers our extension for a cluster's namespace, until the spec ends.
func (c *cluster) registerExtension(ctx context.Context) {
	GinkgoHelper()
	const namespace, core, service = "capi-system", "deployment/capi-controller-manager", "capi-k3s-control-plane-webhook-service"
	arguments := mustRun(ctx, "kubectl", "get", "--namespace", namespace, core, "--output", "jsonpath={.spec.template.spec.containers[0].args}")
	// The lab has no DNS.
	address := mustRun(ctx, "kubectl", "get", "--namespace", controlPlaneNamespace, "service", service, "--output", "jsonpath={.spec.clusterIP}")
	restart := func(ctx context.Context, arguments string) {
		mustRun(ctx, "kubectl", "patch", "--namespace", namespace, core, "--patch", fmt.Sprintf(
			`{"spec": {"template": {"spec": {"hostAliases": [{"ip": %q, "hostnames": ["%s.%s.svc"]}], "containers": [{"name": "manager", "args": %s}]}}}}`,
			address, service, controlPlaneNamespace, arguments))
		mustRun(ctx, "kubectl", "rollout", "status", "--namespace", namespace, core, "--timeout=3m")
	}
	restart(ctx, strings.NewReplacer("InPlaceUpdates=false", "InPlaceUpdates=true", "RuntimeSDK=false", "RuntimeSDK=true").Replace(arguments))
	manifest := filepath.Join(workingTreeRelease(), "extension", "extension.yaml")
	DeferCleanup(func(ctx context.Context) {
		mustRun(ctx, "kubectl", "delete", "--filename", manifest)
		restart(ctx, arguments)
	})
	mustRun(ctx, "kubectl", "label", "namespace", c.name, "controlplane.cluster.x-k8s.io/kthrees-extension=true")
	Eventually(ctx, func() (string, error) { return run(ctx, "kubectl", "apply", "--filename", manifest) }).ShouldNot(BeEmpty())
	mustRun(ctx, "kubectl", "wait", "--for=condition=Discovered", "--timeout=3m", "--filename", manifest)
}
