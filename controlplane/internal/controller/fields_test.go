package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/desired"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/links"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/observe"
	"github.com/kthrees/cluster-api-k3s/internal/maintenance"
	"github.com/kthrees/cluster-api-k3s/pkg/cloudconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// withoutEffect lists the leaves that change nothing here, and why that is right.
var withoutEffect = map[string]string{
	"link.enabled":               "needs the gateway; the integration tests show its effect",
	"link.fallbackURLs":          "as above",
	"kubeconfig.proxyURL":        "changes a Secret; the integration tests show that",
	"kubeconfig.proxySecretName": "as above",
	"kthreesConfigSpec.serverConfig.disableExternalCloudProvider": "deprecated, with a warning: inherited clusters were born with it ignored",
	"kthreesConfigSpec.serverConfig.etcdProxyImage":               "deprecated, with a warning: there is no proxy",
	"kthreesConfigSpec.agentConfig.joinTokenTTLSeconds":           "refused on servers; it picks a worker's token, as the integration tests show",
	"kthreesConfigSpec.version":                                   "must equal spec.version here; it picks a worker's version, as the integration tests show",
	"machineTemplate.infrastructureRef.namespace":                 "refused unless it is the control plane's own",
	"machineTemplate.infrastructureRef.uid":                       "part of Kubernetes' ObjectReference; a template is found by name",
	"machineTemplate.infrastructureRef.resourceVersion":           "part of Kubernetes' ObjectReference; a template is found by name",
	"machineTemplate.infrastructureRef.fieldPath":                 "part of Kubernetes' ObjectReference; a template is found by name",
}

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// seeds are what a new item must hold before one of its leaves can matter.
func seeds() []any {
	return []any{
		bootstrapv1.File{Path: "/a", Content: "{{ v1.region }}"}, bootstrapv1.User{Name: "a"}, bootstrapv1.Datastore{SecretName: "a"},
		bootstrapv1.FileSource{}, bootstrapv1.KeyReference{Name: "a", Key: "a"}, bootstrapv1.PasswdSource{Secret: bootstrapv1.KeyReference{Name: "a", Key: "a"}},
		bootstrapv1.SnapshotS3{SecretName: "a"}, controlplanev1.Restore{ID: "a", Snapshot: "a"},
		controlplanev1.SecretCloudConfig{Name: "a"}, controlplanev1.OpenStackCloudConfig{SecretName: "a", CloudName: "a"},
		controlplanev1.Maintenance{Windows: []controlplanev1.MaintenanceWindow{{Start: "01:00", End: "02:00"}}}, controlplanev1.MaintenanceWindow{Start: "00:30", End: "00:45"},
	}
}

// samples are tried in turn on each leaf of their type or kind, until one has an effect.
var samples = []any{
	"b", "/b", "0600", "base64", "ignition", "v1.35.2+k3s1", "b/v1", "b: b", "[b]", "{{ .random }}", "InPlace", "SQLite", "CIS", "00:15", true, false, int32(0), int32(5),
	metav1.NewTime(now.Add(-time.Minute)), metav1.Duration{Duration: 5 * time.Minute}, metav1.Duration{Duration: 30 * time.Minute}, intstr.FromInt32(0),
	apiextensionsv1.JSON{Raw: []byte(`"b"`)},
}

// leaf is a field of a spec. reach makes what leads to it, and then calls visit on it.
type leaf struct {
	path  string
	kind  reflect.Type
	reach func(spec reflect.Value, visit func(reflect.Value))
}

func seeded(kind reflect.Type) reflect.Value {
	value := reflect.New(kind)
	for _, seed := range seeds() {
		if reflect.TypeOf(seed) == kind {
			value.Elem().Set(reflect.ValueOf(seed))
		}
	}
	return value
}

func (l leaf) leaves() (all []leaf) {
	into := func(path string, kind reflect.Type, step func(reflect.Value, func(reflect.Value))) []leaf {
		return leaf{path, kind, func(spec reflect.Value, visit func(reflect.Value)) {
			l.reach(spec, func(parent reflect.Value) { step(parent, visit) })
		}}.leaves()
	}
	isLeaf := func(kind reflect.Type) bool {
		return len(samplesOf(kind)) > 0 || !slices.Contains([]reflect.Kind{reflect.Struct, reflect.Slice, reflect.Map, reflect.Pointer}, kind.Kind())
	}
	switch kind := l.kind; {
	case isLeaf(kind) || (kind.Kind() != reflect.Struct && isLeaf(kind.Elem())):
		return []leaf{l}
	case kind.Kind() == reflect.Struct:
		for field := range kind.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			all = append(all, into(strings.TrimPrefix(l.path+"."+name, "."), field.Type, func(parent reflect.Value, visit func(reflect.Value)) {
				visit(parent.FieldByIndex(field.Index))
			})...)
		}
		return all
	default:
		return into(l.path, kind.Elem(), func(parent reflect.Value, visit func(reflect.Value)) {
			item := seeded(kind.Elem()).Elem()
			visit(item)
			put(parent, item)
		})
	}
}

