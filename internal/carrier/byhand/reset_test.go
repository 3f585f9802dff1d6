package byhand

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/node"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// standIn answers as kthrees-node does, without a k3s to reset. Each plan runs once, and ends as the file "outcome" says.
const standIn = `#!/bin/sh
cd "$KTHREES_ROOT"
case $1 in
stage) cat >plan; id=$(sed 's/.*"id":"\([a-z0-9]*\)".*/\1/' plan); cat "result-$id" 2>/dev/null || echo '{"state":"Staged"}' ;;
start) echo "$2 $3" >>started; cp outcome "result-$2"; echo '{"state":"Running","message":"stopping k3s"}' ;;
status) cat "result-$2" ;;
esac
`

const defaultData = "/var/lib/rancher/k3s"

// host is a directory that stands for a server's root.
type host struct {
	*WithT
	root  string
	shell string
	reset Reset
}

func onHosts(t *testing.T, test func(h *host)) {
	for _, shell := range []string{"sh", "bash"} {
		t.Run(shell, func(t *testing.T) {
			h := &host{WithT: NewWithT(t), root: t.TempDir(), shell: shell, reset: Reset{
				Cluster: "site", Machine: "site-x7k2p", RequestID: "2030-a.b", NodeName: "edge-1", MachineID: "abc", SystemUUID: "DEF", Timeout: time.Minute, Program: []byte(standIn),
			}}
			h.write("/bin/id", "#!/bin/sh\necho 0\n")
			h.write("/etc/machine-id", "abc\n")
			h.write("/sys/class/dmi/id/product_uuid", "def\n")
			h.write(defaultData+"/server/db/etcd/name", "edge-1-0a1b2c3d")
			h.endsAs(nodeplan.Result{State: nodeplan.Succeeded})
			test(h)
		})
	}
}

func (h *host) write(name, content string) {
	h.Expect(os.MkdirAll(filepath.Dir(h.root+name), 0o700)).To(Succeed())
	h.Expect(os.WriteFile(h.root+name, []byte(content), 0o700)).To(Succeed())
}

func (h *host) read(name string) string {
	content, _ := os.ReadFile(h.root + name)
	return string(content)
}

func (h *host) endsAs(result nodeplan.Result) {
	encoded, err := json.Marshal(result)
	h.Expect(err).NotTo(HaveOccurred())
	h.write("/outcome", string(encoded)+"\n")
}

func (h *host) script() string {
	script, err := h.reset.Script()
	h.Expect(err).NotTo(HaveOccurred())
	return string(script)
}

func (h *host) runScript(script string, args ...string) (output string, succeeded bool) {
	h.write("/recover.sh", script)
	command := exec.Command(h.shell, append([]string{h.root + "/recover.sh"}, args...)...)
	command.Dir, command.Env = h.root, []string{"KTHREES_ROOT=" + h.root, "PATH=" + h.root + "/bin:" + os.Getenv("PATH")}
	printed, err := command.CombinedOutput()
	return string(printed), err == nil
}

func (h *host) expect(success bool, says string, args ...string) {
	output, succeeded := h.runScript(h.script(), args...)
	h.ExpectWithOffset(1, output).To(ContainSubstring(says))
	h.ExpectWithOffset(1, succeeded).To(Equal(success), output)
}

func (h *host) starts() []string {
	return strings.FieldsFunc(h.read("/started"), func(r rune) bool { return r == '\n' })
}

func TestTheFileResetsEtcdOnce(t *testing.T) {
	onHosts(t, func(h *host) {
		h.write(nodeplan.ProgramPath(defaultData), "an older program")
		output, succeeded := h.runScript(h.script())
		h.Expect(output).To(MatchRegexp(`^Resetting etcd .*\n  stopping k3s\nDone\. .*\n$`))
		h.Expect(succeeded).To(BeTrue())
		h.Expect(h.read(nodeplan.ProgramPath(defaultData))).To(Equal(standIn))
		var plan nodeplan.Plan
		h.Expect(json.Unmarshal([]byte(h.read("/plan")), &plan)).To(Succeed())
		h.Expect(plan.ID).To(Satisfy(node.IsID))
		h.Expect(plan).To(Equal(nodeplan.Plan{
			Format: nodeplan.Format, ID: plan.ID, Server: true, NodeName: "edge-1", Datastore: &nodeplan.Datastore{Reset: &nodeplan.Reset{}}, TimeoutSeconds: 60,
		}))

		h.Expect(os.Remove(h.root + "/result-" + plan.ID)).To(Succeed())
		h.expect(true, "Done already", "--retry")
		h.Expect(h.starts()).To(ConsistOf(plan.ID + " 1"))

		h.reset.RequestID = "later"
		h.expect(true, "Done.")
		h.Expect(h.starts()).To(HaveLen(2))
	})
}

