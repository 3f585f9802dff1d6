package controller

import (
	"context"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/proxydial"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
)

const (
	// joinTokenKey is in a data Secret for as long as its token must be kept valid.
	joinTokenKey = "join-token"

	workloadTimeout = 5 * time.Second
	workloadRetry   = 10 * time.Second
)

// joinTokenTTL is zero for a node that joins by the cluster's own tokens.
func joinTokenTTL(config *bootstrapv1.KThreesConfig, owner *configOwner) time.Duration {
	if seconds := config.Spec.AgentConfig.JoinTokenTTLSeconds; seconds != nil && !owner.isServer() {
		return time.Duration(*seconds) * time.Second
	}
	return 0
}

func joinTokenOf(secret *corev1.Secret) *credentials.JoinToken {
	token := &credentials.JoinToken{}
	if json.Unmarshal(secret.Data[joinTokenKey], token) != nil {
		return nil
	}
	return token
}

// untilRenewal leaves half of a token's life for failed attempts.
func untilRenewal(token *credentials.JoinToken, ttl time.Duration) time.Duration {
	return time.Until(token.Expires) - ttl/2
}

// tendJoinToken keeps a Machine's token valid until its Node exists, and then forgets it for good.
func (r *reconciler) tendJoinToken(ctx context.Context, config *bootstrapv1.KThreesConfig, owner *configOwner, secret *corev1.Secret) (err error) {
	token, ttl := joinTokenOf(secret), joinTokenTTL(config, owner)
	switch {
	case token == nil || ttl == 0:
		return nil
	case owner.machine.Status.NodeRef.IsDefined() || !owner.machine.DeletionTimestamp.IsZero():
		delete(secret.Data, joinTokenKey)
	case untilRenewal(token, ttl) > 0:
		return nil
	default:
		if secret.Data[joinTokenKey], err = r.extend(ctx, config, owner, token); err != nil {
			return err
		}
	}
	return r.client.Update(ctx, secret)
}

// extend makes a token valid for a whole lifetime from now, even if it had expired, and gives its stored form.
func (r *reconciler) extend(ctx context.Context, config *bootstrapv1.KThreesConfig, owner *configOwner, token *credentials.JoinToken) ([]byte, error) {
	admin, err := r.store(owner).RESTConfig(ctx)
	if err != nil {
		return nil, err
	}
	token.Expires = time.Now().Add(joinTokenTTL(config, owner)).Truncate(time.Second)
	if err := writeSecret(ctx, admin, token.WorkloadSecret("KThreesConfig "+config.Name)); err != nil {
		// The cause stays out of the condition, where its random token ID would cause a write on every try.
		ctrl.LoggerFrom(ctx).Error(err, "Cannot write a join token")
		return nil, &waitError{reason: bootstrapv1.JoinTokenUnavailableReason, retryAfter: workloadRetry, needsUser: true,
			message: "The join token cannot be written to the API server at " + admin.Host + "; see the control plane's Available condition, and this controller's log"}
	}
	return json.Marshal(token)
}

// writeSecret uses a connection of its own, so that a server which has left does not keep getting the next try.
func writeSecret(ctx context.Context, admin *rest.Config, secret *corev1.Secret) error {
	ctx, cancel := context.WithTimeout(ctx, workloadTimeout)
	defer cancel()
	admin.Proxy = proxydial.OrEnvironment(admin.Proxy) // Transports with a proxy function are not shared.
	httpClient, err := rest.HTTPClientFor(admin)
	if err != nil {
		return err
	}
	defer utilnet.CloseIdleConnectionsFor(httpClient.Transport)
	core, err := corev1client.NewForConfigAndClient(admin, httpClient)
	if err != nil {
		return err
	}
	_, err = core.Secrets(secret.Namespace).Update(ctx, secret, metav1.UpdateOptions{})
	if apierrors.IsNotFound(err) {
		_, err = core.Secrets(secret.Namespace).Create(ctx, secret, metav1.CreateOptions{})
	}
	return err
}
