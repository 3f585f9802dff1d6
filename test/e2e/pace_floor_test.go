package e2e

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/utils/ptr"
)

// floorScript installs and starts k3s in a role, as soon as the server that it joins answers. Without one it founds the cluster.
const floorScript = `
until systemctl is-active --quiet multi-user.target; do sleep 0.1; done
{
	echo "token: $3"
	[ "$1" = agent ] || echo "disable-cloud-controller: true"
	if [ -n "$2" ]; then echo "server: https://$2:6443"; else echo "cluster-init: true"; fi
} >/etc/rancher/k3s/config.yaml
INSTALL_K3S_SKIP_DOWNLOAD=true INSTALL_K3S_SKIP_START=true /opt/install.sh "$1"
[ -z "$2" ] || until curl --silent --fail --insecure --output /dev/null "https://$2:6443/cacerts"; do sleep 0.2; done
if [ "$1" = agent ]; then systemctl start --no-block k3s-agent; else systemctl start --no-block k3s; fi`

// floor is a cluster of the same images with no Cluster API, no load balancer and no checks. Each method gives the seconds that it took.
type floor struct {
	name string
	// servers is oldest first.
	servers  []host
	timeline *timeline
}

func newFloor() *floor { return &floor{name: "floor-" + rand.String(4)} }

func (f *floor) timed(ctx context.Context, work string, do func()) float64 {
	began := time.Now()
	f.timeline = newTimeline(work+", on the floor", began)
	do()
	defer f.timeline.write(ctx)
	return time.Since(began).Seconds()
}

func (f *floor) startHost(ctx context.Context, image string) host {
	GinkgoHelper()
	h := createHost(ctx, f.name+"-"+rand.String(5), image)
	mustRun(ctx, "docker", "start", string(h))
	f.timeline.see(string(h), hostRuns)
	return h
}

// apiOf waits until a server has written its kubeconfig.
func apiOf(ctx context.Context, server host) kubernetes.Interface {
	GinkgoHelper()
	kubeconfig := server.sh(ctx, `until [ -s "$1" ]; do sleep 0.1; done; cat "$1"`, "/etc/rancher/k3s/k3s.yaml")
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(strings.ReplaceAll(kubeconfig, "127.0.0.1", server.address(ctx))))
	Expect(err).NotTo(HaveOccurred())
	return impatientClient(config)
}

func (f *floor) awaitNodes(ctx context.Context, api kubernetes.Interface, wanted func(*corev1.NodeList) bool) {
	GinkgoHelper()
	quickly(ctx, func() bool {
		nodes := listNodes(ctx, api)
		f.timeline.seeNodes(nodes)
		return nodes != nil && wanted(nodes)
	})
}

// create boots all four hosts at once, and leaves the order of the joins to k3s.
func (f *floor) create(ctx context.Context) float64 {
	image := nodeImage(ctx, lab.version)
	return f.timed(ctx, "Create", func() {
		f.servers = []host{f.startHost(ctx, image)}
		first := f.servers[0].address(ctx)
		var installs sync.WaitGroup
		install := func(h host, role, server string) {
			installs.Go(func() {
				defer GinkgoRecover()
				h.sh(ctx, floorScript, role, server, f.name)
			})
		}
		install(f.servers[0], "server", "")
		for range 2 {
			f.servers = append(f.servers, f.startHost(ctx, image))
			install(f.servers[len(f.servers)-1], "server", first)
		}
		install(f.startHost(ctx, image), "agent", first)
		f.awaitNodes(ctx, apiOf(ctx, f.servers[0]), func(nodes *corev1.NodeList) bool { return len(readyAmong(nodes)) == 4 })
		installs.Wait()
	})
}

// restartServers restarts each server as soon as the one before serves again.
func (f *floor) restartServers(ctx context.Context) float64 {
	apis := map[host]kubernetes.Interface{}
	for _, server := range f.servers {
		apis[server] = apiOf(ctx, server)
	}
	return f.timed(ctx, "Three restarts", func() {
		for _, server := range f.servers {
			server.sh(ctx, "systemctl restart k3s")
			quickly(ctx, func() bool { return slices.Contains(readyAmong(listNodes(ctx, apis[server])), string(server)) })
			f.timeline.see(string(server), restarted)
		}
	})
}

// replaceServers has at most one server too many, as a rollout does. It takes an old one's Leases away, since k3s would wait 45 seconds for them.
func (f *floor) replaceServers(ctx context.Context) float64 {
	image, old := nodeImage(ctx, lab.nextVersion), slices.Clone(f.servers)
	return f.timed(ctx, "Replace", func() {
		var api kubernetes.Interface
		for _, server := range old {
			staying, added := f.servers[len(f.servers)-1], f.startHost(ctx, image)
			added.sh(ctx, floorScript, "server", staying.address(ctx), f.name)
			api = apiOf(ctx, staying)
			f.awaitNodes(ctx, api, func(nodes *corev1.NodeList) bool { return slices.Contains(readyAmong(nodes), string(added)) })
			server.sh(ctx, "systemctl stop k3s")
			f.timeline.see(string(server), stopped)
			staying.sh(ctx, `for lease in k3s k3s-etcd; do
				! kubectl get lease --namespace kube-system $lease | grep -q "$1" || kubectl delete lease --namespace kube-system $lease
			done`, string(server))
			quickly(ctx, func() bool { return api.CoreV1().Nodes().Delete(ctx, string(server), metav1.DeleteOptions{}) == nil })
			mustRun(ctx, "docker", "kill", string(server))
			f.servers = append(f.servers[1:], added)
		}
		f.awaitNodes(ctx, api, func(nodes *corev1.NodeList) bool { return len(nodes.Items) == 4 })
	})
}

// removeMembers has k3s remove all members but that of the server which does its removals. It does not wait for their Nodes to go.
func (f *floor) removeMembers(ctx context.Context) float64 {
	// etcd refuses a removal within five seconds of a member's arrival.
	time.Sleep(5 * time.Second)
	lease, err := apiOf(ctx, f.servers[0]).CoordinationV1().Leases(metav1.NamespaceSystem).Get(ctx, "k3s-etcd", metav1.GetOptions{})
	Expect(err).NotTo(HaveOccurred())
	staying := host(ptr.Deref(lease.Spec.HolderIdentity, ""))
	Expect(f.servers).To(ContainElement(staying))
	api := apiOf(ctx, staying)
	return f.timed(ctx, "Remove two members", func() {
		for _, server := range slices.DeleteFunc(f.servers, func(h host) bool { return h == staying }) {
			quickly(ctx, func() bool { return api.CoreV1().Nodes().Delete(ctx, string(server), metav1.DeleteOptions{}) == nil })
			Eventually(ctx, func(g Gomega) []etcdMember { return etcdMembers(ctx, g, string(staying)) }).
				WithPolling(200 * time.Millisecond).ShouldNot(ContainElement(HaveField("Node()", string(server))))
			mustRun(ctx, "docker", "kill", string(server))
			f.timeline.see(string(server), removed)
		}
	})
}
