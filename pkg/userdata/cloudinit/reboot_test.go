package cloudinit_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/pkg/userdata"
)

func TestTheBootResumesAfterARebootForTheSELinuxPolicy(t *testing.T) {
	const resume, policy = "/etc/kthrees/resume.sh", "/usr/share/selinux/packages/k3s.pp"
	cloudInit := startCloudInit(t)
	prepare := func(g Gomega, role userdata.Role, files ...string) machine {
		m := cloudInit.write(g, encode(g, userdata.Node{
			Role: role, StopOnCommandFailure: true,
			PreCommands: []string{"echo pre >>log", `export NOTE="it's kept"`}, PostCommands: []string{`echo "post $NOTE" >>log`},
		}))
		m.equip(g, nil)
		for _, file := range append(files, "/var/lib/cloud/instance/scripts/runcmd") {
			g.Expect(os.MkdirAll(filepath.Dir(m.root+file), 0o755)).To(Succeed())
			g.Expect(os.WriteFile(m.root+file, []byte(m.Script), 0o600)).To(Succeed())
		}
		return m
	}
	for role, unit := range map[userdata.Role]string{userdata.Server: "/k3s", userdata.Agent: "/k3s-agent"} {
		t.Run(string(role), func(t *testing.T) {
			g := NewWithT(t)
			installed := fetched + "install " + string(role) + "\n"
			m := prepare(g, role)
			g.Expect(m.run(g, m.Script, "INSTALLER=layers-policy")).To(MatchError(ContainSubstring("rebooting")))
			g.Expect(m.read(g, "/log")).To(Equal("pre\n" + installed + "reboot\n"))
			g.Expect([]string{m.root + sentinel, m.root + marker, m.root + unit + ".enabled"}).NotTo(ContainElement(BeAnExistingFile()))
			g.Expect(m.root + "/kthrees-resume.enabled").To(BeAnExistingFile())
			g.Expect(os.Stat(m.root + resume)).To(HaveField("Mode()", os.FileMode(0o600)))

			// The policy is still missing, which must not cause another reboot.
			g.Expect(m.run(g, m.read(g, resume))).To(Succeed())
			g.Expect(strings.TrimPrefix(m.read(g, "/log"), "pre\n"+installed+"reboot\n")).To(Equal(installed + "post it's kept\n"))
			g.Expect([]string{m.root + sentinel, m.root + unit + ".enabled"}).To(HaveEach(BeAnExistingFile()))
		})
	}
	t.Run("a host that has the policy at once", func(t *testing.T) {
		g := NewWithT(t)
		m := prepare(g, userdata.Agent, policy)
		g.Expect(m.run(g, m.Script, "INSTALLER=layers-policy")).To(Succeed())
		g.Expect(m.read(g, "/log")).NotTo(ContainSubstring("reboot"))
	})
}
