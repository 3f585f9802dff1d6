package integration

import (
	"crypto/tls"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kthrees/cluster-api-k3s/test/internal/testbed"
)

// tokenThatMay gives that of a new service account, which may do one thing at a path.
func tokenThatMay(t *testing.T, name, verb, path string) string {
	meta := metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name}
	account, token := &corev1.ServiceAccount{ObjectMeta: meta}, &authenticationv1.TokenRequest{}
	NewWithT(t).Expect([]error{
		bed.Client.Create(t.Context(), account),
		bed.Client.Create(t.Context(), &rbacv1.ClusterRole{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{{Verbs: []string{verb}, NonResourceURLs: []string{path}}}}),
		bed.Client.Create(t.Context(), &rbacv1.ClusterRoleBinding{
			ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name}, Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: meta.Namespace, Name: name}},
		}),
		bed.Client.SubResource("token").Create(t.Context(), account, token),
	}).To(HaveEach(Succeed()))
	return token.Status.Token
}

func TestTheDiagnosticsServeOnlyWhatRBACAllows(t *testing.T) {
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(patience)
	scraper, debugger := tokenThatMay(t, "scraper", "get", "/metrics"), tokenThatMay(t, "debugger", "put", "/debug/flags/v")
	standby, err := bed.RunAnother(testbed.Bootstrap, "--insecure-diagnostics=false", "--tls-min-version=VersionTLS13")
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(standby.Stop()).To(Succeed()) }()
	// The endpoint makes its own certificate.
	config := &tls.Config{InsecureSkipVerify: true} //nolint:gosec
	status := func(token, method, path string) (int, error) {
		request, _ := http.NewRequestWithContext(t.Context(), method, strings.Replace(standby.Diagnostics, "http", "https", 1)+path, strings.NewReader("2"))
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := (&http.Transport{TLSClientConfig: config, DisableKeepAlives: true}).RoundTrip(request)
		if err != nil {
			return 0, err
		}
		return response.StatusCode, response.Body.Close()
	}

	g.Eventually(status).WithArguments(scraper, http.MethodGet, "/metrics").Should(Equal(http.StatusOK))
	g.Eventually(status).WithArguments(debugger, http.MethodPut, "/debug/flags/v").Should(Equal(http.StatusOK))
	g.Expect(status("", http.MethodGet, "/metrics")).To(Equal(http.StatusUnauthorized))
	g.Expect(status("made-up", http.MethodGet, "/metrics")).To(Equal(http.StatusUnauthorized))
	g.Expect(status(debugger, http.MethodGet, "/metrics")).To(Equal(http.StatusForbidden))
	g.Expect(status(scraper, http.MethodGet, "/debug/pprof/")).To(Equal(http.StatusForbidden))
	g.Expect(status(scraper, http.MethodPut, "/metrics")).To(Equal(http.StatusForbidden))

	config.MaxVersion = tls.VersionTLS12
	g.Expect(status(scraper, http.MethodGet, "/metrics")).Error().To(MatchError(ContainSubstring("protocol version")))
}
