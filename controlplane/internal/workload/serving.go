package workload

import (
	"context"
	"crypto/sha1" //nolint:gosec // k3s's fingerprint only tells it that the certificate has changed.
	"encoding/pem"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/kthrees/cluster-api-k3s/internal/keyring"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

const (
	// servingSecret holds the certificate that all servers show at the endpoint. They watch it.
	servingSecret         = "k3s-serving"
	fingerprintAnnotation = "listener.cattle.io/fingerprint"
	// staticAnnotation marks a certificate of the user's own.
	staticAnnotation = "listener.cattle.io/static"
)

// ReissueServingCertificate gives the endpoint a new certificate and key. A server makes one when it restarts for a rotation,
// but then takes the old one back from the Secret, whoever has signed that.
func (t Target) ReissueServingCertificate(ctx context.Context, serverCA nodeplan.KeyPair) error {
	_, err := askAPIServer(ctx, t, func(ctx context.Context, core corev1client.CoreV1Interface) (*corev1.Secret, error) {
		secrets := core.Secrets(metav1.NamespaceSystem)
		secret, err := secrets.Get(ctx, servingSecret, metav1.GetOptions{})
		if err != nil || secret.Annotations[staticAnnotation] == "true" {
			return secret, err
		}
		pair, err := keyring.Reissue(secret.Data[corev1.TLSCertKey], serverCA, time.Now())
		if err != nil {
			return nil, err
		}
		leaf, _ := pem.Decode(pair.Certificate)
		secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey] = pair.Certificate, pair.Key
		metav1.SetMetaDataAnnotation(&secret.ObjectMeta, fingerprintAnnotation, fmt.Sprintf("SHA1=%X", sha1.Sum(leaf.Bytes))) //nolint:gosec // As above.
		return secrets.Update(ctx, secret, metav1.UpdateOptions{})
	})
	if err != nil {
		return fmt.Errorf("writing Secret kube-system/%s: %.500w", servingSecret, err)
	}
	return nil
}

// CheckEndpoint asks the cluster at another URL. Only a server of this cluster has a certificate of its CA.
func (t Target) CheckEndpoint(ctx context.Context, url string) error {
	t.Admin, t.connections = rest.CopyConfig(t.Admin), nil
	t.Admin.Host, t.Admin.ServerName = url, ""
	if _, err := askAPIServer(ctx, t, t.serverNodes); err != nil {
		return fmt.Errorf("the cluster does not answer at %s: %s. Have its load balancer, virtual address or DNS record lead to the servers, as the old endpoint does", url, cause(err))
	}
	return nil
}
