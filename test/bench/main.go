// Command bench measures both managers on a real API server, with fleets of simulated clusters. See docs/performance.md.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
)

var (
	sizes    = pflag.IntSlice("clusters", []int{300, 3000}, "The sizes of the fleets, smallest first. The targets are those for 3,000.")
	idle     = pflag.Duration("idle", 3*time.Minute, "How long the settled fleet is watched.")
	settling = pflag.Duration("settling", 7*time.Minute+30*time.Second, "How long after a tenth of the sites went offline the fleet counts as settled.")
	samples  = pflag.Int("samples", 60, "How many edits each reaction figure rests on.")
	checks   = pflag.Bool("cache-checks", false, "Let the API server compare its caches with etcd every five to ten minutes, as it does by default. That takes both cores, in whichever phase it falls.")
	out      = pflag.String("out", "../../out", "Where bench.json and the profiles go.")
	pace     = pflag.String("pace", "", "The figures that the lab's pace spec wrote. Empty leaves them out.")
)

func main() {
	pflag.Parse()
	ctrl.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	if err := run(ctrl.SetupSignalHandler()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	var r report
	if *samples < len(edits) {
		return fmt.Errorf("--samples must be at least %d", len(edits))
	}
	for _, size := range *sizes {
		// Each edit takes a seeded cluster that stays online, and the rest needs some that none was made to.
		if least := (2**samples+10)*10/9 + newcomers; size < least {
			return fmt.Errorf("--clusters must be at least %d for %d samples", least, *samples)
		}
	}
	if *pace != "" {
		text, err := os.ReadFile(*pace)
		r.labFigures = &labFigures{}
		if err := errors.Join(err, json.Unmarshal(text, r.labFigures)); err != nil {
			return fmt.Errorf("--pace: %w", err)
		}
	}
	for _, size := range *sizes {
		var err error
		if r.figures, err = measure(ctx, size); err != nil {
			return fmt.Errorf("with %d clusters: %w", size, err)
		}
		r.Fleets = append(r.Fleets, r.figures)
	}
	missed := r.judge(os.Stdout)
	text, err := json.MarshalIndent(r, "", "  ")
	if err := errors.Join(err, os.WriteFile(filepath.Join(*out, "bench.json"), append(text, '\n'), 0o644)); err != nil || len(missed) == 0 {
		return err
	}
	return fmt.Errorf("these targets are missed: %s", strings.Join(missed, ", "))
}