func samplesOf(kind reflect.Type) (fitting []reflect.Value) {
	for _, sample := range samples {
		if value := reflect.ValueOf(sample); value.Type() == kind || (kind.Kind() != reflect.Struct && value.Kind() == kind.Kind()) {
			fitting = append(fitting, value.Convert(kind))
		}
	}
	return fitting
}

// put makes item the value of a field, or its only element.
func put(field, item reflect.Value) {
	switch {
	case field.Type() == item.Type():
		field.Set(item)
	case field.Kind() == reflect.Slice:
		field.Set(reflect.Append(field, item))
	case field.Kind() == reflect.Map:
		field.Set(reflect.MakeMap(field.Type()))
		field.SetMapIndex(reflect.ValueOf("b"), item)
	default:
		field.Set(reflect.New(item.Type()))
		field.Elem().Set(item)
	}
}

func (l leaf) spec(visit func(reflect.Value)) *controlplanev1.KThreesControlPlaneSpec {
	spec := &controlplanev1.KThreesControlPlaneSpec{Replicas: new(int32(3)), Version: "v1.35.1+k3s1"}
	spec.MachineTemplate.InfrastructureRef = corev1.ObjectReference{APIVersion: "a/v1", Kind: "a", Name: "a"} //nolint:staticcheck // It must have an effect too.
	spec.KThreesConfigSpec.AgentConfig.AirGapped = new(strings.HasSuffix(l.path, "InstallScriptPath"))
	spec.KThreesConfigSpec.PreK3sCommands = []string{"a"}
	l.reach(reflect.ValueOf(spec).Elem(), visit)
	if l.path == "restore.machine" {
		spec.Restore.InPlace = new(true)
	}
	if strings.HasSuffix(l.path, "files.encoding") {
		spec.KThreesConfigSpec.Files[0].Content = "YQ=="
	}
	return spec
}

// effects gives all that a spec brings about: user data, the Machine, the cloud config, and the next step in some states.
func effects(given *controlplanev1.KThreesControlPlaneSpec) (string, error) {
	spec := plan.Resolve(given)
	in := k3sconfig.Inputs{Role: k3sconfig.FirstServer, Version: spec.Version, Values: k3sconfig.Values{}}
	for _, reference := range k3sconfig.References(&spec.Config, in.Role) {
		for _, name := range slices.Concat(reference.KeySets...) {
			key := k3sconfig.Key{Kind: reference.Kind, Name: reference.Name, Key: name}
			in.Values[key] = []byte(key.String())
		}
	}
	userData, err := k3sconfig.UserData(&spec.Config, in)
	if err != nil {
		return "", err
	}
	name, err := spec.MachineName("cluster", "servers", "random")
	if err != nil {
		return "", err
	}
	controlPlane := &controlplanev1.KThreesControlPlane{Spec: *given}
	machine, err := desired.Servers{ControlPlane: controlPlane, Spec: &spec}.Machine(&clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Name: name}})
	if err != nil {
		return "", err
	}
	delete(machine.Annotations, desired.AppliedAnnotation)
	o, err := observe.Observer{Objects: emptyCluster{}, Secrets: emptyCluster{}, Mapper: meta.NewDefaultRESTMapper(nil), Gateway: &links.Gateway{}}.
		Observe(context.Background(), controlPlane, &clusterv1.Cluster{})
	if err != nil {
		return "", err
	}
	all := []any{userData, machine, steps(spec), o.Deliveries[k3sconfig.S3SecretName], o.Facts.Request, spec.SnapshotBeforeUpgrade,
		o.Facts.Procedures.Requests, o.Facts.AllowsDefragmentation(), spec.Datastore, o.Facts.Updates.Policy, maintenance.Defer(o.Facts.Maintenance, now)}
	if config := given.CloudConfig; cloudconfig.SourceName(config) != "" {
		source := cloudconfig.SourceName(config)
		data, err := cloudconfig.Data(config, map[string][]byte{"cacert": []byte(source), "clouds.yaml": []byte(
			"clouds: {a: {auth: {auth_url: a, username: a, password: a}}, b: {auth: {auth_url: b, username: b, password: b}}}")})
		if err != nil {
			return "", err
		}
		all = append(all, data)
	}
	if given.CloudConfig != nil {
		all = append(all, cloudconfig.TargetName(given.CloudConfig))
	}
	encoded, err := json.Marshal(all)
	return string(encoded), err
}

