package integration

import (
	"context"
	"encoding/base64"
	"reflect"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"
	sigsyaml "sigs.k8s.io/yaml"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

const version = "v1.35.1+k3s1"

// site is one test's namespace, with the Cluster "c" and the machine template "small".
type site struct {
	*WithT
	ctx       context.Context
	namespace string
	cluster   *clusterv1.Cluster
}

func newSite(t *testing.T) *site {
	t.Parallel()
	return openSite(t)
}

func openSite(t *testing.T) *site {
	s := &site{WithT: NewWithT(t), ctx: t.Context()}
	s.SetDefaultEventuallyTimeout(patience)
	s.SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	s.SetDefaultConsistentlyDuration(time.Second)
	s.SetDefaultConsistentlyPollingInterval(100 * time.Millisecond)
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	s.Expect(api.Create(s.ctx, namespace)).To(Succeed())
	s.namespace = namespace.Name

	s.cluster = &clusterv1.Cluster{ObjectMeta: s.named("c"), Spec: clusterv1.ClusterSpec{
		ControlPlaneEndpoint: clusterv1.APIEndpoint{Host: "127.0.0.1", Port: deadPort},
		ControlPlaneRef:      clusterv1.ContractVersionedObjectReference{APIGroup: controlplanev1.GroupVersion.Group, Kind: "KThreesControlPlane", Name: "servers"},
	}}
	s.create(s.cluster)
	s.patchStatus(s.cluster, `{initialization: {infrastructureProvisioned: true}}`)
	s.create(s.parse(`{apiVersion: infrastructure.cluster.x-k8s.io/v1, kind: TestMachineTemplate, metadata: {name: small}, spec: {template: {spec: {size: small}}}}`))
	// A cluster that is left running would be probed for the rest of the run.
	t.Cleanup(func() { _ = api.Patch(context.Background(), s.cluster, s.mergePatch(`{spec: {paused: true}}`)) })
	return s
}

func (s *site) named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.namespace, Name: name}
}

func (s *site) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: s.namespace, Name: name}
}

func (s *site) parse(manifest string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	s.Expect(sigsyaml.Unmarshal([]byte(manifest), obj)).To(Succeed())
	obj.SetNamespace(s.namespace)
	return obj
}

func (s *site) create(obj client.Object) {
	s.THelper()
	s.Expect(api.Create(s.ctx, obj, client.FieldValidation(metav1.FieldValidationStrict))).To(Succeed())
}

func (s *site) delete(obj client.Object) {
	s.THelper()
	s.Expect(api.Delete(s.ctx, obj)).To(Succeed())
}

func (s *site) mergePatch(patch string) client.Patch {
	encoded, err := sigsyaml.YAMLToJSON([]byte(patch))
	s.Expect(err).NotTo(HaveOccurred())
	return client.RawPatch(types.MergePatchType, encoded)
}

func (s *site) patch(obj client.Object, patch string) {
	s.THelper()
	s.Expect(api.Patch(s.ctx, obj, s.mergePatch(patch), client.FieldValidation(metav1.FieldValidationStrict))).To(Succeed())
}

func (s *site) patchStatus(obj client.Object, status string) {
	s.THelper()
	s.Expect(api.Status().Patch(s.ctx, obj, s.mergePatch("status: "+status))).To(Succeed())
}

// current gives a function that reads obj anew, for Eventually.
func current[T client.Object](s *site, obj T) func() (T, error) {
	return func() (T, error) {
		fresh := reflect.New(reflect.TypeOf(obj).Elem()).Interface().(T)
		fresh.GetObjectKind().SetGroupVersionKind(obj.GetObjectKind().GroupVersionKind())
		err := api.Get(s.ctx, client.ObjectKeyFromObject(obj), fresh)
		return fresh, err
	}
}

func (s *site) secret(name string) *corev1.Secret {
	s.THelper()
	secret := &corev1.Secret{}
	s.Eventually(func() error { return api.Get(s.ctx, s.key(name), secret) }).Should(Succeed())
	return secret
}

func (s *site) expectNoSecret(name string) {
	s.THelper()
	s.Consistently(func() error { return api.Get(s.ctx, s.key(name), &corev1.Secret{}) }).Should(MatchError(ContainSubstring("not found")))
}

type conditioned interface {
	client.Object
	conditions.Getter
}

// expectCondition waits for a reason, and for a message that holds all the words.
func (s *site) expectCondition(obj conditioned, conditionType, reason string, words ...string) {
	s.THelper()
	s.Eventually(func(g Gomega) {
		fresh, err := current(s, obj)()
		g.Expect(err).NotTo(HaveOccurred())
		condition := meta.FindStatusCondition(fresh.GetConditions(), conditionType)
		g.Expect(condition).To(HaveField("Reason", reason), "%+v", condition)
		g.Expect(condition.ObservedGeneration).To(Equal(fresh.GetGeneration()))
		for _, word := range words {
			g.Expect(condition.Message).To(ContainSubstring(word))
		}
	}).Should(Succeed())
}

func (s *site) events() ([]eventsv1.Event, error) {
	var events eventsv1.EventList
	err := api.List(s.ctx, &events, client.InNamespace(s.namespace))
	return events.Items, err
}

func (s *site) expectWarning(obj client.Object, reason string) {
	s.THelper()
	s.Eventually(s.events).Should(ContainElement(And(HaveField("Type", corev1.EventTypeWarning), HaveField("Reason", reason), HaveField("Regarding.Name", obj.GetName()))))
}

func ownedBy(owner client.Object, kind string) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, clusterv1.GroupVersion.WithKind(kind))}
}

