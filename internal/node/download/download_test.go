package download_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/node/download"
)

func TestSave(t *testing.T) {
	const whole = "0123456789"
	ranges := func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(whole))
	}
	for name, c := range map[string]struct {
		present string
		serve   http.HandlerFunc
	}{
		"complete already":      {whole, ranges},
		"server without ranges": {"012", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, whole) }},
		"stalled": {"", func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Range") != "" {
				ranges(w, r)
				return
			}
			_, _ = io.WriteString(w, whole[:4])
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}},
	} {
		t.Run(name, func(t *testing.T) {
			g, path, server := NewWithT(t), filepath.Join(t.TempDir(), "k3s"), httptest.NewServer(c.serve)
			defer server.Close()
			g.Expect(os.WriteFile(path, []byte(c.present), 0o600)).To(Succeed())
			release, err := download.New(server.URL, nil)
			g.Expect(err).NotTo(HaveOccurred())
			release.Stall = 2 * time.Second
			g.Expect(release.Save(t.Context(), "k3s", path, func(size int64) error {
				g.Expect(size).To(BeEquivalentTo(len(whole)))
				return nil
			})).To(Succeed())
			g.Expect(os.ReadFile(path)).To(BeEquivalentTo(whole))
		})
	}
}

func TestDownloadsThatCanNeverEnd(t *testing.T) {
	for wanted, serve := range map[error]http.HandlerFunc{
		download.ErrForbidden: func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) },
		download.ErrTooSlow: func(w http.ResponseWriter, r *http.Request) {
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		},
	} {
		g, path, server := NewWithT(t), filepath.Join(t.TempDir(), "k3s"), httptest.NewServer(serve)
		g.Expect(os.WriteFile(path, []byte("012"), 0o600)).To(Succeed())
		release, err := download.New(server.URL, nil)
		g.Expect(err).NotTo(HaveOccurred())
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		g.Expect(release.Save(ctx, "k3s", path, nil)).To(MatchError(wanted))
		cancel()
		server.Close()
	}
}
