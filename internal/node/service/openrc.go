package service

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
)

// OpenRC is the service manager of Alpine and Gentoo.
type OpenRC struct {
	// Root is the host's root directory.
	Root string
}

// OpenRC starts k3s without waiting for it, so coming after k3s is safe here. Coming before it is not: the boot
// would start k3s while the plan needs it stopped. supervise-daemon would restart the program even after it has succeeded.
const openRCScript = `#!/sbin/openrc-run
description="KThrees update of this node"

depend() {
	need localmount
	after %s
}

start() {
	(umask 077 && : >>/var/log/kthrees-node.log)
	setsid /bin/sh -c 'until "$0" run; do sleep 2; done' %s </dev/null >>/var/log/kthrees-node.log 2>&1 &
}
`

var openRCCommand = regexp.MustCompile(`(?m)^command=["']?(/[^"'\s]*/k3s[^"'\s/]*)`)

func (o OpenRC) scripts() []string {
	paths, _ := filepath.Glob(filepath.Join(o.UpdaterDirectory(), "k3s*"))
	return paths
}

// HasK3s reports whether k3s is a service of OpenRC, which k3s's installer prefers on a host that has systemd too.
func (o OpenRC) HasK3s() bool {
	return durable.Exists(filepath.Join(o.Root, "sbin/openrc-run")) && len(o.scripts()) > 0
}

// Find gives the service that runs k3s.
func (o OpenRC) Find(server bool) (K3s, error) {
	var candidates []candidate
	for _, path := range o.scripts() {
		script, _ := os.ReadFile(path)
		if match := openRCCommand.FindSubmatch(script); match != nil {
			name := filepath.Base(path)
			k3s := K3s{Name: name, Binary: string(match[1]), OtherRuntime: namesOtherRuntime(string(script)), Overrides: overridesIn(withoutComments(script))}
			if _, arguments, found := strings.Cut(string(script), "command_args="); found {
				arguments, _, _ = strings.Cut(arguments, ">>")
				k3s.DataDir = dataDirIn(arguments)
			}
			if file := "/etc/rancher/k3s/" + name + ".env"; strings.Contains(string(script), file) {
				k3s.EnvironmentFile = file
			}
			candidates = append(candidates, candidate{k3s, started(name)})
		}
	}
	return choose(candidates, server)
}

func rcService(args ...string) error {
	_, err := run("rc-service", args...)
	return err
}

func started(name string) bool { return rcService(name, "status") == nil }

// Status tells whether a service runs, and as which process. A site's own script may not tell the process.
func (o OpenRC) Status(name string) (Status, error) {
	text, _ := os.ReadFile(filepath.Join(o.Root, "run/openrc/options", name, "child_pid"))
	pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	up := started(name) && (pid == 0 || durable.Exists(filepath.Join(o.Root, "proc", strconv.Itoa(pid))))
	return Status{Active: up, PID: pid, Exited: !up}, nil
}

// Stop waits until the service has stopped, and leaves alone the services that need it.
func (OpenRC) Stop(name string) error { return rcService("--nodeps", name, "stop") }

// Start does not wait for k3s to be ready.
func (OpenRC) Start(name string) error { return rcService("--nodeps", name, "start") }

// Reload does nothing, since OpenRC reads a script whenever it runs it.
func (OpenRC) Reload() error { return nil }

func (o OpenRC) logPath(name string) string { return filepath.Join(o.Root, "var/log", name+".log") }

// LogPosition marks the present end of a service's log.
func (o OpenRC) LogPosition(name string) string {
	info, err := os.Stat(o.logPath(name))
	if err != nil {
		return "0"
	}
	return strconv.FormatInt(info.Size(), 10)
}

// Log gives the last of what a service has logged since a position.
func (o OpenRC) Log(name, position string) (string, error) {
	file, err := os.Open(o.logPath(name))
	if err != nil {
		return "", err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return "", err
	}
	start, _ := strconv.ParseInt(position, 10, 64)
	if start > size {
		start = 0 // The log has been rotated.
	}
	start = max(start, size-4<<20)
	text, err := io.ReadAll(io.NewSectionReader(file, start, size-start))
	return string(text), err
}

// Tail gives the last lines of a service's log.
func (o OpenRC) Tail(name string, lines int) (string, error) {
	return LastLines(o.logPath(name), lines)
}

// UpdaterDirectory is where Launch writes.
func (o OpenRC) UpdaterDirectory() string { return filepath.Join(o.Root, "etc/init.d") }

func (o OpenRC) updaterPaths() (script, link string) {
	return filepath.Join(o.UpdaterDirectory(), updaterName), filepath.Join(o.Root, "etc/runlevels/default", updaterName)
}

// Launch makes the host run the program, now and after each boot. It can be repeated.
func (o OpenRC) Launch(program string) error {
	// A service inherits its caller's cgroups, so the update and the k3s that it starts would be killed with our Pod.
	if err := leaveCgroups(o.Root); err != nil {
		return err
	}
	var names []string
	for _, path := range o.scripts() {
		names = append(names, filepath.Base(path))
	}
	script, link := o.updaterPaths()
	text := fmt.Sprintf(openRCScript, strings.Join(names, " "), "'"+strings.ReplaceAll(program, "'", `'\''`)+"'")
	if err := install(script, text, 0o755, link); err != nil {
		return err
	}
	// OpenRC may still count the service as started.
	_ = rcService(updaterName, "zap")
	return o.Start(updaterName)
}

// Retire undoes Launch, and lets the program run to its end.
func (o OpenRC) Retire() error {
	_ = rcService(updaterName, "zap")
	script, link := o.updaterPaths()
	return errors.Join(durable.Remove(link), durable.Remove(script))
}
