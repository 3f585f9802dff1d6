// Package incluster runs the gateway in a management cluster, and holds what the manager shares with it there.
package incluster

import (
	"context"
	"net"
	"os"

	"github.com/spf13/pflag"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
)

// InnerPort is that of the Service for the management cluster's controllers.
const InnerPort = "8080"

// The keys of the gateway's Secret, beside those of its certificate.
const (
	tokenKey = "manager-token"
	// ingressCAKey is the user's, for an ingress whose certificate no public CA has signed.
	ingressCAKey = "ingress-ca.crt"
)

// Objects names the gateway's Deployment and Secret. Its inner Service has the suffix -inner.
type Objects struct{ Namespace, Name string }

// AddFlags gives both programs the same defaults.
func (o *Objects) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.Namespace, "gateway-namespace", os.Getenv("POD_NAMESPACE"), "The gateway's namespace. The default is the Pod's own.")
	flags.StringVar(&o.Name, "gateway-name", "capi-k3s-control-plane-gateway", "The name of the gateway's Deployment and Secret.")
}

func (o Objects) innerService() string { return o.Name + "-inner" }

// InnerAddress is that of the inner Service.
func (o Objects) InnerAddress() string {
	return net.JoinHostPort(o.innerService()+"."+o.Namespace+".svc", InnerPort)
}

// WatchReplicas calls changed with the inner addresses of the replicas that are ready, by their Pods' names, until the context ends.
func (o Objects) WatchReplicas(ctx context.Context, clients Clients, changed func(map[string]string)) {
	var store cache.Store
	notify := func() {
		replicas := map[string]string{}
		for _, item := range store.List() {
			for _, endpoint := range item.(*discoveryv1.EndpointSlice).Endpoints {
				if endpoint.TargetRef != nil && len(endpoint.Addresses) > 0 && ptr.Deref(endpoint.Conditions.Ready, true) {
					replicas[endpoint.TargetRef.Name] = net.JoinHostPort(endpoint.Addresses[0], InnerPort)
				}
			}
		}
		changed(replicas)
	}
	store, controller := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewFilteredListWatchFromClient(clients.Discovery.RESTClient(), "endpointslices", o.Namespace,
			func(options *metav1.ListOptions) {
				options.LabelSelector = discoveryv1.LabelServiceName + "=" + o.innerService()
			}),
		ObjectType: &discoveryv1.EndpointSlice{},
		Handler:    cache.ResourceEventHandlerFuncs{AddFunc: func(any) { notify() }, UpdateFunc: func(_, _ any) { notify() }, DeleteFunc: func(any) { notify() }},
	})
	controller.RunWithContext(ctx)
}
