package credentials

import (
	"bytes"
	"context"
	"crypto"
	"crypto/tls"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	certutil "k8s.io/client-go/util/cert"
	kubeadmv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/cluster-api/util/kubeconfig"

	"github.com/kthrees/cluster-api-k3s/internal/clientcert"
)

// renewBefore is half of a client certificate's year.
const renewBefore = 182 * 24 * time.Hour

// NewKubeconfig gives an administrator's kubeconfig. k3s has two CAs: one signs the client, the other is trusted.
func NewKubeconfig(cluster, serverURL string, serverCA, clientCA *Authority) ([]byte, error) {
	signer, ok := clientCA.parsed.PrivateKey.(crypto.Signer)
	if !ok {
		return nil, errors.New("the CA's key cannot sign")
	}
	config, err := kubeconfig.New(cluster, serverURL, clientCA.parsed.Leaf, signer,
		kubeconfig.KeyEncryptionAlgorithm(kubeadmv1.EncryptionAlgorithmECDSAP256))
	if err != nil {
		return nil, fmt.Errorf("issuing a client certificate: %w", err)
	}
	config.Clusters[cluster].CertificateAuthorityData = serverCA.PEM.Certificate
	return clientcmd.Write(*config)
}

// IssueClient gives an administrator's client certificate that this CA signed.
// It is valid from the CA's own start and for a year, since a site's clock may be far off.
func (a *Authority) IssueClient() (tls.Certificate, error) {
	return clientcert.Issue(a.parsed, pkix.Name{CommonName: "kubernetes-admin", Organization: []string{"system:masters"}}, a.parsed.Leaf.NotBefore, time.Now().AddDate(1, 0, 0))
}

// KubeconfigIsStale reports whether a kubeconfig is unreadable, half expired, or made for another endpoint or CA.
func KubeconfigIsStale(data []byte, serverURL string, serverCA, clientCA *Authority, now time.Time) bool {
	config, ok := parseKubeconfig(data)
	return !ok || ConfigIsStale(config, serverURL, serverCA, clientCA, now)
}

// ConfigIsStale is KubeconfigIsStale for one that has been read.
func ConfigIsStale(config *rest.Config, serverURL string, serverCA, clientCA *Authority, now time.Time) bool {
	if config.Host != serverURL || !bytes.Equal(config.CAData, serverCA.PEM.Certificate) {
		return true
	}
	chain, err := certutil.ParseCertsPEM(config.CertData)
	return err != nil || chain[0].CheckSignatureFrom(clientCA.parsed.Leaf) != nil || chain[0].NotAfter.Sub(now) < renewBefore
}

// RESTConfig reads the cluster's kubeconfig.
func (s Store) RESTConfig(ctx context.Context) (*rest.Config, error) {
	secret, err := s.Secret(ctx, Kubeconfig, ValueKey)
	if err != nil {
		return nil, err
	}
	config, ok := parseKubeconfig(secret.Data[ValueKey])
	if !ok {
		return nil, s.unusable(Kubeconfig, "has no usable kubeconfig in %q: it needs a current context, and any proxy-url must be a URL", ValueKey)
	}
	return config, nil
}

// parseKubeconfig takes only what the text itself holds. Whoever can write the Secret
// must not be able to make the controller run a plugin or send its own files.
func parseKubeconfig(data []byte) (*rest.Config, bool) {
	config, err := clientcmd.Load(data)
	if err != nil {
		return nil, false
	}
	current := config.Contexts[config.CurrentContext]
	if current == nil {
		return nil, false
	}
	cluster, user := config.Clusters[current.Cluster], config.AuthInfos[current.AuthInfo]
	if cluster == nil || user == nil {
		return nil, false
	}
	var proxy func(*http.Request) (*url.URL, error)
	if cluster.ProxyURL != "" {
		address, err := url.Parse(cluster.ProxyURL)
		if err != nil || address.Host == "" {
			return nil, false
		}
		proxy = http.ProxyURL(address)
	}
	return &rest.Config{
		Host:        cluster.Server,
		Proxy:       proxy,
		BearerToken: user.Token,
		TLSClientConfig: rest.TLSClientConfig{
			ServerName: cluster.TLSServerName,
			CAData:     cluster.CertificateAuthorityData,
			CertData:   user.ClientCertificateData,
			KeyData:    user.ClientKeyData,
		},
	}, true
}
