package cloudinit_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/pkg/userdata"
)

const (
	sentinel = "/run/cluster-api/bootstrap-success.complete"
	marker   = "/run/cluster-api/bootstrap-failed"
	fetched  = "fetch https://get.k3s.io\n"
)

var openRC = map[string]string{"wget": "curl", "rc-service": "rc-service"}

// equip gives the machine a PATH of its own, so that the real curl and systemctl
// are out of reach. standIns maps a command to a script in testdata/bin.
func (m machine) equip(g Gomega, standIns map[string]string) {
	if standIns == nil {
		standIns = map[string]string{"curl": "curl", "systemctl": "systemctl"}
	}
	g.Expect(os.Mkdir(m.root+"/bin", 0o755)).To(Succeed())
	g.Expect(os.WriteFile(m.root+"/log", nil, 0o600)).To(Succeed())
	for tool := range strings.FieldsSeq("sh cat chmod chown cp cut env flock grep gzip head ln mkdir mktemp mv rm rmdir sed sha256sum tail timeout touch tr wc") {
		path, err := exec.LookPath(tool)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(os.Symlink(path, m.root+"/bin/"+tool)).To(Succeed())
	}
	for tool := range strings.FieldsSeq("mount sleep umount uname") {
		g.Expect(os.Symlink(standInDir(g)+"/"+tool, m.root+"/bin/"+tool)).To(Succeed())
	}
	for tool, script := range standIns {
		g.Expect(os.Symlink(standInDir(g)+"/"+script, m.root+"/bin/"+tool)).To(Succeed())
	}
}

func standInDir(g Gomega) string {
	dir, err := filepath.Abs("testdata/bin")
	g.Expect(err).NotTo(HaveOccurred())
	// Listing the scripts lets Go's test cache notice a change to them.
	g.Expect(os.ReadDir(dir)).NotTo(BeEmpty())
	return dir
}

