package desired

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/external"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

// Blueprint is what a new server is made from.
type Blueprint struct {
	Name, Version, FailureDomain string
	Config                       *bootstrapv1.KThreesConfigSpec
	// ConfigAnnotations tell the bootstrap provider how the server is to start.
	ConfigAnnotations map[string]string
	Template          *unstructured.Unstructured
}

// Server is the three objects of a new server, which all have one name.
type Server struct {
	Config         *bootstrapv1.KThreesConfig
	Infrastructure *unstructured.Unstructured
	Machine        *clusterv1.Machine
}

// New builds a server's objects.
func (s Servers) New(from Blueprint) (server Server, err error) {
	// Cluster API swaps this owner for the Machine. Until then it marks the objects as ours.
	owner := s.OwnerRef()
	owner.Controller, owner.BlockOwnerDeletion = nil, nil
	namespace, template := s.ControlPlane.Namespace, from.Template

	server.Config = &bootstrapv1.KThreesConfig{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: from.Name, Labels: s.Labels(), Annotations: from.ConfigAnnotations, OwnerReferences: []metav1.OwnerReference{owner}},
		Spec:       *from.Config.DeepCopy(),
	}
	if server.Infrastructure, err = external.GenerateTemplate(&external.GenerateTemplateInput{
		Template:    template,
		TemplateRef: &corev1.ObjectReference{APIVersion: template.GetAPIVersion(), Kind: template.GetKind(), Name: template.GetName()},
		Namespace:   namespace, Name: from.Name, ClusterName: s.Cluster, OwnerRef: &owner, Labels: s.Labels(),
	}); err != nil {
		return server, err
	}
	server.Machine, err = s.Machine(&clusterv1.Machine{
		ObjectMeta: metav1.ObjectMeta{Name: from.Name, Annotations: map[string]string{
			controlplanev1.RemediationForAnnotation: s.ControlPlane.Annotations[controlplanev1.RemediationInProgressAnnotation],
			controlplanev1.ExpiryMarginAnnotation:   s.Spec.ExpiryMargin.String(),
		}},
		Spec: clusterv1.MachineSpec{
			Version:           from.Version,
			FailureDomain:     from.FailureDomain,
			Bootstrap:         clusterv1.Bootstrap{ConfigRef: clusterv1.ContractVersionedObjectReference{APIGroup: ConfigKind.Group, Kind: ConfigKind.Kind, Name: from.Name}},
			InfrastructureRef: InfrastructureRef(template, from.Name),
		},
	})
	return server, err
}

// InfrastructureRef names an infrastructure machine that is made from this template.
func InfrastructureRef(template *unstructured.Unstructured, name string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{
		APIGroup: template.GroupVersionKind().Group, Kind: strings.TrimSuffix(template.GetKind(), clusterv1.TemplateSuffix), Name: name,
	}
}
