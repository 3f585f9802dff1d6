package gateway

import (
	"bytes"
	"crypto/subtle"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/carrier/byhand"
	"github.com/kthrees/cluster-api-k3s/internal/link"
)

// downloadTime bounds one request. A node resumes a download that takes longer.
const downloadTime = 10 * time.Minute

// serveFile goes by the link ID alone, since wget can send no header that its command line does not show. None of these files is secret.
func (g *Gateway) serveFile(w http.ResponseWriter, r *http.Request) {
	g.mutex.Lock()
	m := g.machines[machineName{r.PathValue("namespace"), r.PathValue("machine")}]
	var content []byte
	if m != nil {
		content = []byte(m.Tags)
	}
	g.mutex.Unlock()

	var err error
	switch name := r.PathValue("file"); {
	case m == nil || subtle.ConstantTimeCompare([]byte(m.ID), []byte(r.PathValue("id"))) != 1:
		refuse(w, r, errUnknown)
		return
	case !m.downloads.Allow():
		refuse(w, r, errTooFast)
		return
	case name == link.TagsFile:
	case name == link.CAFile:
		content = g.Identity.Load().CA
	case !slices.Contains(link.Architectures(), name):
		http.NotFound(w, r)
		return
	default:
		if content, err = g.program(name); err != nil {
			g.Log.Error(err, "Cannot serve kthrees-node")
			http.Error(w, "the gateway lacks this program", http.StatusInternalServerError)
			return
		}
	}
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(downloadTime))
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Cache-Control", "no-store")
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}

func (g *Gateway) program(architecture string) ([]byte, error) {
	pack, _ := g.packed.LoadOrStore(architecture, sync.OnceValues(func() ([]byte, error) {
		var packed bytes.Buffer
		err := byhand.PrintProgram(&packed, g.Programs, architecture)
		return packed.Bytes(), err
	}))
	return pack.(func() ([]byte, error))()
}
