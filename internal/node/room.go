package node

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
)

const (
	// spaceMargin is left free on each filesystem that a plan writes to.
	spaceMargin = 4 << 20
	// A released k3s unpacks programs of about three times its size into the data directory.
	unpackFactor = 4
	unpackLimit  = 300 << 20
	// k3s's kubelet evicts Pods and deletes images below 5% of free space. One more is left for what else is written meanwhile.
	evictionPercent, safePercent = 5, 6
)

// mount identifies a mounted filesystem. A hard link cannot cross from one mount to another, even on one device.
type mount struct{ device, id uint64 }

// mountOf gives the mount that holds a path, which need not exist, and the nearest path that does.
func mountOf(path string) (mount, string) {
	for !durable.Exists(path) {
		path = filepath.Dir(path)
	}
	var extended unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_MNT_ID, &extended) == nil {
		return mount{unix.Mkdev(extended.Dev_major, extended.Dev_minor), extended.Mnt_id}, path
	}
	var stat unix.Stat_t
	_ = unix.Stat(path, &stat) // A path that cannot be examined fails the check for writing.
	return mount{device: stat.Dev}, path
}

func sameMount(a, b string) bool {
	first, _ := mountOf(a)
	second, _ := mountOf(b)
	return first == second
}

// demand is the space that a plan needs in one directory.
type demand struct {
	purpose, directory string
	size               int64
}

// checkRoom refuses work that the host's filesystems cannot take.
func (n Node) checkRoom(w work) error {
	demands := []demand{
		{"the journal", n.own(), reserveSize - sizeOf(n.own(reserveFile))},
		{"the service kthrees-node", n.Services.UpdaterDirectory(), 0},
	}
	for _, c := range w.changes {
		if err := checkReplaceable(c); err != nil {
			return err
		}
		demands = append(demands, n.demandsOf(c)...)
	}
	if w.newBinary {
		demands = append(demands, demand{"the programs that k3s unpacks", filepath.Join(n.DataDir, "data"), min(unpackFactor*w.changes[0].artifact.Size, unpackLimit)})
	}
	if w.saveDatastore {
		store := n.datastore("")
		etcd := filepath.Join(store.Live, "etcd")
		if link, _ := os.Readlink(etcd); link != "" || !sameMount(etcd, store.Live) {
			return refuse("%s is a link or a mount point, so an undo could not put the datastore back; link or mount %s instead", etcd, store.Live)
		}
		demands = append(demands, demand{"the copy of the datastore", store.Live, store.Size()})
		if !sameMount(store.Live, n.own()) {
			demands = append(demands, demand{"the previous version", n.own(), store.Size()})
		}
	}
	var kubeletDevice uint64
	if w.newBinary {
		m, _ := mountOf(n.DataDir)
		kubeletDevice = m.device
	}
	return checkDemands(demands, kubeletDevice)
}

func (n Node) demandsOf(c change) []demand {
	directory := filepath.Dir(c.target)
	demands := []demand{{c.field, directory, int64(len(c.content))}}
	if a := c.artifact; a != nil && a.Size > 0 {
		demands = append(demands, demand{c.field, n.own(), max(0, a.Size-sizeOf(n.incoming(*a))-sizeOf(n.verified(*a)))})
	}
	if !sameMount(directory, n.own()) {
		demands = append(demands, demand{"the previous version", n.own(), sizeOf(c.target)})
		if c.artifact != nil {
			demands[0].size = c.artifact.Size
		}
	}
	return demands
}

func checkReplaceable(c change) error {
	if isMountPoint(c.target) {
		return refuse("%s cannot be changed, since %s is a mount point; unmount it", c.field, c.target)
	}
	if err := unix.Access(c.target, unix.W_OK); errors.Is(err, unix.EPERM) {
		return refuse("%s cannot be changed, since %s is immutable; run chattr -i on it", c.field, c.target)
	}
	return nil
}

// isMountPoint does not go by the device, which on overlayfs differs between a file and its directory.
func isMountPoint(path string) bool {
	file, _ := mountOf(path)
	directory, _ := mountOf(filepath.Dir(path))
	return file.id != directory.id
}

// checkDemands also keeps kubeletDevice from crossing the threshold of eviction. One that is past it already may need the update.
func checkDemands(demands []demand, kubeletDevice uint64) error {
	totals := map[uint64]int64{}
	for _, d := range demands {
		m, existing := mountOf(d.directory)
		if err := unix.Access(existing, unix.W_OK); err != nil {
			return refuse("%s cannot be written to %s (%w); make that directory writable", d.purpose, existing, err)
		}
		totals[m.device] += d.size
	}
	for _, d := range demands {
		m, existing := mountOf(d.directory)
		var stat unix.Statfs_t
		if err := unix.Statfs(existing, &stat); err != nil {
			return fmt.Errorf("statfs %s: %w", existing, err)
		}
		// A filesystem with no fixed size, such as ramfs, reports no blocks.
		free, needed := stat.Bavail*uint64(stat.Bsize), totals[m.device]+spaceMargin
		if stat.Blocks > 0 && free < uint64(needed) {
			return refuse("the update needs %s on the filesystem of %s, which has %s free; free some space there", mebibytes(needed), existing, mebibytes(int64(free)))
		}
		percent := stat.Blocks * uint64(stat.Bsize) / 100
		if m.device == kubeletDevice && stat.Blocks > 0 && free > evictionPercent*percent && free < uint64(totals[m.device])+safePercent*percent {
			return refuse("the update needs %s on the filesystem of %s, which would then be so full that the kubelet evicts Pods; free %s there",
				mebibytes(totals[m.device]), existing, mebibytes(totals[m.device]+int64(safePercent*percent)-int64(free)))
		}
	}
	return nil
}

func mebibytes(size int64) string { return fmt.Sprintf("%.1f MiB", float64(size)/(1<<20)) }
