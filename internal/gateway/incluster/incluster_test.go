package incluster

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/link"
)

func TestACredentialEndsWithItsMachineUnlessEtcdStillHoldsThat(t *testing.T) {
	for _, c := range []struct{ deleted, hooked, admitted bool }{{false, false, true}, {true, false, false}, {true, true, true}} {
		machine := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{link.Annotation: "entry"}}}
		if c.deleted {
			machine.DeletionTimestamp = new(metav1.Now())
		}
		if c.hooked {
			machine.Annotations[controlplanev1.PreTerminateHookAnnotation] = ""
		}
		// An informer may transform an object twice.
		for range 2 {
			NewWithT(t).Expect(keepEntry(machine)).To(HaveField("Annotations", HaveLen(map[bool]int{true: 1}[c.admitted])), "%+v", c)
		}
	}
}

func TestTheSecretKeepsWhatItHasAndGainsANewName(t *testing.T) {
	g := NewWithT(t)
	first, err := Complete(map[string][]byte{ingressCAKey: []byte("the user's")}, "old.example.com")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(Complete(first, "old.example.com")).To(Equal(first))
	second, err := Complete(first, "192.0.2.1")
	g.Expect(err).NotTo(HaveOccurred())
	identity, err := IdentityOf(second)
	g.Expect(err).NotTo(HaveOccurred())
	leaf := identity.Certificate.Leaf
	g.Expect(errors.Join(leaf.VerifyHostname("old.example.com"), leaf.VerifyHostname("192.0.2.1"))).To(Succeed())
	g.Expect(leaf.IsCA).To(BeFalse(), "a person's kubeconfig trusts it")
	g.Expect(identity).To(And(HaveField("Token", And(Not(BeEmpty()), BeEquivalentTo(first[tokenKey]))), HaveField("CA", HaveSuffix("the user's"))))
}
