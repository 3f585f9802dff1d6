// Command benchlink measures one replica of the gateway with a fleet of simulated links, and one real resident node. See docs/performance.md.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/procfs"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
)

var (
	links = pflag.Int("links", 10_000, "How many nodes hold a link.")
	hold  = pflag.Duration("hold", 3*time.Minute, "How long the links are held before the restart. After two minutes a node's backoff begins anew.")
	out   = pflag.String("out", "../../out", "Where bench-link.json goes.")
)

type figures struct {
	Links int `json:"links"`
	// The resident sizes are the kernel's high-water marks.
	GatewayMiB       float64 `json:"gatewayMiB"`
	GatewayIdleCores float64 `json:"gatewayIdleCores"`
	// LostAtRest counts the links that ended while nothing happened.
	LostAtRest       int64   `json:"lostAtRest"`
	ReconnectSeconds float64 `json:"reconnectSeconds"`
	ResidentNodeMiB  float64 `json:"residentNodeMiB"`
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
	f, err := measure(ctx)
	if err != nil {
		return err
	}
	text, err := json.MarshalIndent(f, "", "  ")
	fmt.Println(string(text))
	return errors.Join(err, os.MkdirAll(*out, 0o755), os.WriteFile(filepath.Join(*out, "bench-link.json"), append(text, '\n'), 0o644),
		atMost("gatewayMiB", f.GatewayMiB, 1024), atMost("lostAtRest", float64(f.LostAtRest), 0),
		atMost("reconnectSeconds", f.ReconnectSeconds, 120), atMost("residentNodeMiB", f.ResidentNodeMiB, 20))
}

func atMost(name string, value, target float64) error {
	if value > target {
		return fmt.Errorf("%s is %.4g, and should be at most %g", name, value, target)
	}
	return nil
}

func measure(ctx context.Context) (f figures, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	g := &replica{}
	defer g.close()
	if err := g.start(ctx); err != nil {
		return f, err
	}
	if f.ResidentNodeMiB, err = measureResident(ctx, g); err != nil {
		return f, fmt.Errorf("measuring a resident node: %w", err)
	}
	log.Printf("Registering %d Machines", *links)
	nodes := &fleet{gateway: g}
	if err := errors.Join(nodes.start(ctx), nodes.await(ctx, *links)); err != nil {
		return f, err
	}

	log.Print("Holding the links")
	lost := nodes.lost.Load()
	before, beforeErr := usageOf(g.process.Process)
	time.Sleep(*hold)
	held, heldErr := usageOf(g.process.Process)
	f.Links, f.LostAtRest, f.GatewayIdleCores = *links, nodes.lost.Load()-lost, (held.cpuSeconds-before.cpuSeconds)/hold.Seconds()

	log.Print("Killing the gateway")
	killed := time.Now()
	_, _ = g.process.Process.Kill(), g.process.Wait()
	if err := errors.Join(beforeErr, heldErr, nodes.await(ctx, 0), g.run(), nodes.await(ctx, *links)); err != nil {
		return f, err
	}
	f.ReconnectSeconds = time.Since(killed).Seconds()
	again, err := usageOf(g.process.Process)
	f.GatewayMiB = max(held.peakMiB, again.peakMiB)
	return f, err
}

type usage struct{ peakMiB, cpuSeconds float64 }

func usageOf(p *os.Process) (usage, error) {
	process, err := procfs.NewProc(p.Pid)
	if err != nil {
		return usage{}, err
	}
	stat, statErr := process.Stat()
	status, statusErr := process.NewStatus()
	if status.VmHWM == 0 {
		return usage{}, errors.Join(errors.New("a process has exited"), statusErr)
	}
	return usage{float64(status.VmHWM) / (1 << 20), stat.CPUTime()}, statErr
}
