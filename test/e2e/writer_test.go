package e2e

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// usualGap is how long writes may fail while servers come and go: etcd elects a leader,
// and the load balancer notices that a server has left.
const usualGap = 30 * time.Second

// writer is a client that creates a ConfigMap in a workload cluster every second, and remembers which were acknowledged.
type writer struct {
	mutex        sync.Mutex
	acknowledged []string
	failed       int
	// last is when the latest write was acknowledged.
	last time.Time
	// longestGap is the longest time between two acknowledged writes since the previous check, and allowedGap is its bound.
	longestGap, allowedGap time.Duration
}

// startWriter writes until the spec ends, or its container, if called from BeforeAll.
func (c *cluster) startWriter(ctx context.Context) *writer {
	GinkgoHelper()
	clients := c.writingClient(ctx, Default)

	w := &writer{last: time.Now(), allowedGap: usualGap}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	DeferCleanup(stop)
	// An earlier writer's names may be taken.
	prefix := "write-" + rand.String(5)
	go func() {
		for serial := 0; running.Err() == nil; serial++ {
			name := fmt.Sprintf("%s-%06d", prefix, serial)
			err := clients.CoreV1().RESTClient().Post().Namespace(metav1.NamespaceDefault).Resource("configmaps").
				SetHeader("Connection", "close").Body(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}).Do(running).Error()
			if w.record(name, err); err != nil {
				// The cluster may have a new CA or endpoint.
				if renewed, ok := c.tryWritingClient(running); ok {
					clients = renewed
				}
			}
			time.Sleep(time.Second)
		}
	}()
	return w
}

func (c *cluster) writingClient(ctx context.Context, g Gomega) *kubernetes.Clientset {
	restConfig := c.restConfig(ctx, g)
	restConfig.Timeout = 5 * time.Second
	// Each write takes its own way through the load balancer.
	restConfig.NextProtos = []string{"http/1.1"}
	clients, err := kubernetes.NewForConfig(restConfig)
	g.Expect(err).NotTo(HaveOccurred())
	return clients
}

// tryWritingClient fails no spec, since the writer outlives the cluster's Secrets.
func (c *cluster) tryWritingClient(ctx context.Context) (clients *kubernetes.Clientset, ok bool) {
	defer func() { _ = recover() }()
	return c.writingClient(ctx, NewGomega(func(message string, _ ...int) { panic(message) })), true
}

func (w *writer) record(name string, err error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if err != nil {
		w.failed++
		return
	}
	w.acknowledged = append(w.acknowledged, name)
	w.longestGap, w.last = max(w.longestGap, time.Since(w.last)), time.Now()
}

// allowGap sets how long writes may fail, in place of usualGap, until the next expectNoWriteLost.
func (w *writer) allowGap(gap time.Duration) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.allowedGap = gap
}

// takeGap gives the longest gap and its bound, and starts measuring anew.
func (w *writer) takeGap() (longest, allowed time.Duration) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	longest, allowed = w.longestGap, w.allowedGap
	w.longestGap, w.allowedGap = 0, usualGap
	return longest, allowed
}

func (w *writer) progress() (acknowledged []string, failed int) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return slices.Clone(w.acknowledged), w.failed
}

// expectNoWriteLost also checks that the cluster takes writes now, and that they never failed for longer than allowed.
func (w *writer) expectNoWriteLost(ctx context.Context, c *cluster) {
	GinkgoHelper()
	before, _ := w.progress()
	Eventually(ctx, func() int {
		now, _ := w.progress()
		return len(now)
	}).Should(BeNumerically(">", len(before)), "the cluster takes no more writes")

	acknowledged, failed := w.progress()
	var stored corev1.ConfigMapList
	Eventually(ctx, func(g Gomega) error {
		return c.workload(ctx, g).List(ctx, &stored, client.InNamespace(metav1.NamespaceDefault))
	}).Should(Succeed())
	lost := slices.DeleteFunc(slices.Clone(acknowledged), func(name string) bool {
		return slices.ContainsFunc(stored.Items, func(m corev1.ConfigMap) bool { return m.Name == name })
	})
	Expect(lost).To(BeEmpty(), "acknowledged writes are gone")

	gap, allowed := w.takeGap()
	By(fmt.Sprintf("all %d acknowledged writes are there; %d others had failed; the longest gap was %.1f s, of %.0f s allowed",
		len(acknowledged), failed, gap.Seconds(), allowed.Seconds()))
	Expect(gap).To(BeNumerically("<=", allowed), "no write was acknowledged for %s", gap.Round(100*time.Millisecond))
}
