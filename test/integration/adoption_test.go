package integration

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
)

const inheritedNamespace = "inherited"

// stored holds the objects of testdata/stored.yaml by name, as they were before the managers started.
var stored = map[string]*unstructured.Unstructured{}

// storeInherited writes objects that our schemas would refuse, under CRDs that have none.
func storeInherited() error {
	ctx, loose := context.Background(), envtest.CRDInstallOptions{Paths: []string{"../../config/bootstrap/crd/bases", "../../config/controlplane/crd/bases"}, MaxTime: patience}
	if err := envtest.ReadCRDFiles(&loose); err != nil {
		return err
	}
	for _, crd := range loose.CRDs {
		for i := range crd.Spec.Versions {
			version := &crd.Spec.Versions[i]
			version.Schema.OpenAPIV3Schema = &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
			version.Storage = version.Storage != (crd.Spec.Names.Kind == "KThreesConfigTemplate")
		}
	}
	loose.Paths = nil
	_, err := envtest.InstallCRDs(bed.Config, loose)
	text, readErr := os.ReadFile("testdata/stored.yaml")
	err = errors.Join(err, readErr, api.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: inheritedNamespace}}))
	for document := range strings.SplitSeq(string(text), "---\n") {
		if err == nil {
			err = store(ctx, document)
		}
	}
	for _, purpose := range []credentials.Purpose{credentials.ServerCA, credentials.ClientCA, credentials.EtcdCA} {
		data, generateErr := credentials.Generate(purpose, time.Now())
		err = errors.Join(err, generateErr, api.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: inheritedNamespace, Name: "c-" + string(purpose)}, Data: data}))
	}
	return err
}

func store(ctx context.Context, document string) error {
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(document), obj); err != nil {
		return err
	}
	obj.SetNamespace(inheritedNamespace)
	owners, status := obj.GetOwnerReferences(), obj.Object["status"]
	for i := range owners {
		owners[i].UID = stored[owners[i].Name].GetUID()
	}
	obj.SetOwnerReferences(owners)
	if obj.GetKind() == "Cluster" {
		obj.Object["spec"].(map[string]any)["controlPlaneEndpoint"] = map[string]any{"host": "127.0.0.1", "port": int64(deadPort)}
	}
	stored[obj.GetName()] = obj
	err := api.Create(ctx, obj, client.FieldOwner("manager"))
	if err == nil && status != nil {
		obj.Object["status"] = status
		err = api.Status().Update(ctx, obj)
	}
	if err != nil {
		return err
	}
	return showInWatchCache(ctx, obj)
}

// showInWatchCache touches an object until the API server's own cache holds it. That cache starts with a kind's
// first object, and kine can leave an event out of a watch that is just starting. No manager would ever list the object.
func showInWatchCache(ctx context.Context, obj *unstructured.Unstructured) error {
	return wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, patience, false, func(ctx context.Context) (bool, error) {
		cached := obj.DeepCopy()
		err := api.Get(ctx, client.ObjectKeyFromObject(obj), cached, &client.GetOptions{Raw: &metav1.GetOptions{ResourceVersion: "0"}})
		if err == nil && cached.GetResourceVersion() == obj.GetResourceVersion() {
			return true, nil
		}
		touch := fmt.Appendf(nil, `{"metadata":{"annotations":{"touched":%q}}}`, obj.GetResourceVersion())
		return false, api.Patch(ctx, obj, client.RawPatch(types.MergePatchType, touch))
	})
}

func TestAnInheritedClusterIsAdoptedAsItIs(t *testing.T) {
	s := newSite(t)
	s.namespace = inheritedNamespace
	s.cluster = &clusterv1.Cluster{ObjectMeta: s.named("c")}
	s.Expect(api.Get(s.ctx, s.key("c"), s.cluster)).To(Succeed())
	controlPlane := &controlplanev1.KThreesControlPlane{ObjectMeta: s.named("servers")}

	s.expectCondition(controlPlane, clusterv1.MachinesUpToDateCondition, "UpToDate")
	s.expectCondition(controlPlane, controlplanev1.CredentialsAvailableCondition, "Available")
	s.expectCondition(controlPlane, controlplanev1.InputsCurrentCondition, "Current")
	s.Expect(current(s, controlPlane)()).To(And(
		HaveField("Status.Conditions", ContainElement(And(HaveField("Type", "SomebodyElses"), HaveField("Reason", "Inherited")))),
		HaveField("Status.Conditions", Not(ContainElement(HaveField("Type", "Resized")))),
		HaveField("Status.Initialization.ControlPlaneInitialized", HaveValue(BeTrue())),
		HaveField("Status.LastRemediation.RetryCount", BeEquivalentTo(2)),
		HaveField("Spec.MachineTemplate.Spec.InfrastructureRef", infrastructureRef("TestMachineTemplate", "small"))))
	s.Eventually(current(s, &bootstrapv1.KThreesConfig{ObjectMeta: s.named("servers-b")})).Should(And(
		HaveField("Status.Initialization.DataSecretCreated", HaveValue(BeTrue())), HaveField("Generation", BeEquivalentTo(1)),
		HaveField("Status.Conditions", ConsistOf(HaveField("Reason", "Ready"), HaveField("Reason", "NotPaused")))))
	s.Eventually(s.servers).Should(ConsistOf(And(
		HaveField("UID", stored["servers-a"].GetUID()), HaveField("Spec.FailureDomain", "north"),
		HaveField("Spec.ReadinessGates", HaveLen(2)),
		HaveField("Labels", HaveKeyWithValue(clusterv1.MachineControlPlaneNameLabel, "servers")),
		HaveField("Annotations", And(HaveKey(controlplanev1.PreTerminateHookAnnotation), HaveKey(HaveSuffix("kthrees-server-configuration")))))))
	s.Expect(s.secret("c-kubeconfig")).To(And(HaveField("Type", corev1.SecretTypeOpaque), HaveField("Data", HaveKeyWithValue("value", ContainSubstring("client-certificate-data")))))

	_, worker := s.addMachine("worker", asWorker, bootstrapv1.KThreesConfigSpec{})
	s.Expect(s.node(worker).config).To(HaveKeyWithValue("token", "0123456789abcdef0123456789abcdef"))
	_, server := s.addMachine("server", asServer, bootstrapv1.KThreesConfigSpec{})
	s.Expect(s.node(server).config).To(And(HaveKey("server"), Not(HaveKey("cluster-cidr")), Not(HaveKey("agent-token")),
		HaveKeyWithValue("kube-apiserver-arg", ContainElement(HaveSuffix("TLS_RSA_WITH_AES_256_GCM_SHA384")))))
}

func TestWhatIsStoredInTheOldVersionIsMigrated(t *testing.T) {
	s := newSite(t)
	crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "kthreesconfigtemplates.bootstrap.cluster.x-k8s.io"}}
	s.Eventually(current(s, crd)).Should(HaveField("Status.StoredVersions", []string{"v1beta2"}))
	s.Expect(current(s, &bootstrapv1.KThreesConfigTemplate{ObjectMeta: metav1.ObjectMeta{Namespace: inheritedNamespace, Name: "workers"}})()).To(And(
		HaveField("ResourceVersion", Not(Equal(stored["workers"].GetResourceVersion()))),
		HaveField("Spec.Template.Spec.ServerConfig", And(HaveField("DisableCloudController", HaveValue(BeFalse())), HaveField("CloudProviderName", HaveValue(BeEmpty()))))))
}
