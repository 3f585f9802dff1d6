// Package links is the manager's view of the gateway: whether it runs, and which nodes it holds.
package links

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/kthrees/cluster-api-k3s/internal/gateway"
	"github.com/kthrees/cluster-api-k3s/internal/gateway/incluster"
	"github.com/kthrees/cluster-api-k3s/internal/link"
)

// replicas is the least that a gateway runs with. It may be scaled further.
const replicas = 2

// Gateway is that of this management cluster. The zero value is none.
type Gateway struct {
	incluster.Objects
	// URL is the public one, or empty.
	URL string
	// Programs has each kthrees-node that the manager has.
	Programs link.Files
	Presence

	innerAddress string
	identity     atomic.Pointer[gateway.Identity]
}

// AddFlags adds the manager's.
func (g *Gateway) AddFlags(flags *pflag.FlagSet) {
	g.Objects.AddFlags(flags)
	flags.StringVar(&g.URL, "gateway-url", "", "The URL at which nodes reach the gateway, such as https://gateway.example.com. Empty means that there is none.")
	flags.StringVar(&g.innerAddress, "gateway-inner-address", "", "The host and port at which the management cluster's controllers reach the gateway. The default is its inner Service.")
}

// InnerURL is the proxy in a linked cluster's kubeconfig.
func (g *Gateway) InnerURL() url.URL {
	return url.URL{Scheme: "http", Host: cmp.Or(g.innerAddress, g.InnerAddress())}
}

// CA gives what nodes are to trust. It is nil until the gateway's Secret has been read.
func (g *Gateway) CA() []byte {
	if identity := g.identity.Load(); identity != nil {
		return identity.CA
	}
	return nil
}

// Setup has the leading manager keep the gateway's Secret and replicas, and follow its links.
func (g *Gateway) Setup(mgr ctrl.Manager, nodePrograms string) error {
	var host string
	if g.URL != "" {
		parsed, err := link.ParseURL(g.URL)
		if err != nil {
			return fmt.Errorf("--gateway-url, which KTHREES_GATEWAY_URL sets, %w", err)
		}
		if g.URL, host = parsed.String(), parsed.Hostname(); g.Namespace == "" {
			return errors.New("--gateway-url needs --gateway-namespace")
		}
	}
	g.Programs = link.Files{}
	for _, architecture := range link.Architectures() {
		// A node of an architecture whose program is missing is refused when its turn comes.
		if sum, err := link.SumOf(filepath.Join(nodePrograms, architecture)); err == nil {
			g.Programs[architecture] = sum
		}
	}
	clients, err := incluster.NewClients(mgr.GetConfig())
	if err != nil || g.Namespace == "" {
		return err
	}
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		log := ctrl.Log.WithName("gateway")
		go persist(ctx, log, "Cannot scale the gateway's Deployment", func() error { return g.scale(ctx, clients) })
		if g.URL == "" {
			return nil
		}
		keepSecret := func() {
			persist(ctx, log, "Cannot keep the gateway's Secret", func() error { return g.keepSecret(ctx, clients, host) })
		}
		keepSecret()
		go wait.Until(keepSecret, incluster.SecretInterval, ctx.Done())
		g.WatchReplicas(ctx, clients, func(ready map[string]string) {
			g.Follow(ctx, slices.Collect(maps.Values(ready)), func() string { return g.identity.Load().Token })
		})
		return nil
	}))
}

func persist(ctx context.Context, log logr.Logger, message string, try func() error) {
	_ = wait.PollUntilContextCancel(ctx, incluster.SecretInterval, true, func(context.Context) (bool, error) {
		err := try()
		if err != nil {
			log.Error(err, message)
		}
		return err == nil, nil
	})
}

// scale is what switches the gateway on and off. A variable in the manifest's replicas would keep clusterctl from listing its images.
func (g *Gateway) scale(ctx context.Context, clients incluster.Clients) error {
	deployments := clients.Apps.Deployments(g.Namespace)
	scale, err := deployments.GetScale(ctx, g.Name, metav1.GetOptions{})
	var wanted int32
	switch {
	case g.URL == "" && (apierrors.IsNotFound(err) || apierrors.IsForbidden(err)):
		return nil
	case err != nil:
		return err
	case g.URL != "":
		wanted = max(scale.Spec.Replicas, replicas)
	}
	if scale.Spec.Replicas != wanted {
		scale.Spec.Replicas = wanted
		_, err = deployments.UpdateScale(ctx, g.Name, scale, metav1.UpdateOptions{})
	}
	return err
}

func (g *Gateway) keepSecret(ctx context.Context, clients incluster.Clients, host string) error {
	secrets := clients.Core.Secrets(g.Namespace)
	secret, err := secrets.Get(ctx, g.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		secret, err = secrets.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: g.Name}}, metav1.CreateOptions{})
	}
	if err != nil {
		return err
	}
	data, err := incluster.Complete(secret.Data, host)
	if err == nil && !maps.EqualFunc(data, secret.Data, bytes.Equal) {
		secret.Data = data
		_, err = secrets.Update(ctx, secret, metav1.UpdateOptions{})
	}
	if err != nil {
		return err
	}
	identity, err := incluster.IdentityOf(data)
	if err != nil {
		return err
	}
	if before := g.identity.Swap(identity); before == nil || !bytes.Equal(before.CA, identity.CA) {
		g.notify(Change{})
	}
	return nil
}
