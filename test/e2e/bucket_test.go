package e2e

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

const bucketName = "snapshots"

// bucket is an S3 server on the lab's network. It checks the access key, and no signature.
type bucket struct {
	backend   *s3mem.Backend
	endpoint  string
	accessKey atomic.Value

	mutex    sync.Mutex
	readOnly bool
	// delay holds up each upload of a snapshot that precedes an upgrade.
	delay time.Duration
	// refused and delayed are the times at which such uploads began.
	refused, delayed []time.Time
}

func startBucket(ctx context.Context) *bucket {
	GinkgoHelper()
	b := &bucket{backend: s3mem.New()}
	b.accessKey.Store("first-key")
	Expect(b.backend.CreateBucket(bucketName)).To(Succeed())
	gateway := mustRun(ctx, "docker", "inspect", "--format", "{{.NetworkSettings.Networks.kind.Gateway}}", lab.managementNode)
	listener, err := net.Listen("tcp", net.JoinHostPort(gateway, "0"))
	Expect(err).NotTo(HaveOccurred())
	b.endpoint = listener.Addr().String()

	s3 := gofakes3.New(b.backend).Server()
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.Header.Get("Authorization")+r.URL.Query().Get("X-Amz-Credential"), b.accessKey.Load().(string)+"/") {
			http.Error(w, "<Error><Code>InvalidAccessKeyId</Code><Message>Access Denied.</Message></Error>", http.StatusForbidden)
			return
		}
		if (r.Method == http.MethodPut || r.Method == http.MethodPost) && !b.admitUpload(w, r) {
			return
		}
		// gofakes3 would take an empty delimiter for one.
		if query := r.URL.Query(); query.Get("delimiter") == "" {
			query.Del("delimiter")
			r.URL.RawQuery = query.Encode()
		}
		s3.ServeHTTP(w, r)
	})}
	go func() { _ = server.Serve(listener) }()
	DeferCleanup(server.Close)
	return b
}

func (b *bucket) admitUpload(w http.ResponseWriter, r *http.Request) bool {
	b.mutex.Lock()
	readOnly, delay := b.readOnly, time.Duration(0)
	if readOnly {
		b.refused = append(b.refused, time.Now())
	} else if b.delay > 0 && strings.Contains(r.URL.Path, "/pre-upgrade") && !strings.Contains(r.URL.Path, "/.metadata/") {
		b.delayed, delay = append(b.delayed, time.Now()), b.delay
	}
	b.mutex.Unlock()

	// The server notices that a client has given up only once the body is read.
	body, err := io.ReadAll(r.Body)
	if err != nil || readOnly {
		http.Error(w, "<Error><Code>AccessDenied</Code><Message>Access Denied.</Message></Error>", http.StatusForbidden)
		return false
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	select {
	case <-time.After(delay):
		return true
	case <-r.Context().Done():
		return false
	}
}

// refuseUploads leaves listing and reading as they are.
func (b *bucket) refuseUploads() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.readOnly = true
}

// acceptUploadsSlowly ends refuseUploads, and delays the snapshots that precede an upgrade.
func (b *bucket) acceptUploadsSlowly(delay time.Duration) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.readOnly, b.delay = false, delay
}

// refusedAttempts gives the time of each attempt to upload. Requests within 20 seconds of each other are one attempt.
func (b *bucket) refusedAttempts() []time.Time {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return slices.CompactFunc(slices.Clone(b.refused), func(x, y time.Time) bool { return x.Sub(y).Abs() < 20*time.Second })
}

func (b *bucket) delayedUploads() int {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return len(b.delayed)
}

func (b *bucket) secretData() map[string]string {
	return map[string]string{
		"etcd-s3-endpoint": b.endpoint, "etcd-s3-insecure": "true", "etcd-s3-bucket": bucketName,
		"etcd-s3-access-key": b.accessKey.Load().(string), "etcd-s3-secret-key": "bucket-secret",
	}
}

func (b *bucket) keys() (keys []string) {
	GinkgoHelper()
	list, err := b.backend.ListBucket(bucketName, nil, gofakes3.ListBucketPage{})
	Expect(err).NotTo(HaveOccurred())
	for _, object := range list.Contents {
		keys = append(keys, object.Key)
	}
	return keys
}

func (b *bucket) keysIn(folder string) []string {
	GinkgoHelper()
	return slices.DeleteFunc(b.keys(), func(key string) bool { return !strings.HasPrefix(key, folder) })
}

// addSibling stores a snapshot of another cluster, in a folder whose name starts with this cluster's.
func (b *bucket) addSibling(c *cluster) {
	GinkgoHelper()
	const content = "another cluster's snapshot"
	key := strings.TrimSuffix(c.folder(), "/") + "0/etcd-snapshot-sibling-1700000000"
	metadata := map[string]string{"Last-Modified": time.Now().UTC().Format(http.TimeFormat)}
	Expect(b.backend.PutObject(bucketName, key, metadata, strings.NewReader(content), int64(len(content)), nil)).Error().NotTo(HaveOccurred())
}

// copyDamaged stores a copy with one bit flipped.
func (b *bucket) copyDamaged(from, to string) {
	GinkgoHelper()
	b.copyChanged(from, to, func(content []byte) { content[len(content)/2] ^= 1 })
}

// copyCorrupt stores the snapshot that etcd would take of a corrupt database: the checksum fits,
// but each branch page of bbolt leads to its first child twice.
func (b *bucket) copyCorrupt(from, to string) {
	GinkgoHelper()
	// A page starts with its ID, its kind and its count of elements. A branch's elements follow, each ending in a child's ID.
	const kind, count, firstChild, secondChild, branch = 8, 10, 24, 40, 1
	b.copyChanged(from, to, func(content []byte) {
		database, changed := content[:len(content)-sha256.Size], 0
		for id, page := range slices.Collect(slices.Chunk(database, os.Getpagesize())) {
			if binary.NativeEndian.Uint64(page) == uint64(id) && binary.NativeEndian.Uint16(page[kind:]) == branch && binary.NativeEndian.Uint16(page[count:]) > 1 {
				copy(page[secondChild:], page[firstChild:firstChild+8])
				changed++
			}
		}
		Expect(changed).To(BeNumerically(">", 0), "the snapshot has no branch page")
		sum := sha256.Sum256(database)
		copy(content[len(database):], sum[:])
	})
}

func (b *bucket) copyChanged(from, to string, change func(content []byte)) {
	GinkgoHelper()
	object, err := b.backend.GetObject(bucketName, from, nil)
	Expect(err).NotTo(HaveOccurred())
	content, err := io.ReadAll(object.Contents)
	Expect(err).NotTo(HaveOccurred())
	change(content)
	Expect(b.backend.PutObject(bucketName, to, object.Metadata, bytes.NewReader(content), int64(len(content)), nil)).Error().NotTo(HaveOccurred())
}
