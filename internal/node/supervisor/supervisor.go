// Package supervisor asks a k3s server about its etcd, on the port at which servers join it.
package supervisor

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// ErrPassword means that the server has refused the password.
var ErrPassword = errors.New("it does not accept this server's token")

// Client reaches one server.
type Client struct {
	URL string
	// CA holds the certificates in PEM by which the server is known. No other is told the password.
	CA       []byte
	Password string
}

// Member is one of etcd's. Until it has started, it has neither a name nor client URLs.
type Member struct {
	ID         uint64   `json:"ID"`
	Name       string   `json:"name"`
	PeerURLs   []string `json:"peerURLs"`
	ClientURLs []string `json:"clientURLs"`
	IsLearner  bool     `json:"isLearner"`
}

// Members is etcd's list of them.
type Members []Member

// Has reports whether a member has the name.
func (m Members) Has(name string) bool {
	return slices.ContainsFunc(m, func(member Member) bool { return member.Name == name })
}

// Voters leaves out learners.
func (m Members) Voters() Members {
	return slices.DeleteFunc(slices.Clone(m), func(member Member) bool { return member.IsLearner })
}

// Resetting reports whether the list is that of k3s --cluster-reset, whose etcd takes only local clients and is about to stop.
func (m Members) Resetting() bool {
	return len(m) == 1 && !slices.ContainsFunc(m[0].ClientURLs, func(address string) bool { return !HostOf(address).IsLoopback() })
}

// HostOf gives the IP address in a URL, or nil.
func HostOf(address string) net.IP {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil
	}
	return net.ParseIP(parsed.Hostname())
}

// Members succeeds only while the server's own member is in touch with a quorum.
func (c Client) Members(ctx context.Context) (Members, error) {
	// Early releases of v1.28 ask for no credentials here. Later ones want the server's, unless the client is local.
	code, body, err := c.get(ctx, "/db/info")
	switch {
	case err != nil:
		return nil, err
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return nil, ErrPassword
	case code != http.StatusOK:
		return nil, fmt.Errorf("it answers %d %s", code, http.StatusText(code))
	}
	var info struct{ Members Members }
	// When its etcd does not answer, k3s before March 2024 lists only itself, without an ID.
	if json.Unmarshal(body, &info) != nil || len(info.Members) == 0 || info.Members[0].ID == 0 {
		return nil, errors.New("its answer lists no member of etcd")
	}
	return info.Members, nil
}

// Listens is true from when k3s has read its configuration, which is before it starts etcd.
func (c Client) Listens(ctx context.Context) bool {
	code, _, err := c.get(ctx, "/ping")
	return err == nil && code == http.StatusOK
}

// Serves reports whether the API server is up. Its refusal of our credentials shows that too.
func (c Client) Serves(ctx context.Context) bool {
	code, _, err := c.get(ctx, "/readyz")
	return err == nil && code < http.StatusInternalServerError
}

// get uses no proxy and keeps no connection, since the other end restarts.
func (c Client) get(ctx context.Context, path string) (code int, body []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(c.URL, "/")+path, nil)
	if err != nil || request.URL.Scheme != "https" {
		return 0, nil, errors.New("its address is not an HTTPS URL")
	}
	if path == "/db/info" && c.Password != "" {
		request.SetBasicAuth("server", c.Password)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(c.CA)
	client := http.Client{
		Timeout:       10 * time.Second,
		Transport:     &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, 1<<20))
	return response.StatusCode, body, err
}

// PasswordOf gives the password in a server token, which is either that alone or K10<hash>::<user>:<password>.
func PasswordOf(token string) string {
	rest, isFull := strings.CutPrefix(token, "K10")
	if !isFull {
		return token
	}
	if _, credentials, ok := strings.Cut(rest, "::"); ok {
		rest = credentials
	}
	_, password, _ := strings.Cut(rest, ":")
	return password
}
