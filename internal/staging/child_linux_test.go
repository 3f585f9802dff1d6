package staging

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"go.etcd.io/bbolt"

	"github.com/kthrees/cluster-api-k3s/internal/staging/child"
)

// A page of bbolt starts with its ID (8 bytes), flags (2), count (2) and overflow (4). Its elements of 16 bytes follow.
// That of a branch ends with a page's ID, and that of a leaf with the size of a value.
const flagsAt, overflowAt, childAt, valueSizeAt = 8, 12, 24, 28

// corrupted gives a snapshot whose checksum fits. The change gets the root of the tree of revisions, and its first leaf.
func corrupted(t *testing.T, change func(root, leaf []byte)) []byte {
	database := newCluster(t, "ours", "v1.35.1+k3s1").database()
	var id uint64
	edited(t, database, func(tx *bbolt.Tx) error {
		id = uint64(tx.Bucket([]byte("key")).Root())
		return nil
	})
	page := func(id uint64) []byte { return database[int(id)*os.Getpagesize():][:os.Getpagesize()] }
	change(page(id), page(binary.NativeEndian.Uint64(page(id)[childAt:])))
	return sealed(database)
}

func TestACorruptDatabaseWithAGoodChecksumEndsOnlyTheChild(t *testing.T) {
	useScratch(t)
	s3 := startS3(t, nil)
	for name, change := range map[string]func(root, leaf []byte){
		"zeroed-page":       func(_, leaf []byte) { clear(leaf) },
		"unknown-flags":     func(_, leaf []byte) { leaf[flagsAt] = 0x40 },
		"page-used-twice":   func(root, _ []byte) { copy(root[childAt+16:], root[childAt:childAt+8]) },
		"page-beyond-file":  func(root, _ []byte) { binary.NativeEndian.PutUint64(root[childAt:], 1<<30) },
		"value-beyond-file": func(_, leaf []byte) { binary.NativeEndian.PutUint32(leaf[valueSizeAt:], 1<<30) },
		"cycle":             func(root, _ []byte) { copy(root[childAt:], root[:8]) },
	} {
		s3.put(name, corrupted(t, change))
		NewWithT(t).Expect(Stage(t.Context(), s3.place, request(name))).Error().To(And(Satisfy(isUnfit), MatchError(ContainSubstring("crashes the check"))), name)
	}
	NewWithT(t).Expect(s3.staged()).To(BeNil())
}

func TestCorruptionIsFoundInBucketsThatARestoreDoesNotRead(t *testing.T) {
	g, s3 := NewWithT(t), startS3(t, nil)
	database := edited(t, newCluster(t, "ours", "v1.35.1+k3s1").database(), func(tx *bbolt.Tx) error {
		leases, err := tx.CreateBucket([]byte("lease"))
		g.Expect(err).NotTo(HaveOccurred())
		return leases.Put([]byte("the only lease"), []byte("ttl"))
	})
	// The size of the value comes just before the only key.
	binary.NativeEndian.PutUint32(database[bytes.Index(database, []byte("the only lease"))-4:], 1<<30)
	s3.put("a", sealed(database))
	g.Expect(Stage(t.Context(), s3.place, request("a"))).Error().To(And(Satisfy(isUnfit), MatchError(ContainSubstring("is damaged"))))
}

func TestARunawayChildIsEnded(t *testing.T) {
	g, database := NewWithT(t), newCluster(t, "ours", "v1.35.1+k3s1").database()
	var root, end int
	// The new bucket uses up the free pages, so the database's root becomes its last page.
	database = edited(t, database, func(tx *bbolt.Tx) error {
		filler, err := tx.CreateBucket([]byte("filler"))
		for i := range 100 {
			g.Expect(filler.Put([]byte{byte(i)}, make([]byte, 1000))).To(Succeed())
		}
		return err
	})
	edited(t, database, func(tx *bbolt.Tx) error {
		root, end = int(tx.Cursor().Bucket().Root())*os.Getpagesize(), int(tx.Size())
		return nil
	})
	g.Expect(root).To(Equal(end - os.Getpagesize()))
	// bbolt takes note of each of the four billion pages that are now said to follow it.
	binary.NativeEndian.PutUint32(database[root+overflowAt:], 1<<32-1)
	run := func(memory uint64, cpu, timeout time.Duration) error {
		_, err := child.Run(t.Context(), child.Task{File: tempFile(t, sealed(database)), Memory: memory, CPU: cpu}, timeout)
		return err
	}

	g.Expect(run(8<<30, time.Hour, time.Second)).To(And(Not(Satisfy(isUnfit)), MatchError(ContainSubstring("took more than 1s"))))
	g.Expect(run(8<<30, time.Second, time.Minute)).To(Satisfy(isUnfit))
	g.Expect(run(256<<20, time.Hour, time.Minute)).To(Satisfy(isUnfit))
}

func TestAFileThatCannotBeReadGetsNoVerdict(t *testing.T) {
	_, err := child.Run(t.Context(), child.Task{File: filepath.Join(t.TempDir(), "absent"), Memory: 512 << 20, CPU: time.Minute}, time.Minute)
	NewWithT(t).Expect(err).To(And(Not(Satisfy(isUnfit)), MatchError(ContainSubstring("no such file"))))
}
