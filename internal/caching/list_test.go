package caching

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// A custom kind's list has its metadata last, and any other has it first.
const (
	items         = `"items":[{"metadata":{"name":"a","Name":"other"},"data":{"items":"]"}},{"kind":"Other","metadata":{"name":"b"}}]`
	metadataLast  = `{"apiVersion":"v1",` + items + `,"later":[{}],"metadata":{"resourceVersion":"7"}}`
	metadataFirst = `{"kind":"List","metadata":{"resourceVersion":"7"},` + items + `}`
)

func decoded(text string) (*metainternalversion.List, error) {
	return decodeList(strings.NewReader(text), &corev1.ConfigMap{}, func(runtime.Object) error { return nil })
}

func TestAListIsDecodedWhateverTheOrderOfItsFields(t *testing.T) {
	g := NewWithT(t)
	for _, text := range []string{metadataFirst, metadataLast} {
		g.Expect(decoded(text)).To(Equal(&metainternalversion.List{ListMeta: metav1.ListMeta{ResourceVersion: "7"}, Items: []runtime.Object{
			&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Data: map[string]string{"items": "]"}}, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "b"}},
		}}))
	}
	for _, none := range []string{"[]", "null"} {
		g.Expect(decoded(`{"items":` + none + `,"metadata":{"resourceVersion":"7"}}`)).To(And(HaveField("Items", BeEmpty()), HaveField("ResourceVersion", "7")))
	}
}

// A cache that took part of a list for the whole would call the other objects deleted.
func TestOnlyAWholeListIsAccepted(t *testing.T) {
	refused := []string{`null`, `{}`, `{"kind":"Status","metadata":{},"code":504}`, `<html>`, `{"metadata":{"resourceVersion":"7"},"items":[{"data":7}]}`}
	for _, text := range []string{metadataFirst, metadataLast} {
		for length := range len(text) {
			refused = append(refused, text[:length])
		}
	}
	for _, text := range refused {
		NewWithT(t).Expect(decoded(text)).Error().To(HaveOccurred(), text)
	}
}
