package manifest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

// File holds a file's objects, in order, and follows the references between them.
type File struct{ Documents []*Document }

// near lists the objects of some kinds that may land in a namespace. One without a namespace lands wherever it is applied.
func (f *File) near(namespace string, kinds ...string) []*Document {
	return slices.DeleteFunc(slices.Clone(f.Documents), func(d *Document) bool {
		return d.Object == nil || !slices.Contains(kinds, d.Kind) || (d.Key.Namespace != namespace && d.Key.Namespace != "" && namespace != "")
	})
}

// Find gives an object by its name, or nil.
func (f *File) Find(kind string, key client.ObjectKey) (found *Document) {
	for _, document := range f.near(key.Namespace, kind) {
		if document.Key.Name == key.Name && (found == nil || document.Key == key) {
			found = document
		}
	}
	return found
}

// Counterpart gives the object that another file has under a document's name, or nil.
func Counterpart[T any](other *File, document *Document, _ *T) *T {
	if found := other.Find(document.Kind, document.Key); found != nil {
		return any(found.Object).(*T)
	}
	return nil
}

// Get reads a Secret or a ConfigMap, as a client does.
func (f *File) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	secret, isSecret := into.(*corev1.Secret)
	kind := map[bool]string{true: "Secret", false: "ConfigMap"}[isSecret]
	found := f.Find(kind, key)
	switch configMap, isConfigMap := into.(*corev1.ConfigMap); {
	case found == nil:
		return apierrors.NewNotFound(corev1.Resource(kind), key.Name)
	case len(found.Findings) > 0:
		return errors.New(found.Findings[0].Problem)
	case isSecret:
		found.Object.(*corev1.Secret).DeepCopyInto(secret)
	case isConfigMap:
		found.Object.(*corev1.ConfigMap).DeepCopyInto(configMap)
	default:
		return fmt.Errorf("a %T cannot be read from a file", into)
	}
	return nil
}

// Text reads a field of one of Cluster API's own objects.
func (d *Document) Text(path ...string) string {
	text, _, _ := unstructured.NestedString(d.Object.(*unstructured.Unstructured).Object, path...)
	return text
}

// MachineText reads a field of a Machine's spec, or of a template for one.
func (d *Document) MachineText(path ...string) string {
	return cmp.Or(d.Text(append([]string{"spec", "template", "spec"}, path...)...), d.Text(append([]string{"spec"}, path...)...))
}

func (f *File) userOf(config *Document) *Document {
	for _, user := range f.near(config.Key.Namespace, "MachineDeployment", "MachineSet", "MachinePool", "Machine") {
		if user.MachineText("bootstrap", "configRef", "kind") == config.Kind && user.MachineText("bootstrap", "configRef", "name") == config.Key.Name {
			return user
		}
	}
	return nil
}

// VersionOfUser gives the version of the Machines that use a config or its template, or "".
func (f *File) VersionOfUser(config *Document) string {
	if user := f.userOf(config); user != nil {
		return user.MachineText("version")
	}
	return ""
}

// clusterOf takes the only Cluster for that of an object which no reference ties to another.
func (f *File) clusterOf(document *Document) *Document {
	if user := f.userOf(document); user != nil {
		return f.Find("Cluster", client.ObjectKey{Namespace: document.Key.Namespace, Name: user.MachineText("clusterName")})
	}
	clusters := f.near(document.Key.Namespace, "Cluster")
	for _, cluster := range clusters {
		if document.Kind == "KThreesControlPlane" && cluster.Text("spec", "controlPlaneRef", "name") == document.Key.Name {
			return cluster
		}
	}
	if len(clusters) != 1 || (document.Kind == "KThreesControlPlane" && clusters[0].Text("spec", "controlPlaneRef", "name") != "") {
		return nil
	}
	return clusters[0]
}

// ClusterOf gives the name and the network of an object's Cluster, or nil.
func (f *File) ClusterOf(document *Document) *clusterv1.Cluster {
	found := f.clusterOf(document)
	if found == nil {
		return nil
	}
	cluster := &clusterv1.Cluster{}
	cluster.Name = found.Key.Name
	network, _, _ := unstructured.NestedMap(found.Object.(*unstructured.Unstructured).Object, "spec", "clusterNetwork")
	_ = convert(network, &cluster.Spec.ClusterNetwork) // Judging a Cluster is Cluster API's matter.
	return cluster
}

// ServersOf gives the control plane, or its template, under which an object's nodes run, or nil.
func (f *File) ServersOf(document *Document) *Document {
	kinds := []string{"KThreesControlPlane", "KThreesControlPlaneTemplate"}
	if slices.Contains(kinds, document.Kind) {
		return document
	}
	if cluster := f.clusterOf(document); cluster != nil && cluster.Text("spec", "controlPlaneRef", "name") != "" {
		return f.Find(kinds[0], client.ObjectKey{Namespace: document.Key.Namespace, Name: cluster.Text("spec", "controlPlaneRef", "name")})
	}
	if all := f.near(document.Key.Namespace, kinds...); len(all) == 1 {
		return all[0]
	}
	return nil
}

// VersionOfServers gives the version of an object's control plane or topology, or "".
func (f *File) VersionOfServers(document *Document) string {
	if servers := f.ServersOf(document); servers != nil {
		if controlPlane, ok := servers.Object.(*controlplanev1.KThreesControlPlane); ok {
			return controlPlane.Spec.Version
		}
	}
	if cluster := f.clusterOf(document); cluster != nil {
		return cluster.Text("spec", "topology", "version")
	}
	return ""
}
