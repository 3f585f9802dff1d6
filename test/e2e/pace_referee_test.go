package e2e

import (
	"context"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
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
	ours     map[string]time.Duration
	timeline *timeline
}

func newReferee(ctx context.Context, c *cluster) *referee {
	GinkgoHelper()
	objects, err := cache.New(config.GetConfigOrDie(), cache.Options{DefaultNamespaces: map[string]cache.Config{c.name: {}}})
	Expect(err).NotTo(HaveOccurred())
	go func() { _ = objects.Start(ctx) }()
	Eventually(ctx, func() error { return objects.List(ctx, &clusterv1.MachineList{}, client.InNamespace(c.name)) }).WithPolling(50 * time.Millisecond).Should(Succeed())
	return &referee{cluster: c, objects: objects, replicas: 3, ours: map[string]time.Duration{}}
}

// lookAtNodes gives nil if the API server does not answer.
func (r *referee) lookAtNodes(ctx context.Context) *corev1.NodeList {
	if r.api == nil && management.Get(ctx, r.key("-kubeconfig"), &corev1.Secret{}) == nil {
		r.api = impatientClient(r.restConfig(ctx, Default))
	}
	if r.api == nil {
		return nil
	}
	return listNodes(ctx, r.api)
}

func impatientClient(config *rest.Config) kubernetes.Interface {
	config.QPS, config.Timeout = -1, time.Second
	return kubernetes.NewForConfigOrDie(config)
}

func listNodes(ctx context.Context, api kubernetes.Interface) *corev1.NodeList {
	nodes := &corev1.NodeList{}
	// A retry would keep the referee from looking for seconds.
	if api.CoreV1().RESTClient().Get().UseProtobufAsDefault().Resource("nodes").MaxRetries(0).Do(ctx).Into(nodes) != nil {
		return nil
	}
	return nodes
}

// readyAmong leaves out those that are being deleted. The list may be nil.
func readyAmong(nodes *corev1.NodeList) (ready []string) {
	for _, node := range ptr.Deref(nodes, corev1.NodeList{}).Items {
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
	nodes := r.lookAtNodes(ctx)
	ready := readyAmong(nodes)
	Expect([]error{
		r.objects.Get(ctx, r.key(""), &cluster), r.objects.Get(ctx, r.key("-servers"), &controlPlane), r.objects.List(ctx, &machines), r.objects.List(ctx, &configs),
	}).To(HaveEach(Succeed()))
	r.timeline.seeMachines(machines.Items)
	r.timeline.seeNodes(nodes)
	if !ptr.Deref(cluster.Status.Initialization.InfrastructureProvisioned, false) || len(controlPlane.OwnerReferences) == 0 {
		return "", false
	}
	initialized := ptr.Deref(controlPlane.Status.Initialization.ControlPlaneInitialized, false)
	if nodes != nil && !initialized {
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

// follow gives the seconds until the change is complete, and those until k3s's finalizers have let the old Nodes go too.
func (r *referee) follow(ctx context.Context, work string, began time.Time) (complete, nodesGone float64) {
	r.timeline = newTimeline(work, began)
	last := time.Now()
	quickly(ctx, func() bool {
		step, complete := r.look(ctx)
		if step != "" {
			r.ours[step] += time.Since(last)
		}
		last = time.Now()
		return complete
	})
	complete = time.Since(began).Seconds()
	quickly(ctx, func() bool {
		nodes := r.lookAtNodes(ctx)
		r.timeline.seeNodes(nodes)
		return nodes != nil && len(nodes.Items) == r.replicas+1
	})
	nodesGone = time.Since(began).Seconds()
	r.timeline.write(ctx)
	return complete, nodesGone
}

func quickly(ctx context.Context, holds func() bool) {
	GinkgoHelper()
	Eventually(ctx, holds).WithPolling(200 * time.Millisecond).WithTimeout(longWait).Should(BeTrue())
}
