package carrier

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// maxChecksums bounds the list of a release's checksums, which has a few lines.
const maxChecksums = 1 << 20

// Mirror is one release of k3s where the management cluster reaches it. Its files are passed on as they come, and not stored.
type Mirror struct {
	URL string
	// BinarySHA256 is empty unless the spec pins it.
	BinarySHA256 string
	WithImages   bool

	Username, Password string
	CA                 []byte
}

// artifacts describes the files that a node of this architecture needs. images is nil unless they are wanted.
func (m *Mirror) artifacts(ctx context.Context, architecture string) (binary, images *nodeplan.Artifact, err error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	release, _ := nodeplan.ReleaseFiles(architecture)
	var list []byte
	if m.BinarySHA256 == "" || m.WithImages {
		body, err := m.open(ctx, nodeplan.Artifact{Name: release.Checksums}, 0)
		if err != nil {
			return nil, nil, err
		}
		defer body.Close()
		if list, err = io.ReadAll(io.LimitReader(body, maxChecksums)); err != nil {
			return nil, nil, err
		}
	}
	binary, err = m.describe(ctx, release, cmp.Or(m.BinarySHA256, nodeplan.ChecksumOf(list, release.Binary)), release.Binary)
	if err != nil || !m.WithImages {
		return binary, nil, err
	}
	// A mirror often holds one form of the archive, and the list of all.
	var first error
	for _, name := range release.Images {
		images, err = m.describe(ctx, release, nodeplan.ChecksumOf(list, name), name)
		if _, refused := errors.AsType[*refusal](err); err == nil {
			return binary, images, nil
		} else if !refused {
			return nil, nil, err
		}
		first = cmp.Or(first, err)
	}
	return nil, nil, first
}

func (m *Mirror) describe(ctx context.Context, release nodeplan.Release, sha256, name string) (*nodeplan.Artifact, error) {
	if sha256 == "" {
		return nil, refuse("%s/%s does not list %s", m.URL, release.Checksums, name)
	}
	// Some stores answer HEAD with an error where they allow GET.
	response, err := m.get(ctx, name, 0)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.ContentLength <= 0 {
		return nil, refuse("%s/%s has no Content-Length, so the node's disk cannot be checked for it", m.URL, name)
	}
	return &nodeplan.Artifact{Name: name, SHA256: sha256, Size: response.ContentLength}, nil
}

func (m *Mirror) open(ctx context.Context, artifact nodeplan.Artifact, offset int64) (io.ReadCloser, error) {
	response, err := m.get(ctx, artifact.Name, offset)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusPartialContent {
		if _, err := io.CopyN(io.Discard, response.Body, offset); err != nil {
			return nil, errors.Join(err, response.Body.Close())
		}
	}
	return response.Body, nil
}

// get quotes nothing of an answer but its status.
func (m *Mirror) get(ctx context.Context, name string, offset int64) (*http.Response, error) {
	address := m.URL + "/" + name
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, refuse("spec.rollout.inPlace.artifacts.url is not a URL")
	}
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	if m.Username != "" {
		request.SetBasicAuth(strings.TrimRight(m.Username, "\r\n"), strings.TrimRight(m.Password, "\r\n"))
	}
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, DisableCompression: true, TLSClientConfig: &tls.Config{MinVersion: tls.VersionTLS12},
		DialContext: (&net.Dialer{Control: func(_, address string, _ syscall.RawConn) error { return checkAddress(address) }}).DialContext,
	}
	if len(m.CA) > 0 {
		if transport.TLSClientConfig.RootCAs = x509.NewCertPool(); !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(m.CA) {
			return nil, refuse("the key ca.crt of spec.rollout.inPlace.artifacts.secretName holds no certificate in PEM")
		}
	}
	response, err := (&http.Client{Transport: transport}).Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		// After a redirect, its URL may hold a signature.
		return nil, fmt.Errorf("the management cluster cannot fetch %s: %w", address, failure.Err)
	}
	if err != nil || response.StatusCode == http.StatusOK || response.StatusCode == http.StatusPartialContent {
		return response, err
	}
	defer response.Body.Close()
	if err = fmt.Errorf("%s gives the status %d", address, response.StatusCode); slices.Contains(finalStatuses, response.StatusCode) {
		err = &refusal{err}
	}
	return nil, err
}

var finalStatuses = []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound}

// ec2MetadataV6 is the one metadata address of a large cloud that is not link-local.
var ec2MetadataV6 = netip.MustParseAddr("fd00:ec2::254")

// checkAddress keeps the manager's own cloud credentials from being fetched and passed on to a node, also after a redirect.
func checkAddress(address string) error {
	parsed, err := netip.ParseAddrPort(address)
	if host := parsed.Addr().Unmap(); err == nil && (host.IsLinkLocalUnicast() || host == ec2MetadataV6) {
		return refuse("the mirror leads to %s, where a cloud serves its metadata; name another in spec.rollout.inPlace.artifacts.url", host)
	}
	return err
}
