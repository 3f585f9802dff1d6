package caching

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
)

// NewPagedInformer makes an informer that fills its cache from a list in pages, and trims each page as it arrives.
// Each object of a streamed list is parsed twice, as an event and by itself. An API server that cannot stream would send all objects in one answer.
func NewPagedInformer(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	pages := &pagedSource{ListerWatcher: source}
	return pagedInformer{toolscache.NewSharedIndexInformer(&unstreamed{toolscache.ListWatch{
		ListWithContextFunc: pages.list, WatchFuncWithContext: toolscache.ToWatcherWithContext(source).WatchWithContext,
	}}, kind, resync, indexers), pages}
}

type unstreamed struct{ toolscache.ListWatch }

// IsWatchListSemanticsUnSupported makes client-go list.
func (*unstreamed) IsWatchListSemanticsUnSupported() bool { return true }

type pagedInformer struct {
	toolscache.SharedIndexInformer
	pages *pagedSource
}

// SetTransform is called before the informer starts. A listed object passes the transform twice.
func (i pagedInformer) SetTransform(transform toolscache.TransformFunc) error {
	i.pages.transform = transform
	return i.SharedIndexInformer.SetTransform(transform)
}

type pagedSource struct {
	toolscache.ListerWatcher
	transform toolscache.TransformFunc
}

func (s *pagedSource) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	// At version 0, an API server ignores the limit. At any other, it gives pages of just that old state, which may be too old to watch from.
	options.ResourceVersion = ""
	page, err := toolscache.ToListerWithContext(s.ListerWatcher).ListWithContext(ctx, options)
	if err != nil || s.transform == nil {
		return page, err
	}
	return page, meta.EachListItem(page, func(obj runtime.Object) error {
		_, err := s.transform(obj)
		return err
	})
}
