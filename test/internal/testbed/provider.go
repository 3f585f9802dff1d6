package testbed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"
)

// Provider is the name of a manager's directory, program and service account.
type Provider string

// The providers.
const (
	Bootstrap    Provider = "bootstrap"
	ControlPlane Provider = "controlplane"
)

// Providers lists both.
func Providers() []Provider { return []Provider{Bootstrap, ControlPlane} }

// Config gives the path of one of the provider's manifests.
func (p Provider) Config(path string) string { return filepath.Join("../../config", string(p), path) }

// Manager is a running program.
type Manager struct {
	*exec.Cmd
	// Diagnostics is the URL under which it serves /metrics, and Profiler that of /debug/pprof.
	Diagnostics, Profiler string
}

// Stop ends the manager as a kubelet would, so that it gives up its Lease.
func (m *Manager) Stop() error {
	return errors.Join(m.Process.Signal(syscall.SIGTERM), m.Wait())
}

// Fetch gives what one of a manager's URLs serves.
func Fetch(url string) ([]byte, error) {
	response, err := http.Get(url)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}

// Install adds a provider's service account, webhooks and CRDs.
func (b *Bed) Install(provider Provider) error {
	// Both providers' configurations have one name until kustomize gives each its prefix.
	manifests, err := os.ReadFile(provider.Config("webhook/manifests.yaml"))
	if err != nil {
		return err
	}
	renamed := filepath.Join(b.Dir, string(provider)+"-webhooks.yaml")
	if err := os.WriteFile(renamed, []byte(strings.ReplaceAll(string(manifests), "-webhook-configuration", "-"+string(provider))), 0o600); err != nil {
		return err
	}
	if b.webhooks == nil {
		b.webhooks = map[Provider]*envtest.WebhookInstallOptions{}
	}
	webhooks := &envtest.WebhookInstallOptions{Paths: []string{renamed}, LocalServingHost: "127.0.0.1", MaxTime: patience}
	b.webhooks[provider] = webhooks
	crds := envtest.CRDInstallOptions{Paths: []string{provider.Config("crd/bases")}, MaxTime: patience}
	if err := errors.Join(b.grantRoles(provider), webhooks.Install(b.Config), envtest.ReadCRDFiles(&crds)); err != nil {
		return err
	}
	for _, crd := range crds.CRDs {
		crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.WebhookConverter, Webhook: &apiextensionsv1.WebhookConversion{
			ConversionReviewVersions: []string{"v1"},
			ClientConfig: &apiextensionsv1.WebhookClientConfig{
				URL: new("https://127.0.0.1:" + strconv.Itoa(webhooks.LocalServingPort) + "/convert"), CABundle: webhooks.LocalServingCAData,
			},
		}}
	}
	crds.Paths = nil
	_, err = envtest.InstallCRDs(b.Config, crds)
	return err
}

// Run starts the manager that serves a provider's webhooks.
func (b *Bed) Run(provider Provider, args ...string) (*Manager, error) {
	return b.run(provider, strconv.Itoa(b.webhooks[provider].LocalServingPort), args)
}

// RunAnother starts a manager whose webhooks nobody calls.
func (b *Bed) RunAnother(provider Provider, args ...string) (*Manager, error) {
	ports, err := FreePorts(1)
	if err != nil {
		return nil, err
	}
	return b.run(provider, ports[0], args)
}

func (b *Bed) run(provider Provider, webhookPort string, args []string) (*Manager, error) {
	ports, err := FreePorts(2)
	if err != nil {
		return nil, err
	}
	program, diagnostics, profiler := filepath.Join(b.Dir, string(provider)), "127.0.0.1:"+ports[0], "127.0.0.1:"+ports[1]
	process, err := b.Spawn(string(provider), program, append([]string{
		"--kubeconfig=" + program + ".kubeconfig", "--leader-elect", "--leader-elect-resource-namespace=" + metav1.NamespaceDefault,
		"--health-addr=0", "--diagnostics-address=" + diagnostics, "--insecure-diagnostics", "--profiler-address=" + profiler,
		"--webhook-host=127.0.0.1", "--webhook-port=" + webhookPort, "--webhook-cert-dir=" + b.webhooks[provider].LocalServingCertDir,
	}, args...)...)
	if err != nil {
		return nil, err
	}
	return &Manager{Cmd: process, Diagnostics: "http://" + diagnostics, Profiler: "http://" + profiler}, await("the "+string(provider)+" manager", func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", "127.0.0.1:"+webhookPort)
		if err == nil {
			err = conn.Close()
		}
		return err
	})
}

// grantRoles writes the kubeconfig of a service account that has the shipped roles and nothing else.
func (b *Bed) grantRoles(provider Provider) error {
	own, ownErr := os.ReadFile(provider.Config("rbac/role.yaml"))
	common, commonErr := os.ReadFile("../../config/common/rbac.yaml")
	config, err := clientcmd.LoadFromFile(b.Kubeconfig())
	if err = errors.Join(err, ownErr, commonErr); err != nil {
		return err
	}
	ctx, name := context.Background(), string(provider)
	meta := metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name}
	clusterRole, role, account := &rbacv1.ClusterRole{}, &rbacv1.Role{}, &corev1.ServiceAccount{ObjectMeta: meta}
	for document := range strings.SplitSeq(string(common), "---\n") {
		if strings.Contains(document, "\nkind: Role\n") {
			err = yaml.UnmarshalStrict([]byte(document), role)
		}
	}
	err = errors.Join(err, yaml.UnmarshalStrict(own, clusterRole))
	clusterRole.Name, role.ObjectMeta = name, meta
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: meta.Namespace, Name: name}}
	token := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(86400))}}
	err = errors.Join(err,
		await("the namespace", func(ctx context.Context) error { return b.Client.Create(ctx, account) }), b.Client.Create(ctx, clusterRole), b.Client.Create(ctx, role),
		b.Client.Create(ctx, &rbacv1.ClusterRoleBinding{ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name}, Subjects: subjects}),
		b.Client.Create(ctx, &rbacv1.RoleBinding{ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name}, Subjects: subjects}),
		b.Client.SubResource("token").Create(ctx, account, token))
	config.AuthInfos["default"] = &clientcmdapi.AuthInfo{Token: token.Status.Token}
	return errors.Join(err, clientcmd.WriteToFile(*config, filepath.Join(b.Dir, name+".kubeconfig")))
}
