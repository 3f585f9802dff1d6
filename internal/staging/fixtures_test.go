package staging

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	. "github.com/onsi/gomega"
	"go.etcd.io/bbolt"
	"go.etcd.io/etcd/etcdutl/v3/snapshot"
	"go.etcd.io/etcd/server/v3/lease"
	"go.etcd.io/etcd/server/v3/storage/backend"
	"go.etcd.io/etcd/server/v3/storage/mvcc"
	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
	"github.com/kthrees/cluster-api-k3s/pkg/snapshots"
)

func TestMain(m *testing.M) {
	RunChildIfAsked()
	os.Exit(m.Run())
}

var v135 = k3sversion.Version{Major: 1, Minor: 35}

func request(snapshot string) Request {
	return Request{ID: "id", Snapshot: snapshot, ServerPassword: "ours", Version: v135}
}

// etcd is etcd's own storage, which writes the snapshots of these tests and reads their copies.
type etcd struct {
	mvcc.KV
	t       *testing.T
	backend backend.Backend
}

func openEtcd(t *testing.T, file string) etcd {
	e := etcd{t: t, backend: backend.NewDefaultBackend(zap.NewNop(), file)}
	e.KV = mvcc.NewStore(zap.NewNop(), e.backend, &lease.FakeLessor{}, mvcc.StoreConfig{})
	t.Cleanup(func() { _, _ = e.Close(), e.backend.Close() })
	return e
}

func bootstrapKey(password string) string {
	return "/bootstrap/" + fmt.Sprintf("%x", sha256.Sum256([]byte(password)))[:12]
}

// newCluster has a server, a worker, and enough other keys for a tree of pages.
func newCluster(t *testing.T, password, version string) etcd {
	e := openEtcd(t, filepath.Join(t.TempDir(), "db"))
	e.put(bootstrapKey(password), "sealed")
	e.addNode(metav1.ObjectMeta{Name: "server", Labels: map[string]string{"node-role.kubernetes.io/control-plane": "true"}}, version)
	e.addNode(metav1.ObjectMeta{Name: "worker"}, version)
	for i := range 100 {
		e.put(fmt.Sprint("/filler/", i), strings.Repeat("x", 300))
	}
	return e
}

func (e etcd) put(key, value string) { e.Put([]byte(key), []byte(value), lease.NoLease) }

func (e etcd) addNode(meta metav1.ObjectMeta, version string) {
	node := &corev1.Node{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}, ObjectMeta: meta}
	node.Status.NodeInfo.KubeletVersion = version
	stored, err := runtime.Encode(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), node)
	NewWithT(e.t).Expect(err).NotTo(HaveOccurred())
	e.put("/registry/minions/"+meta.Name, string(stored))
	e.put("/registry/secrets/kube-system/"+meta.Name+".node-password.k3s", "hash")
}

func (e etcd) keys(prefix string) (keys []string) {
	result, err := e.Range(e.t.Context(), []byte(prefix), []byte(prefix+"\xff"), mvcc.RangeOptions{})
	NewWithT(e.t).Expect(err).NotTo(HaveOccurred())
	for _, entry := range result.KVs {
		keys = append(keys, string(entry.Key))
	}
	return keys
}

// database gives a snapshot without its checksum.
func (e etcd) database() []byte {
	var content bytes.Buffer
	snapshot := e.backend.Snapshot()
	defer snapshot.Close()
	NewWithT(e.t).Expect(snapshot.WriteTo(&content)).Error().NotTo(HaveOccurred())
	return content.Bytes()
}

func sealed(database []byte) []byte {
	sum := sha256.Sum256(database)
	return append(bytes.Clone(database), sum[:]...)
}

func zipped(t *testing.T, files ...[]byte) []byte {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for i, file := range files {
		writer, err := archive.Create(fmt.Sprint(i))
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		NewWithT(t).Expect(writer.Write(file)).To(Equal(len(file)))
	}
	NewWithT(t).Expect(archive.Close()).To(Succeed())
	return content.Bytes()
}

func tempFile(t *testing.T, content []byte) string {
	name := filepath.Join(t.TempDir(), "file")
	NewWithT(t).Expect(os.WriteFile(name, content, 0o600)).To(Succeed())
	return name
}

// edited gives a database after a transaction of bbolt.
func edited(t *testing.T, database []byte, edit func(*bbolt.Tx) error) []byte {
	g, name := NewWithT(t), tempFile(t, database)
	db, err := bbolt.Open(name, 0o600, &bbolt.Options{NoFreelistSync: true})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(db.Update(edit)).To(Succeed())
	g.Expect(db.Close()).To(Succeed())
	content, err := os.ReadFile(name)
	g.Expect(err).NotTo(HaveOccurred())
	return content
}

// restore does what k3s does with a snapshot.
func restore(t *testing.T, content []byte) etcd { return openEtcd(t, restoreFile(t, content)) }

func restoreFile(t *testing.T, content []byte) string {
	directory := t.TempDir()
	NewWithT(t).Expect(snapshot.NewV3(zap.NewNop()).Restore(snapshot.RestoreConfig{
		SnapshotPath: tempFile(t, content), OutputDataDir: directory,
		Name: "new", PeerURLs: []string{"https://127.0.0.1:2380"}, InitialCluster: "new=https://127.0.0.1:2380",
	})).To(Succeed())
	return filepath.Join(directory, "member", "snap", "db")
}

// s3 stands in for a bucket. It checks no signature.
type s3 struct {
	t       *testing.T
	backend *s3mem.Backend
	place   *snapshots.Place
}

// startS3 lets intercept answer a request first, and say that it did.
func startS3(t *testing.T, intercept func(http.ResponseWriter, *http.Request) bool) s3 {
	s := s3{t: t, backend: s3mem.New()}
	NewWithT(t).Expect(s.backend.CreateBucket("backups")).To(Succeed())
	handler := gofakes3.New(s.backend).Server()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if intercept == nil || !intercept(w, r) {
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.place = &snapshots.Place{
		Endpoint: server.Listener.Addr().String(), PlainHTTP: true, Region: "us-east-1", Bucket: "backups", Folder: "site", AccessKey: "access", SecretKey: "hunter2", Timeout: "5m",
	}
	return s
}

func (s s3) put(name string, content []byte) {
	NewWithT(s.t).Expect(s.backend.PutObject("backups", "site/"+name, map[string]string{"Last-Modified": modified}, bytes.NewReader(content), int64(len(content)), nil)).Error().NotTo(HaveOccurred())
}

const modified = "Mon, 02 Mar 2026 00:00:00 GMT"

// staged gives the copy, or nil.
func (s s3) staged() []byte {
	object, err := s.backend.GetObject("backups", "site/.metadata/kthrees-restore-id", nil)
	if err != nil {
		return nil
	}
	content, err := io.ReadAll(object.Contents)
	NewWithT(s.t).Expect(err).NotTo(HaveOccurred())
	return content
}

// useScratch gives the test a temporary directory of its own, which must be empty at the end.
func useScratch(t *testing.T) {
	directory := t.TempDir()
	t.Setenv("TMPDIR", directory)
	t.Cleanup(func() { NewWithT(t).Expect(os.ReadDir(directory)).To(BeEmpty()) })
}
