package incluster

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"maps"
	"net"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/keyutil"

	"github.com/kthrees/cluster-api-k3s/internal/gateway"
)

// IdentityOf reads the gateway's Secret.
func IdentityOf(data map[string][]byte) (*gateway.Identity, error) {
	certificate, err := tls.X509KeyPair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return nil, errors.New("the gateway's Secret holds no certificate with its key")
	}
	return &gateway.Identity{Certificate: certificate, CA: slices.Concat(data[corev1.TLSCertKey], data[ingressCAKey]), Token: string(data[tokenKey])}, nil
}

// Complete gives the data of the gateway's Secret with a token, and a certificate for the host. It may be lost at no cost:
// nodes take any certificate for which the manager vouches.
func Complete(stored map[string][]byte, host string) (map[string][]byte, error) {
	data := map[string][]byte{tokenKey: []byte(rand.Text())}
	maps.Copy(data, stored)
	// A host without a clock of its own may boot into any date. It is no CA, so that trusting it trusts nothing else.
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "KThrees gateway"}, NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC),
		BasicConstraintsValid: true, KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	if identity, err := IdentityOf(stored); err == nil {
		leaf := identity.Certificate.Leaf
		if leaf.VerifyHostname(host) == nil {
			return data, nil
		}
		// Nodes learn a new URL over the link that they have at the old one.
		template.DNSNames, template.IPAddresses = leaf.DNSNames, leaf.IPAddresses
	}
	if ip := net.ParseIP(host); ip != nil {
		template.IPAddresses = append(template.IPAddresses, ip)
	} else {
		template.DNSNames = append(template.DNSNames, host)
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	data[corev1.TLSCertKey] = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	data[corev1.TLSPrivateKeyKey], err = keyutil.MarshalPrivateKeyToPEM(key)
	return data, err
}
