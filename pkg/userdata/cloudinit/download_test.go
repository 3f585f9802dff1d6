package cloudinit_test

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/pkg/userdata"
)

func TestAHostWithoutCurlFetchesTheSnapshotWithPython(t *testing.T) {
	const snapshot, query = "data", "X-Amz-Signature=secret&a=b%2Fc"
	cloudInit := startCloudInit(t)
	for name, c := range map[string]struct {
		trusts, skipsVerify, succeeds bool
		cutShort                      int32
	}{
		"with the bucket's CA":   {trusts: true, succeeds: true},
		"with no check":          {skipsVerify: true, succeeds: true},
		"over a link that drops": {trusts: true, cutShort: 2, succeeds: true},
		"from an unknown CA":     {},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var requests atomic.Int32
			bucket := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				switch {
				case r.URL.RawQuery != query:
					w.WriteHeader(http.StatusForbidden)
				case requests.Add(1) <= c.cutShort:
					w.Header().Set("Content-Length", fmt.Sprint(len(snapshot)))
					_, _ = fmt.Fprint(w, snapshot[:1])
				default:
					_, _ = fmt.Fprint(w, snapshot)
				}
			}))
			defer bucket.Close()
			restore := &userdata.Restore{URL: bucket.URL + "/snapshot?" + query, SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(snapshot))), SkipVerify: c.skipsVerify}
			if c.trusts {
				restore.CA = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: bucket.Certificate().Raw})
			}
			m := cloudInit.write(g, encode(g, userdata.Node{Restore: restore, Files: []userdata.File{
				{Path: "/opt/bin/k3s", Permissions: "0755", Content: []byte("#!/bin/sh\necho reset >>log\n")},
			}}))
			m.equip(g, openRC)
			g.Expect(os.Symlink("/usr/bin/python3", m.root+"/bin/python3")).To(Succeed())

			err := m.run(g, m.Script)
			if !c.succeeds {
				g.Expect(err).To(MatchError(And(ContainSubstring("CERTIFICATE_VERIFY_FAILED"), Not(ContainSubstring("secret")))))
				g.Expect(m.read(g, marker)).To(HavePrefix("step: download"))
				return
			}
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(m.read(g, "/log")).To(Equal(fetched + "install server\nreset\ninstall server\n"))
		})
	}
}
