// Package caching keeps the managers' caches small, and their start short.
package caching

import (
	"hash/maphash"
	"maps"
	"reflect"
	"sync/atomic"
	"unique"

	"k8s.io/apimachinery/pkg/api/meta"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

// Changes leaves out resyncs and the first list, either of which would queue a whole fleet at once.
var Changes = predicate.And(predicate.ResourceVersionChangedPredicate{}, predicate.Funcs{CreateFunc: func(e event.CreateEvent) bool { return !e.IsInInitialList }})

// Compacted runs a transform, which may be nil. It then drops the managed fields, and lets the object share its strings, labels and annotations with others.
// A fleet's objects differ in little but their names.
func Compacted(transform toolscache.TransformFunc) toolscache.TransformFunc {
	return func(obj any) (_ any, err error) {
		if transform != nil {
			if obj, err = transform(obj); err != nil {
				return nil, err
			}
		}
		if object, err := meta.Accessor(obj); err == nil {
			object.SetManagedFields(nil)
			compact(reflect.ValueOf(obj))
		}
		return obj, nil
	}
}

// longestShared leaves alone the content of files, and other long texts.
const longestShared = 256

func shared(text string) string {
	if len(text) > longestShared {
		return text
	}
	return unique.Make(text).Value()
}

var (
	// recentMaps is by hash. A few are enough, since a list gives a cluster's objects one after the other.
	recentMaps [256]atomic.Pointer[map[string]string]
	hashSeed   = maphash.MakeSeed()
)

func sharedMap(entries map[string]string) map[string]string {
	var hash uint64
	for key, text := range entries {
		hash += maphash.Comparable(hashSeed, [2]string{key, text})
	}
	slot := &recentMaps[hash%uint64(len(recentMaps))]
	if recent := slot.Load(); recent != nil && maps.Equal(*recent, entries) {
		return *recent
	}
	compacted := make(map[string]string, len(entries))
	for key, text := range entries {
		compacted[shared(key)] = shared(text)
	}
	slot.Store(&compacted)
	return compacted
}

// compact also gives back the room that a decoder has left at the end of each slice.
func compact(value reflect.Value) {
	switch kind := value.Kind(); {
	case kind == reflect.Pointer && !value.IsNil():
		compact(value.Elem())
	case !value.CanSet() || value.IsZero():
	case kind == reflect.String:
		value.SetString(shared(value.String()))
	case kind == reflect.Struct:
		for i := range value.NumField() {
			compact(value.Field(i))
		}
	case kind == reflect.Slice && value.Type().Elem().Kind() != reflect.Uint8:
		if value.Cap() > value.Len() {
			value.Set(reflect.AppendSlice(reflect.MakeSlice(value.Type(), 0, value.Len()), value))
		}
		for i := range value.Len() {
			compact(value.Index(i))
		}
	case value.Type() == reflect.TypeFor[map[string]string]():
		value.Set(reflect.ValueOf(sharedMap(value.Interface().(map[string]string))))
	}
}
