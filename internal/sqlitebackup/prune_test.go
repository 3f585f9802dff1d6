package sqlitebackup

import (
	"encoding/json"
	"maps"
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

	"github.com/kthrees/cluster-api-k3s/internal/bucket"
	"github.com/kthrees/cluster-api-k3s/internal/carrier/pod"
)

// startAPI stands in for the API of ETCDSnapshotFiles.
func startAPI(t *testing.T) *rest.Config {
	var mutex sync.Mutex
	stored := map[string]record{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		w.Header().Set("Content-Type", "application/json")
		var added record
		switch {
		case r.Method == http.MethodDelete:
			delete(stored, path.Base(r.URL.Path))
		case r.Method == http.MethodPost && json.NewDecoder(r.Body).Decode(&added) == nil:
			stored[added.Metadata.Name] = added
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"items": slices.Collect(maps.Values(stored))})
	}))
	t.Cleanup(server.Close)
	return &rest.Config{Host: server.URL}
}

func TestPruneTouchesOnlyOlderBackupsOfThePrefix(t *testing.T) {
	g, backend := NewWithT(t), s3mem.New()
	g.Expect(backend.CreateBucket("backups")).To(Succeed())
	s3 := httptest.NewServer(gofakes3.New(backend).Server())
	defer s3.Close()
	site := Site{Admin: startAPI(t), Node: "one", Folder: &bucket.Folder{
		Endpoint: s3.Listener.Addr().String(), PlainHTTP: true, Region: "us-east-1", Bucket: "backups", Folder: "site", AccessKey: "access", SecretKey: "hunter2",
	}}
	host, err := pod.New(site.Admin, site.Node)
	g.Expect(err).NotTo(HaveOccurred())
	defer host.Close()
	api := records{host.API().RESTClient()}

	kept := []string{"daily-a-100.sqlite.zip", "daily-b-30.sqlite.zip", "daily-a-1.zip", "daily-mine.sqlite.zip", "dailyish-a-1.sqlite.zip", "on-demand-a-1.sqlite.zip"}
	all := append([]string{"daily-z-9.sqlite.zip", "daily-a-20.sqlite.zip"}, kept...)
	put := func(key string) {
		g.Expect(backend.PutObject("backups", key, map[string]string{"Last-Modified": "Mon, 02 Mar 2026 00:00:00 GMT"}, strings.NewReader("data"), 4, nil)).Error().NotTo(HaveOccurred())
	}
	for _, name := range all {
		put("site/" + name)
		g.Expect(api.add(t.Context(), site, name, 4, time.Now())).To(Succeed())
	}
	put("site-2/daily-a-2.sqlite.zip")
	g.Expect(api.add(t.Context(), site, "daily-gone-200.sqlite.zip", 4, time.Now())).To(Succeed())

	g.Expect(Prune(t.Context(), site, "daily", 0)).To(Succeed())
	g.Expect(site.Folder.Names(t.Context(), "")).To(ConsistOf(all))
	g.Expect(Prune(t.Context(), site, "daily", 2)).To(Succeed())
	g.Expect(site.Folder.Names(t.Context(), "")).To(ConsistOf(kept))
	g.Expect(backend.HeadObject("backups", "site-2/daily-a-2.sqlite.zip")).Error().NotTo(HaveOccurred())
	recorded, err := api.list(t.Context())
	g.Expect(recorded, err).To(HaveLen(len(kept)))
	for _, record := range recorded {
		g.Expect(kept).To(ContainElement(record.Spec.SnapshotName))
		g.Expect(record.Spec.Location).To(Equal("s3://backups/site/" + record.Spec.SnapshotName))
	}

	g.Expect(confirm(t.Context(), site.Folder, kept[0], 4)).To(Succeed())
	g.Expect(confirm(t.Context(), site.Folder, kept[0], 5)).To(MatchError(ContainSubstring("has arrived with 4 of 5 bytes")))
	g.Expect(confirm(t.Context(), site.Folder, kept[0], 4)).To(MatchError(ContainSubstring("the bucket does not have it")))
}
