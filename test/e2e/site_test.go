package e2e

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

// These helpers serve the specs that update running nodes.

const (
	misspeltFlag = "max-podz=50"
	nextPause    = "localhost/kthrees-lab/pause:next"
	// restartGap is how long writes may fail while a cluster's only server restarts, and undoGap while it also undoes that.
	restartGap, undoGap = 90 * time.Second, 5 * time.Minute
)

func inPlace(spec *controlplanev1.KThreesControlPlaneSpec) {
	spec.Rollout.Strategy.Type, spec.Rollout.InPlace = controlplanev1.InPlaceStrategy, &controlplanev1.InPlace{}
}

// startMirror serves the next version as k3s releases it, with an image archive that holds nextPause. It gives its URL.
func startMirror(ctx context.Context) (host, string) {
	GinkgoHelper()
	mirror := createHost(ctx, "mirror-"+rand.String(4), nodeImage(ctx, lab.nextVersion))
	mirror.start(ctx)
	archive := filepath.Join(GinkgoT().TempDir(), "k3s-airgap-images-"+runtime.GOARCH+".tar")
	mustRun(ctx, "docker", "tag", lab.pauseImage, nextPause)
	mustRun(ctx, "docker", "save", "--output", archive, nextPause)
	mirror.sh(ctx, `mkdir -p "/srv/$1"; cp /usr/local/bin/k3s "/srv/$1/k3s$2"`, lab.nextVersion, map[string]string{"arm64": "-arm64"}[runtime.GOARCH])
	mustRun(ctx, "docker", "cp", archive, string(mirror)+":/srv/"+lab.nextVersion)
	mirror.sh(ctx, `cd "/srv/$1"; sha256sum k3s* >"sha256sum-$2.txt"; busybox httpd -h /srv`, lab.nextVersion, runtime.GOARCH)
	return mirror, "http://" + mirror.address(ctx)
}

// site is a cluster under watch: nothing that a user has on it may be lost while its nodes are updated.
type site struct {
	*cluster
	writes *writer
	// identities gives, by host, what tells it and its Machine from any other.
	identities map[host]string
	pod        *corev1.Pod
	// asked and unanswered count the requests to the Pod.
	asked, unanswered atomic.Int32
	stopAsking        context.CancelFunc
}

// watch leaves a file on each host, and starts a writer and a Pod.
func (c *cluster) watch(ctx context.Context) *site {
	GinkgoHelper()
	s := &site{cluster: c, writes: c.startWriter(ctx)}
	for _, machine := range c.machines(ctx, Default) {
		host(machine.Status.NodeRef.Name).sh(ctx, `echo "$1" >/srv/local-volume`, rand.String(8))
	}
	s.identities = s.identify(ctx)
	s.startPod(ctx)
	return s
}

func (s *site) identify(ctx context.Context) map[host]string {
	identities := map[host]string{}
	for _, machine := range s.machines(ctx, Default) {
		h := host(machine.Status.NodeRef.Name)
		identities[h] = fmt.Sprint(machine.UID, machine.DeletionTimestamp, h.sh(ctx, "cat /srv/local-volume"), mustRun(ctx, "docker", "inspect", "--format", "{{.Id}}", string(h)))
	}
	return identities
}

func (s *site) server(ctx context.Context) host { return host(s.serversByAge(ctx)[0]) }

// startPod runs a web server on the oldest server, and asks it twice a second.
func (s *site) startPod(ctx context.Context) {
	GinkgoHelper()
	s.pod = &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "shop-" + rand.String(4)},
		Spec: corev1.PodSpec{NodeName: string(s.server(ctx)), HostNetwork: true, RestartPolicy: corev1.RestartPolicyNever, TerminationGracePeriodSeconds: new(int64(1)),
			Containers: []corev1.Container{{Name: "shop", Image: lab.pauseImage, Command: []string{"/busybox", "httpd", "-f", "-p", "8080"}}}},
	}
	Eventually(ctx, func(g Gomega) error { return s.workload(ctx, g).Create(ctx, s.pod) }).Should(Succeed())
	Eventually(ctx, func(g Gomega) (*corev1.Pod, error) {
		return s.pod, s.workload(ctx, g).Get(ctx, client.ObjectKeyFromObject(s.pod), s.pod)
	}).Should(beReadyPod())

	asking, stop := context.WithCancel(context.WithoutCancel(ctx))
	DeferCleanup(stop)
	s.stopAsking = stop
	address, web := "http://"+s.server(ctx).address(ctx)+":8080/", &http.Client{Timeout: requestTimeout, Transport: &http.Transport{}}
	go func() {
		for ; asking.Err() == nil; time.Sleep(500 * time.Millisecond) {
			s.asked.Add(1)
			if response, err := web.Get(address); err != nil {
				s.unanswered.Add(1)
			} else {
				response.Body.Close()
			}
		}
	}()
}

