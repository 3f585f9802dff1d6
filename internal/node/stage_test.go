package node_test

import (
	"bytes"
	"context"
	"debug/elf"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

func TestRefusals(t *testing.T) {
	foreign := k3sBinary(newVersion)
	foreign[18] = byte(elf.EM_ARM)
	for words, edit := range map[string]func(*host, *nodeplan.Plan){
		"format 2":                    func(_ *host, p *nodeplan.Plan) { p.Format = 2 },
		"ID must":                     func(_ *host, p *nodeplan.Plan) { p.ID = "Whole" },
		"not a full release":          func(_ *host, p *nodeplan.Plan) { p.K3s.To = "v1.35.1" },
		"must have a file's name":     func(_ *host, p *nodeplan.Plan) { p.K3s.Images.Name = "a/b.tar" },
		"no user nobody-of-that-name": func(_ *host, p *nodeplan.Plan) { p.Files[0].To.User = "nobody-of-that-name" },
		"files[0] is not absolute":    func(_ *host, p *nodeplan.Plan) { p.Files[0].Path = text("changed") },
		"not a regular file":          func(_ *host, p *nodeplan.Plan) { p.Files[0].Path = text("/etc") },
		"both change":                 func(_ *host, p *nodeplan.Plan) { p.Files[2].Path = text(configPath) },
		"the item rack is not valid": func(_ *host, p *nodeplan.Plan) {
			p.Settings = []nodeplan.Setting{{Key: nodeplan.LabelKey, To: &nodeplan.Value{Kind: nodeplan.List, Items: []nodeplan.Text{text("a.example/b="), text("rack=r/7")}}}}
		},
		"not a program for Linux":  func(h *host, p *nodeplan.Plan) { p.K3s.Binary = h.bring("k3s", "<html>") },
		"is k3s v1.35.0+k3s1, not": func(h *host, p *nodeplan.Plan) { p.K3s.Binary = h.bring("k3s", string(k3sBinary("v1.35.0+k3s1"))) },

		"built for arm, but this host is " + runtime.GOARCH: func(h *host, p *nodeplan.Plan) { p.K3s.Binary = h.bring("k3s", string(foreign)) },
		"v1.36.0+k3s1, which is newer":                      func(h *host, _ *nodeplan.Plan) { h.write(binaryPath, string(k3sBinary("v1.36.0+k3s1"))) },
		"files[1]: /etc/removed was edited":                 func(h *host, _ *nodeplan.Plan) { h.write("/etc/removed", "mine") },
		"kubelet-arg in " + configPath + " was edited":      func(h *host, _ *nodeplan.Plan) { h.write(configPath, "kubelet-arg: [max-pods=7]") },
		"also set in " + configPath + ".d/z.YML":            func(h *host, _ *nodeplan.Plan) { h.write(configPath+".d/z.YML", "kubelet-arg: [v=2]") },
		"HTTP_PROXY in " + envPath + " was edited":          func(h *host, _ *nodeplan.Plan) { h.write(envPath, "HTTP_PROXY=mine") },
	} {
		t.Run(words, func(t *testing.T) {
			h := newHost(t)
			plan := h.wholePlan("max-pods=50")
			edit(h, &plan)
			h.expectRefusal(plan, words)
		})
	}
}

func TestArtifactsArriveInPieces(t *testing.T) {
	h := newHost(t)
	plan := h.wholePlan("max-pods=50")
	incoming := ownDir + "/incoming/" + plan.K3s.Images.SHA256
	h.write(incoming, "ima")
	h.Expect(h.stage(plan)).To(Equal(nodeplan.Result{State: nodeplan.Incomplete, Missing: []nodeplan.Artifact{*plan.K3s.Images}}))

	h.write(incoming, "imagez")
	h.expectRefusal(plan, "images.tar has the SHA-256 "+sum("imagez"))
	h.Expect(h.root + incoming).NotTo(BeAnExistingFile())

	h.write(incoming, "images")
	h.Expect(h.stage(plan).State).To(Equal(nodeplan.Staged))
	h.Expect(h.stage(plan).State).To(Equal(nodeplan.Staged))
}

func TestDownload(t *testing.T) {
	names, _ := nodeplan.ReleaseFiles(runtime.GOARCH)
	binary := k3sBinary(newVersion)
	var down atomic.Bool
	var resumedAt atomic.Value
	// The server is the proxy too, and the only way to the release's host.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch directory, name := path.Split(r.URL.Path); {
		case directory == "/unlisted/":
			fmt.Fprintln(w, sum(""), " other")
		case directory != "/release/":
			http.NotFound(w, r)
		case name == names.Checksums:
			fmt.Fprintln(w, sum(string(binary)), "", names.Binary)
		case r.Header.Get("Range") == "":
			w.Header().Set("Content-Length", fmt.Sprint(len(binary)))
			_, _ = w.Write(binary[:100000])
		case down.Load():
			w.WriteHeader(http.StatusBadGateway)
		default:
			resumedAt.Store(r.Header.Get("Range"))
			http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(binary))
		}
	}))
	defer proxy.Close()

	h := newHost(t)
	h.write(envPath, "http_proxy='"+proxy.URL+"'\n")
	from := func(directory, pinned string) nodeplan.Plan {
		plan := emptyPlan("whole")
		plan.K3s = &nodeplan.K3s{To: newVersion, Download: &nodeplan.Download{URL: "http://me:word@mirror.invalid/" + directory + "?signature=word", SHA256: pinned}}
		return plan
	}
	h.expectRefusal(from("absent", ""), "http://mirror.invalid/absent/"+names.Checksums+" does not exist")
	h.expectRefusal(from("unlisted", ""), "does not list "+names.Binary)
	h.expectRefusal(from("release", strings.Repeat("0", 64)), "has the SHA-256 "+sum(string(binary)))

	down.Store(true)
	h.Expect(h.stage(from("release", ""))).To(Equal(nodeplan.Result{
		State: nodeplan.Incomplete, Message: "the download of http://mirror.invalid/release/" + names.Binary + " broke off at 0.1 MiB: the server answered 502 Bad Gateway",
	}))
	down.Store(false)
	resumedAt.Store("")
	h.Expect(h.apply(from("release", "")).State).To(Equal(nodeplan.Succeeded))
	h.Expect(resumedAt.Load()).To(Equal("bytes=100000-"))
	h.Expect(manager{h.root}.process().Version).To(Equal(newVersion))
}

func TestADownloadThatOutlastsACallIsNoFailure(t *testing.T) {
	source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	defer source.Close()
	h, plan := newHost(t), emptyPlan("slow")
	plan.K3s = &nodeplan.K3s{To: newVersion, Download: &nodeplan.Download{URL: source.URL, SHA256: sum("")}}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	h.Expect(h.Stage(ctx, plan)).To(And(HaveField("State", nodeplan.Incomplete), HaveField("Downloading", true)))
}
