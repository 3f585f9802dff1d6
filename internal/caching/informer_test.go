package caching

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
)

func answering(list string) openList {
	return func(context.Context, string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(list)), nil
	}
}

var brokenOff = answering(`{"metadata":{"resourceVersion":"6"},"items":[{"metadata":{"name":"gone"}}`)

func TestACacheWhoseListBreaksOffFillsInPagesAndHoldsOneUntrimmedPageAtMost(t *testing.T) {
	const total = 1200
	for expires, wantPages := range map[bool][]int{false: {500, 500, 200}, true: {500, total}} {
		synctest.Test(t, func(t *testing.T) {
			g := NewWithT(t)
			var pages []int
			var sent []*corev1.ConfigMap
			informer := newInformer(&toolscache.ListWatch{
				ListWithContextFunc: func(_ context.Context, options metav1.ListOptions) (runtime.Object, error) {
					for _, earlier := range sent {
						g.Expect(earlier.ManagedFields).To(BeEmpty())
					}
					if expires && options.Continue != "" {
						return nil, apierrors.NewResourceExpired("etcd has been compacted")
					}
					page, end := &corev1.ConfigMapList{ListMeta: metav1.ListMeta{ResourceVersion: "7"}}, total
					first, _ := strconv.Atoi(options.Continue)
					if limit := int(options.Limit); limit > 0 && options.ResourceVersion != "0" && first+limit < total {
						end, page.Continue = first+limit, fmt.Sprint(first+limit)
					}
					page.Items, pages = make([]corev1.ConfigMap, end-first), append(pages, end-first)
					for i := range page.Items {
						page.Items[i].Name, page.Items[i].ManagedFields = fmt.Sprint(first+i), make([]metav1.ManagedFieldsEntry, 1)
						sent = append(sent, &page.Items[i])
					}
					return page, nil
				},
				WatchFuncWithContext: func(_ context.Context, options metav1.ListOptions) (watch.Interface, error) {
					g.Expect(options).To(And(HaveField("ResourceVersion", "7"), HaveField("SendInitialEvents", BeNil())))
					return watch.NewFake(), nil
				},
			}, brokenOff, &corev1.ConfigMap{}, 0, nil)
			g.Expect(informer.SetTransform(Compacted(nil))).To(Succeed())
			go informer.RunWithContext(t.Context())
			synctest.Wait()
			g.Expect(pages).To(Equal(wantPages))
			g.Expect(informer.GetStore().ListKeys()).To(HaveLen(total))
		})
	}
}

func TestACacheWhoseWatchIsTooOldListsThePresentState(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var asked []string
		first := watch.NewFake()
		watches := []watch.Interface{first, watch.NewFake()}
		go newInformer(&toolscache.ListWatch{
			ListWithContextFunc: func(_ context.Context, options metav1.ListOptions) (runtime.Object, error) {
				page := &corev1.ConfigMapList{ListMeta: metav1.ListMeta{ResourceVersion: "7"}}
				if options.Continue == "" {
					asked, page.Continue = append(asked, options.ResourceVersion), "next"
				}
				return page, nil
			},
			WatchFuncWithContext: func(context.Context, metav1.ListOptions) (watch.Interface, error) { return watches[len(asked)-1], nil },
		}, brokenOff, &corev1.ConfigMap{}, 0, nil).RunWithContext(t.Context())
		first.Error(&apierrors.NewResourceExpired("the API server has restarted").ErrStatus)
		time.Sleep(time.Minute)
		synctest.Wait()
		NewWithT(t).Expect(asked).To(HaveExactElements("", ""))
	})
}

func TestEachObjectPassesTheTransformOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, events := NewWithT(t), watch.NewFake()
		named := func(name string) *corev1.ConfigMap {
			return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name, ResourceVersion: "7"}}
		}
		informer := newInformer(&toolscache.ListWatch{
			WatchFuncWithContext: func(context.Context, metav1.ListOptions) (watch.Interface, error) { return events, nil },
		}, answering(`{"metadata":{"resourceVersion":"6"},"items":[{"metadata":{"name":"listed"}},{"metadata":{"name":"modified"}}]}`), &corev1.ConfigMap{}, 0, nil)
		g.Expect(informer.SetTransform(func(obj any) (any, error) {
			obj.(*corev1.ConfigMap).Generation++
			return obj, nil
		})).To(Succeed())
		go informer.RunWithContext(t.Context())
		events.Add(named("added"))
		events.Modify(named("modified"))
		synctest.Wait()
		g.Expect(informer.GetStore().List()).To(And(HaveLen(3), HaveEach(HaveField("Generation", int64(1)))))
	})
}
