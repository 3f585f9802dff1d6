package service_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/node/service"
)

func write(g *WithT, path, content string) {
	g.Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
	g.Expect(os.WriteFile(path, []byte(content), 0o755)).To(Succeed())
}

// standIn makes a script the only program on the PATH.
func standIn(t *testing.T, name, script string) {
	directory := t.TempDir()
	write(NewWithT(t), filepath.Join(directory, name), "#!/bin/sh\n"+script)
	t.Setenv("PATH", directory)
}

func TestSystemdFindsTheServiceThatRuns(t *testing.T) {
	g := NewWithT(t)
	standIn(t, "systemctl", `case "$*" in
list-units*) printf '%s\n' 'k3s.service loaded inactive dead K' 'k3s-backup.service loaded active running B' 'k3s-edge.service loaded activating start K' ;;
*ExecMainPID*) printf '%s\n' MainPID=0 ExecMainPID=41 ActiveState=activating ;;
*k3s.service) printf '%s\n' 'ExecStart={ path=/usr/local/bin/k3s ; argv[]=/usr/local/bin/k3s server ; ignore_errors=no }' ActiveState=inactive ;;
*k3s-backup.service) printf '%s\n' 'ExecStart={ path=/usr/local/bin/k3s-backup ; argv[]=/usr/local/bin/k3s-backup ; ignore_errors=no }' ActiveState=active ;;
*) printf '%s\n' 'ExecStart={ path=/bin/sh ; argv[]=/bin/sh -c exec /opt/bin/k3s server --docker ; ignore_errors=no }' ActiveState=activating \
	'EnvironmentFiles=/etc/default/k3s-edge (ignore_errors=yes)' 'EnvironmentFiles=/etc/systemd/system/k3s-edge.service.env (ignore_errors=yes)' 'EnvironmentFiles=/etc/mine (ignore_errors=no)' ;;
esac`)
	g.Expect(service.Systemd{}.Find(true)).To(Equal(service.K3s{Name: "k3s-edge", Binary: "/opt/bin/k3s", EnvironmentFile: "/etc/systemd/system/k3s-edge.service.env", OtherRuntime: true}))
	g.Expect(service.Systemd{}.Status("k3s-edge")).To(Equal(service.Status{PID: 41, Exited: true}))

	standIn(t, "systemctl", "")
	g.Expect(service.Systemd{}.Find(true)).Error().To(MatchError(service.ErrNotFound))
}

func TestSystemdLaunch(t *testing.T) {
	g, systemd := NewWithT(t), service.Systemd{Root: t.TempDir()}
	g.Expect(os.MkdirAll(systemd.UpdaterDirectory(), 0o755)).To(Succeed())
	standIn(t, "systemctl", `echo "$*" >>`+systemd.Root+"/calls")
	link := systemd.UpdaterDirectory() + "/multi-user.target.wants/kthrees-node.service"
	for range 2 {
		g.Expect(systemd.Launch("/my 100%/kthrees/kthrees-node")).To(Succeed())
	}
	g.Expect(os.ReadFile(link)).To(And(
		ContainSubstring(`RequiresMountsFor="/my 100%%/kthrees"`+"\n"), ContainSubstring(`ExecStart=/bin/sh -c 'exec "$$0" run' "/my 100%%/kthrees/kthrees-node"`+"\n")))
	g.Expect(os.ReadFile(systemd.Root + "/calls")).To(HaveSuffix("start --no-block kthrees-node.service\n"))

	g.Expect(systemd.Retire()).To(Succeed())
	g.Expect(os.ReadDir(filepath.Dir(link))).To(BeEmpty())
	g.Expect(os.ReadDir(systemd.UpdaterDirectory())).To(HaveLen(1))
}

func TestOpenRC(t *testing.T) {
	g, openRC := NewWithT(t), service.OpenRC{Root: t.TempDir()}
	standIn(t, "rc-service", "")
	write(g, openRC.Root+"/sbin/openrc-run", "")
	write(g, openRC.Root+"/run/systemd/system/other", "")
	g.Expect(openRC.HasK3s()).To(BeFalse())
	write(g, openRC.Root+"/etc/init.d/k3s-agent", "name=k3s-agent\ncommand=\"/usr/local/bin/k3s\"\nif [ -f /etc/rancher/k3s/k3s-agent.env ]; then :; fi\n")
	g.Expect(openRC.HasK3s()).To(BeTrue())
	g.Expect(openRC.Find(false)).To(Equal(service.K3s{Name: "k3s-agent", Binary: "/usr/local/bin/k3s", EnvironmentFile: "/etc/rancher/k3s/k3s-agent.env"}))

	write(g, openRC.Root+"/run/openrc/options/k3s-agent/child_pid", "7\n")
	g.Expect(openRC.Status("k3s-agent")).To(Equal(service.Status{PID: 7, Exited: true}))
	write(g, openRC.Root+"/proc/7", "")
	g.Expect(openRC.Status("k3s-agent")).To(Equal(service.Status{PID: 7, Active: true}))

	log := openRC.Root + "/var/log/k3s-agent.log"
	write(g, log, "earlier\n")
	position := openRC.LogPosition("k3s-agent")
	write(g, log, "earlier\nlater\n")
	g.Expect(openRC.Log("k3s-agent", position)).To(Equal("later\n"))
	write(g, log, "cut\n")
	g.Expect(openRC.Log("k3s-agent", position)).To(Equal("cut\n"))

	g.Expect(os.MkdirAll(openRC.Root+"/etc/runlevels/default", 0o755)).To(Succeed())
	write(g, openRC.Root+"/proc/self/mounts", `tmpfs /sys/fs/cgroup tmpfs rw,nosuid 0 0
cgroup /sys/fs/cgroup/freezer cgroup rw,freezer 0 0
cgroup /sys/fs/cgroup/pids cgroup ro,pids 0 0
cgroup2 /sys/fs/cgroup/unified cgroup2 rw 0 0
`)
	// A directory stands for a list of processes that refuses the write.
	g.Expect(os.MkdirAll(openRC.Root+"/sys/fs/cgroup/unified/cgroup.procs", 0o755)).To(Succeed())
	g.Expect(openRC.Launch("/it's/kthrees/kthrees-node")).To(Succeed())
	for _, cgroup := range []string{"freezer", "unified/kthrees-node"} {
		g.Expect(os.ReadFile(openRC.Root + "/sys/fs/cgroup/" + cgroup + "/cgroup.procs")).To(BeEquivalentTo(strconv.Itoa(os.Getpid())))
	}
	g.Expect(os.ReadDir(openRC.Root + "/sys/fs/cgroup")).To(HaveLen(2))
	g.Expect(exec.Command("/bin/sh", "-n", openRC.Root+"/etc/runlevels/default/kthrees-node").Run()).To(Succeed())
	g.Expect(openRC.Retire()).To(Succeed())
	g.Expect(os.ReadDir(openRC.Root + "/etc/runlevels/default")).To(BeEmpty())
}
