package caching

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
)

// NewPagedInformer makes an informer that fills its cache from a list in pages, and trims each page as it arrives.
// Each object of a streamed list is parsed twice, as an event and by itself. An API server that cannot stream would send all objects in one answer.
func NewPagedInformer(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	pages := &pagedSource{ListerWatcher: source}
	lister := &unstreamed{toolscache.ListWatch{ListWithContextFunc: pages.list, WatchFuncWithContext: pages.watch}}
	return pagedInformer{toolscache.NewSharedIndexInformer(lister, kind, resync, indexers), pages}
}

type unstreamed struct{ toolscache.ListWatch }

// IsWatchListSemanticsUnSupported makes client-go list.
func (*unstreamed) IsWatchListSemanticsUnSupported() bool { return true }

type pagedInformer struct {
	toolscache.SharedIndexInformer
	pages *pagedSource
}

// SetTransform is called before the informer starts. The transform must change its object in place.
// Only the source gets it, or each listed object would pass it twice.
func (i pagedInformer) SetTransform(transform toolscache.TransformFunc) error {
	i.pages.transform = transform
	return nil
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

func (s *pagedSource) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	events, err := toolscache.ToWatcherWithContext(s.ListerWatcher).WatchWithContext(ctx, options)
	if err != nil || s.transform == nil {
		return events, err
	}
	return watch.Filter(events, func(event watch.Event) (watch.Event, bool) {
		if event.Type == watch.Error || event.Type == watch.Bookmark {
			return event, true
		}
		if _, err := s.transform(event.Object); err != nil {
			return watch.Event{Type: watch.Error, Object: &apierrors.NewInternalError(err).ErrStatus}, true
		}
		return event, true
	}), nil
}
