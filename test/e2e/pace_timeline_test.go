package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

// milestone is a point in a node's life, and who was waited for until then.
type milestone struct{ what, waitedFor string }

var (
	created    = milestone{"has a Machine", "KThrees, or the server before"}
	hasData    = milestone{"has user data", "KThrees and Cluster API"}
	hostRuns   = milestone{"has a host", "Docker, and its provider"}
	configured = milestone{"has its files", "the host's boot, and the Docker provider"}
	tried      = milestone{"has passed its trial run", "k3s, for KThrees' guard"}
	started    = milestone{"starts k3s", "k3s's installer"}
	hasNode    = milestone{"has a Node", "k3s and etcd"}
	nodeReady  = milestone{"is Ready", "k3s"}
	matched    = milestone{"has its nodeRef", "the Docker provider and Cluster API"}
	deleted    = milestone{"is deleted", "KThrees, or the server before"}
	drained    = milestone{"is drained", "Cluster API"}
	released   = milestone{"has left etcd", "KThrees and etcd"}
	destroyed  = milestone{"has no Machine", "the Docker provider and Cluster API"}
	nodeGone   = milestone{"has no Node", "Cluster API and k3s"}
	restarted  = milestone{"serves again", "k3s"}
	stopped    = milestone{"has stopped", "k3s"}
	removed    = milestone{"is removed", "k3s and etcd"}
)

type sighting struct {
	node string
	milestone
}

// timeline notes when each node reached each milestone during one piece of work.
type timeline struct {
	work  string
	began time.Time
	// seen has the zero time for what held before the work began.
	seen map[sighting]time.Time
	// machines and nodes are those of the last look. They are nil before the first.
	machines, nodes []string
}

func newTimeline(work string, began time.Time) *timeline {
	return &timeline{work: work, began: began, seen: map[sighting]time.Time{}}
}

func timelinePath() string { return filepath.Join(*artifacts, "pace-timeline.txt") }

func (t *timeline) see(node string, reached milestone) { t.seeAt(node, reached, time.Now()) }

func (t *timeline) seeAt(node string, reached milestone, at time.Time) {
	if _, known := t.seen[sighting{node, reached}]; !known {
		t.seen[sighting{node, reached}] = at
	}
}

// since gives the time for a milestone of an object's birth.
func (t *timeline) since(born metav1.Time) time.Time {
	if born.Time.Before(t.began.Truncate(time.Second)) {
		return time.Time{}
	}
	return time.Now()
}

func (t *timeline) seeMachines(machines []clusterv1.Machine) {
	var names []string
	for _, m := range machines {
		names = append(names, m.Name)
		for reached, holds := range map[milestone]bool{created: true, hasData: m.Spec.Bootstrap.DataSecretName != nil, matched: m.Status.NodeRef.IsDefined()} {
			if holds {
				t.seeAt(m.Name, reached, t.since(m.CreationTimestamp))
			}
		}
		leaving := m.DeletionTimestamp != nil
		for reached, holds := range map[milestone]bool{
			deleted: leaving, drained: m.Status.Deletion != nil && !m.Status.Deletion.WaitForPreTerminateHookStartTime.IsZero(),
			released: leaving && !metav1.HasAnnotation(m.ObjectMeta, controlplanev1.PreTerminateHookAnnotation),
		} {
			if holds {
				t.see(m.Name, reached)
			}
		}
	}
	t.seeGone(&t.machines, names, destroyed)
}

// seeNodes takes nil for a look that failed.
func (t *timeline) seeNodes(nodes *corev1.NodeList) {
	if nodes == nil {
		return
	}
	var names []string
	for _, node := range nodes.Items {
		names = append(names, node.Name)
		if t.seeAt(node.Name, hasNode, t.since(node.CreationTimestamp)); slices.Contains(readyAmong(nodes), node.Name) {
			t.seeAt(node.Name, nodeReady, t.since(node.CreationTimestamp))
		}
	}
	t.seeGone(&t.nodes, names, nodeGone)
}

func (t *timeline) seeGone(before *[]string, now []string, reached milestone) {
	for _, name := range *before {
		if !slices.Contains(now, name) {
			t.see(name, reached)
		}
	}
	*before = now
}

func (t *timeline) seeCondition(condition metav1.Condition) {
	t.see("the control plane", milestone{condition.Reason + ": " + condition.Message, "what the line before says"})
}

// askHosts adds what only a new host knows. All hosts share the lab's clock.
func (t *timeline) askHosts(ctx context.Context) {
	for _, name := range t.nodes {
		if t.seen[sighting{name, hasNode}].IsZero() {
			continue
		}
		for reached, script := range map[milestone]string{
			hostRuns:   "stat --format %.1Y /proc/1",
			configured: "stat --format %.1Y /etc/rancher/k3s/config.yaml",
			tried:      "stat --format %.1Y /etc/kthrees/trial-passed",
			started:    `date +%s.%N --date "$(systemctl show --value --timestamp=us --property ExecMainStartTimestamp k3s k3s-agent | grep .)"`,
		} {
			output, _ := host(name).try(ctx, script) // Only some hosts have had a trial run.
			if seconds, err := strconv.ParseFloat(output, 64); err == nil {
				t.seeAt(name, reached, time.UnixMilli(int64(seconds*1000)))
			}
		}
	}
}

// write appends the timeline to its file, and shows it.
func (t *timeline) write(ctx context.Context) {
	GinkgoHelper()
	t.askHosts(ctx)
	var sightings []sighting
	for s, at := range t.seen {
		if !at.IsZero() {
			sightings = append(sightings, s)
		}
	}
	slices.SortFunc(sightings, func(a, b sighting) int { return t.seen[a].Compare(t.seen[b]) })

	var text strings.Builder
	table, last := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0), map[string]time.Time{}
	fmt.Fprintf(table, "\n%s\nAt\tNode\tWaited\tFor\tUntil it\n", t.work)
	for _, s := range sightings {
		at, waited := t.seen[s], ""
		if before, known := last[s.node]; known {
			waited = fmt.Sprintf("%.1f s", at.Sub(before).Seconds())
		}
		fmt.Fprintf(table, "%.1f s\t%s\t%s\t%s\t%s\n", at.Sub(t.began).Seconds(), s.node, waited, s.waitedFor, s.what)
		last[s.node] = at
	}
	Expect(table.Flush()).To(Succeed())
	GinkgoWriter.Print(text.String())

	Expect(os.MkdirAll(*artifacts, 0o755)).To(Succeed())
	earlier, _ := os.ReadFile(timelinePath()) // The first timeline makes the file.
	Expect(os.WriteFile(timelinePath(), append(earlier, text.String()...), 0o644)).To(Succeed())
}
