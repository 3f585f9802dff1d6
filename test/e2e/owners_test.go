package e2e

import (
	"context"
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var _ = Describe("A cluster whose owner references a backup tool has stripped", Label("lifecycle", "owners"), func() {
	It("gets them back, except on the Secret that the user brought", func(ctx context.Context) {
		c := createCluster(ctx, "owners", clusterOptions{servers: 1, workers: 1, editObject: func(object *unstructured.Unstructured) bool {
			if name := object.GetName(); object.GetKind() == "Cluster" {
				// It has the label and the type that Cluster API asks for, and so looks like one of ours.
				Expect(management.Create(ctx, &corev1.Secret{
					ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: name + "-token", Labels: map[string]string{clusterv1.ClusterNameLabel: name}},
					Type:       clusterv1.ClusterSecretType,
					StringData: map[string]string{"value": rand.String(32)},
				})).To(Succeed())
			}
			return true
		}})
		c.waitUntilReady(ctx, 1, 1)

		before := c.owners(ctx, Default)
		Expect(before).To(HaveKeyWithValue("Secret/"+c.name+"-token", BeEmpty()))
		for _, suffix := range []string{"-ca", "-cca", "-etcd", "-agent-token", "-kubeconfig", "-k3s-birth"} {
			Expect(before).To(HaveKeyWithValue("Secret/"+c.name+suffix, Not(BeEmpty())))
		}
		for _, machine := range c.machines(ctx, Default) {
			Expect(before).To(HaveKeyWithValue("Secret/"+*machine.Spec.Bootstrap.DataSecretName, Not(BeEmpty())))
		}
		Expect(before).To(HaveKeyWithValue("DevMachineTemplate/"+c.name+"-servers", Not(BeEmpty())))

		for _, kind := range []string{"DevMachineTemplate", "Secret"} {
			names := mustRun(ctx, "kubectl", "get", "--namespace", c.name, kind, "--output", "name")
			for name := range strings.FieldsSeq(names) {
				mustRun(ctx, "kubectl", "patch", "--namespace", c.name, name, "--type=merge", `--patch={"metadata":{"ownerReferences":null}}`)
			}
		}
		owners := func(g Gomega) map[string][]string { return c.owners(ctx, g) }
		Eventually(ctx, owners).Should(Equal(before))
		Consistently(ctx, owners).WithTimeout(10 * time.Second).Should(Equal(before))
	})
})

// owners describes the owner references of each Secret and machine template, by kind and name.
func (c *cluster) owners(ctx context.Context, g Gomega) map[string][]string {
	owners := map[string][]string{}
	for _, kind := range []schema.GroupVersionKind{
		corev1.SchemeGroupVersion.WithKind("Secret"),
		{Group: "infrastructure.cluster.x-k8s.io", Version: "v1beta2", Kind: "DevMachineTemplate"},
	} {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(kind)
		g.Expect(management.List(ctx, list, client.InNamespace(c.name))).To(Succeed())
		for _, object := range list.Items {
			var references []string
			for _, owner := range object.OwnerReferences {
				references = append(references, fmt.Sprint(owner.Kind, " ", owner.UID, " controller: ", ptr.Deref(owner.Controller, false)))
			}
			owners[kind.Kind+"/"+object.Name] = references
		}
	}
	// Cluster API itself looks after the workers' template, when it next reconciles their MachineDeployment.
	delete(owners, "DevMachineTemplate/"+c.name+"-workers")
	return owners
}
