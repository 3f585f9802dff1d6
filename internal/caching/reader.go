package caching

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// LiveUntilFilled reads from the caches, but asks the API server for an object's metadata while the cache of its kind is filling.
// The kinds of an infrastructure provider are known only from the first cluster that names them, which need not wait for the whole fleet's.
type LiveUntilFilled struct {
	cache.Cache
	Live client.Reader
}

// Get reads one object.
func (r LiveUntilFilled) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	if _, isMetadata := obj.(*metav1.PartialObjectMetadata); isMetadata {
		informer, err := r.GetInformer(ctx, obj, cache.BlockUntilSynced(false))
		if err != nil {
			return err
		}
		if !informer.HasSynced() {
			return r.Live.Get(ctx, key, obj, opts...)
		}
	}
	return r.Cache.Get(ctx, key, obj, opts...)
}
