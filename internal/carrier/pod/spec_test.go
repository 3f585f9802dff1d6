package pod

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func nodeWith(arguments, environment string, images ...string) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{argumentsAnnotation: arguments, environmentAnnotation: environment}},
		Status:     corev1.NodeStatus{Images: []corev1.ContainerImage{{Names: images}}},
	}
}

func TestTheDataDirectoryIsReadFromTheNode(t *testing.T) {
	g := NewWithT(t)
	g.Expect(dataDirOf(nodeWith("", ""))).To(Equal("/var/lib/rancher/k3s"))
	g.Expect(dataDirOf(nodeWith(`["agent","--data-dir","/a","-d","/b/"]`, `{"K3S_DATA_DIR":"/c"}`))).To(Equal("/b"))
	g.Expect(dataDirOf(nodeWith(`["agent"]`, `{"K3S_DATA_DIR":"/c"}`))).To(Equal("/c"))
	g.Expect(dataDirOf(nodeWith(`["agent"]`, `{"K3S_DATA_DIR":"/c/data/`+strings.Repeat("0a", 32)+`"}`))).To(Equal("/c"))
}

func TestThePauseImageIsFoundAlsoIfTheNodeDoesNotListIt(t *testing.T) {
	g := NewWithT(t)
	g.Expect(imagesOf(nodeWith("", "", "docker.io/rancher/mirrored-pause@sha256:00", "docker.io/rancher/mirrored-pause:3.6", "shop/menopause:1"), "")).
		To(Equal([]string{"docker.io/rancher/mirrored-pause:3.6", "rancher/mirrored-pause:3.10.2"}))
	g.Expect(imagesOf(nodeWith("", ""), "mirror.example")).To(ContainElement("mirror.example/rancher/mirrored-pause:3.6"))
	g.Expect(imagesOf(nodeWith(`["server","--pause-image","own/sandbox:1"]`, ""), "")[0]).To(Equal("own/sandbox:1"))
}
