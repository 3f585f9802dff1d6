package node_test

import (
	"bytes"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/node"
	"github.com/kthrees/cluster-api-k3s/internal/node/health"
	"github.com/kthrees/cluster-api-k3s/internal/node/service"
)

// Paths on the host. Those under /run belong to the stand-ins.
const (
	dataDir     = "/var/lib/rancher/k3s"
	ownDir      = dataDir + "/kthrees"
	etcdData    = dataDir + "/server/db/etcd/member/data"
	sqliteData  = dataDir + "/server/db/state.db"
	binaryPath  = "/usr/local/bin/k3s"
	configPath  = "/etc/rancher/k3s/config.yaml"
	envPath     = "/etc/systemd/system/k3s.service.env"
	unitPath    = "/etc/systemd/system/kthrees-node.service"
	processPath = "/run/process.json"
	startsPath  = "/run/starts"
	reloadsPath = "/run/reloads"
)

func nodeIn(root string, steps io.Writer) node.Node {
	return node.Node{
		Root: root, DataDir: root + dataDir, Services: manager{root}, Log: log.New(steps, "", 0),
		Pace: health.Pace{Interval: 2 * time.Millisecond, Steady: 5 * time.Millisecond},
	}
}

// process is k3s as it runs. It is kept in a file, since the program under test may be another process.
type process struct {
	Running         bool
	PID             int
	Version, Config string
}

func (p process) crashes() bool { return strings.Contains(p.Config, "max-podz") }

// manager stands in for systemd and for k3s. Each start of k3s writes one line to the datastore, and acknowledges it in startsPath.
type manager struct{ root string }

func (m manager) process() (p process) {
	content, _ := os.ReadFile(m.root + processPath)
	_ = json.Unmarshal(content, &p)
	return p
}

func (m manager) set(p process) error {
	content, _ := json.Marshal(p)
	return errors.Join(os.WriteFile(m.root+processPath+".new", content, 0o600), os.Rename(m.root+processPath+".new", m.root+processPath))
}

func appendTo(path, text string, flags int) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|flags, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

func (manager) Find(bool) (service.K3s, error) {
	return service.K3s{Name: "k3s", Binary: binaryPath, EnvironmentFile: envPath}, nil
}

func (m manager) Status(string) (service.Status, error) {
	p := m.process()
	if p.Running && p.crashes() {
		p.PID++
		return service.Status{PID: p.PID, Exited: true}, m.set(p)
	}
	return service.Status{Active: p.Running, PID: p.PID, Exited: !p.Running}, nil
}

func (m manager) Stop(string) error { return m.set(process{PID: m.process().PID}) }

func (m manager) Start(string) error {
	p := m.process()
	binary, _ := os.ReadFile(m.root + binaryPath)
	if p.Running || binary == nil {
		return nil
	}
	config, _ := os.ReadFile(m.root + configPath)
	p = process{Running: true, PID: p.PID + 1, Version: string(binary[bytes.LastIndexByte(binary, '\n')+1:]), Config: string(config)}
	line := fmt.Sprintf("%s %d\n", p.Version, p.PID)
	return errors.Join(m.set(p), appendTo(m.root+startsPath, line, os.O_CREATE), appendTo(m.root+etcdData, line, 0), appendTo(m.root+sqliteData, line, 0))
}

func (m manager) Reload() error            { return appendTo(m.root+reloadsPath, "reload\n", os.O_CREATE) }
func (manager) LogPosition(string) string  { return "" }
func (m manager) UpdaterDirectory() string { return filepath.Dir(m.root + unitPath) }
func (m manager) Launch(string) error      { return os.WriteFile(m.root+unitPath, []byte("unit"), 0o644) }
func (m manager) Retire() error            { return os.RemoveAll(m.root + unitPath) }

// Log quotes the whole configuration, as a careless k3s might.
func (m manager) Log(string, string) (string, error) {
	p := m.process()
	if !p.crashes() {
		return "", nil
	}
	registries, _ := os.ReadFile(m.root + "/etc/rancher/k3s/registries.yaml")
	return "Error: failed to parse kubelet flag: unknown flag: --max-podz in " + strings.ReplaceAll(p.Config+string(registries), "\n", " ") + "\n", nil
}

// serve stands in for kubelet and the API. They answer while k3s runs, and the Node is Ready unless the configuration says not-ready.
func (h *host) serve() (kubeletPort string) {
	handler := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		p, ready := manager{h.root}.process(), "True"
		if strings.Contains(p.Config, "not-ready") {
			ready = "False"
		}
		if !p.Running {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprintf(w, `{"spec": {"renewTime": %q}, "status": {"conditions": [{"type": "Ready", "status": %q}], "nodeInfo": {"kubeletVersion": %q}}}`,
			time.Now().Format(time.RFC3339Nano), ready, p.Version)
	})
	kubelet, api := httptest.NewServer(handler), httptest.NewTLSServer(handler)
	h.t.Cleanup(kubelet.Close)
	h.t.Cleanup(api.Close)

	key, err := x509.MarshalPKCS8PrivateKey(api.TLS.Certificates[0].PrivateKey)
	h.Expect(err).NotTo(HaveOccurred())
	h.write("/run/tls.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: api.Certificate().Raw}))+string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	h.write(dataDir+"/agent/kubelet.kubeconfig", fmt.Sprintf(
		"clusters:\n- cluster: {server: %q, certificate-authority: %[2]q}\nusers:\n- user: {client-certificate: %[2]q, client-key: %[2]q}\n", api.URL, h.root+"/run/tls.pem"))
	return kubelet.URL[strings.LastIndex(kubelet.URL, ":")+1:]
}

func (m manager) Tail(name string, _ int) (string, error) { return m.Log(name, "") }
