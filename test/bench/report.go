package main

import (
	"fmt"
	"io"
	"reflect"
	"strconv"
	"text/tabwriter"
)

// A figure's tag `most` is its target. `growth` is the most by which it may grow from the smallest fleet to the largest.

// figures are those of one fleet.
type figures struct {
	Clusters                int     `json:"clusters"`
	WorkersPerCluster       int     `json:"workersPerCluster"`
	IdleWritesPerMinute     float64 `json:"idleWritesPerMinute" most:"0"`
	IdleCores               float64 `json:"idleCores" most:"0.2" growth:"10"`
	IdleBytesPerSiteDay     float64 `json:"idleBytesPerSiteDay" most:"5e6"`
	RSSMiB                  float64 `json:"rssMiB" most:"1024" growth:"10"`
	OneClusterRSSMiB        float64 `json:"oneClusterRSSMiB"`
	ReactionP99Seconds      float64 `json:"reactionP99Seconds" most:"1" growth:"10"`
	SlowdownWithUnreachable float64 `json:"slowdownWithUnreachable" most:"1.2"`
	RestartServingSeconds   float64 `json:"restartServingSeconds" most:"30" growth:"10"`
	UpgradeOwnWaitShare     float64 `json:"upgradeOwnWaitShare" most:"0.05"`

	BootstrapRSSMiB               float64 `json:"bootstrapRSSMiB" growth:"10"`
	ControlPlaneRSSMiB            float64 `json:"controlPlaneRSSMiB" growth:"10"`
	ReactionMedianSeconds         float64 `json:"reactionMedianSeconds" growth:"10"`
	MedianSlowdownWithUnreachable float64 `json:"medianSlowdownWithUnreachable"`
	UpgradeSeconds                float64 `json:"upgradeSeconds" growth:"10"`
	BringUpSeconds                float64 `json:"bringUpSeconds" growth:"10"`
	BringUpCPUSeconds             float64 `json:"bringUpCPUSeconds" growth:"10"`
	BringUpRequestsEach           float64 `json:"bringUpRequestsPerCluster"`
	BringUpWritesEach             float64 `json:"bringUpWritesPerCluster"`
	IdleRequestsEach              float64 `json:"idleRequestsPerClusterPerMinute"`
	IdleWorkloadRequestsEach      float64 `json:"idleWorkloadRequestsPerClusterPerMinute"`
	IdleBytesPerDirectSiteDay     float64 `json:"idleBytesPerDirectSiteDay"`
	IdleBytesPerLinkedSiteDay     float64 `json:"idleBytesPerLinkedSiteDay"`
	RestartSeconds                float64 `json:"restartSeconds" growth:"10"`
	RestartWrites                 float64 `json:"restartWrites"`
	NoticeSeconds                 float64 `json:"noticeUnreachableSeconds" growth:"10"`
}

// labFigures come from real k3s.
type labFigures struct {
	CreateOverFloor           float64 `json:"createOverFloor" most:"1.3"`
	ReplaceOverFloor          float64 `json:"replaceOverFloor" most:"1.3"`
	ScaleDownOverFloorSeconds float64 `json:"scaleDownOverFloorSeconds" most:"20"`
	InPlaceOverFloor          float64 `json:"inPlaceOverFloor" most:"1.3"`

	FloorCreateSeconds   float64 `json:"floorCreateSeconds"`
	FloorReplaceSeconds  float64 `json:"floorReplaceSeconds"`
	FloorRemovalSeconds  float64 `json:"floorRemovalSeconds"`
	FloorRestartsSeconds float64 `json:"floorRestartsSeconds"`

	LabRSSMiB float64 `json:"labRSSMiB" most:"108"`

	OwnWaitShare     float64 `json:"ownWaitShare" most:"0.1"`
	CreateSeconds    float64 `json:"createSeconds"`
	RollSeconds      float64 `json:"rollSeconds"`
	ScaleDownSeconds float64 `json:"scaleDownSeconds"`

	RollUntilNodesGoneSeconds      float64 `json:"rollUntilNodesGoneSeconds"`
	ScaleDownUntilNodesGoneSeconds float64 `json:"scaleDownUntilNodesGoneSeconds"`

	RestartAwaySeconds          float64 `json:"restartAwaySeconds"`
	UpgradeAwaySeconds          float64 `json:"upgradeAwaySeconds"`
	UpgradeAwayRatio            float64 `json:"upgradeAwayRatio" most:"1.2"`
	UpgradeInPlaceSeconds       float64 `json:"upgradeInPlaceSeconds"`
	UpgradeByReplacementSeconds float64 `json:"upgradeByReplacementSeconds"`
	UpgradeInPlaceRatio         float64 `json:"upgradeInPlaceRatio" most:"0.6"`
}

// report has the largest fleet's figures at its top.
type report struct {
	figures
	*labFigures
	Fleets []figures `json:"fleets"`
}

// judge prints a table, and names the figures that miss their targets.
func (r *report) judge(out io.Writer) (missed []string) {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	defer table.Flush()
	row := func(field reflect.StructField, values ...float64) {
		name, last := field.Tag.Get("json"), values[len(values)-1]
		var verdicts string
		check := func(tag string, value float64) {
			if most, err := strconv.ParseFloat(field.Tag.Get(tag), 64); err == nil && value <= most {
				verdicts += fmt.Sprintf("  %s %g: met", tag, most)
			} else if err == nil {
				verdicts, missed = verdicts+fmt.Sprintf("  %s %g: MISSED", tag, most), append(missed, fmt.Sprintf("%s (%s %g)", name, tag, most))
			}
		}
		fmt.Fprint(table, name)
		for _, value := range values {
			fmt.Fprintf(table, "\t%.4g", value)
		}
		if check("most", last); len(values) > 1 {
			check("growth", last/values[0])
		}
		fmt.Fprintf(table, "\t%s\n", verdicts)
	}
	for field := range reflect.TypeFor[figures]().Fields() {
		var values []float64
		for _, fleet := range r.Fleets {
			values = append(values, reflect.ValueOf(fleet).FieldByIndex(field.Index).Convert(reflect.TypeFor[float64]()).Float())
		}
		row(field, values...)
	}
	if r.labFigures != nil {
		for field, value := range reflect.ValueOf(*r.labFigures).Fields() {
			row(field, value.Float())
		}
	}
	return missed
}
