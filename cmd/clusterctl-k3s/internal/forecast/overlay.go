// Package forecast says what would happen to each Machine if a file were applied. It only reads, and quotes no content.
package forecast

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kthrees/cluster-api-k3s/cmd/clusterctl-k3s/internal/manifest"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
)

// Overlay is the management cluster with a file's objects laid over it.
type Overlay struct {
	live client.Client
	file *manifest.File
	// namespace is where an object without one lands.
	namespace string
	documents map[objectKey]*manifest.Document
	// contents remembers the live Secrets and ConfigMaps, which many nodes share. One that does not exist is nil.
	contents map[objectKey]content
	clusters []*Cluster
}

type objectKey struct {
	kind string
	client.ObjectKey
}

// content is the data of a Secret or a ConfigMap.
type content map[string][]byte

// New lays a file over the management cluster.
func New(live client.Client, file *manifest.File, namespace string) *Overlay {
	o := &Overlay{live: live, file: file, namespace: namespace, documents: map[objectKey]*manifest.Document{}, contents: map[objectKey]content{}}
	for _, document := range file.Documents {
		o.documents[objectKey{document.Kind, o.KeyOf(document)}] = document
	}
	return o
}

// KeyOf says where a document lands.
func (o *Overlay) KeyOf(document *manifest.Document) client.ObjectKey {
	return client.ObjectKey{Namespace: cmp.Or(document.Key.Namespace, o.namespace), Name: document.Key.Name}
}

func (o *Overlay) document(kind, namespace, name string) *manifest.Document {
	return o.documents[objectKey{kind, client.ObjectKey{Namespace: namespace, Name: name}}]
}

func isSource(document *manifest.Document) bool {
	return document.Object != nil && (document.Kind == k3sconfig.SecretKind || document.Kind == k3sconfig.ConfigMapKind)
}

// IsOpaque reports whether a document is a Secret or ConfigMap whose content is encrypted, or is still to be filled in.
func IsOpaque(document *manifest.Document) bool {
	return isSource(document) && (len(document.Findings) > 0 || document.Given.Object["sops"] != nil)
}

// liveContent gives nil for an object that does not exist.
func (o *Overlay) liveContent(ctx context.Context, key objectKey) (content, error) {
	if known, found := o.contents[key]; found {
		return known, nil
	}
	var object client.Object = &corev1.ConfigMap{}
	if key.kind == k3sconfig.SecretKind {
		object = &corev1.Secret{}
	}
	switch err := o.live.Get(ctx, key.ObjectKey, object); {
	case apierrors.IsNotFound(err):
		o.contents[key] = nil
	case err != nil:
		return nil, err
	default:
		o.contents[key] = contentOf(object)
	}
	return o.contents[key], nil
}

// appliedContent keeps the live keys that the file does not give.
func (o *Overlay) appliedContent(ctx context.Context, key objectKey) (content, error) {
	live, err := o.liveContent(ctx, key)
	document := o.documents[key]
	if err != nil || document == nil || !isSource(document) || IsOpaque(document) {
		return live, err
	}
	applied := content{}
	maps.Copy(applied, live)
	maps.Copy(applied, contentOf(document.Object))
	return applied, nil
}

func contentOf(object any) content {
	data := content{}
	switch source := object.(type) {
	case *corev1.Secret:
		maps.Copy(data, source.Data)
	case *corev1.ConfigMap:
		maps.Copy(data, source.BinaryData)
		for key, text := range source.Data {
			data[key] = []byte(text)
		}
	}
	return data
}

// contentReader gives nil for an object that does not exist.
type contentReader func(context.Context, objectKey) (content, error)

// Get reads a Secret or a ConfigMap, as a client does.
func (read contentReader) Get(ctx context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) (err error) {
	var data content
	switch source := into.(type) {
	case *corev1.Secret:
		data, err = read(ctx, objectKey{k3sconfig.SecretKind, key})
		source.Data = data
	case *corev1.ConfigMap:
		data, err = read(ctx, objectKey{k3sconfig.ConfigMapKind, key})
		source.BinaryData = data
	default:
		return fmt.Errorf("a %T is neither a Secret nor a ConfigMap", into)
	}
	if err == nil && data == nil {
		return apierrors.NewNotFound(corev1.Resource("sources"), key.Name)
	}
	return err
}
