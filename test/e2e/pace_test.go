package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

// provingTime is how long KThrees wants a new server to have run before it is left as the only one.
const provingTime = 30 * time.Second

// paceFigures holds those of all the pace specs that have run.
var paceFigures = map[string]float64{}

func writePace(figures map[string]float64) {
	GinkgoHelper()
	maps.Copy(paceFigures, figures)
	encoded, err := json.Marshal(paceFigures)
	Expect(err).NotTo(HaveOccurred())
	By(string(encoded))
	Expect(os.MkdirAll(*artifacts, 0o755)).To(Succeed())
	Expect(os.WriteFile(filepath.Join(*artifacts, "pace.json"), encoded, 0o644)).To(Succeed())
}

// These are measurements for `make bench`. They judge no figure.
var _ = Describe("The pace of three servers and a worker", Label("pace", "pace-floor"), Ordered, func() {
	// seconds has what each run has measured.
	seconds := map[string][]float64{}
	note := func(figure string, value float64) {
		By(fmt.Sprintf("%s: %.2f", figure, value))
		seconds[figure] = append(seconds[figure], value)
	}
	BeforeAll(func(ctx context.Context) {
		nodeImage(ctx, lab.version)
		nodeImage(ctx, lab.nextVersion)
		Expect(os.RemoveAll(timelinePath())).To(Succeed())
	})

	runs, _ := strconv.Atoi(cmp.Or(os.Getenv("PACE_RUNS"), "3"))
	for run := range runs {
		It(fmt.Sprint("has a floor, in run ", run+1), func(ctx context.Context) {
			f := newFloor()
			note("floorCreateSeconds", f.create(ctx))
			note("floorRestartsSeconds", f.restartServers(ctx))
			note("floorReplaceSeconds", f.replaceServers(ctx))
			note("floorRemovalSeconds", f.removeMembers(ctx))
		})
		It(fmt.Sprint("is measured with KThrees, in run ", run+1), func(ctx context.Context) { measurePace(ctx, note) })
	}

	It("is written to pace.json", func() {
		Expect(seconds).NotTo(BeEmpty(), "PACE_RUNS must be a number above 0")
		median := map[string]float64{}
		for figure, values := range seconds {
			median[figure] = slices.Sorted(slices.Values(values))[len(values)/2]
		}
		median["createOverFloor"] = median["createSeconds"] / median["floorCreateSeconds"]
		median["replaceOverFloor"] = median["rollUntilNodesGoneSeconds"] / median["floorReplaceSeconds"]
		median["inPlaceOverFloor"] = median["upgradeInPlaceSeconds"] / median["floorRestartsSeconds"]
		median["scaleDownOverFloorSeconds"] = median["scaleDownUntilNodesGoneSeconds"] - median["floorRemovalSeconds"]
		median["upgradeByReplacementSeconds"] = median["rollSeconds"]
		median["upgradeInPlaceRatio"] = median["upgradeInPlaceSeconds"] / median["rollSeconds"]
		writePace(median)
	})
})

// measurePace creates a cluster, upgrades its servers in place, replaces them, and scales them down.
func measurePace(ctx context.Context, note func(figure string, value float64)) {
	_, url := startMirror(ctx)
	c := createCluster(ctx, "pace", clusterOptions{servers: 3, workers: 1, editControlPlane: inPlace})
	began := time.Now()
	r := newReferee(ctx, c)
	create, _ := r.follow(ctx, "Create, with KThrees", began)
	note("createSeconds", create)
	c.waitFor(ctx, outcome{servers: 3, most: 3})
	note("labRSSMiB", residentMiB(ctx, bootstrapNamespace)+residentMiB(ctx, controlPlaneNamespace))

	note("upgradeInPlaceSeconds", r.upgradeInPlace(ctx, url))
	c.expectKubelets(ctx, lab.nextVersion, 110, hostsNamed(c.serverNames(ctx, Default))...)

	r.outdated = c.serverNames(ctx, Default)
	template := c.newMachineTemplate(ctx, "-next", nodeImage(ctx, lab.nextVersion))
	began = time.Now()
	c.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
		spec.Rollout.Strategy.Type, spec.MachineTemplate.Spec.InfrastructureRef.Name = controlplanev1.RollingUpdateStrategy, template
		spec.KThreesConfigSpec.AgentConfig.AirGapped, spec.KThreesConfigSpec.Install.ArtifactURL = new(true), ""
	})
	roll, nodesGone := r.follow(ctx, "Replace, with KThrees", began)
	note("rollSeconds", roll)
	note("rollUntilNodesGoneSeconds", nodesGone)
	var ours time.Duration
	for step, span := range r.ours {
		By(fmt.Sprintf("%.1f s of waiting for us to %s", span.Seconds(), step))
		ours += span
	}
	note("ownWaitShare", ours.Seconds()/(create+roll))

	// A cluster that is scaled down has mostly run for long.
	time.Sleep(provingTime)
	r.replicas, began = 1, time.Now()
	c.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) { spec.Replicas = new(int32(1)) })
	scaleDown, nodesGone := r.follow(ctx, "Scale down, with KThrees", began)
	note("scaleDownSeconds", scaleDown)
	note("scaleDownUntilNodesGoneSeconds", nodesGone)
	c.waitFor(ctx, outcome{servers: 1, most: 1, gone: r.outdated})
}

// upgradeInPlace gives the seconds from the edit until the control plane is Settled. Its timeline is what that condition says meanwhile.
func (r *referee) upgradeInPlace(ctx context.Context, url string) float64 {
	began := time.Now()
	t := newTimeline("Upgrade in place, with KThrees", began)
	r.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
		spec.Version = lab.nextVersion
		downloadFrom(url)(&spec.KThreesConfigSpec)
	})
	Eventually(ctx, func(g Gomega) string {
		settled := r.settled(ctx, g)
		t.seeCondition(settled)
		return settled.Reason
	}).WithPolling(200 * time.Millisecond).WithTimeout(longWait).Should(Equal("Settled"))
	defer t.write(ctx)
	return time.Since(began).Seconds()
}

// residentMiB gives the memory of a manager's larger replica, which is the one that leads.
func residentMiB(ctx context.Context, namespace string) (largest float64) {
	GinkgoHelper()
	for pod := range strings.FieldsSeq(mustRun(ctx, "kubectl", "get", "pods", "--namespace", namespace, "--output", "jsonpath={.items[*].metadata.name}")) {
		kibibytes, err := strconv.ParseFloat(host(lab.managementNode).sh(ctx, `
			found=$(grep -lsxz "HOSTNAME=$1" /proc/[0-9]*/environ | head -n 1)
			sed -n 's/^VmRSS:[^0-9]*\([0-9]*\).*/\1/p' "${found%environ}status"`, pod), 64)
		Expect(err).NotTo(HaveOccurred())
		largest = max(largest, kibibytes/1024)
	}
	return largest
}

func hostsNamed(names []string) (hosts []host) {
	for _, name := range names {
		hosts = append(hosts, host(name))
	}
	return hosts
}
