package link

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
)

// ManagerTLS is the manager's side of a connection to the ControlService of the Machine with this link ID.
func (s Seed) ManagerTLS(id string) (*tls.Config, error) {
	return pinnedTLS(s.managerKey(id), publicOf(s.NodeKey(id).tlsKey()))
}

// TLS is the node's side of that connection.
func (c Config) TLS() (*tls.Config, error) { return pinnedTLS(c.Key.tlsKey(), c.Manager) }

// pinnedTLS knows the other end by its key alone, so no clock and no CA can strand a node.
func pinnedTLS(own ed25519.PrivateKey, peer string) (*tls.Config, error) {
	certificate, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, own.Public(), own)
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: own}},
		ClientAuth: tls.RequireAnyClientCert, InsecureSkipVerify: true, SessionTicketsDisabled: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if key, ok := state.PeerCertificates[0].PublicKey.(ed25519.PublicKey); !ok || hex.EncodeToString(key) != peer {
				return errors.New("the other end does not have the key for this Machine")
			}
			return nil
		},
	}, nil
}
