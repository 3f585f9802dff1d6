package datastore_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/node/datastore"
)

func write(g *WithT, directory string, files map[string]string) {
	for name, content := range files {
		g.Expect(os.MkdirAll(filepath.Dir(filepath.Join(directory, name)), 0o700)).To(Succeed())
		g.Expect(os.WriteFile(filepath.Join(directory, name), []byte(content), 0o600)).To(Succeed())
	}
}

func read(g *WithT, directory string) map[string]string {
	files := map[string]string{}
	g.Expect(fs.WalkDir(os.DirFS(directory), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(name, ".") {
			content, _ := os.ReadFile(filepath.Join(directory, name))
			files[name] = string(content)
		}
		return err
	})).To(Succeed())
	return files
}

func TestSaveAgainFollowsTheLiveData(t *testing.T) {
	g, store := NewWithT(t), datastore.Copy{Live: t.TempDir(), ID: "a"}
	long := strings.Repeat("x", 300<<10)
	write(g, store.Live, map[string]string{"etcd/wal/0": "gone", "etcd/db": long + "old", "state.db": long, "snapshots/s": "s", "etcd-old-1/db": "o"})
	g.Expect(store.Size()).To(BeEquivalentTo(2*len(long) + 7 + dirSize(g, store.Live+"/etcd") + dirSize(g, store.Live+"/etcd/wal")))
	g.Expect(store.Save()).To(Succeed())

	later := map[string]string{"etcd/wal/1": "added", "etcd/db": long + "newer", "state.db": "x"}
	write(g, store.Live, later)
	g.Expect(os.Remove(store.Live + "/etcd/wal/0")).To(Succeed())
	g.Expect(store.Save()).To(Succeed())
	g.Expect(read(g, store.Saved())).To(Equal(later))
}

func dirSize(g *WithT, path string) int {
	info, err := os.Stat(path)
	g.Expect(err).NotTo(HaveOccurred())
	return int(info.Size())
}

func TestRestoreGoesOnAfterEveryRename(t *testing.T) {
	renames := [][2]string{
		{"etcd", ".kthrees-a/discarded/etcd"}, {"state.db", ".kthrees-a/discarded/state.db"}, {"state.db-wal", ".kthrees-a/discarded/state.db-wal"},
		{".kthrees-a/saved", ".kthrees-a/restoring"}, {".kthrees-a/restoring/etcd", "etcd"}, {".kthrees-a/restoring/state.db", "state.db"},
	}
	for done := range len(renames) + 1 {
		g, store := NewWithT(t), datastore.Copy{Live: t.TempDir(), ID: "a"}
		old, changed := map[string]string{"etcd/db": "old", "state.db": "old", "snapshots/s": "s"}, map[string]string{"etcd/db": "new", "state.db": "new", "state.db-wal": "new"}
		write(g, store.Live, old)
		g.Expect(store.Save()).To(Succeed())
		write(g, store.Live, changed)
		for _, rename := range renames[:done] {
			g.Expect(os.Rename(filepath.Join(store.Live, rename[0]), filepath.Join(store.Live, rename[1]))).To(Succeed())
		}
		g.Expect(store.Restore()).To(Succeed())
		g.Expect(read(g, store.Live)).To(Equal(old))
		g.Expect(read(g, store.Discarded())).To(Equal(changed))
	}
}
