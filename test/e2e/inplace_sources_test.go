package e2e

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

var _ = Describe("A server and a worker that pull from a registry", Label("in-place", "rotated-password"), func() {
	It("get its rotated password under RollingUpdate, with the gates off", func(ctx context.Context) {
		const oldPassword, newPassword = "first-password", `n"#; \ew-password`
		registry := startHost(ctx, "registry-"+rand.String(4), "docker-registry")
		address := registry.serveImage(ctx, oldPassword)
		pullsFromIt := func(spec *bootstrapv1.KThreesConfigSpec) {
			spec.Registries = bootstrapv1.Registries{
				Mirrors: map[string]bootstrapv1.RegistryMirror{"images.invalid": {Endpoint: []string{"http://" + address}}},
				Configs: map[string]bootstrapv1.RegistryConfig{address: {AuthSecretName: "registry"}},
			}
		}
		c := createCluster(ctx, "rotated", clusterOptions{servers: 1, workers: 1, editWorkers: pullsFromIt,
			editControlPlane: func(spec *controlplanev1.KThreesControlPlaneSpec) { pullsFromIt(&spec.KThreesConfigSpec) }})
		c.createSecret(ctx, "registry", map[string]string{"username": "puller", "password": oldPassword})
		c.waitUntilReady(ctx, 1, 1)
		s := c.watch(ctx)

		registry.serveImage(ctx, newPassword)
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: c.name, Name: "registry"}, StringData: map[string]string{"username": "puller", "password": newPassword}}
		Expect(management.Update(ctx, secret)).To(Succeed())
		c.awaitCondition(ctx, controlplanev1.InputsCurrentCondition, "InputsChanged", "followSources")
		c.update(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.Rollout.InPlace = &controlplanev1.InPlace{FollowSources: new(true)}
		})
		c.awaitCondition(ctx, controlplanev1.InputsCurrentCondition, "Current", "")

		for h := range s.identities {
			pod := &corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: string(h)},
				Spec: corev1.PodSpec{NodeName: string(h), TerminationGracePeriodSeconds: new(int64(1)),
					Containers: []corev1.Container{{Name: "sleeper", Image: "images.invalid/mirrored/sleeper:1", ImagePullPolicy: corev1.PullAlways}}},
			}
			workload := c.workload(ctx, Default)
			Expect(workload.Create(ctx, pod)).To(Succeed())
			Eventually(ctx, func() (*corev1.Pod, error) { return pod, workload.Get(ctx, client.ObjectKeyFromObject(pod), pod) }).Should(beReadyPod())
			Expect(h.sh(ctx, "journalctl --no-pager")).NotTo(ContainSubstring("ew-password"))
		}
		Expect(mustRun(ctx, "kubectl", "logs", "--namespace", controlPlaneNamespace, "--selector", "control-plane", "--tail=-1") +
			mustRun(ctx, "kubectl", "get", "events,kthreescontrolplanes,machines", "--namespace", c.name, "--output", "yaml")).NotTo(ContainSubstring("ew-password"))
		s.expectNothingLost(ctx, restartGap)

		By("holding a replacement")
		c.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.Rollout.After, spec.Rollout.Maintenance = new(metav1.Now()), &controlplanev1.Maintenance{Hold: new(true)}
		})
		c.awaitCondition(ctx, controlplanev1.SettledCondition, "OnHold", "wait to be replaced")
		c.expectServersStay(ctx, 10*time.Second, string(s.server(ctx)))
	})
})

var _ = Describe("A worker that real cloud-init has booted", Label("in-place", "jinja"), func() {
	It("keeps what jinja filled in and what its commands appended, and has a new template filled in", func(ctx context.Context) {
		cloudInitImage(ctx)
		c := createCluster(ctx, "jinja", clusterOptions{servers: 1, editControlPlane: func(spec *controlplanev1.KThreesControlPlaneSpec) {
			inPlace(spec)
			withNetworkPolicy(spec)
		}})
		c.registerExtension(ctx)
		c.waitUntilReady(ctx, 1, 0)
		var spec bootstrapv1.KThreesConfigSpec
		spec.ServerConfig.CloudProviderName, spec.AgentConfig.ProviderID, spec.AgentConfig.AirGapped = new(""), "nocloud://{{ v1.instance_id }}", new(true)
		spec.AgentConfig.NodeLabels = []string{"rack={{ ds.meta_data.rack }}"}
		spec.PreK3sCommands = []string{`printf '# ours\nnode-label+:\n- appended=true\nprotect-kernel-defaults: false\n' >>/etc/rancher/k3s/config.yaml`}
		h := c.bootByCloudInit(ctx, "worker", spec)
		Expect(h.outcome(ctx)).To(Equal("success"))
		c.awaitMachineCondition(ctx, h, clusterv1.MachineNodeReadyCondition, clusterv1.MachineNodeReadyReason, "")

		By("asking for its update, as its owner would")
		annotate := func(kind, annotation string) {
			mustRun(ctx, "kubectl", "annotate", "--namespace", c.name, kind, string(h), annotation)
		}
		for _, kind := range []string{"machine", "devmachine", "kthreesconfig"} {
			annotate(kind, clusterv1.UpdateInProgressAnnotation+"=")
		}
		mustRun(ctx, "kubectl", "patch", "--namespace", c.name, "kthreesconfig", string(h), "--type=merge", "--patch", `{"spec": {
			"files": [{"path": "/srv/rack", "content": "grüße {{ ds.meta_data.rack }}\n"}],
			"agentConfig": {"kubeletArgs": ["max-pods=50"], "nodeLabels": ["rack={{ ds.meta_data.rack }}", "shelf={{ ds.meta_data.rack }}-2"]}}}`)
		annotate("machine", runtimev1.PendingHooksAnnotation+"=UpdateMachine")
		c.awaitUpdates(ctx, "UpdatingInPlace")
		c.awaitUpdates(ctx, "Updated")
		Eventually(ctx, func(g Gomega) map[string]string { return c.machine(ctx, g, string(h)).Annotations }).ShouldNot(HaveKey(clusterv1.UpdateInProgressAnnotation))

		c.expectKubelets(ctx, lab.version, 50, h)
		Expect(c.nodes(ctx, Default)).To(ContainElement(HaveField("Labels", And(
			HaveKeyWithValue("rack", "r7"), HaveKeyWithValue("shelf", "r7-2"), HaveKeyWithValue("appended", "true")))))
		Expect(h.sh(ctx, "cat /etc/rancher/k3s/config.yaml")).To(And(ContainSubstring("provider-id=nocloud://"+string(h)), ContainSubstring(`"rack=r7"`),
			ContainSubstring("# ours\nnode-label+:\n- appended=true\nprotect-kernel-defaults: false"), Not(ContainSubstring("{{"))))
		Expect(h.sh(ctx, "cat /srv/rack; wc -l </srv/rack")).To(Equal("grüße r7\n1"))
	})
})
