package kubeconfig

import (
	"crypto/tls"
	"crypto/x509/pkix"
	"encoding/pem"
	"time"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"

	"github.com/kthrees/cluster-api-k3s/internal/clientcert"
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
	issued, err := clientcert.Issue(signer, pkix.Name{CommonName: name, Organization: groups}, time.Now().Add(-clockSkew), expires)
	if err != nil {
		return nil, err
	}
	user := &clientcmdapi.AuthInfo{ClientCertificateData: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issued.Certificate[0]})}
	user.ClientKeyData, err = keyutil.MarshalPrivateKeyToPEM(issued.PrivateKey)
	return user, err
}
