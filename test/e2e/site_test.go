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
	mirror.sh(ctx, `mkdir "/srv/$1"; busybox httpd -h /srv`, lab.nextVersion)
	mustRun(ctx, "docker", "cp", archive, string(mirror)+":/srv/"+lab.nextVersion)
	mirror.publish(ctx, "/usr/local/bin/k3s", lab.nextVersion)
	return mirror, "http://" + mirror.address(ctx)
}

// publish adds a binary to a mirror's release, and lists that release's checksums.
func (h host) publish(ctx context.Context, binary, version string) {
	GinkgoHelper()
	h.sh(ctx, `mkdir -p "/srv/$2"; cd "/srv/$2"; cp "$1" "k3s$3"; sha256sum k3s* >"sha256sum-$4.txt"`,
		binary, version, map[string]string{"arm64": "-arm64"}[runtime.GOARCH], runtime.GOARCH)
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

func (c *cluster) server(ctx context.Context) host { return host(c.serversByAge(ctx)[0]) }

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