// run runs commands in one shell, with the bootstrap script confined to the machine.
func (m machine) run(g Gomega, commands string, environment ...string) error {
	shell := exec.Command("sh", "-c", strings.ReplaceAll(commands, "sh /etc/kthrees/", `sh "$KTHREES_ROOT"/etc/kthrees/`))
	shell.Dir = m.root
	shell.Env = append(environment, "PATH="+m.root+"/bin", "KTHREES_ROOT="+m.root, "TMPDIR="+m.root, "STAND_INS="+standInDir(g))
	if output, err := shell.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

func TestBootOrder(t *testing.T) {
	g := NewWithT(t)
	m := startCloudInit(t).write(g, encode(g, userdata.Node{
		Config: []userdata.Setting{{Key: "tls-san", Value: userdata.List("a")}},
		PreCommands: []string{
			"echo 'debug: true' >>." + userdata.ConfigPath,
			"export INSTALL_K3S_BIN_DIR=/opt/bin",
			"false",
			"echo pre >>log",
		},
		PostCommands: []string{"[ -f ." + sentinel + " ] && echo post >>log"},
	}))
	m.equip(g, nil)
	g.Expect(m.run(g, m.Script)).To(Succeed())
	g.Expect(m.read(g, "/log")).To(Equal("pre\n" + fetched + "install server\npost\n"))
	g.Expect(m.k3sConfig(g)).To(MatchJSON(`{"tls-san": ["a"], "debug": true}`))
	g.Expect(strings.Fields(m.read(g, "/installer.env"))).To(ContainElements(
		"INSTALL_K3S_BIN_DIR=/opt/bin", "INSTALL_K3S_VERSION="+version, "INSTALL_K3S_FORCE_RESTART=true"))
}

func TestInstall(t *testing.T) {
	cloudInit := startCloudInit(t)
	const installed = "install server\n"
	agent := userdata.Node{Role: userdata.Agent}
	for name, c := range map[string]struct {
		node        userdata.Node
		standIns    map[string]string
		environment string
		log         string
		failure     string // the marker's start; empty for success
	}{
		"agent":           {node: agent, log: fetched + "install agent\n"},
		"wget and OpenRC": {standIns: openRC, log: fetched + installed},
		"named unit":      {environment: "INSTALL_K3S_NAME=edge", log: fetched + installed},
		"user's flags": {
			node: userdata.Node{PreCommands: []string{"export INSTALL_K3S_EXEC='server --debug'"}},
			log:  fetched + "install server --debug\n",
		},
		"download recovers":  {environment: "CURL_FAILURES=2", log: strings.Repeat(fetched, 3) + installed},
		"download fails":     {environment: "CURL_FAILURES=99", log: strings.Repeat(fetched, 8), failure: "download"},
		"download is empty":  {environment: "CURL_BODY=/dev/null", log: strings.Repeat(fetched, 8), failure: "download"},
		"installer recovers": {environment: "INSTALLER=second-try", log: fetched + installed + installed},
		"installer fails": {
			environment: "INSTALLER=fails", log: fetched + strings.Repeat(installed, 3),
			failure: "install\nreason: the installer exited with status 3: [ERROR]  Download failed\n",
		},
		"installer fails beside an older k3s": {
			node:        userdata.Node{PreCommands: []string{"touch k3s.enabled k3s.active"}},
			environment: "INSTALLER=fails", log: fetched + strings.Repeat(installed, 3), failure: "install",
		},
		"installer blocks": {
			environment: "INSTALLER=blocks KTHREES_INSTALL_TIMEOUT=2", log: fetched + installed,
			failure: "install\nreason: not done after 2 s",
		},
		"installer starts nothing": {environment: "INSTALLER=starts-nothing", log: fetched + installed, failure: "start"},
		"k3s exits once":           {environment: "INSTALLER=k3s-exits-once", log: fetched + installed},
		"k3s keeps exiting":        {environment: "INSTALLER=k3s-keeps-exiting", log: fetched + installed, failure: "start"},
		"k3s exits a few times":    {environment: "EXITS=3", log: fetched + installed},
		"k3s runs between exits":   {environment: "EXITS=999", log: fetched + installed, failure: "start\nreason: k3s does not stay up"},
		"an agent does so":         {node: agent, environment: "EXITS=999", log: fetched + "install agent\n", failure: "start"},
		"an agent's Node is late":  {node: agent, environment: "KUBELET=runs", log: fetched + "install agent\n"},
		"that agent keeps exiting": {node: agent, environment: "KUBELET=runs EXITS=999", log: fetched + "install agent\n", failure: "start"},
		"an agent is not let in": {
			node: agent, environment: "KUBELET=waits KTHREES_INSTALL_TIMEOUT=60", log: fetched + "install agent\n",
			failure: "install\nreason: k3s-agent has not joined after 60 s",
		},
		"an agent under OpenRC": {node: agent, standIns: openRC, log: fetched + "install agent\n"},
		"a reboot with no commands to resume": {
			environment: "INSTALLER=layers-policy", log: fetched + installed, failure: "install\nreason: k3s's SELinux policy needs a reboot",
		},
		"k3s keeps exiting under OpenRC": {standIns: openRC, environment: "EXITS=999", log: fetched + installed, failure: "start"},
		"air gap without a script":       {node: userdata.Node{AirGapped: true, InstallScriptPath: "./absent"}, failure: "install"},
		"files were cut short":           {node: userdata.Node{PreCommands: []string{"rm ." + userdata.ConfigPath}}, failure: "files"},
		"unknown owner":                  {node: userdata.Node{Files: []userdata.File{{Path: "/a", Owner: "no-such-account"}}}, failure: "files"},
		"missing variable": {
			node:    userdata.Node{Config: []userdata.Setting{{Key: "node-name", Value: userdata.String("{{ ds.meta_data.absent | lower }}")}}},
			failure: "config\nreason: " + userdata.ConfigPath + " uses absent,",
		},
		"missing variable in a drop-in": {
			node:    userdata.Node{Files: []userdata.File{{Path: userdata.ConfigPath + ".d/ip.yaml", Content: []byte("node-ip: {{ v1.ip }}\n")}}},
			failure: "config\nreason: " + userdata.ConfigPath + ".d/ip.yaml uses ip,",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			c.node.PostCommands = []string{"touch post"}
			m := cloudInit.write(g, encode(g, c.node))
			m.equip(g, c.standIns)
			err := m.run(g, m.Script, strings.Fields(c.environment)...)
			g.Expect(m.read(g, "/log")).To(Equal(c.log))
			if c.failure == "" {
				g.Expect(err).NotTo(HaveOccurred())
				g.Expect([]string{m.root + sentinel, m.root + "/post"}).To(HaveEach(BeAnExistingFile()))
				g.Expect(m.root + marker).NotTo(BeAnExistingFile())
				return
			}
			g.Expect(err).To(MatchError(ContainSubstring("KThrees: step")))
			g.Expect([]string{m.root + sentinel, m.root + "/post"}).NotTo(ContainElement(BeAnExistingFile()))
			g.Expect(strings.ReplaceAll(m.read(g, marker), m.root, "")).To(HavePrefix("step: " + c.failure))
		})
	}
}

