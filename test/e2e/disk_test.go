package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

var _ = Describe("A first server whose commands mount a data disk", Label("bootstrap", "data-disk"), func() {
	It("starts with the cluster's CAs and the user's manifests", func(ctx context.Context) {
		c := createCluster(ctx, "disk", clusterOptions{servers: 1, editControlPlane: func(spec *controlplanev1.KThreesControlPlaneSpec) {
			config := &spec.KThreesConfigSpec
			config.Files = append(config.Files, bootstrapv1.File{
				Path: "/var/lib/rancher/k3s/server/manifests/note.yaml", Content: "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: note, namespace: default}\n",
			})
			// The lab's images keep there what a k3s release would unpack, so the disk starts with all but the files under test.
			config.PreK3sCommands = append(config.PreK3sCommands, `mountpoint -q /var/lib/rancher || { cp -a /var/lib/rancher /var/disk &&
				rm -r /var/disk/k3s/server/tls /var/disk/k3s/server/manifests/note.yaml && mount --bind /var/disk /var/lib/rancher; }`)
		}})
		c.waitUntilReady(ctx, 1, 0)
		Eventually(ctx, func(g Gomega) error {
			return c.workload(ctx, g).Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "note"}, &corev1.ConfigMap{})
		}).Should(Succeed())
		host(c.serverNames(ctx, Default)[0]).sh(ctx, "test -d /var/disk/k3s/server/db/etcd")
	})
})