// addControlPlane creates a control plane and, as core would, makes the Cluster its owner.
func (s *site) addControlPlane(edit func(*controlplanev1.KThreesControlPlaneSpec)) *controlplanev1.KThreesControlPlane {
	s.THelper()
	controlPlane := &controlplanev1.KThreesControlPlane{ObjectMeta: s.named("servers")}
	controlPlane.Spec.Version = version
	controlPlane.Spec.MachineTemplate.Spec.InfrastructureRef = infrastructureRef("TestMachineTemplate", "small")
	if edit != nil {
		edit(&controlPlane.Spec)
	}
	s.create(controlPlane)
	owned := controlPlane.DeepCopy()
	owned.OwnerReferences, owned.Labels = ownedBy(s.cluster, "Cluster"), map[string]string{clusterv1.ClusterNameLabel: "c"}
	s.Expect(api.Patch(s.ctx, owned, client.MergeFrom(controlPlane))).To(Succeed())
	return owned
}

func infrastructureRef(kind, name string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: "infrastructure.cluster.x-k8s.io", Kind: kind, Name: name}
}

func (s *site) servers() ([]clusterv1.Machine, error) {
	var machines clusterv1.MachineList
	err := api.List(s.ctx, &machines, client.InNamespace(s.namespace), client.HasLabels{clusterv1.MachineControlPlaneNameLabel})
	return machines.Items, err
}

// firstServer waits for the control plane's one Machine and, as core would, makes it the owner of its config.
func (s *site) firstServer() (*clusterv1.Machine, *bootstrapv1.KThreesConfig) {
	s.THelper()
	s.Eventually(s.servers).Should(HaveLen(1))
	machines, err := s.servers()
	s.Expect(err).NotTo(HaveOccurred())
	config := &bootstrapv1.KThreesConfig{}
	s.Expect(api.Get(s.ctx, s.key(machines[0].Spec.Bootstrap.ConfigRef.Name), config)).To(Succeed())
	owned := config.DeepCopy()
	owned.OwnerReferences = ownedBy(&machines[0], "Machine")
	s.Expect(api.Patch(s.ctx, owned, client.MergeFrom(config))).To(Succeed())
	return &machines[0], owned
}

// initialize stands in for a first server that has answered.
func (s *site) initialize() {
	s.THelper()
	s.patchStatus(s.cluster, `{initialization: {controlPlaneInitialized: true}}`)
	s.Eventually(func() string { return string(s.secret("c-k3s-birth").Data["value"]) }).Should(ContainSubstring(`"initialized":true`))
}

type role bool

const asServer, asWorker role = true, false

// addMachine creates a Machine that no control plane takes over, and its config.
func (s *site) addMachine(name string, as role, spec bootstrapv1.KThreesConfigSpec) (*clusterv1.Machine, *bootstrapv1.KThreesConfig) {
	s.THelper()
	machine := &clusterv1.Machine{ObjectMeta: s.named(name), Spec: s.machineSpec(name)}
	machine.OwnerReferences, machine.Labels = ownedBy(s.cluster, "Cluster"), map[string]string{clusterv1.ClusterNameLabel: "c"}
	if as == asServer {
		machine.Labels[clusterv1.MachineControlPlaneLabel] = ""
	}
	s.create(machine)
	return machine, s.addConfig(machine, "Machine", spec)
}

func (s *site) machineSpec(name string) clusterv1.MachineSpec {
	return clusterv1.MachineSpec{
		ClusterName: "c", Version: version, InfrastructureRef: infrastructureRef("TestMachine", name),
		Bootstrap: clusterv1.Bootstrap{ConfigRef: clusterv1.ContractVersionedObjectReference{APIGroup: bootstrapv1.GroupVersion.Group, Kind: "KThreesConfig", Name: name}},
	}
}

func (s *site) addConfig(owner client.Object, kind string, spec bootstrapv1.KThreesConfigSpec) *bootstrapv1.KThreesConfig {
	s.THelper()
	config := &bootstrapv1.KThreesConfig{ObjectMeta: s.named(owner.GetName()), Spec: spec}
	config.OwnerReferences, config.Labels = ownedBy(owner, kind), owner.GetLabels()
	s.create(config)
	return config
}

// node is what a data Secret would put on a machine.
type node struct {
	files    map[string]string
	commands []string
	config   map[string]any
}

// node waits for a config's user data.
func (s *site) node(config *bootstrapv1.KThreesConfig) node {
	s.THelper()
	s.expectCondition(config, clusterv1.ReadyCondition, "Ready")
	var document struct {
		Files    []struct{ Path, Content, Encoding string } `yaml:"write_files"`
		Commands []string                                   `yaml:"runcmd"`
	}
	s.Expect(yaml.Unmarshal(s.secret(config.Name).Data["value"], &document)).To(Succeed())
	n := node{files: map[string]string{}, commands: document.Commands}
	for _, file := range document.Files {
		n.files[file.Path] = file.Content
		if file.Encoding == "base64" {
			decoded, err := base64.StdEncoding.DecodeString(file.Content)
			s.Expect(err).NotTo(HaveOccurred())
			n.files[file.Path] = string(decoded)
		}
	}
	s.Expect(yaml.Unmarshal([]byte(n.files["/etc/rancher/k3s/config.yaml"]), &n.config)).To(Succeed())
	return n
}

// nested puts a YAML value at a dotted path.
func nested(path, value string) string {
	return "{" + strings.ReplaceAll(path, ".", ": {") + ": " + value + strings.Repeat("}", strings.Count(path, ".")+1)
}
