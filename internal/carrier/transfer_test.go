package carrier

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// badLink runs commands on this machine, and breaks off after some bytes of each one's input.
type badLink struct {
	Shell
	breaksAfter, sent int64
}

func (l *badLink) Exec(ctx context.Context, stdin io.Reader, command ...string) ([]byte, error) {
	process := exec.CommandContext(ctx, command[0], command[1:]...)
	if stdin == nil {
		return process.Output()
	}
	input := &io.LimitedReader{R: stdin, N: l.breaksAfter}
	process.Stdin = input
	output, err := process.Output()
	if l.sent += l.breaksAfter - input.N; input.N == 0 {
		err = errors.New("the link has broken")
	}
	return output, err
}

func randomContent(size int) ([]byte, string) {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	return content, fmt.Sprintf("%x", sha256.Sum256(content))
}

func newSession(t *testing.T, link *badLink) (Session, HostFacts) {
	facts := HostFacts{Architecture: "arm", DataDir: filepath.Join(t.TempDir(), `data "$dir`)}
	return Session{Host: &shellHost{link, facts.DataDir}, Programs: t.TempDir(), Report: func(_, _ string) {}}, facts
}

func TestTheProgramArrivesOverABadLinkAndRunsOnlyIfItIsWhole(t *testing.T) {
	g, link := NewWithT(t), &badLink{breaksAfter: 300_000}
	s, facts := newSession(t, link)
	content, sum := randomContent(1_000_001)
	g.Expect(s.installProgram(t.Context(), facts)).To(MatchError(ContainSubstring("no kthrees-node for arm")))
	g.Expect(os.WriteFile(filepath.Join(s.Programs, "arm"), content, 0o600)).To(Succeed())

	damaged := nodeplan.IncomingPath(facts.DataDir, sum)
	g.Expect(os.MkdirAll(filepath.Dir(damaged), 0o700)).To(Succeed())
	g.Expect(os.WriteFile(damaged, make([]byte, 2*blockSize), 0o600)).To(Succeed())
	g.Expect(s.installProgram(t.Context(), facts)).To(MatchError(ContainSubstring("wrong checksum")))
	g.Expect(nodeplan.ProgramPath(facts.DataDir)).NotTo(BeAnExistingFile())

	link.sent = 0
	for range 2 {
		g.Expect(s.installProgram(t.Context(), facts)).To(Succeed())
	}
	g.Expect(os.ReadFile(nodeplan.ProgramPath(facts.DataDir))).To(Equal(content))
	g.Expect(link.sent).To(BeNumerically("<", len(content)+3*blockSize), "each of three breaks costs less than a block, and a program that is there costs nothing")
}

func TestATransferThatBringsNothingEnds(t *testing.T) {
	s, facts := newSession(t, &badLink{})
	g := NewWithT(t)
	g.Expect(os.WriteFile(filepath.Join(s.Programs, "arm"), []byte("a"), 0o600)).To(Succeed())
	g.Expect(s.installProgram(t.Context(), facts)).To(MatchError(ContainSubstring("the link has broken")))
}

func TestAMirrorsFilesArePassedOn(t *testing.T) {
	content, sum := randomContent(500_000)
	for _, ranges := range []bool{true, false} {
		t.Run(fmt.Sprint("ranges ", ranges), func(t *testing.T) {
			g := NewWithT(t)
			files := map[string][]byte{"k3s-armhf": content, "k3s-airgap-images-arm.tar.gz": content[:9], "sha256sum-arm.txt": fmt.Appendf(nil,
				"%[1]s  k3s-airgap-images-arm.tar.zst\r\n%[1]s  k3s-airgap-images-arm.tar.gz\r\n%[1]s *k3s-armhf\r\n", sum)}
			server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if !ranges {
					r.Header.Del("Range")
				}
				if _, password, _ := r.BasicAuth(); password != "secret" {
					w.WriteHeader(http.StatusUnauthorized)
				} else if file, found := files[path.Base(r.URL.Path)]; found {
					http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(file))
				} else {
					http.NotFound(w, r)
				}
			}))
			defer server.Close()
			mirror := &Mirror{URL: server.URL, WithImages: true, Username: "site", Password: "secret\n", CA: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})}

			binary, images, err := mirror.artifacts(t.Context(), "arm")
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(*images).To(Equal(nodeplan.Artifact{Name: "k3s-airgap-images-arm.tar.gz", SHA256: sum, Size: 9}))
			s, facts := newSession(t, &badLink{breaksAfter: 200_000})
			g.Expect(s.transfer(t.Context(), *binary, mirror.open)).To(Succeed())
			g.Expect(os.ReadFile(nodeplan.IncomingPath(facts.DataDir, sum))).To(Equal(content))

			_, _, err = mirror.artifacts(t.Context(), "amd64")
			g.Expect(err).To(And(BeAssignableToTypeOf(&refusal{}), MatchError(HaveSuffix("sha256sum-amd64.txt gives the status 404"))))
			mirror.Password = "wrong"
			_, _, err = mirror.artifacts(t.Context(), "arm")
			g.Expect(err).To(And(BeAssignableToTypeOf(&refusal{}), MatchError(HaveSuffix("401"))))
		})
	}
}

func TestNoMirrorIsAtAMetadataAddress(t *testing.T) {
	g := NewWithT(t)
	for _, address := range []string{"169.254.0.1:80", "[::ffff:169.254.0.1]:80", "[fe80::1]:80", "[fd00:ec2::254]:80"} {
		g.Expect(checkAddress(address)).To(BeAssignableToTypeOf(&refusal{}), address)
	}
	g.Expect(checkAddress("10.0.0.1:443")).To(Succeed())
}