func TestAFailedResetIsTriedAgainOnlyWhenAsked(t *testing.T) {
	onHosts(t, func(h *host) {
		const cause = `k3s said "a <b> & c\d"`
		h.endsAs(nodeplan.Result{State: nodeplan.Unhealthy, Message: cause, Restarted: true})
		h.expect(false, "not healthy: "+cause+". ")
		h.expect(false, "--retry")
		h.Expect(h.starts()).To(HaveLen(1))

		h.endsAs(nodeplan.Result{State: nodeplan.Undone, Message: "no room"})
		h.expect(false, "as it was: no room", "--retry")
		h.expect(false, "as it was: no room")
		h.endsAs(nodeplan.Result{State: nodeplan.Succeeded})
		h.expect(true, "Done.", "--retry")
		h.Expect(h.starts()).To(HaveExactElements(Not(ContainSubstring("try")), HaveSuffix("try2 1"), HaveSuffix("try3 1")))
	})
}

func TestAnotherHostIsRefusedUnlessThePersonInsists(t *testing.T) {
	for file, content := range map[string]string{defaultData + "/server/db/etcd/name": "edge-1-b-0a1b2c3d", "/etc/machine-id": "other", "/sys/class/dmi/id/product_uuid": "other"} {
		onHosts(t, func(h *host) {
			h.write(file, content)
			h.expect(false, content)
			h.Expect(h.root + nodeplan.Directory(defaultData)).NotTo(BeAnExistingFile())
			h.expect(true, "Done.", "--this-host")
		})
	}
}

func TestTheDataDirectoryIsFound(t *testing.T) {
	for file, content := range map[string]string{
		"/etc/rancher/k3s/config.yaml":            "\"data-dir\": \"/data/\" # the second disk",
		"/etc/rancher/k3s/config.yaml.d/disk.yml": "data-dir: /data\n",
		"/etc/systemd/system/k3s.service":         "ExecStart=/usr/local/bin/k3s \\\n    server \\\n\t'--data-dir' \\\n\t'/data' \\\n",
		"/etc/systemd/system/k3s.service.env":     "K3S_DATA_DIR='/data'\n",
		"/etc/rancher/k3s/k3s.env":                "export K3S_DATA_DIR=/data\n",
	} {
		onHosts(t, func(h *host) {
			h.write(file, content)
			h.expect(false, "no data of etcd in "+h.root+"/data.")
			h.write("/data/server/db/etcd/name", "edge-1-0a1b2c3d")
			h.expect(true, "Done.")
			h.Expect(h.read(nodeplan.ProgramPath("/data"))).To(Equal(standIn))
			h.expect(true, "Done.", "--data-dir="+defaultData)
		})
	}
}

func TestNothingStartsFromAFileThatCannotWork(t *testing.T) {
	onHosts(t, func(h *host) {
		script := h.script()
		for _, damaged := range []string{script[:len(script)-60], strings.Replace(script, "\nH4sI", "\nAAAA", 1)} {
			output, succeeded := h.runScript(damaged)
			h.Expect(succeeded).To(BeFalse(), output)
		}
		h.expect(false, "Usage:", "--force")
		h.reset.Program = []byte("#!/bin/sh\nexit 126\n")
		h.expect(false, "does not run on this host")
		h.Expect(os.ReadDir(h.root + nodeplan.Directory(defaultData))).To(BeEmpty())

		h.reset.MachineID = "'; touch taken; '$(touch taken)"
		h.expect(false, "not "+h.reset.MachineID)
		h.Expect(h.root + "/taken").NotTo(BeAnExistingFile())
		h.write("/bin/id", "#!/bin/sh\necho 1000\n")
		h.expect(false, "as root")
		h.Expect(h.starts()).To(BeEmpty())
	})
}

func TestTheManagerPrintsOnlyItsPrograms(t *testing.T) {
	g, directory := NewWithT(t), t.TempDir()
	g.Expect(os.WriteFile(directory+"/arm", []byte("program"), 0o600)).To(Succeed())
	g.Expect(os.WriteFile(directory+"/other", nil, 0o600)).To(Succeed())
	var out bytes.Buffer
	g.Expect(PrintProgram(&out, directory, "other")).NotTo(Succeed())
	g.Expect(PrintProgram(&out, directory, "amd64")).To(MatchError(os.ErrNotExist))
	g.Expect(PrintProgram(&out, directory, "arm")).To(Succeed())
	unpacked, err := gzip.NewReader(&out)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(io.ReadAll(unpacked)).To(BeEquivalentTo("program"))
}

func TestAProgramsArchitectureIsRead(t *testing.T) {
	g := NewWithT(t)
	self, err := os.ReadFile("/proc/self/exe")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(Architecture(self)).To(Equal(runtime.GOARCH))
	g.Expect(Architecture([]byte(standIn))).To(BeEmpty())
}
