package node_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

func mountTmpfs(t *testing.T, path string) {
	g := NewWithT(t)
	g.Expect(os.MkdirAll(path, 0o755)).To(Succeed())
	g.Expect(syscall.Mount("tmpfs", path, "tmpfs", 0, "size=32m,mode=755")).To(Succeed())
	t.Cleanup(func() { g.Expect(syscall.Unmount(path, syscall.MNT_DETACH)).To(Succeed()) })
}

// smallHost has one small disk, and another at each of the given paths.
func smallHost(t *testing.T, mounts ...string) *host {
	root := t.TempDir()
	for _, path := range append([]string{"", "/run"}, mounts...) {
		mountTmpfs(t, root+path)
	}
	h := newHostIn(t, root)
	h.write("/filler", "")
	return h
}

// fill takes all free space of the root disk.
func (h *host) fill() {
	var err error
	for err == nil {
		err = appendTo(h.root+"/filler", string(make([]byte, 1<<20)), 0)
	}
	h.Expect(err).To(MatchError(syscall.ENOSPC))
}

func TestFullDiskIsRefused(t *testing.T) {
	if !inOwnMountNamespace(t) {
		return
	}
	h := smallHost(t)
	plan := h.wholePlan("max-pods=50")
	h.fill()
	h.expectRefusal(plan, "free some space")

	h.write("/filler", "")
	h.Expect(h.stage(plan).State).To(Equal(nodeplan.Staged))
	before := h.files()
	h.fill()
	h.Expect(h.must(h.Start(t.Context(), plan.ID, 1)).State).To(Equal(nodeplan.Running))
	h.Expect(h.finish(plan.ID)).To(And(HaveField("State", nodeplan.Refused), HaveField("Message", ContainSubstring("free some space"))))
	h.write("/filler", "")
	h.Expect(h.files()).To(Equal(before))
	h.Expect(h.read("/run/commands")).To(BeEmpty())
}

func TestUpgradeThatWouldGetPodsEvictedIsRefused(t *testing.T) {
	if !inOwnMountNamespace(t) {
		return
	}
	const size = 400 << 20
	h := smallHost(t)
	plan := h.wholePlan("max-pods=50")
	h.Expect(syscall.Mount("", h.root, "", syscall.MS_REMOUNT, fmt.Sprint("size=", size))).To(Succeed())
	h.fill()
	filler, err := os.Stat(h.root + "/filler")
	h.Expect(err).NotTo(HaveOccurred())
	h.Expect(os.Truncate(h.root+"/filler", filler.Size()-size*6/100)).To(Succeed())
	h.expectRefusal(plan, "the kubelet evicts Pods")
	h.write("/filler", "")
	h.Expect(h.stage(plan).State).To(Equal(nodeplan.Staged))
}

func TestOnlyUnusedReleasesAreDeleted(t *testing.T) {
	h, data := newHost(t), dataDir+"/data/"
	sleep, err := os.ReadFile("/bin/sleep")
	h.Expect(err).NotTo(HaveOccurred())
	for _, release := range []string{"current", "previous", "shim", "unused"} {
		h.write(data+sum(release)+"/bin/sleep", string(sleep))
	}
	for _, link := range []string{"current", "previous"} {
		h.Expect(os.Symlink(h.root+data+sum(link), h.root+data+link)).To(Succeed())
	}
	shim := exec.CommandContext(t.Context(), h.root+data+sum("shim")+"/bin/sleep", "600")
	h.Expect(os.Chmod(shim.Path, 0o755)).To(Succeed())
	// A process that another test forks just now has the file open for a moment.
	h.Eventually(func() error { shim = exec.CommandContext(t.Context(), shim.Path, "600"); return shim.Start() }).Should(Succeed())
	t.Cleanup(func() { _ = shim.Wait() })

	h.Expect(h.apply(h.wholePlan("max-pods=50")).State).To(Equal(nodeplan.Succeeded))
	h.Expect(filepath.Glob(h.root + data + "*/bin")).To(ConsistOf(
		HaveSuffix("current/bin"), HaveSuffix("previous/bin"), ContainSubstring(sum("current")), ContainSubstring(sum("previous")), ContainSubstring(sum("shim"))))
}

