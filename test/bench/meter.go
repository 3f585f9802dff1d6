package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"

	"github.com/kthrees/cluster-api-k3s/test/internal/testbed"
)

// meter runs the managers, and measures them from outside: by the kernel's accounts and the API server's audit log.
type meter struct {
	bed      testbed.Bed
	managers map[testbed.Provider]*testbed.Manager
	// peaks holds each manager's largest resident size in bytes, over all its lives.
	peaks    map[testbed.Provider]uint64
	profiles string
	// flags are those of the control-plane manager.
	flags []string

	audit     *bufio.Reader
	auditPath string
	// unfinished is a line of the audit log that was still being written.
	unfinished []byte
	total      usage
}

type usage struct{ seconds, cpuSeconds, apiServerSeconds, requests, writes float64 }

func (m *meter) start() error {
	policy, err := filepath.Abs("audit-policy.yaml")
	if err = errors.Join(err, os.MkdirAll(m.profiles, 0o755)); err != nil {
		return err
	}
	log, err := os.CreateTemp("", "kthrees-audit-")
	if err != nil {
		return err
	}
	m.auditPath = log.Name()
	m.audit, m.managers, m.peaks = bufio.NewReader(log), map[testbed.Provider]*testbed.Manager{}, map[testbed.Provider]uint64{}
	if err := m.bed.Start("--cluster-init", "--disable-controller-manager", "--etcd-arg=quota-backend-bytes=8589934592", "--kube-apiserver-arg=audit-policy-file="+policy,
		"--kube-apiserver-arg=audit-log-path="+log.Name(), "--kube-apiserver-arg=audit-log-maxsize=100000",
		fmt.Sprint("--kube-apiserver-arg=feature-gates=DetectCacheInconsistency=", *checks)); err != nil {
		return err
	}
	return errors.Join(m.bed.Install(testbed.Bootstrap), m.bed.Install(testbed.ControlPlane))
}

func (m *meter) runManagers() error {
	bootstrap, err := m.bed.Run(testbed.Bootstrap)
	if err != nil {
		return err
	}
	controlPlane, err := m.bed.Run(testbed.ControlPlane, m.flags...)
	m.managers = map[testbed.Provider]*testbed.Manager{testbed.Bootstrap: bootstrap, testbed.ControlPlane: controlPlane}
	return err
}

func (m *meter) stopManagers() error {
	err := m.notePeaks()
	for _, manager := range m.managers {
		err = errors.Join(err, manager.Stop())
	}
	clear(m.managers)
	return err
}

func (m *meter) peakMiB(provider testbed.Provider) float64 {
	return float64(m.peaks[provider]) / (1 << 20)
}

// during gives what the managers use while a function runs.
func (m *meter) during(run func() error) (usage, error) {
	before, errBefore := m.read()
	began, err := time.Now(), run()
	seconds := time.Since(began).Seconds()
	after, errAfter := m.read()
	return usage{
		seconds, after.cpuSeconds - before.cpuSeconds, after.apiServerSeconds - before.apiServerSeconds, after.requests - before.requests, after.writes - before.writes,
	}, errors.Join(errBefore, err, errAfter)
}

func cpuSeconds(program *exec.Cmd) (float64, error) {
	process, err := procfs.NewProc(program.Process.Pid)
	if err != nil {
		return 0, err
	}
	stat, err := process.Stat()
	if err == nil && stat.State == "Z" {
		err = fmt.Errorf("%s has exited", program.Path)
	}
	return stat.CPUTime(), err
}

func (m *meter) read() (_ usage, err error) {
	if m.total.apiServerSeconds, err = cpuSeconds(m.bed.APIServer); err != nil {
		return usage{}, err
	}
	m.total.cpuSeconds = 0
	for _, manager := range m.managers {
		seconds, err := cpuSeconds(manager.Cmd)
		if err != nil {
			return usage{}, err
		}
		m.total.cpuSeconds += seconds
	}
	for {
		line, err := m.audit.ReadBytes('\n')
		if m.unfinished = append(m.unfinished, line...); errors.Is(err, io.EOF) {
			return m.total, nil
		}
		var event struct{ Verb string }
		if err = errors.Join(err, json.Unmarshal(m.unfinished, &event)); err != nil {
			return usage{}, fmt.Errorf("reading the audit log: %w", err)
		}
		m.unfinished = m.unfinished[:0]
		if m.total.requests++; !slices.Contains([]string{"get", "list", "watch"}, event.Verb) {
			m.total.writes++
		}
	}
}

func (m *meter) notePeaks() error {
	for provider, manager := range m.managers {
		process, err := procfs.NewProc(manager.Process.Pid)
		if err != nil {
			return err
		}
		status, err := process.NewStatus()
		if err != nil {
			return err
		}
		if status.VmHWM == 0 {
			return fmt.Errorf("the %s manager has exited", provider)
		}
		m.peaks[provider] = max(m.peaks[provider], status.VmHWM)
	}
	return nil
}

// profile keeps each manager's profiles of CPU, heap and goroutines.
func (m *meter) profile(phase string, span time.Duration) error {
	var all errgroup.Group
	for provider, manager := range m.managers {
		for kind, path := range map[string]string{"cpu": fmt.Sprint("profile?seconds=", span.Seconds()), "heap": "heap?gc=1", "goroutine": "goroutine"} {
			all.Go(func() error {
				profile, err := testbed.Fetch(manager.Profiler + "/debug/pprof/" + path)
				return errors.Join(err, os.WriteFile(filepath.Join(m.profiles, fmt.Sprintf("%s-%s-%s.pprof", provider, phase, kind)), profile, 0o644))
			})
		}
	}
	return all.Wait()
}
