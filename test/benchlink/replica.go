package main

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/kthrees/cluster-api-k3s/internal/gateway/incluster"
	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/test/internal/testbed"
)

const namespace = metav1.NamespaceDefault

// replica is the gateway's own program, on a real API server. The benchmark does the manager's part.
type replica struct {
	bed           testbed.Bed
	process       *exec.Cmd
	public, inner url.URL
	ca            []byte
}

func (g *replica) start(ctx context.Context) error {
	ports, portsErr := testbed.FreePorts(2)
	data, dataErr := incluster.Complete(nil, "127.0.0.1")
	if err := errors.Join(portsErr, dataErr, g.bed.Start("--cluster-init", "--disable-controller-manager")); err != nil {
		return err
	}
	g.public, g.inner, g.ca = url.URL{Scheme: "https", Host: "127.0.0.1:" + ports[0]}, url.URL{Scheme: "http", Host: "127.0.0.1:" + ports[1]}, data[corev1.TLSCertKey]
	return errors.Join(g.bed.Client.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "gateway"}, Data: data}), g.run())
}

func (g *replica) run() (err error) {
	g.process, err = g.bed.Spawn("gateway", filepath.Join(g.bed.Dir, string(testbed.ControlPlane)), "gateway", "--kubeconfig="+g.bed.Kubeconfig(),
		"--gateway-namespace="+namespace, "--gateway-name=gateway", "--address="+g.public.Host, "--inner-address="+g.inner.Host)
	return err
}

func (g *replica) close() {
	g.bed.Stop()
	_ = os.RemoveAll(g.bed.Dir)
}

func newSeed() link.Seed { return link.Seed(rand.Text() + rand.Text())[:link.SeedSize] }

// register creates a server's Machine, and gives its link ID and what its user data would hold.
func (g *replica) register(ctx context.Context, seed link.Seed, name string) (string, link.Config, error) {
	id := link.Sum([]byte(rand.Text()))[:32]
	files := link.Files{link.CAFile: link.Sum(g.ca)}
	for _, architecture := range link.Architectures() {
		files[architecture] = link.Sum([]byte(architecture))
	}
	return id, seed.Config([]string{g.public.String()}, namespace, name, id, true), g.bed.Client.Create(ctx, &clusterv1.Machine{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Annotations: map[string]string{link.Annotation: seed.Entry(id, files).String()}},
		Spec: clusterv1.MachineSpec{
			ClusterName: name, Bootstrap: clusterv1.Bootstrap{DataSecretName: &name},
			InfrastructureRef: clusterv1.ContractVersionedObjectReference{APIGroup: "infrastructure.cluster.x-k8s.io", Kind: "TestMachine", Name: name},
		},
	})
}
