package credentials

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapapi "k8s.io/cluster-bootstrap/token/api"
	bootstraputil "k8s.io/cluster-bootstrap/token/util"

	"github.com/kthrees/cluster-api-k3s/pkg/birth"
)

// JoinToken is a Kubernetes bootstrap token, by which an agent can join until it expires.
type JoinToken struct {
	ID      string    `json:"id"`
	Secret  string    `json:"secret"`
	Expires time.Time `json:"expires"`
}

// NewJoinToken gives a random token that no cluster knows yet.
func NewJoinToken() *JoinToken {
	token, err := bootstraputil.GenerateBootstrapToken()
	if err != nil {
		panic(err) // Only crypto/rand can fail here, and rand.Read treats that as fatal too.
	}
	id, secret, _ := strings.Cut(token, ".")
	return &JoinToken{ID: id, Secret: secret}
}

// WorkloadSecret is what makes the token valid in a workload cluster.
func (t *JoinToken) WorkloadSecret(holder string) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: bootstraputil.BootstrapTokenSecretName(t.ID)},
		Type:       bootstrapapi.SecretTypeBootstrapToken,
		StringData: map[string]string{
			bootstrapapi.BootstrapTokenIDKey:               t.ID,
			bootstrapapi.BootstrapTokenSecretKey:           t.Secret,
			bootstrapapi.BootstrapTokenExpirationKey:       t.Expires.UTC().Format(time.RFC3339),
			bootstrapapi.BootstrapTokenDescriptionKey:      "Made by KThrees for " + holder,
			bootstrapapi.BootstrapTokenUsageAuthentication: "true",
			bootstrapapi.BootstrapTokenExtraGroupsKey:      bootstrapapi.BootstrapDefaultGroup + ":k3s:default-node-token",
		},
	}
}

// Present gives a join token as an agent presents it. Like every token of an adopted cluster, it then pins no CA.
func (s Store) Present(ctx context.Context, origin birth.Origin, token *JoinToken) (string, error) {
	bare := bootstraputil.TokenFromIDAndSecret(token.ID, token.Secret)
	if origin == birth.Adopted {
		return bare, nil
	}
	hash, err := s.serverCAHash(ctx)
	return "K10" + hash + "::" + bare, err
}
