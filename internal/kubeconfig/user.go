package kubeconfig

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"time"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"

	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
)

// clockSkew is how far a site's clock may lag ours.
const clockSkew = time.Hour

// IssueUser gives a client certificate for a person.
func IssueUser(clientCA *credentials.Authority, name string, groups []string, expires time.Time) (*clientcmdapi.AuthInfo, error) {
	signer, err := tls.X509KeyPair(clientCA.PEM.Certificate, clientCA.PEM.Key)
	if err != nil {
		return nil, err
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject: pkix.Name{CommonName: name, Organization: groups}, NotBefore: time.Now().Add(-clockSkew), NotAfter: expires,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}, signer.Leaf, key.Public(), signer.PrivateKey)
	if err != nil {
		return nil, err
	}
	user := &clientcmdapi.AuthInfo{ClientCertificateData: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})}
	user.ClientKeyData, err = keyutil.MarshalPrivateKeyToPEM(key)
	return user, err
}
