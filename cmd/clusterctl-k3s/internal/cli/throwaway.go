package cli

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"math/big"
	"time"

	corev1 "k8s.io/api/core/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/util/keyutil"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kthrees/cluster-api-k3s/cmd/clusterctl-k3s/internal/manifest"
	"github.com/kthrees/cluster-api-k3s/pkg/birth"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
)

const throwAway = "throw-away"

// throwAwayInputs gives the same credentials on every run, so that two previews can be compared.
func throwAwayInputs(ctx context.Context, role k3sconfig.Role, origin birth.Origin) (in k3sconfig.Inputs, err error) {
	secrets := &manifest.File{}
	add := func(purpose credentials.Purpose, data map[string][]byte) {
		utilruntime.Must(secrets.Add(&manifest.Document{
			Kind: k3sconfig.SecretKind, Key: client.ObjectKey{Name: credentials.SecretName(throwAway, purpose)}, Object: &corev1.Secret{Data: data},
		}))
	}
	for _, purpose := range []credentials.Purpose{credentials.ServerToken, credentials.AgentToken} {
		add(purpose, map[string][]byte{credentials.ValueKey: []byte(credentials.SecretName(throwAway, purpose))})
	}
	for _, purpose := range []credentials.Purpose{credentials.ServerCA, credentials.ClientCA, credentials.EtcdCA} {
		data, err := throwAwayAuthority(credentials.SecretName(throwAway, purpose))
		if err != nil {
			return in, err
		}
		add(purpose, data)
	}

	store := credentials.Store{Reader: secrets, Cluster: client.ObjectKey{Name: throwAway}}
	in.Role, in.Cluster.Endpoint = role, clusterv1.APIEndpoint{Host: "control-plane.invalid", Port: 6443}
	if in.Authorities, err = store.Authorities(ctx); err != nil {
		return in, err
	}
	in.Cluster.Adopted = origin == birth.Adopted
	in.Cluster.Token, in.Cluster.AgentPassword, err = store.Join(ctx, origin, role)
	return in, err
}

func throwAwayAuthority(name string) (map[string][]byte, error) {
	seed := sha256.Sum256([]byte(name))
	key, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), seed[:])
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: name},
		NotBefore: time.Unix(0, 0), NotAfter: time.Unix(1<<32, 0),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	// Without a source of randomness the signature is that of RFC 6979, which never varies.
	certificate, err := x509.CreateCertificate(nil, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	return map[string][]byte{corev1.TLSCertKey: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), corev1.TLSPrivateKeyKey: keyPEM}, err
}