// emptyCluster has no Machines, and gives every Secret a bucket of its own name.
type emptyCluster struct{}

func (emptyCluster) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }

func (emptyCluster) Get(_ context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	if secret, ok := obj.(*corev1.Secret); ok {
		secret.Data = map[string][]byte{"etcd-s3-bucket": []byte(key.Name), "etcd-s3-access-key": []byte("a"), "etcd-s3-secret-key": []byte("a")}
	}
	return nil
}

func steps(spec plan.Spec) (actions []plan.Action) {
	for _, edit := range []func(*plan.Machine){
		func(m *plan.Machine) {
			m.Outdated = spec.Drift(plan.Made{At: m.Created, TemplateName: "a", TemplateGroupKind: "a.a"}, k3sconfig.Network{}, now)
		},
		func(m *plan.Machine) {
			m.Outdated = spec.Drift(plan.Made{At: now.Add(-364 * plan.Day), Expiry: now.Add(plan.Day)}, k3sconfig.Network{}, now)
		},
		func(m *plan.Machine) { m.Outdated = []string{"old"} },
		func(m *plan.Machine) {
			m.Rejected, m.Replaces = true, &plan.Remediation{At: now.Add(-10 * time.Minute)}
		},
	} {
		state := plan.State{Now: now, Spec: spec, Initialized: true, APIAnswers: true}
		for id := range uint64(3) {
			name := fmt.Sprint("m", id)
			state.Machines = append(state.Machines, plan.Machine{Name: name, Node: name, Created: now.Add(-time.Hour), Ready: true, Alive: true, Hooked: true})
			state.Etcd.Members = append(state.Etcd.Members, plan.Member{ID: id, Machine: name, Node: name, Health: plan.Healthy})
		}
		edit(&state.Machines[0])
		actions = append(actions, plan.Decide(state))
	}
	return actions
}

func TestNoFieldIsDead(t *testing.T) {
	g := NewWithT(t)
	var dead, notRolledOut []string
	leaves := leaf{kind: reflect.TypeFor[controlplanev1.KThreesControlPlaneSpec](), reach: func(spec reflect.Value, visit func(reflect.Value)) { visit(spec) }}.leaves()
	for _, l := range leaves {
		before := l.spec(func(reflect.Value) {})
		unchanged, err := effects(before)
		g.Expect(err).NotTo(HaveOccurred(), "%s needs a seed", l.path)

		kind := l.kind
		if len(samplesOf(kind)) == 0 {
			kind = kind.Elem()
		}
		var after *controlplanev1.KThreesControlPlaneSpec
		alive := slices.ContainsFunc(samplesOf(kind), func(sample reflect.Value) bool {
			after = l.spec(func(field reflect.Value) { put(field, sample) })
			changed, err := effects(after)
			return err == nil && changed != unchanged
		})
		if !alive {
			dead = append(dead, l.path)
		} else if strings.HasPrefix(l.path, "kthreesConfigSpec.") && len(plan.Resolve(after).Drift(plan.Made{Config: &before.KThreesConfigSpec}, k3sconfig.Network{}, now)) == 0 {
			notRolledOut = append(notRolledOut, l.path)
		}
	}
	t.Logf("%d leaves", len(leaves))
	g.Expect(dead).To(ConsistOf(slices.Collect(maps.Keys(withoutEffect))), "the leaves that change neither user data, nor the Machine, nor a decision")
	const s3 = "kthreesConfigSpec.serverConfig.etcdSnapshots.s3."
	g.Expect(notRolledOut).To(ConsistOf(s3+"secretName", s3+"folder"), "only what reaches the servers in a Secret may replace none of them")
}

func TestTheTemplateHasEveryFieldThatATopologyDoesNotSet(t *testing.T) {
	fields := func(kind reflect.Type) (all []string) {
		for field := range kind.Fields() {
			if !slices.Contains([]string{"Replicas", "Version", "Restore", "Restart", "Rotate", "Recover", "MoveEndpoint"}, field.Name) {
				all = append(all, fmt.Sprint(field.Tag, field.Type))
			}
		}
		return all
	}
	NewWithT(t).Expect(fields(reflect.TypeFor[controlplanev1.KThreesControlPlaneTemplateResourceSpec]())).
		To(Equal(fields(reflect.TypeFor[controlplanev1.KThreesControlPlaneSpec]())))
}
