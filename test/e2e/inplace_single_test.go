package e2e

import (
	"context"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

var _ = Describe("One air-gapped server with no spare", Label("in-place", "single-server"), Ordered, func() {
	var (
		s      *site
		server host
		mirror host
	)
	config := func(ctx context.Context) string { return server.sh(ctx, "cat /etc/rancher/k3s/config.yaml") }
	awaitRestart := func(ctx context.Context, before string) {
		GinkgoHelper()
		Eventually(ctx, server.k3sProcess).WithPolling(200 * time.Millisecond).ShouldNot(Equal(before))
	}

	BeforeAll(func(ctx context.Context) {
		var url string
		mirror, url = startMirror(ctx)
		mirror.sh(ctx, `iptables -A INPUT -p tcp --dport 80 ! -s "$1" -j REJECT`, host(lab.managementNode).address(ctx))
		c := createCluster(ctx, "single", clusterOptions{servers: 1, editControlPlane: func(spec *controlplanev1.KThreesControlPlaneSpec) {
			inPlace(spec)
			spec.Rollout.InPlace.Artifacts = &controlplanev1.Artifacts{URL: url}
			spec.KThreesConfigSpec.AgentConfig.NodeLabels = []string{"shop=old", "aisle=3"}
			spec.KThreesConfigSpec.Files = []bootstrapv1.File{{Path: "/srv/changed", Content: "old"}, {Path: "/srv/removed", Content: "old"}}
		}})
		c.waitUntilReady(ctx, 1, 0)
		s = c.watch(ctx)
		server = s.server(ctx)
		_, err := server.try(ctx, `curl --silent --max-time 5 "$1"`, url)
		Expect(err).To(HaveOccurred(), "only the management cluster reaches the mirror")
	})

	It("undoes a misspelt kubelet flag, says why, and does not try again", Label("ci"), func(ctx context.Context) {
		before := config(ctx)
		s.edit(ctx, kubeletArgs(misspeltFlag))
		Expect(s.awaitUpdates(ctx, "UpdateUndone")).To(ContainSubstring("unknown flag: --max-podz"))
		Expect(config(ctx)).To(Equal(before))
		Consistently(ctx, server.k3sProcess).WithTimeout(10 * time.Second).Should(Equal(server.k3sProcess(ctx)))
		s.expectNothingLost(ctx, undoGap)
		s.update(ctx, kubeletArgs())
	})

	It("refuses a binary with a wrong checksum, and touches nothing", func(ctx context.Context) {
		before := server.k3sProcess(ctx)
		s.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.Version, spec.KThreesConfigSpec.Install.BinarySHA256 = lab.nextVersion, strings.Repeat("0", 64)
		})
		Expect(s.awaitUpdates(ctx, "UpdateRefused")).To(ContainSubstring("SHA-256"))
		s.update(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.Version, spec.KThreesConfigSpec.Install.BinarySHA256 = lab.version, ""
		})
		Expect(server.k3sProcess(ctx)).To(Equal(before))
		s.expectNothingLost(ctx, usualGap)
	})

	It("gets a new version, the image that it needs and a new setting together", Label("ci"), func(ctx context.Context) {
		s.update(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.Version = lab.nextVersion
			kubeletArgs("max-pods=50")(spec)
			spec.KThreesConfigSpec.Files = append(spec.KThreesConfigSpec.Files,
				bootstrapv1.File{Path: "/etc/rancher/k3s/config.yaml.d/60-pause.yaml", Content: "pause-image: " + nextPause})
		})
		s.expectKubelets(ctx, lab.nextVersion, 50)
		Expect(s.controlPlane(ctx, Default).Status.Version).To(Equal(lab.nextVersion))
		Expect(server.sh(ctx, "crictl images")).To(MatchRegexp(`pause +next`))
		s.expectNothingLost(ctx, restartGap)
	})

	It("gets labels, taints, files and a manifest with no restart", func(ctx context.Context) {
		before := server.k3sProcess(ctx)
		s.update(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			config := &spec.KThreesConfigSpec
			config.AgentConfig.NodeLabels, config.AgentConfig.NodeTaints = []string{"shop=new"}, []string{"till=true:PreferNoSchedule"}
			config.Files[0].Content, config.Files[0].Permissions = "new", "0600"
			config.Files[1] = bootstrapv1.File{Path: "/var/lib/rancher/k3s/server/manifests/note.yaml", Content: "apiVersion: v1\nkind: Namespace\nmetadata: {name: noted}"}
		})
		node := s.nodes(ctx, Default)[0]
		Expect(node.Labels).To(And(HaveKeyWithValue("shop", "new"), Not(HaveKey("aisle"))))
		Expect(node.Spec.Taints).To(ConsistOf(corev1.Taint{Key: "till", Value: "true", Effect: corev1.TaintEffectPreferNoSchedule}))
		Expect(server.sh(ctx, "test ! -e /srv/removed; cat /srv/changed; stat -c ' %a' /srv/changed")).To(Equal("new 600"))
		Eventually(ctx, func(g Gomega) error {
			return s.workload(ctx, g).Get(ctx, client.ObjectKey{Name: "noted"}, &corev1.Namespace{})
		}).Should(Succeed())
		Expect(server.k3sProcess(ctx)).To(Equal(before))
		s.expectNothingLost(ctx, usualGap)
	})

	It("refuses a conflict with the host's own edit, and a change that needs a new host", func(ctx context.Context) {
		before := server.k3sProcess(ctx)
		server.sh(ctx, "sed -i s/max-pods=50/max-pods=51/ /etc/rancher/k3s/config.yaml")
		s.edit(ctx, kubeletArgs("max-pods=52"))
		Expect(s.awaitUpdates(ctx, "UpdateRefused")).To(ContainSubstring("kubelet-arg"))
		server.sh(ctx, "sed -i s/max-pods=51/max-pods=50/ /etc/rancher/k3s/config.yaml")

		s.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.KThreesConfigSpec.PostK3sCommands = []string{"true"}
		})
		Expect(s.awaitUpdates(ctx, "NeedsNewHost")).To(ContainSubstring("kthreesConfigSpec.postK3sCommands"))
		s.expectServersStay(ctx, 10*time.Second, string(server))
		s.update(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.KThreesConfigSpec.PostK3sCommands = nil
			kubeletArgs("max-pods=50")(spec)
		})
		Expect(server.k3sProcess(ctx)).To(Equal(before))
	})

	It("says what to allow when Pod admission refuses its Pod, and waits for its window", func(ctx context.Context) {
		enforce := func(level string) {
			patch := `{"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "` + level + `"}}}`
			system := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespaceSystem}}
			Expect(s.workload(ctx, Default).Patch(ctx, system, client.RawPatch("application/merge-patch+json", []byte(patch)))).To(Succeed())
		}
		enforce("baseline")
		zone, err := time.LoadLocation("Asia/Kathmandu")
		Expect(err).NotTo(HaveOccurred())
		before, opens := server.k3sProcess(ctx), time.Now().Add(75*time.Second).Truncate(time.Minute).In(zone)
		s.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.KThreesConfigSpec.Proxy.NoProxy = []string{"shop.example"}
			spec.KThreesConfigSpec.ServerConfig.EtcdSnapshots.Retention = new(int32(4))
			spec.Rollout.Maintenance = &controlplanev1.Maintenance{TimeZone: zone.String(), Windows: []controlplanev1.MaintenanceWindow{
				{Days: []string{opens.Weekday().String()}, Start: opens.Format("15:04"), End: opens.Add(2 * time.Hour).Format("15:04")},
			}}
		})
		Expect(s.awaitUpdates(ctx, "WaitingForWindow")).To(ContainSubstring(opens.Format("Monday 2006-01-02 at 15:04")))
		Expect(s.awaitUpdates(ctx, "NodeUnreached")).To(ContainSubstring("allow privileged Pods"))
		Expect(time.Now()).To(BeTemporally(">", opens))
		Expect(server.k3sProcess(ctx)).To(Equal(before))

		enforce("privileged")
		s.awaitUpdates(ctx, "Updated")
		Expect(s.nodes(ctx, Default)[0].Annotations["k3s.io/node-args"]).To(ContainSubstring(`"--etcd-snapshot-retention","4"`))
		Expect(server.sh(ctx, `grep -az ^NO_PROXY= "/proc/$(systemctl show --value --property MainPID k3s)/environ"`)).To(ContainSubstring("shop.example"))
		s.expectNothingLost(ctx, restartGap)
	})

	It("ends its update although the manager is killed in the middle", func(ctx context.Context) {
		before := server.k3sProcess(ctx)
		s.edit(ctx, kubeletArgs("max-pods=60"))
		awaitRestart(ctx, before)
		during := server.k3sProcess(ctx)
		killControlPlaneManager(ctx)
		s.awaitUpdates(ctx, "Updated")
		s.expectKubelets(ctx, lab.nextVersion, 60)
		Expect(server.k3sProcess(ctx)).To(Equal(during), "k3s was restarted a second time")
		s.expectNothingLost(ctx, restartGap)
	})

	It("is restarted on request, after a drain and between the user's commands", func(ctx context.Context) {
		s.stopAsking()
		s.update(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			note := func(when string) []string {
				return []string{"echo " + when + " $(pgrep -cf '[b]usybox httpd') >>/srv/commands"}
			}
			spec.Rollout.InPlace.Drain, spec.Rollout.InPlace.PreCommands, spec.Rollout.InPlace.PostCommands = &controlplanev1.Drain{}, note("before"), note("after")
		})
		before := server.k3sProcess(ctx)

		By("giving up on a Pod that may not be evicted")
		budget := &policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "all"},
			Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}, MinAvailable: new(intstr.FromInt32(1))},
		}
		Expect(s.workload(ctx, Default).Create(ctx, budget)).To(Succeed())
		s.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.Rollout.InPlace.Drain.TimeoutSeconds, spec.Restart = new(int32(3)), &controlplanev1.Restart{ID: "from-git"}
		})
		Expect(s.awaitUpdates(ctx, "UpdateRefused")).To(And(ContainSubstring(s.pod.Name), ContainSubstring("No node is updated until")))
		Expect(s.nodes(ctx, Default)[0].Spec.Unschedulable).To(BeFalse())
		s.update(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.Rollout.InPlace.Drain.TimeoutSeconds, spec.Restart = nil, nil
		})
		Expect(s.workload(ctx, Default).Delete(ctx, budget)).To(Succeed())
		Expect(server.k3sProcess(ctx)).To(Equal(before))

		Expect(s.plugin(ctx, "restart", s.name)).NotTo(BeEmpty())
		Expect(server.k3sProcess(ctx)).NotTo(Equal(before))
		Expect(server.sh(ctx, "cat /srv/commands")).To(Equal("before 0\nafter 0"))
		Expect(s.nodes(ctx, Default)[0].Spec.Unschedulable).To(BeFalse())
		s.update(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) { spec.Rollout.InPlace = &controlplanev1.InPlace{} })
		s.expectHostsKept(ctx)
	})

	It("ends its update although the host loses power in the middle", func(ctx context.Context) {
		before := server.k3sProcess(ctx)
		s.edit(ctx, kubeletArgs("max-pods=70"))
		awaitRestart(ctx, before)
		server.reboot(ctx, "--time=0")
		s.awaitUpdates(ctx, "Updated")
		s.expectKubelets(ctx, lab.nextVersion, 70)
		s.expectHostsKept(ctx)
		s.writes.allowGap(undoGap)
		s.writes.expectNoWriteLost(ctx, s.cluster)
	})
})
