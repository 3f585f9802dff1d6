package cloudinit_test

import (
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/pkg/userdata"
)

func TestLinesAreAppendedOnceAndBeforeTheCommands(t *testing.T) {
	g := NewWithT(t)
	m := startCloudInit(t).write(g, encode(g, userdata.Node{
		Files: []userdata.File{
			{Path: "/etc/kthrees/append/a", Content: []byte("* {{ v1.region }}\n  two"), AppendTo: "/it's there"},
			{Path: "/etc/kthrees/append/b", Content: []byte("only\n"), AppendTo: "/new/file"},
		},
		PreCommands: []string{"cat new/file >seen"},
	}))
	m.equip(g, nil)
	g.Expect(os.WriteFile(m.root+"/it's there", []byte("image's * north\n  two"), 0o600)).To(Succeed())
	for range 2 {
		g.Expect(m.run(g, m.Script)).To(Succeed())
		g.Expect(m.read(g, "/it's there")).To(Equal("image's * north\n  two\n* north\n  two\n"))
		g.Expect(m.read(g, "/seen")).To(Equal("only\n"))
	}
	g.Expect(os.Stat(m.root + "/it's there")).To(HaveField("Mode()", os.FileMode(0o600)))
}

func TestTheKernelAndTheAddressAreSetBeforeTheInstall(t *testing.T) {
	cloudInit := startCloudInit(t)
	for name, c := range map[string]struct {
		address      userdata.AddressSource
		environment  string
		nodeIP, ends string
	}{
		"an interface": {address: userdata.AddressSource{Interface: "eth1"}, nodeIP: "192.0.2.7"},
		"two subnets":  {address: userdata.AddressSource{Subnets: []string{"192.0.2.0/24", "2001:db8::/64"}}, nodeIP: "192.0.2.7,2001:db8::7"},
		"no address":   {address: userdata.AddressSource{Subnets: []string{"198.51.100.0/24"}, Interface: "eth1"}, ends: "nodeIPFrom\nreason: the host has no address in 198.51.100.0/24 on eth1"},
		"no module":    {environment: "FAILING=modprobe", ends: "kernelModules\nreason: modprobe has failed"},
		"no setting":   {environment: "FAILING=sysctl", ends: "sysctls\nreason: sysctl has failed"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			m := cloudInit.write(g, encode(g, userdata.Node{
				Files:  []userdata.File{{Path: "/modules", Content: []byte("a\nb\n")}},
				Kernel: userdata.Kernel{ModulesPath: "/modules", SysctlsPath: "/sysctls"}, Address: &c.address, PreCommands: []string{"echo pre >>log"},
			}))
			m.equip(g, map[string]string{"curl": "curl", "systemctl": "systemctl", "ip": "ip", "modprobe": "kernel", "sysctl": "kernel"})
			err := m.run(g, m.Script, strings.Fields(c.environment)...)
			if c.ends != "" {
				g.Expect(err).To(HaveOccurred())
				g.Expect(m.read(g, marker)).To(Equal("step: " + c.ends + "\n"))
				g.Expect(m.read(g, "/log")).NotTo(ContainSubstring("install"))
				return
			}
			g.Expect(m.read(g, "/log"), err).To(Equal("pre\nmodprobe a\nmodprobe b\nsysctl -p " + m.root + "/sysctls\n" + fetched + "install server\n"))
			g.Expect(m.read(g, userdata.ConfigPath+".d/00-kthrees-node-ip.yaml")).To(MatchYAML("node-ip: '" + c.nodeIP + "'"))
		})
	}
}