// From one step on, something takes every byte that becomes free.
func TestDiskFillsAfterEveryStep(t *testing.T) {
	if !inOwnMountNamespace(t) {
		return
	}
	reference := smallHost(t)
	files := map[nodeplan.State]map[string]string{nodeplan.Undone: reference.files(), nodeplan.Refused: reference.files()}
	reference.Expect(reference.apply(reference.wholePlan("max-pods=50")).State).To(Equal(nodeplan.Succeeded))
	files[nodeplan.Succeeded] = reference.files()

	for argument, last := range map[string]nodeplan.State{"max-pods=50": nodeplan.Succeeded, "max-podz=50": nodeplan.Undone} {
		for from, switched := 1, 0; switched < 3 && !t.Failed(); from++ {
			t.Run(argument, func(t *testing.T) {
				h, steps := smallHost(t), 0
				prepared := false
				h.Log.SetOutput(stepWriter(func(line string) {
					if steps++; steps >= from {
						h.fill()
					}
					prepared = prepared || steps <= from && line == "plan whole: putting the new files in place\n"
				}))
				result := h.apply(h.wholePlan(argument))
				if prepared {
					switched++
					h.Expect(result.State).To(Equal(last), result.Message)
					h.Expect(result.Restarted).To(BeTrue())
				}
				h.write("/filler", "")
				h.Expect(h.files()).To(Equal(files[result.State]), result.Message)
				h.Expect(manager{h.root}.process()).To(And(HaveField("Running", true), HaveField("Config", h.read(configPath))))
				h.Expect(h.ownFiles()).NotTo(ContainElement("plan.json"))
			})
		}
	}
}

func TestReadOnlyTargetIsRefused(t *testing.T) {
	if !inOwnMountNamespace(t) {
		return
	}
	for _, directory := range []string{"/usr/local/bin", "/opt", "/etc/systemd/system", dataDir + "/server/db"} {
		h := smallHost(t, directory)
		h.Expect(syscall.Mount("", h.root+directory, "", syscall.MS_REMOUNT|syscall.MS_RDONLY, "")).To(Succeed())
		h.expectRefusal(h.wholePlan("max-pods=50"), directory, "read-only file system")
	}
	h := smallHost(t, dataDir+"/server/db/etcd")
	h.expectRefusal(h.wholePlan("max-pods=50"), "etcd is a link or a mount point")
}

func TestTargetsOnOtherDisks(t *testing.T) {
	if !inOwnMountNamespace(t) {
		return
	}
	h := smallHost(t, "/usr/local", "/etc", dataDir+"/server/db")
	before := h.files()
	h.Expect(h.apply(h.wholePlan("max-podz=50")).State).To(Equal(nodeplan.Undone))
	h.Expect(h.files()).To(Equal(before))
	h.expectWrites(oldVersion)

	plan := h.wholePlan("max-pods=50")
	plan.ID = "second"
	h.Expect(h.apply(plan).State).To(Equal(nodeplan.Succeeded))
	h.Expect(sum(h.read(ownDir + "/previous/second/0-k3s"))).To(Equal(sum(string(k3sBinary(oldVersion)))))
	h.Expect(h.files()).NotTo(HaveKey(ContainSubstring(".kthrees")))
}

func TestUndoThatCannotBeDone(t *testing.T) {
	if !inOwnMountNamespace(t) {
		return
	}
	h := smallHost(t, "/etc/rancher")
	h.at("undoing the update", func() {
		h.Expect(syscall.Mount("", h.root+"/etc/rancher", "", syscall.MS_REMOUNT|syscall.MS_RDONLY, "")).To(Succeed())
	})
	h.Expect(h.apply(h.wholePlan("max-podz=50"))).To(And(HaveField("State", nodeplan.Unhealthy), HaveField("Message", ContainSubstring("the undo failed too"))))
	h.Expect(manager{h.root}.process()).To(And(HaveField("Running", true), HaveField("Version", oldVersion)))
	h.Expect(h.read("/etc/rancher/k3s/.kthrees-whole-2-old")).To(Equal(oldConfig))
}
