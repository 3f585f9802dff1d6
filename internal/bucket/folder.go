// Package bucket reaches a cluster's folder in S3.
package bucket

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// Folder has the fields of snapshots.Place, so that a pointer to one converts to a pointer to the other.
type Folder struct {
	Endpoint     string
	Region       string
	Bucket       string
	BucketLookup string
	Folder       string
	AccessKey    string
	SecretKey    string
	SessionToken string
	CA           []byte
	Proxy        string
	PlainHTTP    bool
	SkipVerify   bool
	Timeout      string
}

// Client takes no credential from the environment, which is the controller's own.
func (f *Folder) Client() (*minio.Client, error) {
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, DisableCompression: true, TLSHandshakeTimeout: 20 * time.Second, ResponseHeaderTimeout: time.Minute,
		DialContext:     (&net.Dialer{Timeout: 20 * time.Second}).DialContext,
		TLSClientConfig: &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: f.SkipVerify},
	}
	if len(f.CA) > 0 {
		transport.TLSClientConfig.RootCAs = x509.NewCertPool()
		transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(f.CA)
	}
	return minio.New(f.Endpoint, &minio.Options{
		Creds: credentials.NewStaticV4(f.AccessKey, f.SecretKey, f.SessionToken), Secure: !f.PlainHTTP, Region: f.Region, Transport: transport, MaxRetries: 3,
		BucketLookup: map[string]minio.BucketLookupType{"dns": minio.BucketLookupDNS, "path": minio.BucketLookupPath}[strings.ToLower(f.BucketLookup)],
	})
}

// Failure words an error of S3, without its URL or any credential.
func (f *Folder) Failure(doing string, err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	return fmt.Errorf("S3 at %s failed to %s: %s", f.Endpoint, doing, strings.TrimSuffix(f.Redact(err.Error()), "."))
}

// Redact takes the credentials out of another program's message.
func (f *Folder) Redact(message string) string {
	for _, credential := range []string{f.SecretKey, f.SessionToken, f.AccessKey, strings.TrimPrefix(f.Proxy, "none")} {
		if credential != "" {
			message = strings.ReplaceAll(message, credential, "***")
		}
	}
	return message
}

// Location gives the s3:// URL of a snapshot.
func (f *Folder) Location(name string) string { return "s3://" + path.Join(f.Bucket, f.Folder, name) }

// Prefix starts every key in the folder, and none in a neighbour with a longer name.
func (f *Folder) Prefix() string {
	return strings.TrimPrefix(strings.TrimSuffix(f.Folder, "/")+"/", "/")
}

// StagedKey is where a restore's copy goes. k3s neither lists nor prunes snapshots there.
func (f *Folder) StagedKey(id string) string {
	return path.Join(f.Folder, ".metadata", "kthrees-restore-"+id)
}
