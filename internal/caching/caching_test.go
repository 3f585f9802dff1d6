package caching

import (
	"reflect"
	"strconv"
	"strings"
	"testing"
	"unique"
	"unsafe"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/randfill"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

func TestAnObjectLosesNothingButItsManagedFields(t *testing.T) {
	for seed := range int64(50) {
		cached := &controlplanev1.KThreesControlPlane{}
		randfill.NewWithSeed(seed).NumElements(0, 2).Fill(cached)
		want := cached.DeepCopy()
		want.ManagedFields = nil
		NewWithT(t).Expect(Compacted(nil)(cached)).To(Equal(want))
	}
}

func TestObjectsShareTheirStrings(t *testing.T) {
	g, held := NewWithT(t), unique.Make("site-a")
	machine := &clusterv1.Machine{}
	machine.Labels, machine.Finalizers = map[string]string{"cluster": strings.Clone("site-a")}, append(make([]string, 0, 4), strings.Clone("site-a"))
	g.Expect(Compacted(nil)(machine)).To(HaveField("Finalizers", HaveCap(1)))
	g.Expect([]*byte{unsafe.StringData(machine.Labels["cluster"]), unsafe.StringData(machine.Finalizers[0])}).To(HaveEach(BeIdenticalTo(unsafe.StringData(held.Value()))))
}

func TestOnlyEqualMapsAreShared(t *testing.T) {
	g := NewWithT(t)
	labelsOf := func(cluster int) map[string]string {
		machine := &clusterv1.Machine{}
		machine.Labels = map[string]string{"cluster": strconv.Itoa(cluster), "role": "server"}
		g.Expect(Compacted(nil)(machine)).To(HaveField("Labels", Equal(map[string]string{"cluster": strconv.Itoa(cluster), "role": "server"})))
		return machine.Labels
	}
	for cluster := range 3 * len(recentMaps) {
		g.Expect(reflect.ValueOf(labelsOf(cluster)).UnsafePointer()).To(BeIdenticalTo(reflect.ValueOf(labelsOf(cluster)).UnsafePointer()))
	}
}
