package etcdsnapshot

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
)

const (
	bootstrapPrefix    = "/bootstrap/"
	nodePrefix         = "/registry/minions/"
	systemSecretPrefix = "/registry/secrets/kube-system/"
	nodePasswordSuffix = ".node-password.k3s"
)

// matters says whether a restore looks at a key. Remembering all keys would take memory in proportion to the cluster.
func matters(key string) bool {
	return strings.HasPrefix(key, bootstrapPrefix) || strings.HasPrefix(key, nodePrefix) ||
		strings.HasPrefix(key, systemSecretPrefix) && strings.HasSuffix(key, nodePasswordSuffix)
}

type server struct{ nodeName, kubeletVersion string }

// servers also counts a Node that k3s has not finished labelling.
func (k *keyspace) servers() (servers []server) {
	for _, key := range slices.Sorted(maps.Keys(k.live)) {
		name, isNode := strings.CutPrefix(key, nodePrefix)
		if !isNode {
			continue
		}
		var node corev1.Node
		if _, _, err := scheme.Codecs.UniversalDeserializer().Decode(k.value(key), nil, &node); err != nil {
			continue
		}
		if node.Labels["node-role.kubernetes.io/control-plane"] == "true" || node.Annotations["etcd.k3s.cattle.io/node-name"] != "" {
			servers = append(servers, server{nodeName: name, kubeletVersion: node.Status.NodeInfo.KubeletVersion})
		}
	}
	return servers
}

// serverKeys gives what a new server would meet on a host with an old server's name:
// a Node with the old etcd member and provider ID, and a node password that it does not know.
func serverKeys(servers []server) (keys []string) {
	for _, server := range servers {
		keys = append(keys, nodePrefix+server.nodeName, systemSecretPrefix+server.nodeName+nodePasswordSuffix)
	}
	return keys
}

func checkFit(keys *keyspace, servers []server, options Options) error {
	// k3s keeps the CAs under a key that is named after the token which encrypts them.
	if keys.live[fmt.Sprintf("%s%.6x", bootstrapPrefix, sha256.Sum256([]byte(options.ServerPassword)))] == nil {
		return Unfit("is not of this cluster, or was taken under another server token")
	}
	var versions []k3sversion.Version
	for _, server := range servers {
		if version, err := k3sversion.Parse(server.kubeletVersion); err == nil {
			versions = append(versions, version)
		}
	}
	if len(versions) == 0 {
		return Unfit("holds no server's Node, so its version is not known; choose another")
	}
	if taken, wanted := slices.MaxFunc(versions, k3sversion.Compare), options.Version; taken.Major != wanted.Major || taken.Minor != wanted.Minor {
		return Unfit("was taken on %s, and spec.version is %s; set that version together with the request", taken, wanted)
	}
	return nil
}
