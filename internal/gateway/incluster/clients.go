package incluster

import (
	"errors"

	appsv1client "k8s.io/client-go/kubernetes/typed/apps/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	discoveryv1client "k8s.io/client-go/kubernetes/typed/discovery/v1"
	"k8s.io/client-go/rest"
)

// Clients are for the groups of the gateway's objects. A whole clientset would make the program a tenth larger.
type Clients struct {
	Apps      *appsv1client.AppsV1Client
	Core      *corev1client.CoreV1Client
	Discovery *discoveryv1client.DiscoveryV1Client
}

// NewClients makes no request.
func NewClients(config *rest.Config) (Clients, error) {
	apps, appsErr := appsv1client.NewForConfig(config)
	core, coreErr := corev1client.NewForConfig(config)
	discovery, discoveryErr := discoveryv1client.NewForConfig(config)
	return Clients{apps, core, discovery}, errors.Join(appsErr, coreErr, discoveryErr)
}
