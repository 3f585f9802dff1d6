// Package kubeconfig sets the proxy of a kubeconfig that KThrees has issued.
package kubeconfig

import (
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kthrees/cluster-api-k3s/internal/proxydial"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
)

// SourceKey is in the kubeconfig's Secret if KThrees has set the proxy. A proxy without it is the user's, and stays.
const SourceKey = "proxy-source"

// The values of SourceKey.
const (
	FromLink = "link"
	FromSpec = "spec"
)

// Proxy is a proxy-url, which may hold a credential, and where it comes from.
type Proxy struct{ URL, Source string }

// ProxyOf gives that of a kubeconfig's Secret. admin is what was read from it, or nil.
func ProxyOf(data map[string][]byte, admin *rest.Config) Proxy {
	if admin == nil || admin.Proxy == nil {
		return Proxy{}
	}
	return Proxy{proxydial.Text(admin.Proxy), string(data[SourceKey])}
}

// SecretData gives the data of a kubeconfig's Secret.
func (p Proxy) SecretData(issued []byte) (map[string][]byte, error) {
	config, err := clientcmd.Load(issued)
	if err != nil {
		return nil, err
	}
	for _, cluster := range config.Clusters {
		cluster.ProxyURL = p.URL
	}
	data := map[string][]byte{}
	if data[credentials.ValueKey], err = clientcmd.Write(*config); p.Source != "" {
		data[SourceKey] = []byte(p.Source)
	}
	return data, err
}
