package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

// linkLife is what a gateway takes to notice a silent link, and status to say so.
const linkLife = 3 * time.Minute

func (c *cluster) awaitSettled(ctx context.Context, matcher OmegaMatcher) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) metav1.Condition { return c.settled(ctx, g) }).WithTimeout(linkLife).Should(matcher)
}

var _ = Describe("With a gateway", Label("link"), Ordered, ContinueOnFailure, func() {
	BeforeAll(func(ctx context.Context) { installGateway(ctx) })

	It("which can read no cluster's Secret, and write nothing", Label("rbac"), func(ctx context.Context) {
		can := func(args ...string) string {
			answer, _ := run(ctx, "kubectl", append([]string{"auth", "can-i", "--as", "system:serviceaccount:" + controlPlaneNamespace + ":" + gatewayName}, args...)...)
			return answer
		}
		Expect(can("get", "secret/"+gatewayName, "--namespace", controlPlaneNamespace)).To(Equal("yes"))
		for _, namespace := range []string{controlPlaneNamespace, "default"} {
			for _, right := range []string{"get secrets", "list secrets", "watch secrets", "get configmaps", "list kthreesconfigs", "patch machines", "create pods", "update secret/" + gatewayName} {
				Expect(can(append(strings.Fields(right), "--namespace", namespace)...)).To(Equal("no"), right)
			}
		}
	})

	Describe("a site behind NAT", Label("nat"), Ordered, func() {
		var (
			s      *site
			mirror string
		)

		BeforeAll(func(ctx context.Context) {
			var mirrorHost host
			mirrorHost, mirror = startMirror(ctx)
			blockSites(ctx)
			addRule(ctx, "POSTROUTING -d "+mirrorHost.address(ctx)+" -j ACCEPT")
			s = &site{cluster: createCluster(ctx, "nat", clusterOptions{servers: 1, workers: 1, editControlPlane: func(spec *controlplanev1.KThreesControlPlaneSpec) {
				inPlace(spec)
				withLink(spec)
			}})}
		})

		It("is created, and Cluster API finds its Nodes and applies its add-ons", func(ctx context.Context) {
			s.waitUntilReady(ctx, 1, 1)
			s.awaitLinks(ctx, 2)
			s.expectNoRoute(ctx)
			mustRun(ctx, "kubectl", "label", "--namespace", s.name, "cluster", s.name, "addons=true")
			s.apply(ctx, `---
{apiVersion: v1, kind: ConfigMap, metadata: {name: addon}, data: {addon: '{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "addon"}}'}}
---
{apiVersion: addons.cluster.x-k8s.io/v1beta2, kind: ClusterResourceSet, metadata: {name: addon},
  spec: {clusterSelector: {matchLabels: {addons: "true"}}, resources: [{kind: ConfigMap, name: addon}]}}`)
			Eventually(ctx, func(g Gomega) error {
				return s.workload(ctx, g).Get(ctx, client.ObjectKey{Name: "addon"}, &corev1.Namespace{})
			}).Should(Succeed())
		})

		It("serves the command line, and a person's kubectl", func(ctx context.Context) {
			s.saveSnapshot(ctx)
			Expect(s.plugin(ctx, "snapshot", "list", s.name)).To(ContainSubstring("on-demand-"))
			kubeconfig := s.kubeconfigFor(ctx)
			Expect(os.ReadFile(kubeconfig)).To(ContainSubstring("@" + nodePortAddress(ctx)))
			s.expectViewer(ctx, kubeconfig)

			logs, err := s.plugin(ctx, "logs", string(s.server(ctx)))
			Expect(logs, err).To(And(ContainSubstring("start done"), ContainSubstring("==> k3s <=="), Not(ContainSubstring(s.secretValue(ctx, "-token", "value")))))
		})

		DescribeTable("shows on a Machine why its boot fails", Label("boot"), func(ctx context.Context, edit func(*bootstrapv1.KThreesConfigSpec), onHost, cause string) {
			spec := bootstrapv1.KThreesConfigSpec{AgentConfig: bootstrapv1.KThreesAgentConfig{AirGapped: new(true)}}
			edit(&spec)
			h := s.bootByCloudInit(ctx, rand.String(4), spec)
			name := string(h)
			Eventually(ctx, h.try).WithArguments(`{ journalctl --no-pager; cat /var/log/kthrees-boot.log; } | grep -m 1 "$1"`, onHost).WithPolling(time.Second).ShouldNot(BeEmpty())
			failed := time.Now()
			Eventually(ctx, func(g Gomega) *metav1.Condition {
				return meta.FindStatusCondition(s.machine(ctx, g, name).Status.Conditions, clusterv1.MachineBootstrapConfigReadyCondition)
			}).WithPolling(500 * time.Millisecond).WithTimeout(30 * time.Second).Should(HaveField("Message", ContainSubstring(cause)))
			By(fmt.Sprintf("the Machine shows the cause %.0f s after the failure", time.Since(failed).Seconds()))

			Eventually(ctx, run).WithArguments("clusterctl", "describe", "cluster", s.name, "--namespace", s.name, "--grouping=false", "--show-conditions", "all").
				Should(WithTransform(func(text string) string {
					return strings.Join(strings.Fields(strings.ReplaceAll(text, "│", "")), " ")
				}, ContainSubstring(cause)))
			logs, err := s.plugin(ctx, "logs", name)
			Expect(logs, err).To(And(ContainSubstring(onHost), Not(ContainSubstring("not-the-password"))))
			Eventually(ctx, func(g Gomega) string {
				ready := meta.FindStatusCondition(s.machine(ctx, g, name).Status.Conditions, clusterv1.MachineBootstrapConfigReadyCondition)
				GinkgoWriter.Println(ready.Reason, ready.Message)
				return ready.Reason
			}).Should(BeElementOf("BootFailed", "K3sFailing"))

			By("deleting the Machine, whose host runs on")
			mustRun(ctx, "kubectl", "delete", "--namespace", s.name, "machine", name, "--wait=false")
			Eventually(ctx, h.try).WithArguments("cat /run/kthrees-link.json").Should(ContainSubstring("401 Unauthorized"))
		},
			Entry("a misspelt kubelet flag", func(spec *bootstrapv1.KThreesConfigSpec) { spec.AgentConfig.KubeletArgs = []string{"max-pod=30"} },
				"unknown flag: --max-pod", "unknown flag: --max-pod"),
			Entry("a failing download", func(spec *bootstrapv1.KThreesConfigSpec) {
				spec.AgentConfig.AirGapped, spec.Install.ScriptURL = nil, "https://127.0.0.1:9/install.sh"
			}, "could not fetch", "could not fetch https://127.0.0.1:9/install.sh"),
			Entry("a wrong token", func(spec *bootstrapv1.KThreesConfigSpec) {
				spec.PreK3sCommands = []string{`sed -i 's/^token:.*/token: not-the-password/' /etc/rancher/k3s/config.yaml`}
			}, "from server: forbidden", "do not accept this node's token"),
		)

		It("is scaled to three, and has its worker drained and deleted", func(ctx context.Context) {
			s.scale(ctx, 3)
			s.waitFor(ctx, outcome{servers: 3, most: 3})
			s.awaitLinks(ctx, 4)

			// The finalizer keeps the Pod, so that its eviction can be seen.
			worker := s.workerHosts(ctx)[0]
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "drained", Finalizers: []string{"e2e.kthrees.io/kept"}},
				Spec: corev1.PodSpec{NodeName: string(worker), TerminationGracePeriodSeconds: new(int64(1)), Containers: []corev1.Container{{Name: "sleep", Image: lab.pauseImage}}}}
			Expect(s.workload(ctx, Default).Create(ctx, pod)).To(Succeed())
			mustRun(ctx, "kubectl", "scale", "--namespace", s.name, "machinedeployment", s.name+"-workers", "--replicas", "0")
			Eventually(ctx, func(g Gomega) ([]corev1.PodCondition, error) {
				err := s.workload(ctx, g).Get(ctx, client.ObjectKeyFromObject(pod), pod)
				return pod.Status.Conditions, err
			}).Should(ContainElement(HaveField("Reason", "EvictionByEvictionAPI")))
			Expect(s.workload(ctx, Default).Patch(ctx, pod, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`)))).To(Succeed())
			s.waitUntilReady(ctx, 3, 0)
		})

		It("is upgraded in place, through a cut of five minutes", func(ctx context.Context) {
			s = s.watch(ctx)
			s.apply(ctx, `---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineHealthCheck, metadata: {name: eager}, spec: {clusterName: $CLUSTER, selector: {matchLabels: {cluster.x-k8s.io/control-plane: ""}},
  checks: {unhealthyNodeConditions: [{type: Ready, status: Unknown, timeoutSeconds: 60}]}}}`)
			s.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
				spec.Version, spec.Rollout.InPlace.Artifacts = lab.nextVersion, &controlplanev1.Artifacts{URL: mirror}
			})
			s.awaitUpdates(ctx, "RestartingServer")
			cut, mend := time.Now(), cutLinks(ctx)
			s.awaitSettled(ctx, beFalseBecause("SiteOffline", "The site's link is down since"))
			offline := s.settled(ctx, Default)
			Expect(s.controlPlane(ctx, Default).Status.Link.OfflineSince.Time).To(BeTemporally("~", cut, linkLife/2))
			Consistently(ctx, func(g Gomega) {
				g.Expect(s.settled(ctx, g)).To(Equal(offline))
				for _, condition := range s.controlPlane(ctx, g).Status.Conditions {
					g.Expect(condition.Message).NotTo(MatchRegexp(`(?i)delete|restore|recover`), condition.Type)
				}
			}).WithTimeout(time.Until(cut.Add(lastingSilence + time.Minute))).Should(Succeed())
			mend(ctx)

			s.awaitUpdates(ctx, "Updated")
			s.waitFor(ctx, outcome{servers: 3, most: 3})
			s.expectKubelets(ctx, lab.nextVersion, 110)
			s.awaitLinks(ctx, 3)
			s.expectNothingLost(ctx, usualGap)
			mustRun(ctx, "kubectl", "delete", "--namespace", s.name, "machinehealthcheck", "eager")
		})

		It("loses only a moment when each of the gateway's replicas is killed", func(ctx context.Context) {
			flaps := s.transitions(ctx, controlplanev1.LinkedCondition)
			for _, container := range strings.Fields(managementHost().sh(ctx, "crictl ps --quiet --name '^gateway$'")) {
				managementHost().sh(ctx, `ctr --namespace k8s.io tasks kill --signal SIGKILL "$1"`, container)
				for _, server := range s.serverHosts(ctx) {
					Eventually(ctx, s.plugin).WithArguments("logs", string(server), "--lines", "1").Should(ContainSubstring("==> k3s <=="))
				}
				Eventually(ctx, managementHost().sh).WithArguments("crictl ps --quiet --name '^gateway$' | wc -l").Should(Equal("2"))
				Eventually(ctx, gatewayReplicas).Should(Equal("2"))
			}
			s.awaitLinks(ctx, 3)
			s.waitUntilReady(ctx, 3, 0)
			Expect(flaps()).To(BeEmpty())
		})

		It("stays in reach while each server in turn is without power", func(ctx context.Context) {
			kubeconfig := s.kubeconfigFor(ctx)
			for _, server := range s.serverHosts(ctx) {
				By("freezing " + string(server) + ", which closes none of its connections")
				mustRun(ctx, "docker", "pause", string(server))
				thaw := sync.OnceFunc(func() { mustRun(context.WithoutCancel(ctx), "docker", "unpause", string(server)) })
				DeferCleanup(thaw)
				Eventually(ctx, run).WithArguments("kubectl", "--kubeconfig", kubeconfig, "get", "namespaces").MustPassRepeatedly(6).Should(ContainSubstring("kube-system"))
				s.awaitSettled(ctx, HaveField("Message", ContainSubstring(string(server))))
				Expect(s.condition(ctx, Default, clusterv1.AvailableCondition).Status).To(Equal(metav1.ConditionTrue))
				thaw()
				s.waitFor(ctx, outcome{servers: 3, most: 3})
				s.awaitLinks(ctx, 3)
			}
		})

		It("completes an update with 300 ms of delay and 2% loss, and its status does not flap", Label("bad-link"), func(ctx context.Context) {
			s.waitUntilReady(ctx, 3, 0)
			worsenLinks(ctx, "300", "2")
			began := time.Now()
			Expect(management.List(ctx, &corev1.NodeList{})).To(Succeed())
			Expect(time.Since(began)).To(BeNumerically(">=", 600*time.Millisecond), "the delay is not in effect")
			flaps := s.transitions(ctx, clusterv1.AvailableCondition, controlplanev1.LinkedCondition, controlplanev1.EtcdAccessibleCondition)
			s.update(ctx, kubeletArgs("max-pods=60"))
			s.expectKubelets(ctx, s.controlPlane(ctx, Default).Spec.Version, 60)
			Expect(flaps()).To(BeEmpty())
		})

		It("is restored in place while k3s starts on none of its servers", Label("down"), func(ctx context.Context) {
			servers := s.serverHosts(ctx)
			s.writeNote(ctx, "saved")
			snapshot := servers[1].saveLocally(ctx)
			s.writeNote(ctx, "lost")
			for _, server := range servers {
				server.sh(ctx, "systemctl stop k3s; head -c 1000000 /dev/urandom >/var/lib/rancher/k3s/server/db/etcd/member/snap/db; systemctl start --no-block k3s")
			}
			s.awaitSettled(ctx, beFalseBecause("K3sDown", "The site is up, and k3s is not. On Machine"))
			By(s.settled(ctx, Default).Message)
			s.ask(ctx, "restore", s.name, "--snapshot", snapshot, "--in-place", "--machine", string(servers[1]), "--save-current=false", "--yes")
			Expect(s.awaitOperation(ctx, "Succeeded", "RestoreSnapshot")).To(ContainSubstring(" is restored"))
			s.waitFor(ctx, outcome{servers: 3, most: 3})
			s.expectNotes(ctx, "saved")
			Expect(s.serverHosts(ctx)).To(Equal(servers))
		})

		It("recovers a lost quorum from the management cluster alone", Label("down"), func(ctx context.Context) {
			s.waitUntilReady(ctx, 3, 0)
			servers, writes := s.serverHosts(ctx), s.startWriter(ctx)
			writes.expectNoWriteLost(ctx, s.cluster)
			mustRun(ctx, "docker", "kill", string(servers[0]), string(servers[2]))
			s.awaitSettled(ctx, HaveField("Reason", BeElementOf("QuorumLost", "K3sDown")))
			s.scale(ctx, 1)
			file := filepath.Join(GinkgoT().TempDir(), "recover.sh")
			progress, err := s.plugin(ctx, "recover", s.name, "--from", string(servers[1]), "--yes", "--output", file)
			Expect(progress, err).To(ContainSubstring("etcd goes on with the data of Machine " + string(servers[1])))
			Expect(file).NotTo(BeAnExistingFile())
			s.waitFor(ctx, outcome{servers: 1, most: 3, gone: []string{string(servers[0]), string(servers[2])}})
			writes.allowGap(longWait)
			writes.expectNoWriteLost(ctx, s.cluster)
		})

		It("has its only server's new address repaired from there too", Label("down", "new-address"), func(ctx context.Context) {
			s.waitFor(ctx, outcome{servers: 1, most: 1})
			s.writeNote(ctx, "saved")
			server := s.server(ctx)
			s.moveToNewAddress(ctx, server)
			s.awaitSettled(ctx, beFalseBecause("ServerAddressChanged", "clusterctl k3s recover"))
			s.awaitLinks(ctx, len(s.machines(ctx, Default)))
			Expect(s.plugin(ctx, "recover", s.name, "--from", string(server), "--yes")).To(ContainSubstring("etcd goes on"))
			s.waitFor(ctx, outcome{servers: 1, most: 1})
			s.expectNotes(ctx, "saved")
		})

		It("is deleted", func(ctx context.Context) {
			s.delete(ctx)
			Eventually(ctx, s.containers).Should(BeEmpty())
		})
	})

	Describe("a running cluster", Label("gain"), Ordered, func() { describeGainedLink() })
})
