// Package proxydial opens a connection through a proxy, as net/http does for a request.
package proxydial

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/url"

	"golang.org/x/net/proxy"
)

// Selector picks the proxy for a request, or nil for none.
type Selector = func(*http.Request) (*url.URL, error)

// OrEnvironment gives a kubeconfig's own proxy, or else that of HTTPS_PROXY.
func OrEnvironment(own Selector) Selector {
	if own != nil {
		return own
	}
	return http.ProxyFromEnvironment
}

// Text gives a kubeconfig's own proxy as a URL, with its password, or "".
func Text(own Selector) string {
	if own == nil {
		return ""
	}
	through, _ := own(&http.Request{URL: &url.URL{}})
	return through.String()
}

// Address gives the host and the port of an http, https or socks5 URL.
func Address(of *url.URL) string {
	return net.JoinHostPort(of.Hostname(), cmp.Or(of.Port(), map[string]string{"http": "80", "socks5": "1080", "socks5h": "1080"}[of.Scheme], "443"))
}

// RefusedError is a proxy's answer other than 200.
type RefusedError struct{ Status int }

func (e *RefusedError) Error() string {
	return fmt.Sprintf("the proxy answers with status %d", e.Status)
}

// Dial goes straight to the address if through is nil. config is for an https proxy, and may be nil.
func Dial(ctx context.Context, through *url.URL, address string, config *tls.Config) (net.Conn, error) {
	dialer := &net.Dialer{}
	dial := dialer.DialContext
	switch {
	case through == nil:
		return dial(ctx, "tcp", address)
	case through.Scheme == "https":
		dial = (&tls.Dialer{Config: config}).DialContext
	case through.Scheme != "http":
		socks, err := proxy.FromURL(through, dialer)
		if err != nil {
			return nil, err
		}
		return socks.(proxy.ContextDialer).DialContext(ctx, "tcp", address)
	}
	conn, err := dial(ctx, "tcp", Address(through))
	if err != nil {
		return nil, err
	}
	header := http.Header{}
	if through.User != nil {
		password, _ := through.User.Password()
		header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(through.User.Username()+":"+password)))
	}
	if status, _, err := Connect(ctx, conn, address, header); err != nil || status != http.StatusOK {
		_ = conn.Close()
		return nil, cmp.Or(err, error(&RefusedError{status}))
	}
	return conn, nil
}

// Connect sends a CONNECT request. The far side is silent until we speak, so the reader takes nothing but the response.
func Connect(ctx context.Context, conn net.Conn, address string, header http.Header) (status int, answered http.Header, err error) {
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: header}
	if err := request.Write(conn); err != nil {
		return 0, nil, err
	}
	response, err := http.ReadResponse(bufio.NewReader(conn), request) //nolint:bodyclose // The body is the tunnel.
	if err != nil {
		return 0, nil, err
	}
	return response.StatusCode, response.Header, nil
}

// Password gives that of a request to a proxy, or "".
func Password(request *http.Request) string {
	_, password, _ := (&http.Request{Header: http.Header{"Authorization": request.Header["Proxy-Authorization"]}}).BasicAuth()
	return password
}

// Accept answers a CONNECT request with 200 and these header lines, and gives its connection.
func Accept(w http.ResponseWriter, header string) (net.Conn, error) {
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return nil, err
	}
	if _, err := conn.Write([]byte("HTTP/1.1 200 OK\r\n" + header + "\r\n")); err != nil || buffered.Reader.Buffered() > 0 {
		_ = conn.Close()
		return nil, cmp.Or(err, fmt.Errorf("the client has sent %d bytes before the answer", buffered.Reader.Buffered()))
	}
	return conn, nil
}
