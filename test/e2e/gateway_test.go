package e2e

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

// These helpers give a management cluster a gateway, and put its sites behind NAT.

const (
	gatewayName = "capi-k3s-control-plane-gateway"
	gatewayPods = "app.kubernetes.io/name=kthrees-gateway"
	gatewayPort = "30443"
)

// A linked cluster's kubeconfig names the gateway's Service, and the lab's k3s has no DNS of its own.
const gatewayExtras = `---
{apiVersion: v1, kind: Service, metadata: {name: exposed, namespace: ` + controlPlaneNamespace + `},
  spec: {type: NodePort, selector: {app.kubernetes.io/name: kthrees-gateway}, ports: [{port: 443, targetPort: public, nodePort: ` + gatewayPort + `}]}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: dns, namespace: default}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: dns},
  roleRef: {kind: ClusterRole, name: view, apiGroup: rbac.authorization.k8s.io}, subjects: [{kind: ServiceAccount, name: dns, namespace: default}]}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: dns, namespace: default}, data: {Corefile: ".:1053 {\nerrors\nkubernetes cluster.local\n}\n"}}
---
{apiVersion: v1, kind: Service, metadata: {name: dns, namespace: default},
  spec: {clusterIP: 10.43.0.10, selector: {app: dns}, ports: [{port: 53, targetPort: 1053, protocol: UDP}]}}
---
apiVersion: v1
kind: Pod
metadata: {name: dns, namespace: default, labels: {app: dns}}
spec:
  serviceAccountName: dns
  volumes: [{name: config, configMap: {name: dns}}]
  containers: [{name: dns, image: "$COREDNS", args: [-conf, /config/Corefile], volumeMounts: [{name: config, mountPath: /config}]}]
`

func managementHost() host { return host(lab.managementNode) }

func nodePortAddress(ctx context.Context) string {
	return managementHost().address(ctx) + ":" + gatewayPort
}

// installGateway installs the providers anew, with the variable that switches the gateway on. It gives the gateway's URL.
func installGateway(ctx context.Context) string {
	GinkgoHelper()
	address := "https://" + nodePortAddress(ctx)
	By("installing the gateway at " + address)
	mustRun(ctx, "env", "KTHREES_GATEWAY_URL="+address, lab.script, "up")
	DeferCleanup(func(ctx context.Context) { mustRun(ctx, lab.script, "up") })
	exposeGateway(ctx)
	return address
}

// exposeGateway waits for both replicas of the present management cluster's.
func exposeGateway(ctx context.Context) {
	GinkgoHelper()
	coreDNS := strings.Fields(mustRun(ctx, lab.script, "coredns"))
	mustRun(ctx, "docker", "cp", coreDNS[1], lab.managementNode+":/coredns.tar")
	managementHost().sh(ctx, `ctr --namespace k8s.io images import /coredns.tar; printf %s "$1" | kubectl --kubeconfig /etc/rancher/k3s/k3s.yaml apply --filename -`,
		strings.ReplaceAll(gatewayExtras, "$COREDNS", coreDNS[0]))
	mustRun(ctx, "kubectl", "wait", "--namespace", "default", "pod/dns", "--for=condition=Ready", "--timeout=2m")
	Eventually(ctx, gatewayReplicas).Should(Equal("2"))
}

func gatewayReplicas(ctx context.Context) (string, error) {
	return run(ctx, "kubectl", "get", "--namespace", controlPlaneNamespace, "deployment", gatewayName, "--output", "jsonpath={.status.readyReplicas}")
}

// addRule adds one to the firewall of the present management cluster's host, until remove is called or the spec ends.
func addRule(ctx context.Context, rule string) (remove func(context.Context)) {
	GinkgoHelper()
	h, present := managementHost(), true
	h.sh(ctx, "iptables -t mangle -I "+rule)
	remove = func(ctx context.Context) {
		if present {
			present = false
			h.sh(ctx, "iptables -t mangle -D "+rule)
		}
	}
	DeferCleanup(remove)
	return remove
}

// blockSites drops every connection that the management cluster opens, as a site's NAT does.
func blockSites(ctx context.Context) {
	GinkgoHelper()
	addRule(ctx, "POSTROUTING -o eth0 -m conntrack --ctstate NEW -j DROP")
}

// cutLinks drops all between the sites and the gateway, and tells neither.
func cutLinks(ctx context.Context) (mend func(context.Context)) {
	GinkgoHelper()
	By("cutting the link")
	in, out := addRule(ctx, "PREROUTING -i eth0 -p tcp --dport "+gatewayPort+" -j DROP"), addRule(ctx, "POSTROUTING -o eth0 -p tcp -m conntrack --ctorigdstport "+gatewayPort+" -j DROP")
	return func(ctx context.Context) {
		By("mending the link")
		in(ctx)
		out(ctx)
	}
}

