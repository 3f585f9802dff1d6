package resident

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"reflect"
	"runtime/debug"
	"slices"
	"time"

	"github.com/gorilla/websocket"
	"golang.org/x/net/http/httpproxy"

	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/internal/link/remote"
	"github.com/kthrees/cluster-api-k3s/internal/link/session"
	"github.com/kthrees/cluster-api-k3s/internal/node/cause"
	"github.com/kthrees/cluster-api-k3s/internal/node/download"
	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
)

// routePath keeps the way that last led to a gateway.
const routePath = "/opt/kthrees/route.json"

// route is what a node needs beside its Config to reach a gateway.
type route struct {
	Proxy httpproxy.Config `json:"proxy"`
	// CA is the gateway's own, for which the manager has vouched.
	CA []byte `json:"ca,omitempty"`
	// HostCAs is true if an ingress has needed those. They are read only then, since they stay in memory.
	HostCAs bool `json:"hostCAs,omitempty"`
}

func (r *resident) dialForEver(ctx context.Context) {
	var known route
	content, _ := os.ReadFile(r.onHost(routePath))
	_ = json.Unmarshal(content, &known) // Without it, the CA is fetched again.
	var backoff remote.Backoff
	for ctx.Err() == nil {
		began := time.Now()
		socket, worked, err := r.dialAny(ctx, known)
		if err == nil {
			if !reflect.DeepEqual(worked, known) {
				known = worked
				content, _ = json.Marshal(known)
				if err := durable.Replace(r.onHost(routePath), content, 0o600); err != nil {
					r.log.Print(err)
				}
			}
			r.note(func(s *link.State) { s.Problem = "" })
			err = fmt.Errorf("the link has ended: %w", r.serve(ctx, socket))
		}
		r.note(func(s *link.State) { s.Problem = cause.Redact(link.Printable(err.Error()), nil, link.MaxReportLine) })
		select {
		case <-ctx.Done():
		case <-time.After(backoff.Next(time.Since(began))):
		}
	}
}

// dialAny takes the proxy of k3s's service, which follows the spec, or before that exists the boot's.
// It falls back on the one that last worked, so that a wrong proxy can be corrected from afar.
func (r *resident) dialAny(ctx context.Context, known route) (_ *websocket.Conn, _ route, first error) {
	proxies := []httpproxy.Config{*httpproxy.FromEnvironment()}
	if installed := r.installation(); installed.HasService() {
		proxies[0] = *download.ProxyOf(installed.Variables)
	}
	if durable.Exists(r.onHost(routePath)) {
		proxies = slices.Compact(append(proxies, known.Proxy))
	}
	for _, proxy := range proxies {
		for _, address := range r.config.URLs {
			tried := route{Proxy: proxy, CA: known.CA, HostCAs: known.HostCAs}
			socket, err := r.dial(ctx, address, &tried)
			if err == nil {
				return socket, tried, nil
			}
			first = cmp.Or(first, fmt.Errorf("%s cannot be reached: %w", address, err))
		}
	}
	return nil, known, first
}

// dial fetches the gateway's CA if the one in the route does not fit, as after a move to another management cluster.
func (r *resident) dial(ctx context.Context, address string, tried *route) (*websocket.Conn, error) {
	parsed, err := link.ParseURL(address)
	if err != nil {
		return nil, err
	}
	proxy := tried.Proxy.ProxyFunc()
	gateway := remote.Public{URL: parsed, CA: tried.CA, Proxy: func(request *http.Request) (*url.URL, error) { return proxy(request.URL) }}
	open := func() (_ *websocket.Conn, untrusted bool, _ error) {
		config := &tls.Config{RootCAs: x509.NewCertPool(), MinVersion: tls.VersionTLS12}
		if config.RootCAs.AppendCertsFromPEM(gateway.CA); tried.HostCAs {
			config = gateway.TLS()
		}
		socket, err := gateway.Open(ctx, config, link.NodePath, r.config.Ticket, http.Header{link.RevisionHeader: {r.config.Revision}, link.ProgramHeader: {r.programSum}})
		_, untrusted = errors.AsType[*tls.CertificateVerificationError](err)
		return socket, untrusted, err
	}
	socket, untrusted, err := open()
	if !untrusted {
		return socket, err
	}
	ca, fetchErr := r.fetchCA(ctx, gateway)
	if fetchErr == nil {
		gateway.CA, tried.CA = ca, ca
		if socket, untrusted, err = open(); !untrusted {
			return socket, err
		}
	}
	tried.HostCAs = true
	if socket, untrusted, err = open(); untrusted && fetchErr != nil {
		return nil, fmt.Errorf("%w, and %w", err, fetchErr)
	}
	return socket, err
}

// fetchCA trusts the tag, and not the connection. It sends no credential.
func (r *resident) fetchCA(ctx context.Context, gateway remote.Public) ([]byte, error) {
	client := http.Client{
		Timeout:       30 * time.Second,
		Transport:     &http.Transport{DialContext: gateway.Dial, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	files := map[string][]byte{}
	for _, name := range []string{link.TagsFile, link.CAFile} {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, gateway.URL.JoinPath(link.FilesPath, r.config.Machine, name).String(), nil)
		if err != nil {
			return nil, err
		}
		response, err := client.Do(request)
		if err != nil {
			return nil, errors.New("its CA cannot be fetched")
		}
		files[name], _ = io.ReadAll(io.LimitReader(response.Body, 256<<10)) // One that is cut short has no tag.
		if _ = response.Body.Close(); response.StatusCode != http.StatusOK {
			return nil, fmt.Errorf("for its CA %w", &remote.RefusedError{Status: response.StatusCode})
		}
	}
	if !bytes.Contains(files[link.TagsFile], []byte(r.config.Key.Tag(link.CAFile, link.Sum(files[link.CAFile])))) {
		return nil, errors.New("the manager does not vouch for its CA")
	}
	return files[link.CAFile], nil
}

func (r *resident) serve(ctx context.Context, socket *websocket.Conn) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := session.New(socket, r.offer)
	context.AfterFunc(ctx, s.Close)
	go session.Ping(ctx, socket)
	// What the handshake has taken is not needed again.
	debug.FreeOSMemory()
	return s.Serve()
}
