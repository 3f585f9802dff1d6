package caching

import (
	"context"
	"io"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
)

// openList gives, in JSON, a list that is no older than a resource version.
type openList func(ctx context.Context, resourceVersion string) (io.ReadCloser, error)

// newInformer makes an informer that fills its cache from one list, and trims each object as it arrives.
// An API server gives that list from its memory. It reads pages from etcd unless the kind has just been written,
// and a first list sent as a watch's events takes more CPU on both sides.
func newInformer(source toolscache.ListerWatcher, open openList, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	trimming := &trimmingSource{ListerWatcher: source, open: open, kind: kind}
	lister := &listingOnly{toolscache.ListWatch{ListWithContextFunc: trimming.list, WatchFuncWithContext: trimming.watch}}
	return trimmingInformer{toolscache.NewSharedIndexInformer(lister, kind, resync, indexers), trimming}
}

type listingOnly struct{ toolscache.ListWatch }

// IsWatchListSemanticsUnSupported makes client-go list.
func (*listingOnly) IsWatchListSemanticsUnSupported() bool { return true }

type trimmingInformer struct {
	toolscache.SharedIndexInformer
	source *trimmingSource
}

// SetTransform is called before the informer starts. The transform must change its object in place.
// Only the source gets it, or each listed object would pass it twice.
func (i trimmingInformer) SetTransform(transform toolscache.TransformFunc) error {
	i.source.transform = transform
	return nil
}

type trimmingSource struct {
	toolscache.ListerWatcher
	open      openList
	kind      runtime.Object
	transform toolscache.TransformFunc
}

func (s *trimmingSource) trim(obj runtime.Object) (err error) {
	if s.transform != nil {
		_, err = s.transform(obj)
	}
	return err
}

func (s *trimmingSource) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	if options.Continue != "" {
		return s.page(ctx, options)
	}
	body, err := s.open(ctx, options.ResourceVersion)
	if err != nil {
		return nil, err
	}
	list, err := decodeList(body, s.kind, s.trim)
	if _ = body.Close(); err == nil {
		return list, nil
	}
	// An API server ends every request after a minute, which a manager that is short of CPU may need for a large fleet.
	klog.FromContext(ctx).Info("A list has broken off, and is read again in pages", "cause", err)
	// At version 0, an API server ignores the limit. At any other, it gives pages of just that old state, which may be too old to watch from.
	options.ResourceVersion = ""
	return s.page(ctx, options)
}

func (s *trimmingSource) page(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	page, err := toolscache.ToListerWithContext(s.ListerWatcher).ListWithContext(ctx, options)
	if err != nil {
		return nil, err
	}
	return page, meta.EachListItem(page, s.trim)
}

func (s *trimmingSource) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	events, err := toolscache.ToWatcherWithContext(s.ListerWatcher).WatchWithContext(ctx, options)
	if err != nil {
		return nil, err
	}
	return watch.Filter(events, func(event watch.Event) (watch.Event, bool) {
		if event.Type == watch.Error || event.Type == watch.Bookmark {
			return event, true
		}
		if err := s.trim(event.Object); err != nil {
			return watch.Event{Type: watch.Error, Object: &apierrors.NewInternalError(err).ErrStatus}, true
		}
		return event, true
	}), nil
}
