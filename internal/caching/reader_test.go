package caching

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// namingReader gives its own name to each object that it reads.
type namingReader struct {
	cache.Cache
	name   string
	filled bool
}

func (r namingReader) Get(_ context.Context, _ client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	obj.SetName(r.name)
	return nil
}

func (r namingReader) GetInformer(context.Context, client.Object, ...cache.InformerGetOption) (cache.Informer, error) {
	return fillingInformer{filled: r.filled}, nil
}

type fillingInformer struct {
	cache.Informer
	filled bool
}

func (i fillingInformer) HasSynced() bool { return i.filled }

func TestOnlyMetadataIsReadLiveAndOnlyUntilItsCacheIsFilled(t *testing.T) {
	for _, c := range []struct {
		obj    client.Object
		filled bool
		from   string
	}{{&metav1.PartialObjectMetadata{}, false, "live"}, {&metav1.PartialObjectMetadata{}, true, "cache"}, {&corev1.ConfigMap{}, false, "cache"}} {
		g, reader := NewWithT(t), LiveUntilFilled{Cache: namingReader{name: "cache", filled: c.filled}, Live: namingReader{name: "live"}}
		g.Expect(reader.Get(t.Context(), client.ObjectKey{}, c.obj)).To(Succeed())
		g.Expect(c.obj.GetName()).To(Equal(c.from), "%T, filled: %t", c.obj, c.filled)
	}
}
