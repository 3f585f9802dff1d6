package caching

import (
	"context"
	"io"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// Of makes the cache of all objects in one namespace, or in all if that is empty. Its options must select no further.
func Of(namespace string) cache.NewCacheFunc {
	return func(config *rest.Config, options cache.Options) (cache.Cache, error) {
		if namespace != "" {
			options.DefaultNamespaces = map[string]cache.Config{namespace: {}}
		}
		options.NewInformer = func(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
			// An informer's kind may be an object that its first reader goes on to fill.
			kind = kind.DeepCopyObject()
			return newInformer(source, wholeList{config, &options, namespace, kind}.open, kind, resync, indexers)
		}
		return cache.New(config, options)
	}
}

// wholeList is the request for all objects of one kind.
type wholeList struct {
	config    *rest.Config
	options   *cache.Options
	namespace string
	kind      runtime.Object
}

func (l wholeList) open(ctx context.Context, resourceVersion string) (io.ReadCloser, error) {
	kind, err := apiutil.GVKForObject(l.kind, l.options.Scheme)
	if err != nil {
		return nil, err
	}
	mapping, err := l.options.Mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return nil, err
	}
	api, err := apiutil.RESTClientForGVK(kind, true, false, l.config, serializer.NewCodecFactory(l.options.Scheme), l.options.HTTPClient)
	if err != nil {
		return nil, err
	}
	accept := runtime.ContentTypeJSON
	if _, isMetadata := l.kind.(*metav1.PartialObjectMetadata); isMetadata {
		accept += ";as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
	}
	return api.Get().NamespaceIfScoped(l.namespace, mapping.Scope.Name() == meta.RESTScopeNameNamespace).Resource(mapping.Resource.Resource).
		Param("resourceVersion", resourceVersion).SetHeader("Accept", accept).Stream(ctx)
}
