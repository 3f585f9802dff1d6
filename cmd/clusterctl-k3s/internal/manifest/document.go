package manifest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/conversion"
	"github.com/kthrees/cluster-api-k3s/pkg/validation"
)

// Document is one object of a file.
type Document struct {
	Kind string
	Key  client.ObjectKey
	// Ours is true for a KThrees kind, even a misspelled one.
	Ours bool
	// Object is nil for a kind that is passed over, and for one of ours that cannot be told.
	Object runtime.Object
	// Given is the object as it is written. It is nil for one of ours.
	Given *unstructured.Unstructured
	// Findings are what the API server would say of one of ours, before any webhook.
	Findings validation.Findings
}

func (d *Document) String() string {
	return strings.TrimSpace(d.Kind + " " + strings.TrimPrefix(d.Key.String(), "/"))
}

var scheme = func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(errors.Join(bootstrapv1.AddToScheme(scheme), controlplanev1.AddToScheme(scheme)))
	return scheme
}()

// coreKinds are the kinds of Cluster API that are read. Every API version has the few fields that matter in the same place.
var coreKinds = []string{"Cluster", "MachineDeployment", "MachineSet", "MachinePool", "Machine"}

func decode(fields map[string]any) (*Document, error) {
	given := unstructured.Unstructured{Object: fields}
	document := &Document{Kind: given.GetKind(), Key: client.ObjectKeyFromObject(&given), Given: &given}
	switch group := given.GroupVersionKind().Group; {
	case document.Kind == "":
		return nil, errors.New("has no kind; add it")
	case isOurs(document.Kind, group):
		document.Ours, document.Given = true, nil
		return document, document.decodeOurs(&given)
	case group == "" && document.Kind == "Secret":
		secret := &corev1.Secret{Data: map[string][]byte{}}
		document.Object = secret
		defer mergeStringData(secret)
	case group == "" && document.Kind == "ConfigMap":
		document.Object = &corev1.ConfigMap{}
	case group == clusterv1.GroupVersion.Group:
		if meant := validation.Nearest(document.Kind, coreKinds); meant == document.Kind {
			document.Object = &given
		} else if meant != "" {
			return nil, fmt.Errorf("kind: %q is unknown; use %s", document.Kind, meant)
		}
		return document, nil
	default:
		return document, nil
	}
	// A sealed or templated Secret is no fault of the file, unless a spec needs it.
	if err := convert(fields, document.Object); err != nil {
		document.Findings = validation.Findings{{Field: document.String(), Problem: err.Error()}}
	}
	return document, nil
}

func isOurs(kind, group string) bool {
	inOurGroups := group == bootstrapv1.GroupVersion.Group || group == controlplanev1.GroupVersion.Group
	return strings.HasPrefix(strings.ToLower(kind), "kthree") || (inOurGroups && validation.Nearest(kind, slices.Collect(maps.Keys(definitions()))) != "")
}

func mergeStringData(secret *corev1.Secret) {
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	for key, text := range secret.StringData {
		secret.Data[key] = []byte(text)
	}
}

func (d *Document) decodeOurs(given *unstructured.Unstructured) error {
	definition, known := definitions()[d.Kind]
	if !known {
		kinds := slices.Sorted(maps.Keys(definitions()))
		if nearest := validation.Nearest(d.Kind, kinds); nearest != "" {
			kinds = []string{nearest}
		}
		d.refuse("kind", "%q is unknown; use %s", d.Kind, strings.Join(kinds, " or "))
		return nil
	}
	version, served := definition[given.GetAPIVersion()]
	if !served {
		d.refuse("apiVersion", "%q has no %s; use %s", given.GetAPIVersion(), d.Kind, slices.Max(slices.Collect(maps.Keys(definition))))
		return nil
	}
	// The API server ignores it, and what another provider wrote there may not fit.
	delete(given.Object, "status")
	d.Findings = version.check(given.Object)

	if err := conversion.Convert(given, conversion.Current); err != nil {
		return err
	}
	obj, err := scheme.New(given.GroupVersionKind())
	if err != nil {
		return err
	}
	// Decoding goes on past a value of the wrong type, so that the other fields are checked too.
	if err := convert(given.Object, obj); err != nil && len(d.Findings.Refusals()) == 0 {
		d.refuse("spec", "%v", err)
	}
	d.Object = obj
	return nil
}

func (d *Document) refuse(field, format string, args ...any) {
	d.Findings = append(d.Findings, validation.Finding{Field: field, Problem: fmt.Sprintf(format, args...)})
}

func convert[T any](fields map[string]any, into T) error {
	encoded, err := utiljson.Marshal(fields)
	if err != nil {
		return err
	}
	return utiljson.Unmarshal(encoded, into)
}