func TestAirGap(t *testing.T) {
	cloudInit := startCloudInit(t)
	for _, permissions := range []string{"0755", "0644"} {
		g := NewWithT(t)
		installer, err := os.ReadFile("testdata/bin/installer")
		g.Expect(err).NotTo(HaveOccurred())
		m := cloudInit.write(g, encode(g, userdata.Node{
			Role: userdata.Agent, AirGapped: true, InstallScriptPath: "./site's tools/k3s $HOME.sh",
			Files: []userdata.File{{Path: "/site's tools/k3s $HOME.sh", Content: installer, Permissions: permissions}},
		}))
		m.equip(g, nil)
		g.Expect(m.run(g, m.Script)).To(Succeed())
		g.Expect(m.read(g, "/log")).To(Equal("install agent\n"))
		g.Expect(strings.Fields(m.read(g, "/installer.env"))).To(ContainElement("INSTALL_K3S_SKIP_DOWNLOAD=true"))
		g.Expect(m.root + sentinel).To(BeAnExistingFile())
	}
}

func TestRunningAgain(t *testing.T) {
	g := NewWithT(t)
	m := writeWithoutJinja(g, t.TempDir(), encode(g, userdata.Node{}))
	m.equip(g, nil)
	g.Expect(m.Commands).To(HaveLen(1))
	g.Expect(m.run(g, m.Commands[0], "INSTALLER=starts-nothing")).NotTo(Succeed())
	g.Expect(m.root + marker).To(BeAnExistingFile())
	for range 2 {
		g.Expect(m.run(g, m.Commands[0])).To(Succeed())
		g.Expect(m.root + marker).NotTo(BeAnExistingFile())
		g.Expect(m.read(g, "/log")).To(Equal(strings.Repeat(fetched+"install server\n", 2)))
	}
}

func TestOwnersAndModes(t *testing.T) {
	g := NewWithT(t)
	// Only root can give a file away.
	uid, gid := os.Getuid(), os.Getgid()
	if uid == 0 {
		uid, gid = 4321, 765
	}
	owner := fmt.Sprintf("%d:%d", uid, gid)
	files := map[string]userdata.File{
		"/plain":          {Path: "/plain", Owner: owner},
		"/setuid":         {Path: "/setuid", Owner: owner, Permissions: "4750"},
		"/closed":         {Path: "/closed", Owner: owner, Permissions: "0000"},
		"/it's" + awkward: {Path: "/it's{{ ds.meta_data.note }}", Owner: owner, Permissions: "0440"},
	}
	var node userdata.Node
	for _, file := range files {
		node.Files = append(node.Files, file)
	}
	m := startCloudInit(t).write(g, encode(g, node))
	m.equip(g, nil)
	g.Expect(m.run(g, m.Script)).To(Succeed())
	for path, file := range files {
		var stat syscall.Stat_t
		g.Expect(syscall.Stat(m.root+path, &stat)).To(Succeed())
		g.Expect(fmt.Sprintf("%d:%d %04o", stat.Uid, stat.Gid, stat.Mode&0o7777)).To(Equal(owner+" "+cmp.Or(file.Permissions, "0644")), path)
	}
}

func TestLargeGzipTravelsPackedAndLandsUnpacked(t *testing.T) {
	g := NewWithT(t)
	manifest := strings.Repeat("kind: ConfigMap\n", 4000)
	userData := encode(g, userdata.Node{Files: []userdata.File{{Path: "/manifest", Content: gzipped(g, manifest), Encoding: "gzip"}}})
	g.Expect(len(userData)).To(BeNumerically("<", 10<<10))
	for _, m := range []machine{startCloudInit(t).write(g, userData), writeWithoutJinja(g, t.TempDir(), userData)} {
		m.equip(g, nil)
		for range 2 {
			for _, command := range m.Commands {
				g.Expect(m.run(g, command)).To(Succeed())
			}
			g.Expect(m.read(g, "/manifest")).To(Equal(manifest))
		}
	}
}
