package e2e

import (
	"context"
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

// referee looks at a cluster five times a second, and judges from outside whose turn it is.
type referee struct {
	*cluster
	objects cache.Cache
	api     kubernetes.Interface
	// replicas is how many servers are wanted, and outdated are those that must go.
	replicas int
	outdated []string
	// ours adds up the time in which each step was possible and not taken.
	ours map[string]time.Duration
}

// readyNodes leaves out those that are being deleted, and gives nil if the API server does not answer.
func (r *referee) readyNodes(ctx context.Context) []string {
	if r.api == nil && management.Get(ctx, r.key("-kubeconfig"), &corev1.Secret{}) == nil {
		restConfig := r.restConfig(ctx, Default)
		restConfig.QPS, restConfig.Timeout = -1, time.Second
		r.api = kubernetes.NewForConfigOrDie(restConfig)
	}
	if r.api == nil {
		return nil
	}
	nodes, err := r.api.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil
	}
	ready := []string{}
	for _, node := range nodes.Items {
		if node.DeletionTimestamp == nil && slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		}) {
			ready = append(ready, node.Name)
		}
	}
	return ready
}

// look names a step that KThrees could take now, and says whether the change is complete.
func (r *referee) look(ctx context.Context) (step string, complete bool) {
	var (
		cluster      clusterv1.Cluster
		controlPlane controlplanev1.KThreesControlPlane
		machines     clusterv1.MachineList
		configs      bootstrapv1.KThreesConfigList
	)
	ready := r.readyNodes(ctx)
	Expect([]error{
		r.objects.Get(ctx, r.key(""), &cluster), r.objects.Get(ctx, r.key("-servers"), &controlPlane), r.objects.List(ctx, &machines), r.objects.List(ctx, &configs),
	}).To(HaveEach(Succeed()))
	if !ptr.Deref(cluster.Status.Initialization.InfrastructureProvisioned, false) || len(controlPlane.OwnerReferences) == 0 {
		return "", false
	}
	initialized := ptr.Deref(controlPlane.Status.Initialization.ControlPlaneInitialized, false)
	if ready != nil && !initialized {
		return "mark initialized", false
	}
	for _, config := range configs.Items {
		_, isServer := config.Labels[clusterv1.MachineControlPlaneLabel]
		if owner := metav1.GetControllerOf(&config); owner != nil && owner.Kind == "Machine" && config.Status.DataSecretName == "" && (isServer || initialized) {
			return "write user data", false
		}
	}
	servers, working, outdated := 0, 0, 0
	for _, machine := range machines.Items {
		if _, isServer := machine.Labels[clusterv1.MachineControlPlaneLabel]; !isServer {
			continue
		}
		if deletion := machine.Status.Deletion; deletion != nil && !deletion.WaitForPreTerminateHookStartTime.IsZero() &&
			metav1.HasAnnotation(machine.ObjectMeta, controlplanev1.PreTerminateHookAnnotation) {
			return "remove the member and release", false
		}
		if servers++; slices.Contains(r.outdated, machine.Name) {
			outdated++
		}
		if machine.DeletionTimestamp == nil && slices.Contains(ready, machine.Status.NodeRef.Name) {
			working++
		}
	}
	switch {
	case working < servers:
		return "", false
	case servers != r.replicas || outdated > 0:
		return "create or delete a server", false
	}
	return "", len(ready) == r.replicas+1 && len(machines.Items) == r.replicas+1 && ptr.Deref(controlPlane.Status.ReadyReplicas, 0) == int32(r.replicas)
}

// follow gives how long the change took.
func (r *referee) follow(ctx context.Context) time.Duration {
	began, last := time.Now(), time.Now()
	Eventually(ctx, func() bool {
		step, complete := r.look(ctx)
		if step != "" {
			r.ours[step] += time.Since(last)
		}
		last = time.Now()
		return complete
	}).WithPolling(200 * time.Millisecond).WithTimeout(longWait).Should(BeTrue())
	return time.Since(began)
}

// awaitNodes gives how much longer k3s's finalizers keep the deleted Nodes.
func (r *referee) awaitNodes(ctx context.Context) time.Duration {
	began := time.Now()
	Eventually(ctx, func(g Gomega) []corev1.Node { return r.nodes(ctx, g) }).WithPolling(200 * time.Millisecond).Should(HaveLen(r.replicas + 1))
	return time.Since(began)
}

// This is a measurement for `make bench`. It judges no figure.
var _ = Describe("The pace of three servers and a worker", Label("pace"), func() {
	It("is written to pace.json", func(ctx context.Context) {
		r := &referee{cluster: createCluster(ctx, "pace", clusterOptions{servers: 3, workers: 1}), replicas: 3, ours: map[string]time.Duration{}}
		var err error
		r.objects, err = cache.New(config.GetConfigOrDie(), cache.Options{DefaultNamespaces: map[string]cache.Config{r.name: {}}})
		Expect(err).NotTo(HaveOccurred())
		go func() { _ = r.objects.Start(ctx) }()
		Eventually(ctx, func() error { return r.objects.List(ctx, &clusterv1.MachineList{}, client.InNamespace(r.name)) }).WithPolling(50 * time.Millisecond).Should(Succeed())
		create := r.follow(ctx)

		r.outdated = r.serverNames(ctx, Default)
		r.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) { spec.Rollout.After = new(metav1.Now()) })
		roll := r.follow(ctx)
		rollWithNodes := roll + r.awaitNodes(ctx)
		var ours time.Duration
		for step, span := range r.ours {
			By(fmt.Sprintf("%.1f s of waiting for us to %s", span.Seconds(), step))
			ours += span
		}

		r.replicas = 1
		r.scale(ctx, 1)
		scaleDown := r.follow(ctx)
		scaleDownWithNodes := scaleDown + r.awaitNodes(ctx)
		r.waitFor(ctx, outcome{servers: 1, most: 1, gone: r.outdated})

		writePace(map[string]float64{
			"ownWaitShare": ours.Seconds() / (create + roll).Seconds(), "createSeconds": create.Seconds(), "rollSeconds": roll.Seconds(), "scaleDownSeconds": scaleDown.Seconds(),
			"rollUntilNodesGoneSeconds": rollWithNodes.Seconds(), "scaleDownUntilNodesGoneSeconds": scaleDownWithNodes.Seconds(),
		})
	})
})
