// Command bench measures both managers on a real API server, with fleets of simulated clusters. See docs/performance.md.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"reflect"
	"text/tabwriter"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
)

var (
	sizes   = pflag.IntSlice("clusters", []int{100, 1000}, "The sizes of the fleets, smallest first.")
	idle    = pflag.Duration("idle", 10*time.Minute, "How long the settled fleet is watched. Ten minutes hold two probes of each cluster, and a resync.")
	samples = pflag.Int("samples", 100, "How many edits each reaction figure rests on.")
	out     = pflag.String("out", "../../out", "Where bench.json and the profiles go.")
	pace    = pflag.String("pace", "", "The figures that the lab's pace spec wrote. Empty leaves them out.")
)

// figures are those of one fleet.
type figures struct {
	Clusters                int     `json:"clusters"`
	IdleWritesPerMinute     float64 `json:"idleWritesPerMinute"`
	IdleCores               float64 `json:"idleCores"`
	RSSMiB                  float64 `json:"rssMiB"`
	ReactionP99Seconds      float64 `json:"reactionP99Seconds"`
	SlowdownWithUnreachable float64 `json:"slowdownWithUnreachable"`

	ReactionMedianSeconds    float64 `json:"reactionMedianSeconds"`
	BringUpSeconds           float64 `json:"bringUpSeconds"`
	BringUpCPUSeconds        float64 `json:"bringUpCPUSeconds"`
	BringUpRequestsEach      float64 `json:"bringUpRequestsPerCluster"`
	BringUpWritesEach        float64 `json:"bringUpWritesPerCluster"`
	IdleRequestsEach         float64 `json:"idleRequestsPerClusterPerMinute"`
	IdleWorkloadRequestsEach float64 `json:"idleWorkloadRequestsPerClusterPerMinute"`
	RestartSeconds           float64 `json:"restartSeconds"`
	RestartWrites            float64 `json:"restartWrites"`
	NoticeSeconds            float64 `json:"noticeUnreachableSeconds"`
}

// labFigures come from real k3s.
type labFigures struct {
	OwnWaitShare     float64 `json:"ownWaitShare"`
	CreateSeconds    float64 `json:"createSeconds"`
	RollSeconds      float64 `json:"rollSeconds"`
	ScaleDownSeconds float64 `json:"scaleDownSeconds"`

	RollUntilNodesGoneSeconds      float64 `json:"rollUntilNodesGoneSeconds"`
	ScaleDownUntilNodesGoneSeconds float64 `json:"scaleDownUntilNodesGoneSeconds"`

	RestartAwaySeconds          float64 `json:"restartAwaySeconds"`
	UpgradeAwaySeconds          float64 `json:"upgradeAwaySeconds"`
	UpgradeAwayRatio            float64 `json:"upgradeAwayRatio"`
	UpgradeInPlaceSeconds       float64 `json:"upgradeInPlaceSeconds"`
	UpgradeByReplacementSeconds float64 `json:"upgradeByReplacementSeconds"`
	UpgradeInPlaceRatio         float64 `json:"upgradeInPlaceRatio"`
}

func main() {
	pflag.Parse()
	ctrl.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	if err := run(ctrl.SetupSignalHandler()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	// The largest fleet's figures stand at the top.
	var report struct {
		figures
		*labFigures
		Fleets []figures `json:"fleets"`
	}
	if *pace != "" {
		report.labFigures = &labFigures{}
		text, err := os.ReadFile(*pace)
		if err != nil {
			return err
		}
		if err := json.Unmarshal(text, report.labFigures); err != nil {
			return err
		}
	}
	for _, size := range *sizes {
		var err error
		if report.figures, err = measure(ctx, size); err != nil {
			return fmt.Errorf("with %d clusters: %w", size, err)
		}
		report.Fleets = append(report.Fleets, report.figures)
	}
	printTable(report.Fleets, report.labFigures)
	text, err := json.MarshalIndent(report, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(*out, "bench.json"), append(text, '\n'), 0o644)
}

func printTable(fleets []figures, lab *labFigures) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	defer table.Flush()
	targets := map[string]string{
		"clusters": "1000", "idleWritesPerMinute": "0", "idleCores": "<= 0.15", "rssMiB": "<= 1024", "reactionP99Seconds": "<= 2",
		"slowdownWithUnreachable": "<= 1.5", "ownWaitShare": "<= 0.10", "upgradeAwayRatio": "<= 1.2", "upgradeInPlaceRatio": "<= 0.6",
	}
	row := func(field reflect.StructField, values []float64) {
		name := field.Tag.Get("json")
		fmt.Fprintf(table, "%s\t%s", name, targets[name])
		for _, value := range values {
			fmt.Fprintf(table, "\t%.4g", value)
		}
		if len(values) > 1 && values[0] > 0 {
			fmt.Fprintf(table, "\tx %.1f", values[len(values)-1]/values[0])
		}
		fmt.Fprintln(table)
	}
	for field := range reflect.TypeFor[figures]().Fields() {
		var values []float64
		for _, fleet := range fleets {
			values = append(values, reflect.ValueOf(fleet).FieldByIndex(field.Index).Convert(reflect.TypeFor[float64]()).Float())
		}
		row(field, values)
	}
	if lab != nil {
		for field, value := range reflect.ValueOf(*lab).Fields() {
			row(field, []float64{value.Float()})
		}
	}
}