// worsenLinks delays and drops the management cluster's frames, in each direction, until the spec ends.
func worsenLinks(ctx context.Context, milliseconds, percent string) {
	GinkgoHelper()
	command := exec.Command(lab.script, "bad-link", lab.managementNode, milliseconds, percent)
	command.Stderr = GinkgoWriter
	input, inputErr := command.StdinPipe()
	output, outputErr := command.StdoutPipe()
	Expect(errors.Join(inputErr, outputErr, command.Start())).To(Succeed())
	DeferCleanup(func() { Expect(errors.Join(input.Close(), command.Wait())).To(Succeed()) })
	Expect(bufio.NewReader(output).ReadString('\n')).To(Equal("bad\n"))
	Eventually(ctx, func() error { return management.List(ctx, &corev1.NodeList{}) }).Should(Succeed())
}

func withLink(spec *controlplanev1.KThreesControlPlaneSpec) {
	spec.Link = &controlplanev1.Link{Enabled: new(true)}
}

// awaitLinks waits until this many Machines have their link, and the kubeconfig leads through the gateway.
func (c *cluster) awaitLinks(ctx context.Context, machines int) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) {
		linked := c.condition(ctx, g, controlplanev1.LinkedCondition)
		g.Expect(linked.Status).To(Equal(metav1.ConditionTrue), linked.Message)
		g.Expect(c.controlPlane(ctx, g).Status.Link).To(Equal(&controlplanev1.LinkStatus{ConnectedMachines: new(int32(machines))}))
	}).WithTimeout(longWait).Should(Succeed())
	Expect(c.secretValue(ctx, "-kubeconfig", "value")).To(ContainSubstring("@" + gatewayName + "-inner."))
}

// expectNoRoute shows that the firewall works.
func (c *cluster) expectNoRoute(ctx context.Context) {
	GinkgoHelper()
	const ping = `curl --silent --insecure --max-time 3 "$1/ping"`
	endpoint := c.restConfig(ctx, Default).Host
	Expect(c.serverHosts(ctx)[0].try(ctx, ping, endpoint)).To(Equal("pong"))
	Expect(managementHost().try(ctx, ping, endpoint)).Error().To(HaveOccurred())
}

// transitions notes each change of these conditions' status, from now until the spec ends.
func (c *cluster) transitions(ctx context.Context, conditionTypes ...string) func() []string {
	GinkgoHelper()
	config, err := ctrl.GetConfig()
	Expect(err).NotTo(HaveOccurred())
	watching, err := client.NewWithWatch(config, client.Options{})
	Expect(err).NotTo(HaveOccurred())
	// Without a version, the API server ends the watch unless its cache catches up with the datastore at once.
	events, err := watching.Watch(context.WithoutCancel(ctx), &controlplanev1.KThreesControlPlaneList{},
		&client.ListOptions{Namespace: c.name, Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(events.Stop)
	var mutex sync.Mutex
	var seen []string
	go func() {
		last := map[string]metav1.ConditionStatus{}
		for event := range events.ResultChan() {
			controlPlane, _ := event.Object.(*controlplanev1.KThreesControlPlane)
			mutex.Lock()
			if controlPlane == nil {
				seen = append(seen, fmt.Sprint("the watch says: ", event.Object))
			}
			for _, now := range ptr.Deref(controlPlane, controlplanev1.KThreesControlPlane{}).Status.Conditions {
				if before := last[now.Type]; slices.Contains(conditionTypes, now.Type) && before != "" && before != now.Status {
					seen = append(seen, fmt.Sprintf("%s=%s: %s", now.Type, now.Status, now.Message))
				}
				last[now.Type] = now.Status
			}
			mutex.Unlock()
		}
		mutex.Lock()
		defer mutex.Unlock()
		seen = append(seen, "the watch has ended")
	}()
	return func() []string {
		mutex.Lock()
		defer mutex.Unlock()
		return slices.Clone(seen)
	}
}

// kubeconfigFor has the plugin issue one for the user support of the group viewers, and gives its path.
func (c *cluster) kubeconfigFor(ctx context.Context, flags ...string) string {
	GinkgoHelper()
	path := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
	file, err := os.Create(path)
	Expect(err).NotTo(HaveOccurred())
	defer file.Close()
	command := exec.Command("clusterctl-k3s", append([]string{"kubeconfig", c.name, "--namespace", c.name, "--user", "support", "--group", "viewers", "--ttl", "10m"}, flags...)...)
	command.Stdout, command.Stderr = file, GinkgoWriter
	Expect(command.Start()).To(Succeed())
	DeferCleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
	Eventually(ctx, func() ([]byte, error) { return os.ReadFile(path) }).Should(ContainSubstring("client-key-data"))
	return path
}

// expectViewer checks that a kubeconfig of kubeconfigFor may do what its group is granted, and no more.
func (c *cluster) expectViewer(ctx context.Context, kubeconfig string) {
	GinkgoHelper()
	Expect(client.IgnoreAlreadyExists(c.workload(ctx, Default).Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: "viewers"}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "view"}, Subjects: []rbacv1.Subject{{Kind: "Group", Name: "viewers"}},
	}))).To(Succeed())
	Eventually(ctx, run).WithArguments("kubectl", "--kubeconfig", kubeconfig, "get", "namespaces").Should(ContainSubstring("kube-system"))
	Expect(run(ctx, "kubectl", "--kubeconfig", kubeconfig, "get", "secrets")).Error().To(MatchError(ContainSubstring(`User "support" cannot list`)))
}
