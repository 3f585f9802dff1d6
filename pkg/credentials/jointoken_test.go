package credentials_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
)

func TestAJoinTokenIsABootstrapTokenOfK3s(t *testing.T) {
	g := NewWithT(t)
	token := credentials.NewJoinToken()
	g.Expect(token.ID + "." + token.Secret).To(MatchRegexp(`^[a-z0-9]{6}\.[a-z0-9]{16}$`))
	g.Expect(credentials.NewJoinToken()).NotTo(Equal(token))

	token.Expires = time.Date(2030, 1, 2, 3, 4, 5, 0, time.FixedZone("", 3600))
	secret := token.WorkloadSecret("a node")
	g.Expect(secret.Namespace + "/" + secret.Name).To(Equal("kube-system/bootstrap-token-" + token.ID))
	g.Expect(secret.Type).To(BeEquivalentTo("bootstrap.kubernetes.io/token"))
	g.Expect(secret.StringData).To(Equal(map[string]string{
		"token-id": token.ID, "token-secret": token.Secret, "expiration": "2030-01-02T02:04:05Z", "description": "Made by KThrees for a node",
		"usage-bootstrap-authentication": "true", "auth-extra-groups": "system:bootstrappers:k3s:default-node-token",
	}))
}
