package e2e

import (
	"context"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

// downloadFrom makes a node fetch new versions itself. The sample's nodes are air-gapped.
func downloadFrom(url string) func(*bootstrapv1.KThreesConfigSpec) {
	return func(spec *bootstrapv1.KThreesConfigSpec) {
		spec.AgentConfig.AirGapped, spec.Install.ArtifactURL = nil, url
	}
}

// byLastStart orders hosts by when their k3s last started. All share one clock.
func byLastStart(ctx context.Context, hosts []host) []host {
	started := map[host]string{}
	for _, h := range hosts {
		started[h] = h.sh(ctx, "systemctl show --value --timestamp=unix --property ExecMainStartTimestamp k3s k3s-agent | grep @")
	}
	return slices.SortedFunc(slices.Values(hosts), func(a, b host) int { return slices.Compare([]byte(started[a]), []byte(started[b])) })
}

var _ = Describe("Three servers and two workers with no spare", Label("in-place", "many-servers"), Ordered, func() {
	var (
		s                *site
		servers, workers []host
		url              string
	)
	processes := func(ctx context.Context, hosts []host) (all []string) {
		for _, h := range hosts {
			all = append(all, h.k3sProcess(ctx))
		}
		return all
	}

	BeforeAll(func(ctx context.Context) {
		var mirror host
		mirror, url = startMirror(ctx)
		mustRun(ctx, "sh", "-ec", `docker cp "$1:/usr/local/bin/k3s" - | docker cp - "$2:/srv"`, "sh", lab.managementNode, string(mirror))
		mirror.publish(ctx, "/srv/k3s", lab.version)
		c := createCluster(ctx, "many", clusterOptions{servers: 3, workers: 2, editControlPlane: inPlace})
		c.registerExtension(ctx)
		c.waitUntilReady(ctx, 3, 2)
		s, workers = c.watch(ctx), c.workerHosts(ctx)
		for _, name := range c.serversByAge(ctx) {
			servers = append(servers, host(name))
		}
		// This would take any node whose kubelet is away for as long as an undo takes.
		check := healthCheck(c.name, c.name, "", corev1.NodeReady, corev1.ConditionUnknown)
		check.Spec.Selector.MatchLabels = map[string]string{clusterv1.ClusterNameLabel: c.name}
		check.Spec.Checks.UnhealthyNodeConditions = []clusterv1.UnhealthyNodeCondition{
			{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, TimeoutSeconds: new(int32(1))},
			{Type: corev1.NodeReady, Status: corev1.ConditionFalse, TimeoutSeconds: new(int32(1))},
		}
		Eventually(ctx, func() error { return management.Create(ctx, check) }).Should(Succeed())
	})

	It("stop a misspelt kubelet flag at the first server", func(ctx context.Context) {
		before := processes(ctx, servers)
		s.edit(ctx, kubeletArgs(misspeltFlag))
		Expect(s.awaitUpdates(ctx, "UpdateUndone")).To(ContainSubstring("unknown flag: --max-podz"))
		s.expectServersStay(ctx, 15*time.Second, s.serverNames(ctx, Default)...)
		Expect(slices.DeleteFunc(processes(ctx, servers), func(process string) bool { return slices.Contains(before, process) })).To(HaveLen(1))
		s.update(ctx, kubeletArgs())
		s.expectNothingLost(ctx, usualGap)
	})

	It("bring back the servers that were done when a failed upgrade is reverted", func(ctx context.Context) {
		host(etcdLeader(ctx, s.serverNames(ctx, Default))).sh(ctx, "touch /srv/refuses")
		s.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			downloadFrom(url)(&spec.KThreesConfigSpec)
			kubeletArgs("max-pods=50")(spec)
			spec.Version, spec.Rollout.InPlace.PreCommands = lab.nextVersion, []string{"test ! -e /srv/refuses"}
		})
		Expect(s.awaitUpdates(ctx, "UpdateUndone")).To(ContainSubstring("preCommands[0]"))
		Expect(s.controlPlane(ctx, Default).Status.UpToDateReplicas).To(HaveValue(BeEquivalentTo(2)))
		s.update(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			kubeletArgs()(spec)
			spec.Version, spec.Rollout.InPlace.PreCommands = lab.version, nil
		})
		s.expectKubelets(ctx, lab.version, 110)
		s.expectNothingLost(ctx, usualGap)
	})

	It("get a new version, the servers first and etcd's leader last", func(ctx context.Context) {
		leader := host(etcdLeader(ctx, s.serverNames(ctx, Default)))
		s.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) { spec.Version = lab.nextVersion })
		// k3s-io/cluster-api-k3s writes this into a worker's config, and Cluster API leaves it there.
		mustRun(ctx, "kubectl", "patch", "--namespace", s.name, "kthreesconfig", s.machine(ctx, Default, string(workers[0])).Spec.Bootstrap.ConfigRef.Name,
			"--type=merge", "--patch", `{"spec": {"version": "`+lab.version+`"}}`)
		s.editWorkers(ctx, lab.nextVersion, downloadFrom(url))
		s.awaitUpdates(ctx, "Updated")
		s.awaitWorkers(ctx, 2)
		s.expectKubelets(ctx, lab.nextVersion, 110)
		order := byLastStart(ctx, slices.Concat(workers, servers))
		Expect(order[2]).To(Equal(leader))
		Expect(order[3:]).To(ConsistOf(workers))
		s.expectNothingLost(ctx, usualGap)
	})

	It("stop a worker's bad spec at the first, whose silence no health check punishes, and go on with a corrected one", func(ctx context.Context) {
		before := processes(ctx, workers)
		withArgument := func(argument string) func(*bootstrapv1.KThreesConfigSpec) {
			return func(spec *bootstrapv1.KThreesConfigSpec) {
				downloadFrom(url)(spec)
				spec.AgentConfig.KubeletArgs = []string{argument}
			}
		}
		s.update(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.Rollout.InPlace = &controlplanev1.InPlace{PreCommands: []string{"systemctl stop k3s-agent; sleep 65; systemctl start k3s-agent"}}
		})
		s.editWorkers(ctx, lab.nextVersion, withArgument(misspeltFlag))
		Eventually(ctx, func(g Gomega) []corev1.Node { return s.nodes(ctx, g) }).Should(ContainElement(
			HaveField("Status.Conditions", ContainElement(And(HaveField("Type", corev1.NodeReady), HaveField("Status", corev1.ConditionUnknown))))))
		Expect(s.awaitUpdates(ctx, "UpdateUndone")).To(ContainSubstring("unknown flag: --max-podz"))
		Expect(slices.DeleteFunc(processes(ctx, workers), func(process string) bool { return slices.Contains(before, process) })).To(HaveLen(1))

		s.editWorkers(ctx, lab.nextVersion, withArgument("max-pods=50"))
		Eventually(ctx, func(g Gomega) string { return s.condition(ctx, g, controlplanev1.NodesUpdatedCondition).Reason }).ShouldNot(Equal("UpdateUndone"))
		s.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) { spec.Rollout.InPlace = nil })
		s.awaitWorkers(ctx, 2)
		s.expectKubelets(ctx, lab.nextVersion, 50, workers...)
		s.expectNothingLost(ctx, usualGap)
	})

	It("keep their workers when those would need new hosts", func(ctx context.Context) {
		s.editWorkers(ctx, lab.nextVersion, func(spec *bootstrapv1.KThreesConfigSpec) { spec.PostK3sCommands = []string{"true"} })
		Eventually(ctx, func() (string, error) {
			return run(ctx, "kubectl", "get", "events", "--namespace", s.name, "--field-selector", "reason=NeedsNewHost")
		}).Should(ContainSubstring("spec.template.spec.postK3sCommands"))
		Consistently(ctx, s.identify).WithTimeout(15 * time.Second).Should(Equal(s.identities))
	})
})
