package diagnostics

import (
	"context"
	"crypto/sha256"
	"net/http"
	"strings"
	"time"

	"github.com/go-logr/logr"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	authenticationclient "k8s.io/client-go/kubernetes/typed/authentication/v1"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// A caller who was let in is not asked about again for a minute.
const rememberedCallers, rememberedFor = 1000, time.Minute

// reviewer asks the management cluster whose a bearer token is, and whether RBAC lets that user make a request.
type reviewer struct {
	tokens  authenticationclient.TokenReviewInterface
	rights  authorizationclient.SubjectAccessReviewInterface
	allowed *cache.LRUExpireCache
}

func requireAccess(config *rest.Config, httpClient *http.Client) (server.Filter, error) {
	authentication, err := authenticationclient.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	authorization, err := authorizationclient.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	r := reviewer{authentication.TokenReviews(), authorization.SubjectAccessReviews(), cache.NewLRUExpireCache(rememberedCallers)}
	return func(log logr.Logger, next http.Handler) (http.Handler, error) {
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			status, err := r.review(request.Context(), request.Header.Get("Authorization"), authorizationv1.NonResourceAttributes{Verb: strings.ToLower(request.Method), Path: request.URL.Path})
			if err != nil {
				log.Error(err, "Cannot review a request for the diagnostics")
			}
			if status != http.StatusOK {
				http.Error(w, http.StatusText(status), status)
				return
			}
			next.ServeHTTP(w, request)
		}), nil
	}, nil
}

// review gives the HTTP status of a request with this Authorization header.
func (r reviewer) review(ctx context.Context, header string, request authorizationv1.NonResourceAttributes) (int, error) {
	scheme, token, _ := strings.Cut(header, " ")
	if !strings.EqualFold(scheme, "Bearer") || token == "" {
		return http.StatusUnauthorized, nil
	}
	key := struct {
		token   [sha256.Size]byte
		request authorizationv1.NonResourceAttributes
	}{sha256.Sum256([]byte(token)), request}
	if _, known := r.allowed.Get(key); known {
		return http.StatusOK, nil
	}

	identity, err := r.tokens.Create(ctx, &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}, metav1.CreateOptions{})
	if err != nil {
		return http.StatusInternalServerError, err
	}
	if !identity.Status.Authenticated {
		return http.StatusUnauthorized, nil
	}
	user := identity.Status.User
	question := authorizationv1.SubjectAccessReviewSpec{User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{}, NonResourceAttributes: &request}
	for name, values := range user.Extra {
		question.Extra[name] = authorizationv1.ExtraValue(values)
	}
	access, err := r.rights.Create(ctx, &authorizationv1.SubjectAccessReview{Spec: question}, metav1.CreateOptions{})
	if err != nil {
		return http.StatusInternalServerError, err
	}
	if !access.Status.Allowed {
		return http.StatusForbidden, nil
	}
	r.allowed.Add(key, nil, rememberedFor)
	return http.StatusOK, nil
}
