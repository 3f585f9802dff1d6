package e2e

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

// The address is the tenth of the sample's Service range, where the kubelet sends each Pod's queries.
const networkPods = `
{apiVersion: v1, kind: ServiceAccount, metadata: {name: dns}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: dns},
  roleRef: {kind: ClusterRole, name: view, apiGroup: rbac.authorization.k8s.io}, subjects: [{kind: ServiceAccount, name: dns, namespace: default}]}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: dns}, data: {Corefile: ".:1053 {\nerrors\nkubernetes cluster.local\n}\n"}}
---
{apiVersion: v1, kind: Service, metadata: {name: dns}, spec: {clusterIP: 10.46.0.10, selector: {app: dns}, ports: [{port: 53, targetPort: 1053, protocol: UDP}]}}
---
apiVersion: v1
kind: Pod
metadata: {name: dns, labels: {app: dns}}
spec:
  nodeName: $SERVER
  serviceAccountName: dns
  volumes: [{name: config, configMap: {name: dns}}]
  containers: [{name: dns, image: "$COREDNS", args: [-conf, /config/Corefile], volumeMounts: [{name: config, mountPath: /config}]}]
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: web, labels: {app: web}},
  spec: {nodeName: $SERVER, containers: [{name: web, image: "$BUSYBOX", command: [/busybox, httpd, -f, -h, /etc]}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: client}, spec: {nodeName: $WORKER, containers: [{name: client, image: "$BUSYBOX"}]}}
`

const onlyFriends = `{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: web},
  spec: {podSelector: {matchLabels: {app: web}}, ingress: [{from: [{podSelector: {matchLabels: {friend: "true"}}}]}]}}`

// withNetworkPolicy undoes the lab's image, which turns it off. A node then waits for its Node to be initialized, as on a real host.
func withNetworkPolicy(spec *controlplanev1.KThreesControlPlaneSpec) {
	spec.KThreesConfigSpec.Files = append(spec.KThreesConfigSpec.Files,
		bootstrapv1.File{Path: "/etc/rancher/k3s/config.yaml.d/60-policy.yaml", Content: "disable-network-policy: false\n"})
}

func useImage(object *unstructured.Unstructured, image string) {
	GinkgoHelper()
	if object.GetKind() == "DevMachineTemplate" {
		Expect(unstructured.SetNestedField(object.Object, image, "spec", "template", "spec", "backend", "docker", "customImage")).To(Succeed())
	}
}

var _ = Describe("A cluster with CoreDNS and network policy", Label("create", "network"), Ordered, func() {
	const kubectl = "kubectl --kubeconfig /etc/rancher/k3s/k3s.yaml "
	var server, worker host
	apply := func(ctx context.Context, manifest string) {
		GinkgoHelper()
		Eventually(ctx, server.try).WithArguments(`printf %s "$1" | `+kubectl+"apply --filename -", manifest).ShouldNot(BeEmpty())
	}
	fetch := func(ctx context.Context) string {
		answer, err := server.try(ctx, kubectl+"exec client -- /busybox timeout 4 /busybox wget -q -O - http://web/hostname")
		if err != nil {
			return err.Error()
		}
		return answer
	}

	BeforeAll(func(ctx context.Context) {
		image, coreDNS := imageWith(ctx, "ipset"), strings.Fields(mustRun(ctx, lab.script, "coredns"))
		c := createCluster(ctx, "network", clusterOptions{servers: 1, workers: 1, editControlPlane: withNetworkPolicy,
			editObject: func(object *unstructured.Unstructured) bool {
				useImage(object, image)
				return true
			}})
		c.waitUntilReady(ctx, 1, 1)
		server = host(c.serverNames(ctx, Default)[0])

		By("routing between the nodes' Pod ranges, as Flannel's host-gw does")
		nodes := c.nodes(ctx, Default)
		for i, node := range nodes {
			if host(node.Name) != server {
				worker = host(node.Name)
			}
			other := nodes[1-i]
			host(node.Name).sh(ctx, `ip route add "$1" via "$2"; iptables -t nat -A POSTROUTING -d "$1" -j ACCEPT`, other.Spec.PodCIDR, host(other.Name).address(ctx))
		}
		mustRun(ctx, "docker", "cp", coreDNS[1], string(server)+":/coredns.tar")
		server.sh(ctx, "ctr --namespace k8s.io images import /coredns.tar")
		apply(ctx, strings.NewReplacer("$SERVER", string(server), "$WORKER", string(worker), "$COREDNS", coreDNS[0], "$BUSYBOX", lab.pauseImage).Replace("---"+networkPods))
	})

	It("lets a Pod reach a Service on another node by its name", func(ctx context.Context) {
		Eventually(ctx, fetch).Should(Equal("web"))
	})

	It("enforces a policy between the nodes", func(ctx context.Context) {
		apply(ctx, "---\n"+onlyFriends)
		Eventually(ctx, fetch).Should(ContainSubstring("Connection refused"))
		server.sh(ctx, kubectl+"label pod client friend=true")
		Eventually(ctx, fetch).Should(Equal("web"))
	})
})
