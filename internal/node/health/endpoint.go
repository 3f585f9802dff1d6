package health

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"strings"
	"time"
)

const reachAttempts = 3

// ReachCluster gives nil if a server of this node's own cluster answers at the endpoint. Its certificate need not have that name yet.
func (c Checker) ReachCluster(ctx context.Context) error {
	_, credentials, err := c.credentials()
	if err != nil {
		return err
	}
	config := &tls.Config{InsecureSkipVerify: true, VerifyConnection: func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: credentials.RootCAs, Intermediates: x509.NewCertPool()}
		for _, certificate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(certificate)
		}
		if _, err := state.PeerCertificates[0].Verify(options); err != nil {
			return errors.Join(errors.New("what answers there has no valid certificate of the cluster's CA"), err)
		}
		return nil
	}}
	for attempt := 1; ; attempt++ {
		response, err := get(ctx, strings.TrimSuffix(c.Endpoint, "/")+"/ping", config)
		if err == nil {
			return response.Body.Close()
		}
		if attempt == reachAttempts {
			return err
		}
		time.Sleep(c.Pace.Interval)
	}
}
