package manifest

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// File holds the objects of one or more files, in order, and follows the references between them.
type File struct {
	Documents []*Document
	// index keeps a large fleet's time linear.
	index map[indexKey][]*Document
}

// indexKey names one list of documents.
type indexKey struct {
	relation   relation
	kind, name string
	// namespace is anyNamespace for the list that holds those of all namespaces.
	namespace string
}

const anyNamespace = "*"

type relation int

const (
	// ofKind lists every object of a kind, and named those with a name.
	ofKind relation = iota
	named
	// referringTo lists the Machines and their sets that use a config, and the Clusters that use a control plane.
	referringTo
)

// Add takes one more object.
func (f *File) Add(document *Document) error {
	if twin := f.Find(document.Kind, document.Key); document.Object != nil && document.Key.Name != "" && twin != nil && twin.Key == document.Key {
		return fmt.Errorf("%s is in the file twice, and the first would be lost; keep one", document)
	}
	f.Documents = append(f.Documents, document)
	if document.Object == nil {
		return nil
	}
	if f.index == nil {
		f.index = map[indexKey][]*Document{}
	}
	keys := []indexKey{{relation: ofKind, kind: document.Kind}, {relation: named, kind: document.Kind, name: document.Key.Name}}
	if kind, name := document.Reference(); name != "" {
		keys = append(keys, indexKey{relation: referringTo, kind: kind, name: name})
	}
	for _, key := range keys {
		for _, key.namespace = range []string{anyNamespace, document.Key.Namespace} {
			f.index[key] = append(f.index[key], document)
		}
	}
	return nil
}

// near gives at most limit objects of a list that may land in a namespace. One without a namespace lands wherever it is applied.
func (f *File) near(key indexKey, limit int) (found []*Document) {
	namespaces := []string{key.namespace, ""}
	if key.namespace == "" {
		namespaces = []string{anyNamespace}
	}
	for _, key.namespace = range namespaces {
		list := f.index[key]
		found = append(found, list[:min(len(list), limit-len(found))]...)
	}
	return found
}

func (f *File) first(key indexKey) *Document {
	if found := f.near(key, 1); len(found) > 0 {
		return found[0]
	}
	return nil
}

// only gives the one object of these kinds that may land in a namespace, or nil.
func (f *File) only(namespace string, kinds ...string) *Document {
	var found []*Document
	for _, kind := range kinds {
		found = append(found, f.near(indexKey{relation: ofKind, kind: kind, namespace: namespace}, 2)...)
	}
	if len(found) != 1 {
		return nil
	}
	return found[0]
}

// Find gives an object by its name, or nil.
func (f *File) Find(kind string, key client.ObjectKey) *Document {
	wanted := indexKey{named, kind, key.Name, key.Namespace}
	if exact := f.index[wanted]; len(exact) > 0 {
		return exact[0]
	}
	return f.first(wanted)
}

// Unused gives an object of a kind to which nothing refers, or nil.
func (f *File) Unused(kind, namespace string) *Document {
	for _, document := range f.near(indexKey{relation: ofKind, kind: kind, namespace: namespace}, len(f.Documents)) {
		if f.referrerOf(document) == nil {
			return document
		}
	}
	return nil
}

// Counterpart gives the object that another file has under a document's name, or nil.
func Counterpart[T any](other *File, document *Document, _ *T) *T {
	if found := other.Find(document.Kind, document.Key); found != nil {
		return any(found.Object).(*T)
	}
	return nil
}

// Get reads a Secret or a ConfigMap, as a client does.
func (f *File) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	secret, isSecret := into.(*corev1.Secret)
	kind := map[bool]string{true: "Secret", false: "ConfigMap"}[isSecret]
	found := f.Find(kind, key)
	switch configMap, isConfigMap := into.(*corev1.ConfigMap); {
	case found == nil:
		return apierrors.NewNotFound(corev1.Resource(kind), key.Name)
	case len(found.Findings) > 0:
		return errors.New(found.Findings[0].Problem)
	case isSecret:
		found.Object.(*corev1.Secret).DeepCopyInto(secret)
	case isConfigMap:
		found.Object.(*corev1.ConfigMap).DeepCopyInto(configMap)
	default:
		return fmt.Errorf("a %T cannot be read from a file", into)
	}
	return nil
}
