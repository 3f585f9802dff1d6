package controller

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
)

// On a real API server the garbage collector would race this test for the Secret.
func TestASecretWithAStaleOwnerCountsOnlyIfItIsInUse(t *testing.T) {
	g := NewWithT(t)
	config := &bootstrapv1.KThreesConfig{ObjectMeta: metav1.ObjectMeta{Name: "a", UID: "old"}}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "a", OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(config, configKind)}}}
	g.Expect(isDataOf(secret, config, &configOwner{})).To(BeTrue())

	config.UID = "new"
	g.Expect(isDataOf(secret, config, &configOwner{})).To(BeFalse())
	g.Expect(asWait(nameTaken(secret, config)).needsUser).To(BeFalse())

	recordData(config, "a")
	g.Expect(isDataOf(secret, config, &configOwner{})).To(BeTrue())
}
