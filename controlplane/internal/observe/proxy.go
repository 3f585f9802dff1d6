package observe

import (
	"context"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/kubeconfig"
	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

func (o *Observation) heldProxy() kubeconfig.Proxy {
	if secret := o.Secrets[credentials.Kubeconfig]; secret != nil {
		return kubeconfig.ProxyOf(secret.Data, o.Admin)
	}
	return kubeconfig.Proxy{}
}

// observeProxy finds the one that the cluster's kubeconfig should have. While that cannot be made, the one that it has stays.
func (v Observer) observeProxy(ctx context.Context, o *Observation) error {
	f, held := &o.Facts, o.heldProxy()
	switch given := ptr.Deref(o.ControlPlane.Spec.Kubeconfig, controlplanev1.Kubeconfig{}); {
	case f.Link.Enabled && f.RoutesThroughLink() && o.Link.Record != nil && f.Link.GatewayInstalled:
		ticket := link.Ticket{Right: link.ReachAPI, Namespace: o.Cluster.Namespace}
		o.Proxy = kubeconfig.Proxy{URL: o.Link.Record.Seed.ProxyURL(o.Link.Gateway, ticket).String(), Source: kubeconfig.FromLink}
	// Until the nodes have their link, the way that brings it to them must stay.
	case f.Link.Enabled:
		o.Proxy = held
	case given.ProxyURL != "":
		address, problem, err := v.proxyWithCredentials(ctx, o.Cluster.Namespace, given)
		if err != nil {
			return err
		}
		if o.Proxy, f.ProxyProblem = (kubeconfig.Proxy{URL: address, Source: kubeconfig.FromSpec}), problem; problem != nil {
			o.Proxy = held
		}
	case held.Source == "":
		o.Proxy = held
	}
	f.ProxyStale = o.Proxy.URL != held.URL || (o.Proxy.Source != held.Source && f.IsGenerated(f.Secrets.Kubeconfig))
	return nil
}

func (v Observer) proxyWithCredentials(ctx context.Context, namespace string, given controlplanev1.Kubeconfig) (string, *plan.Why, error) {
	address, _ := url.Parse(given.ProxyURL)
	if address == nil {
		return "", plan.Because(plan.InvalidSpecReason, "spec.kubeconfig.proxyURL is not a URL"), nil
	}
	if given.ProxySecretName == "" {
		return address.String(), nil, nil
	}
	secret := &corev1.Secret{}
	err := v.Secrets.Get(ctx, client.ObjectKey{Namespace: namespace, Name: given.ProxySecretName}, secret)
	line := func(key string) string { return strings.TrimRight(string(secret.Data[key]), "\r\n") }
	if line("username") == "" || line("password") == "" {
		return "", plan.Because(plan.SourceUnavailableReason,
			"spec.kubeconfig.proxySecretName: Secret %s does not exist, or lacks the key username or password; create it", given.ProxySecretName), client.IgnoreNotFound(err)
	}
	address.User = url.UserPassword(line("username"), line("password"))
	return address.String(), nil, nil
}
