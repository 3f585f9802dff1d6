package e2e

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// bucket is an S3 server behind a proxy that can refuse or delay uploads.
type bucket struct {
	*s3Server
	endpoint string

	mutex    sync.Mutex
	readOnly bool
	// delay holds up each upload of a snapshot that precedes an upgrade.
	delay time.Duration
	// refused and delayed are the times at which such uploads began.
	refused, delayed []time.Time
}

func startBucket(ctx context.Context) *bucket {
	GinkgoHelper()
	b := &bucket{s3Server: startS3Server(ctx)}
	gateway := mustRun(ctx, "docker", "inspect", "--format", "{{.NetworkSettings.Networks.kind.Gateway}}", lab.managementNode)
	listener, err := net.Listen("tcp", net.JoinHostPort(gateway, "0"))
	Expect(err).NotTo(HaveOccurred())
	b.endpoint = listener.Addr().String()

	// The Host header stays, since it is signed.
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: b.address})
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if (r.Method != http.MethodPut && r.Method != http.MethodPost) || b.admitUpload(w, r) {
			proxy.ServeHTTP(w, r)
		}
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
		"etcd-s3-access-key": b.accessKey, "etcd-s3-secret-key": secretKey,
	}
}

func (b *bucket) keys() (keys []string) {
	GinkgoHelper()
	for object := range b.client.ListObjects(context.Background(), bucketName, minio.ListObjectsOptions{Recursive: true}) {
		Expect(object.Err).NotTo(HaveOccurred())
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
	b.put(strings.TrimSuffix(c.folder(), "/")+"0/etcd-snapshot-sibling-1700000000", []byte("another cluster's snapshot"), nil)
}

func (b *bucket) put(key string, content []byte, metadata map[string]string) {
	GinkgoHelper()
	options := minio.PutObjectOptions{UserMetadata: metadata}
	Expect(b.client.PutObject(context.Background(), bucketName, key, bytes.NewReader(content), int64(len(content)), options)).Error().NotTo(HaveOccurred())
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
	object, err := b.client.GetObject(context.Background(), bucketName, from, minio.GetObjectOptions{})
	Expect(err).NotTo(HaveOccurred())
	info, err := object.Stat()
	Expect(err).NotTo(HaveOccurred())
	content, err := io.ReadAll(object)
	Expect(err).NotTo(HaveOccurred())
	change(content)
	b.put(to, content, info.UserMetadata)
}
