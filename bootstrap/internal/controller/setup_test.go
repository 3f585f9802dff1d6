package controller

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/records"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
)

func TestEachSecretOfAClusterLeadsBackToIt(t *testing.T) {
	g := NewWithT(t)
	for _, cluster := range []string{"shop", "shop-agent", "shop-ca"} {
		for _, name := range append(credentials.SecretNames(cluster), cluster+"-k3s-link", cluster+"-k3s-procedures") {
			g.Expect(records.ClustersOfSecret(name, sharedSecrets)).To(ContainElement(cluster), name)
		}
	}
	g.Expect(records.ClustersOfSecret("shop-k3s-updates", sharedSecrets)).To(BeEmpty())
}
