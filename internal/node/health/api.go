package health

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"
)

const requestTimeout = 5 * time.Second

type kubeconfig struct {
	Clusters []struct {
		Cluster struct {
			Server string `yaml:"server"`
			CA     string `yaml:"certificate-authority"`
		} `yaml:"cluster"`
	} `yaml:"clusters"`
	Users []struct {
		User struct {
			Certificate string `yaml:"client-certificate"`
			Key         string `yaml:"client-key"`
		} `yaml:"user"`
	} `yaml:"users"`
}

type condition struct {
	Type   string `json:"type"`
	Status string `json:"status"`
}

// object has the fields that matter of both a Node and a Lease.
type object struct {
	Spec struct {
		RenewTime time.Time `json:"renewTime"`
	} `json:"spec"`
	Status struct {
		Conditions []condition `json:"conditions"`
		NodeInfo   struct {
			KubeletVersion string `json:"kubeletVersion"`
		} `json:"nodeInfo"`
	} `json:"status"`
}

func (o object) ready() bool {
	return slices.Contains(o.Status.Conditions, condition{Type: "Ready", Status: "True"})
}

// get uses no proxy and keeps no connection, since the other end restarts.
func get(ctx context.Context, url string, config *tls.Config) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	client := http.Client{
		Timeout:       requestTimeout,
		Transport:     &http.Transport{TLSClientConfig: config, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return client.Do(request)
}

// credentials gives kubelet's. They are never kept, since a start of k3s can replace both its certificate and the CA.
func (c Checker) credentials() (server string, _ *tls.Config, _ error) {
	text, err := os.ReadFile(filepath.Join(c.DataDir, "agent/kubelet.kubeconfig"))
	if err != nil {
		return "", nil, err
	}
	var config kubeconfig
	if yaml.Unmarshal(text, &config) != nil || len(config.Clusters) == 0 || len(config.Users) == 0 {
		return "", nil, errors.New("kubelet's kubeconfig is not complete")
	}
	cluster, user := config.Clusters[0].Cluster, config.Users[0].User
	certificate, err := tls.LoadX509KeyPair(user.Certificate, user.Key)
	if err != nil {
		return "", nil, err
	}
	ca, err := os.ReadFile(cluster.CA)
	if err != nil {
		return "", nil, err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	return cluster.Server, &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{certificate}}, nil
}

// read asks the API as kubelet.
func (c Checker) read(ctx context.Context, path string) (result object, err error) {
	server, config, err := c.credentials()
	if err != nil {
		return result, err
	}
	response, err := get(ctx, server+path, config)
	if err != nil {
		return result, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return result, fmt.Errorf("the API answered %s", response.Status)
	}
	err = json.NewDecoder(response.Body).Decode(&result)
	return result, err
}

func (c Checker) node(ctx context.Context) (object, error) {
	return c.read(ctx, "/api/v1/nodes/"+c.NodeName)
}

func (c Checker) lease(ctx context.Context) (object, error) {
	return c.read(ctx, "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/"+c.NodeName)
}

// Serves reports whether the API server that kubelet uses is ready.
func (c Checker) Serves(ctx context.Context) bool {
	server, config, err := c.credentials()
	if err != nil {
		return false
	}
	response, err := get(ctx, server+"/readyz", config)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}
