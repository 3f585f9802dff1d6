package manager

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
)

// Metadata is the form in which Secrets and ConfigMaps are watched. Any of them may be referenced,
// so all are watched, and none of their content is kept unless it is read.
func Metadata(kind string) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind}}
}

// keepIdentity drops annotations above all: kubectl keeps a copy of the content in one.
// It keeps the UID of the controlling owner, by which a lost owner reference is noticed without a read.
func keepIdentity(obj any) (any, error) {
	if watched, ok := obj.(*metav1.PartialObjectMetadata); ok {
		controller := metav1.GetControllerOfNoCopy(watched)
		watched.ObjectMeta = metav1.ObjectMeta{Namespace: watched.Namespace, Name: watched.Name, ResourceVersion: watched.ResourceVersion}
		if controller != nil {
			watched.OwnerReferences = []metav1.OwnerReference{{UID: controller.UID, Controller: controller.Controller}}
		}
	}
	return obj, nil
}

// ContentCache is a client.Reader that keeps each Secret and ConfigMap that it has read for as long as the watch
// shows no other version. It asks the API server before it calls one missing, and for all other kinds.
type ContentCache struct {
	client.Reader
	watched client.Reader
	// onlyKeys are those that it keeps of a Secret. Without any, it keeps all.
	onlyKeys []string
	// read maps a contentKey to its *keptContent.
	read sync.Map
}

type contentKey struct {
	kind string
	client.ObjectKey
}

// keptContent is an object in protobuf, which takes half the memory of its struct.
type keptContent struct {
	version string
	encoded []byte
}

// content is a Secret or a ConfigMap.
type content interface {
	client.Object
	Reset()
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

// NewContentCache starts an empty cache on the manager's watches.
func NewContentCache(ctx context.Context, mgr ctrl.Manager, onlyKeys ...string) (*ContentCache, error) {
	c := &ContentCache{Reader: mgr.GetAPIReader(), watched: mgr.GetCache(), onlyKeys: onlyKeys}
	for _, kind := range []string{k3sconfig.SecretKind, k3sconfig.ConfigMapKind} {
		informer, err := mgr.GetCache().GetInformer(ctx, Metadata(kind))
		if err == nil {
			_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{DeleteFunc: func(obj any) {
				if name, err := toolscache.DeletionHandlingObjectToName(obj); err == nil {
					c.read.Delete(contentKey{kind, name.AsNamespacedName()})
				}
			}})
		}
		if err != nil {
			return nil, fmt.Errorf("watching %ss: %w", kind, err)
		}
	}
	return c, nil
}

// Get reads one object.
func (c *ContentCache) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	switch obj := obj.(type) {
	case *corev1.Secret:
		return c.get(ctx, contentKey{k3sconfig.SecretKind, key}, obj, opts)
	case *corev1.ConfigMap:
		return c.get(ctx, contentKey{k3sconfig.ConfigMapKind, key}, obj, opts)
	}
	return c.Reader.Get(ctx, key, obj, opts...)
}

func (c *ContentCache) get(ctx context.Context, key contentKey, obj content, opts []client.GetOption) error {
	entry, _ := c.read.Load(key)
	kept, isKept := entry.(*keptContent)
	if watched := Metadata(key.kind); isKept && c.watched.Get(ctx, key.ObjectKey, watched) == nil && watched.ResourceVersion == kept.version {
		obj.Reset()
		return obj.Unmarshal(kept.encoded)
	}
	if err := c.Reader.Get(ctx, key.ObjectKey, obj, opts...); err != nil {
		return err
	}
	c.read.Store(key, c.encode(obj))
	return nil
}

// Keep takes a Secret that was read by other means, unless the cache has read it too. It may trim the Secret.
func (c *ContentCache) Keep(secret *corev1.Secret) {
	c.read.LoadOrStore(contentKey{k3sconfig.SecretKind, client.ObjectKeyFromObject(secret)}, c.encode(secret))
}

// encode first trims the object, so that a caller gets the same from the API server as from the cache.
func (c *ContentCache) encode(obj content) *keptContent {
	obj.SetManagedFields(nil)
	if secret, ok := obj.(*corev1.Secret); ok && len(c.onlyKeys) > 0 {
		maps.DeleteFunc(secret.Data, func(key string, _ []byte) bool { return !slices.Contains(c.onlyKeys, key) })
	}
	encoded, _ := obj.Marshal() // It cannot fail for these kinds.
	return &keptContent{obj.GetResourceVersion(), encoded}
}
