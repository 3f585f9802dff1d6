// Package testbed runs a real API server, and both manager programs with their shipped CRDs, RBAC and webhooks.
// Cluster API's core, the infrastructure and the nodes are absent. It expects to run two directories below the repository's root.
package testbed

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/kthrees/cluster-api-k3s/pkg/manager"
)

// patience only bounds a failure.
const patience = 5 * time.Minute

// Bed is one management cluster.
type Bed struct {
	// Dir holds the programs, their logs, and admin.kubeconfig.
	Dir    string
	Config *rest.Config
	Client client.Client

	APIServer *exec.Cmd

	processes []*exec.Cmd
	webhooks  map[Provider]*envtest.WebhookInstallOptions
}

// Start builds the programs, and starts k3s without an agent, with the CRDs of Cluster API and of an infrastructure provider.
func (b *Bed) Start(k3sArgs ...string) (err error) {
	if os.Getenv("KTHREES_K3S") == "" {
		return errors.New(`KTHREES_K3S is unset: use make, or first: eval "$(make -s test-env)"`)
	}
	if b.Dir, err = os.MkdirTemp("", "kthrees-testbed-"); err != nil {
		return err
	}
	// Listing the programs' sources lets Go's test cache notice a change to them.
	for _, directory := range []string{"bootstrap", "cmd", "controlplane", "internal", "pkg"} {
		if err := filepath.WalkDir("../../"+directory, func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return err
		}
	}
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", b.Dir, "../../bootstrap", "../../controlplane", "../../cmd/clusterctl-k3s")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building the programs: %w\n%s", err, output)
	}
	if err := b.startAPIServer(k3sArgs); err != nil {
		return err
	}
	// The lab's build of k3s holds no manifests, and would exit after waiting 15 minutes for its own controllers' rights.
	return errors.Join(b.installOtherCRDs(), b.Client.Create(context.Background(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: "k3s-controller"},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: "system:k3s-controller"}},
	}))
}

// Stop ends every process, and leaves Dir.
func (b *Bed) Stop() {
	for _, process := range b.processes {
		_ = process.Process.Kill()
		_ = process.Wait()
	}
	for _, webhooks := range b.webhooks {
		_ = webhooks.Cleanup()
	}
}

// Spawn starts a program that Stop ends. Its output goes to a log of that name in Dir.
func (b *Bed) Spawn(name, program string, args ...string) (*exec.Cmd, error) {
	output, err := os.OpenFile(filepath.Join(b.Dir, name+".log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	process := exec.Command(program, args...)
	process.Env = []string{"HOME=" + b.Dir, "PATH=" + os.Getenv("KTHREES_CNI_DIR") + ":" + os.Getenv("PATH")}
	process.Stdout, process.Stderr = output, output
	process.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := process.Start(); err != nil {
		return nil, err
	}
	b.processes = append(b.processes, process)
	return process, nil
}

// Listen opens a port on the loopback address.
func Listen() (*net.TCPListener, int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, 0, err
	}
	return listener, listener.Addr().(*net.TCPAddr).Port, nil
}

// FreePorts gives ports that differ from each other.
func FreePorts(count int) (ports []string, _ error) {
	for range count {
		listener, port, err := Listen()
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports = append(ports, strconv.Itoa(port))
	}
	return ports, nil
}

// Kubeconfig is the path of the administrator's.
func (b *Bed) Kubeconfig() string { return filepath.Join(b.Dir, "admin.kubeconfig") }

func (b *Bed) startAPIServer(further []string) error {
	ports, err := FreePorts(3)
	if err != nil {
		return err
	}
	if b.APIServer, err = b.Spawn("k3s", os.Getenv("KTHREES_K3S"), append([]string{
		"server", "--config=" + os.DevNull, "--data-dir=" + filepath.Join(b.Dir, "k3s"), "--write-kubeconfig=" + b.Kubeconfig(),
		"--https-listen-port=" + ports[0], "--apiserver-port=" + ports[1], "--lb-server-port=" + ports[2],
		"--bind-address=127.0.0.1", "--node-ip=127.0.0.1", "--advertise-address=127.0.0.1", "--egress-selector-mode=disabled",
		"--disable-agent", "--disable-scheduler", "--disable-cloud-controller", "--disable-helm-controller", "--disable=servicelb",
		"--kube-apiserver-arg=endpoint-reconciler-type=none", "--kube-controller-manager-arg=secure-port=0",
		// OpenShift has this on, and it demands rights on the owner for blockOwnerDeletion.
		"--kube-apiserver-arg=enable-admission-plugins=OwnerReferencesPermissionEnforcement",
	}, further...)...); err != nil {
		return err
	}
	scheme, err := manager.NewScheme()
	if err != nil {
		return err
	}
	return await("the API server", func(ctx context.Context) (err error) {
		if b.Config, err = clientcmd.BuildConfigFromFlags("", b.Kubeconfig()); err != nil {
			return err
		}
		b.Config.QPS = -1
		if b.Client, err = client.New(b.Config, client.Options{Scheme: scheme}); err != nil {
			return err
		}
		// It serves the administrator before the roles of all others exist.
		api, err := discovery.NewDiscoveryClientForConfig(b.Config)
		if err != nil {
			return err
		}
		return api.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
	})
}

func (b *Bed) installOtherCRDs() error {
	core, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}/core/config/crd/bases", "sigs.k8s.io/cluster-api").Output()
	if err != nil {
		return fmt.Errorf("finding Cluster API's CRDs: %w", err)
	}
	paths := []string{"../internal/testbed/infrastructure.yaml"}
	for _, resource := range []string{"clusters", "machines", "machinepools", "machinesets", "machinedeployments"} {
		paths = append(paths, filepath.Join(strings.TrimSpace(string(core)), "cluster.x-k8s.io_"+resource+".yaml"))
	}
	_, err = envtest.InstallCRDs(b.Config, envtest.CRDInstallOptions{Paths: paths, ErrorIfPathMissing: true, MaxTime: patience})
	return err
}

func await(what string, try func(context.Context) error) error {
	var last error
	if wait.PollUntilContextTimeout(context.Background(), 200*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		last = try(ctx)
		return last == nil, nil
	}) != nil {
		return fmt.Errorf("waiting for %s: %w", what, last)
	}
	return nil
}
