package caching

import (
	"errors"
	"io"
	"reflect"

	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/json"
)

// decodeList parses a list of one kind as it arrives, and trims each object before it reads the next.
// client-go would hold the whole answer, and all its objects untrimmed.
func decodeList(body io.Reader, kind runtime.Object, trim func(runtime.Object) error) (*metainternalversion.List, error) {
	list, stream := &metainternalversion.List{}, json.NewDecoderCaseSensitivePreserveInts(body)
	decodeItem := func() error {
		item := reflect.New(reflect.TypeOf(kind).Elem()).Interface().(runtime.Object)
		if err := stream.Decode(item); err != nil {
			return err
		}
		// An item has no kind, or only that of metadata.
		item.GetObjectKind().SetGroupVersionKind(kind.GetObjectKind().GroupVersionKind())
		list.Items = append(list.Items, item)
		return trim(item)
	}
	err := forEachElement(stream, func() error {
		switch field, err := stream.Token(); {
		case err != nil:
			return err
		case field == "metadata":
			return stream.Decode(&list.ListMeta)
		case field == "items":
			return forEachElement(stream, decodeItem)
		}
		return stream.Decode(&runtime.RawExtension{})
	})
	if err != nil {
		return nil, err
	}
	if list.ResourceVersion == "" {
		return nil, errors.New("the answer is no list")
	}
	return list, nil
}

// forEachElement reads a JSON object, an array or null. It fails unless it gets to the end.
func forEachElement(stream json.Decoder, decode func() error) error {
	if opening, err := stream.Token(); err != nil || opening == nil {
		return err
	}
	for stream.More() {
		if err := decode(); err != nil {
			return err
		}
	}
	_, err := stream.Token()
	return err
}
