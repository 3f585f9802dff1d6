package observe

import (
	"context"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/manager"
)

func TestFewWorkersConfigsAreReadByNameAndManyInOneList(t *testing.T) {
	for workers, wantLists := range map[int]int{fewWorkers: 0, fewWorkers + 1: 1} {
		g, lists := NewWithT(t), 0
		scheme, err := manager.NewScheme()
		g.Expect(err).NotTo(HaveOccurred())
		live := fake.NewClientBuilder().WithScheme(scheme).WithInterceptorFuncs(interceptor.Funcs{
			List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
				lists++
				return c.List(ctx, list, options...)
			},
		}).Build()
		labels := map[string]string{clusterv1.ClusterNameLabel: "site"}
		o := &Observation{ControlPlane: &controlplanev1.KThreesControlPlane{ObjectMeta: metav1.ObjectMeta{Labels: labels}}, Configs: map[string]*bootstrapv1.KThreesConfig{}}
		for i := range workers {
			machine := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(i)}}
			machine.Spec.Bootstrap.ConfigRef = clusterv1.ContractVersionedObjectReference{APIGroup: bootstrapv1.GroupVersion.Group, Kind: "KThreesConfig", Name: fmt.Sprint("of-", i)}
			o.Workers = append(o.Workers, machine)
			g.Expect(live.Create(t.Context(), &bootstrapv1.KThreesConfig{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("of-", i), Labels: labels}})).To(Succeed())
		}
		o.Workers[0].Spec.Bootstrap.ConfigRef.Name, o.Workers[1].Spec.Bootstrap.ConfigRef.Kind = "lost", "OtherConfig"

		g.Expect(Observer{Objects: live}.observeWorkerConfigs(t.Context(), o)).To(Succeed())
		g.Expect(lists).To(Equal(wantLists))
		g.Expect([]*bootstrapv1.KThreesConfig{o.Configs["0"], o.Configs["1"]}).To(HaveEach(BeNil()))
		for _, machine := range o.Workers[2:] {
			g.Expect(o.Configs[machine.Name]).To(HaveField("Name", "of-"+machine.Name))
		}
	}
}
