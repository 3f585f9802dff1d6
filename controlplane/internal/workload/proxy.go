package workload

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// etcdProxyPath is the DaemonSet by which an older provider reached etcd. k3s leaves it when its manifest is gone.
const etcdProxyPath = "/apis/apps/v1/namespaces/kube-system/daemonsets/etcd-proxy"

func hasEtcdProxy(ctx context.Context, core corev1client.CoreV1Interface) (bool, error) {
	var proxy metav1.PartialObjectMetadata
	raw, err := core.RESTClient().Get().AbsPath(etcdProxyPath).DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(raw, &proxy)
	}
	// k3s names the manifest that an object came from. One of the same name from elsewhere is the user's.
	return proxy.Annotations["objectset.rio.cattle.io/owner-name"] == "etcd-proxy", client.IgnoreNotFound(err)
}

// DeleteEtcdProxy deletes that DaemonSet.
func (t Target) DeleteEtcdProxy(ctx context.Context) error {
	_, err := askAPIServer(ctx, t, func(ctx context.Context, core corev1client.CoreV1Interface) ([]byte, error) {
		return core.RESTClient().Delete().AbsPath(etcdProxyPath).DoRaw(ctx)
	})
	return client.IgnoreNotFound(err)
}
