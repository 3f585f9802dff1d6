package service

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
)

// Systemd is the service manager of most hosts.
type Systemd struct {
	// Root is the host's root directory.
	Root string
}

// The unit is not ordered after k3s, whose start can block for ever. SELinux lets systemd run a shell, but no program under /var/lib.
const systemdUnit = `[Unit]
Description=KThrees update of this node
RequiresMountsFor=%s
StartLimitIntervalSec=0

[Service]
ExecStart=/bin/sh -c 'exec "$$0" run' %s
SyslogIdentifier=kthrees-node
Restart=on-failure
RestartSec=2s

[Install]
WantedBy=multi-user.target
`

func systemctl(args ...string) error {
	_, err := run("systemctl", args...)
	return err
}

func show(name, properties string) (map[string][]string, error) {
	output, err := run("systemctl", "show", "--property="+properties, name+".service")
	values := map[string][]string{}
	for line := range strings.Lines(output) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		values[key] = append(values[key], value)
	}
	return values, err
}

// Find gives the service that runs k3s.
func (s Systemd) Find(server bool) (K3s, error) {
	units, err := run("systemctl", "list-units", "--all", "--plain", "--full", "--no-legend", "k3s*.service")
	if err != nil {
		return K3s{}, err
	}
	var candidates []candidate
	for line := range strings.Lines(units) {
		name, _, ok := strings.Cut(strings.TrimLeft(line, " *●"), ".service")
		if !ok {
			continue
		}
		values, err := show(name, "ActiveState,ExecStart,Environment,EnvironmentFiles")
		if err != nil {
			return K3s{}, err
		}
		_, command, _ := strings.Cut(strings.Join(values["ExecStart"], " "), "argv[]=")
		c := candidate{K3s{Name: name, Binary: binaryIn(command), DataDir: dataDirIn(command), OtherRuntime: namesOtherRuntime(command)}, strings.HasPrefix(strings.Join(values["ActiveState"], ""), "activ")}
		definition := append(values["Environment"], command)
		for _, file := range values["EnvironmentFiles"] {
			file, _, _ = strings.Cut(file, " (ignore_errors=")
			content, _ := os.ReadFile(filepath.Join(s.Root, file))
			definition = append(definition, withoutComments(content))
			// The installer's own file is preferred to one that a drop-in adds.
			if !strings.HasSuffix(c.EnvironmentFile, ".service.env") {
				c.EnvironmentFile = file
			}
		}
		c.Overrides = overridesIn(strings.Join(definition, " "))
		if c.Binary != "" {
			candidates = append(candidates, c)
		}
	}
	return choose(candidates, server)
}

// Status tells whether a service runs, and as which process.
func (Systemd) Status(name string) (Status, error) {
	values, err := show(name, "ActiveState,MainPID,ExecMainPID")
	get := func(key string) string { return strings.Join(values[key], "") }
	pid, _ := strconv.Atoi(get("ExecMainPID"))
	return Status{Active: get("ActiveState") == "active", PID: pid, Exited: get("MainPID") == "0"}, err
}

// Stop waits until the service has stopped. It also cancels a start that the boot has queued.
func (Systemd) Stop(name string) error { return systemctl("stop", name+".service") }

// Start does not wait.
func (Systemd) Start(name string) error {
	// A unit that has hit its start limit refuses to start. This fails for one that is not loaded, which is harmless.
	_ = systemctl("reset-failed", name+".service")
	return systemctl("start", "--no-block", name+".service")
}

// Reload makes systemd read its units again.
func (Systemd) Reload() error { return systemctl("daemon-reload") }

// LogPosition marks the present end of a service's log.
func (Systemd) LogPosition(string) string {
	now := time.Now()
	return fmt.Sprintf("@%d.%06d", now.Unix(), now.Nanosecond()/1000)
}

// Log gives the last of what a service has logged since a position.
func (Systemd) Log(name, position string) (string, error) {
	// With --since, some versions give the first lines and not the last, unless the order is reversed.
	output, err := run("journalctl", "--unit", name+".service", "--since", position, "--reverse", "--lines=20000", "--output=cat", "--all", "--no-pager")
	lines := strings.Split(output, "\n")
	var log strings.Builder
	for i := range lines {
		log.WriteString(lines[len(lines)-1-i] + "\n")
	}
	return log.String(), err
}

// Tail gives the last lines of a service's log.
func (Systemd) Tail(name string, lines int) (string, error) {
	return run("journalctl", "--unit", name+".service", "--lines="+strconv.Itoa(lines), "--output=cat", "--all", "--no-pager", "--quiet")
}

// UpdaterDirectory is where Launch writes.
func (s Systemd) UpdaterDirectory() string { return filepath.Join(s.Root, "etc/systemd/system") }

func (s Systemd) updaterPaths() (unit, link string) {
	return filepath.Join(s.UpdaterDirectory(), updaterName+".service"), filepath.Join(s.UpdaterDirectory(), "multi-user.target.wants", updaterName+".service")
}

// Launch makes the host run the program, now and after each boot. It can be repeated.
func (s Systemd) Launch(program string) error {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace
	text := fmt.Sprintf(systemdUnit, `"`+quote(filepath.Dir(program))+`"`, `"`+strings.ReplaceAll(quote(program), "$", "$$")+`"`)
	unit, link := s.updaterPaths()
	if err := install(unit, text, 0o644, link); err != nil {
		return err
	}
	if err := s.Reload(); err != nil {
		return err
	}
	return s.Start(updaterName)
}

// Retire undoes Launch, and lets the program run to its end.
func (s Systemd) Retire() error {
	unit, link := s.updaterPaths()
	return errors.Join(durable.Remove(link), durable.Remove(unit), s.Reload())
}

// install writes a service and the link that enables it. The managers' own commands would not flush that link to the disk.
func install(path, text string, mode uint32, link string) error {
	if present, _ := os.ReadFile(path); string(present) != text {
		if err := durable.Replace(path, []byte(text), mode); err != nil {
			return err
		}
	}
	if err := durable.Mkdir(filepath.Dir(link), 0o755); err != nil {
		return err
	}
	if err := os.Symlink(path, link); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return durable.Sync(filepath.Dir(link))
}
