package snapshots_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"github.com/kthrees/cluster-api-k3s/pkg/snapshots"
)

// site stands in for servers of k3s before v1.32.8, where one retention covers the disk and the bucket.
type site struct {
	bucket *s3mem.Backend
	place  *snapshots.Place
	// upload runs between the local copy and the upload, and says whether that succeeds.
	upload func(*http.Request) bool

	mutex   sync.Mutex
	clock   int
	disks   [][]string
	stored  []string
	folders []string
}

func newSite(t *testing.T) *site {
	s := &site{bucket: s3mem.New(), upload: func(*http.Request) bool { return true }}
	NewWithT(t).Expect(s.bucket.CreateBucket("backups")).To(Succeed())
	s3 := httptest.NewServer(gofakes3.New(s.bucket).Server())
	t.Cleanup(s3.Close)
	s.place = &snapshots.Place{Endpoint: s3.Listener.Addr().String(), PlainHTTP: true, Region: "us-east-1", Bucket: "backups", Folder: "site-1", AccessKey: "access", SecretKey: "hunter2"}
	return s
}

// pruned takes names from old to new.
func pruned(names []string, prefix string, retention int) (kept []string) {
	seen := 0
	for _, name := range slices.Backward(names) {
		if strings.HasPrefix(name, prefix) {
			if seen++; retention > 0 && seen > retention {
				continue
			}
		}
		kept = slices.Insert(kept, 0, name)
	}
	return kept
}

// addServer gives the server's address. Without files, it has no directory for them either.
func (s *site) addServer(t *testing.T, http2 bool, files ...string) string {
	index := len(s.disks)
	s.disks = append(s.disks, files)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Operation string
			Name      []string
			Retention int
			S3        *snapshots.Place
		}
		if user, password, _ := r.BasicAuth(); user != "server" || password != "ours" || json.NewDecoder(r.Body).Decode(&request) != nil {
			http.Error(w, `{"message": "not authorized"}`, http.StatusUnauthorized)
			return
		}
		s.mutex.Lock()
		defer s.mutex.Unlock()
		disk, created := &s.disks[index], []string{}
		if request.Operation == "save" {
			s.clock++
			created = append(created, fmt.Sprintf("%s-server%d-%d", request.Name[0], index, s.clock))
			*disk = append(*disk, created...)
		} else if len(*disk) == 0 {
			http.Error(w, `{"message": "failed to get etcd-snapshot-dir"}`, http.StatusInternalServerError)
			return
		}
		*disk = pruned(*disk, request.Name[0], request.Retention)
		if request.S3 != nil {
			s.folders = append(s.folders, request.S3.Folder)
			if len(created) > 0 && s.upload(r) {
				s.stored = append(s.stored, created...)
				_, _ = s.bucket.PutObject("backups", path.Join(request.S3.Folder, created[0]), nil, strings.NewReader("x"), 1, nil)
			}
			s.stored = pruned(s.stored, request.Name[0], request.Retention)
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"created": created})
	}))
	server.EnableHTTP2 = http2
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// balance starts a TCP proxy that takes the servers in turn, and closes a connection on which one side has been silent for too long.
func balance(t *testing.T, idle time.Duration, servers ...string) *rest.Config {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = listener.Close() })
	pass := func(to, from net.Conn) {
		defer to.Close()
		for buffer := make([]byte, 1<<15); from.SetReadDeadline(time.Now().Add(idle)) == nil; {
			count, err := from.Read(buffer)
			if _, _ = to.Write(buffer[:count]); err != nil {
				return
			}
		}
	}
	go func() {
		for turn := 0; ; turn++ {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			if server, err := net.Dial("tcp", servers[turn%len(servers)]); err == nil {
				go pass(client, server)
				go pass(server, client)
			}
		}
	}()
	return &rest.Config{Host: "https://" + listener.Addr().String(), TLSClientConfig: rest.TLSClientConfig{Insecure: true}}
}

func TestSavesDoNotFillTheServersDisksOrPruneTheBucket(t *testing.T) {
	for _, http2 := range []bool{true, false} {
		g, site := NewWithT(t), newSite(t)
		others := []string{"etcd-snapshot-server0-1", "on-demand-server0-1", "on-demand-server0-2", "on-demand-server0-3"}
		admin := balance(t, time.Minute, site.addServer(t, http2, others...), site.addServer(t, http2))
		save := func(upload func(cancel func(), r *http.Request) bool) (string, error) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			site.mutex.Lock()
			site.upload = func(r *http.Request) bool { return upload(cancel, r) }
			site.mutex.Unlock()
			return site.place.Save(ctx, admin, "ours", "on-demand")
		}

		var saved []string
		for range 6 {
			name, err := save(func(func(), *http.Request) bool { return true })
			g.Expect(name, err).To(HavePrefix("on-demand-"))
			saved = append(saved, name)
		}
		for range 6 {
			g.Expect(save(func(func(), *http.Request) bool { return false })).Error().To(MatchError(ContainSubstring("has put no snapshot")))
		}
		for range 6 {
			g.Expect(save(func(cancel func(), r *http.Request) bool { cancel(); <-r.Context().Done(); return false })).Error().To(MatchError(context.Canceled))
		}
		site.mutex.Lock()
		g.Expect(site.disks).To(HaveExactElements(And(HaveLen(len(others)+2), ContainElements(others)), HaveLen(2)))
		g.Expect(site.stored).To(Equal(saved))
		g.Expect(site.folders).To(HaveEach("site-1/"))
		site.mutex.Unlock()
	}
}

func TestASaveOutlastsALoadBalancersIdleTimeout(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	site.upload = func(r *http.Request) bool {
		select {
		case <-time.After(17 * time.Second):
			return true
		case <-r.Context().Done():
			return false
		}
	}
	admin := balance(t, 15*time.Second, site.addServer(t, true))
	NewWithT(t).Expect(site.place.Save(t.Context(), admin, "ours", "pre-upgrade")).To(Equal("pre-upgrade-server0-1"))
}

func TestARefusedSaveSaysWhy(t *testing.T) {
	site := newSite(t)
	admin := balance(t, time.Minute, site.addServer(t, true))
	NewWithT(t).Expect(site.place.Save(t.Context(), admin, "theirs", "pre-upgrade")).Error().To(MatchError("k3s answers with status 401: not authorized"))
}

func TestWithoutAPlaceSnapshotsStayOnTheServerAndNoneIsPruned(t *testing.T) {
	g, site := NewWithT(t), newSite(t)
	admin := balance(t, time.Minute, site.addServer(t, true))
	var (
		none  *snapshots.Place
		names []string
	)
	for range 3 {
		name, err := none.Save(t.Context(), admin, "ours", "on-demand")
		g.Expect(err).NotTo(HaveOccurred())
		names = append(names, name)
	}
	g.Expect(none.Save(t.Context(), admin, "theirs", "on-demand")).Error().To(MatchError(ContainSubstring("401")))
	site.mutex.Lock()
	defer site.mutex.Unlock()
	g.Expect(site.disks[0]).To(Equal(names))
	g.Expect(site.folders).To(BeEmpty())
}