// expectHostsKept checks that every Machine still has its host, and that nothing but the program and what it keeps has stayed behind.
func (s *site) expectHostsKept(ctx context.Context) {
	GinkgoHelper()
	Expect(s.identify(ctx)).To(Equal(s.identities))
	Eventually(ctx, func(g Gomega) {
		var pods corev1.PodList
		g.Expect(s.workload(ctx, g).List(ctx, &pods, client.InNamespace(metav1.NamespaceSystem))).To(Succeed())
		g.Expect(pods.Items).NotTo(ContainElement(HaveField("Name", HavePrefix("kthrees-node"))))
		for h := range s.identities {
			g.Expect(h.sh(ctx, "find /etc /usr/local /var/lib/rancher/k3s/kthrees/incoming -type f,l '(' -name '*kthrees-node*' -o -path '*/incoming/*' ')' 2>/dev/null || true")).To(BeEmpty())
		}
	}).Should(Succeed())
}

// expectNothingLost also checks that the Pod has answered throughout, and that writes failed for no longer than the gap.
func (s *site) expectNothingLost(ctx context.Context, gap time.Duration) {
	GinkgoHelper()
	s.expectHostsKept(ctx)
	s.writes.allowGap(gap)
	s.writes.expectNoWriteLost(ctx, s.cluster)
	now := &corev1.Pod{}
	Expect(s.workload(ctx, Default).Get(ctx, client.ObjectKeyFromObject(s.pod), now)).To(Succeed())
	Expect(now.Status.ContainerStatuses).To(HaveExactElements(And(HaveField("ContainerID", s.pod.Status.ContainerStatuses[0].ContainerID), HaveField("State.Running", Not(BeNil())))))
	Expect(s.unanswered.Load()).To(BeZero(), "of %d requests to the Pod", s.asked.Load())
	By(fmt.Sprintf("the Pod has answered all %d requests", s.asked.Load()))
}

// awaitUpdates waits until the condition NodesUpdated has this reason, and gives its message. An update that fails otherwise ends the wait.
func (c *cluster) awaitUpdates(ctx context.Context, reason string) (message string) {
	GinkgoHelper()
	var last string
	Eventually(ctx, func(g Gomega) string {
		updated := c.condition(ctx, g, controlplanev1.NodesUpdatedCondition)
		if now := updated.Reason + ": " + updated.Message; now != last {
			last = now
			By(now)
		}
		if message = updated.Message; updated.Reason != reason && strings.Contains("UpdateUndone UpdateFailed UpdateRefused", updated.Reason) {
			StopTrying(message).Now()
		}
		return updated.Reason
	}).WithPolling(500 * time.Millisecond).WithTimeout(longWait).Should(Equal(reason))
	return message
}

// update edits the spec, and waits until every node holds it.
func (c *cluster) update(ctx context.Context, change func(*controlplanev1.KThreesControlPlaneSpec)) {
	GinkgoHelper()
	c.edit(ctx, change)
	c.awaitUpdates(ctx, "Updated")
	servers := len(c.serverNames(ctx, Default))
	c.waitFor(ctx, outcome{servers: servers, most: servers})
}

func kubeletArgs(args ...string) func(*controlplanev1.KThreesControlPlaneSpec) {
	return func(spec *controlplanev1.KThreesControlPlaneSpec) {
		spec.KThreesConfigSpec.AgentConfig.KubeletArgs = args
	}
}

// expectKubelets waits until these hosts' Nodes, or else all, report a version and a number of Pods.
func (c *cluster) expectKubelets(ctx context.Context, version string, maxPods int, hosts ...host) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) {
		var reported []host
		nodes := c.nodes(ctx, g)
		for _, node := range nodes {
			if node.Status.NodeInfo.KubeletVersion == version && node.Status.Capacity.Pods().Value() == int64(maxPods) {
				reported = append(reported, host(node.Name))
			}
		}
		if g.Expect(reported).To(ContainElements(hosts)); len(hosts) == 0 {
			g.Expect(reported).To(HaveLen(len(nodes)))
		}
	}).Should(Succeed())
}

// k3sProcess tells one run of k3s on a host from the next.
func (h host) k3sProcess(ctx context.Context) string {
	GinkgoHelper()
	return h.sh(ctx, "systemctl show --value --property InvocationID k3s k3s-agent")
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
