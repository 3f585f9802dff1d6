package node_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/node/service"
	"github.com/kthrees/cluster-api-k3s/internal/node/supervisor"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan/merge"
)

const (
	passwdPath   = dataDir + "/server/cred/passwd"
	adminKeyPath = dataDir + "/server/tls/client-admin.key"
	guardPath    = ownDir + "/guard.json"

	bootstrapPath = "/run/bootstrap.json"
	k3sLogPath    = "/run/k3s.log"
	// peerPath holds the bootstrap data of another server that still runs with the old token, if there is one.
	peerPath = "/run/peer.json"
	// failedPath exists while k3s has exited by itself, and so will be started again.
	failedPath = "/run/failed"
	// With exitOncePath, k3s exits once after it has written its passwords. With noSavePath, it cannot save them.
	exitOncePath = "/run/exit-once"
	noSavePath   = "/run/no-save"
	overridePath = "/run/overrides"
)

// issuedFiles are those that a start of k3s writes anew if they are missing.
var issuedFiles = []string{adminKeyPath, dataDir + "/agent/client-kubelet.key", dataDir + "/agent/client-kubelet.crt", dataDir + "/agent/serving-kubelet.key"}

// bootstrapRecord is the datastore's copy of cred/passwd, and the password that it is stored under.
type bootstrapRecord struct {
	Password, Passwd string
	Modified         time.Time
}

// passwd has the server's line first, which is not in sorted order.
func passwd(server, agent string) string {
	return server + ",server,server,k3s:server\n" + agent + ",node,node,k3s:agent\n"
}

// tokenManager adds to manager what a k3s server does with its credentials when it starts, and that systemd starts it again when it exits.
type tokenManager struct {
	manager
	mutex *sync.Mutex
}

func newTokenManager(root string) tokenManager { return tokenManager{manager{root}, &sync.Mutex{}} }

func (m tokenManager) record(path string) (r bootstrapRecord) {
	content, _ := os.ReadFile(m.root + path)
	_ = json.Unmarshal(content, &r)
	return r
}

func (m tokenManager) store(path string, r bootstrapRecord) error {
	content, _ := json.Marshal(r)
	return errors.Join(os.WriteFile(m.root+path+".new", content, 0o600), os.Rename(m.root+path+".new", m.root+path))
}

func passwordsIn(config string) (server, agent string) {
	values := merge.Values([]merge.File{{Content: []byte(config)}})
	server = supervisor.PasswordOf(strings.Join(values["token"], ""))
	return server, cmp.Or(strings.Join(values["agent-token"], ""), server)
}

func (m tokenManager) Find(server bool) (service.K3s, error) {
	k3s, err := m.manager.Find(server)
	overrides, _ := os.ReadFile(m.root + overridePath)
	k3s.Overrides = string(overrides)
	return k3s, err
}

func (m tokenManager) Status(name string) (service.Status, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	status, err := m.manager.Status(name)
	if os.Remove(m.root+failedPath) == nil {
		err = errors.Join(err, m.start())
	}
	return status, err
}

func (m tokenManager) Stop(name string) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return errors.Join(os.RemoveAll(m.root+failedPath), m.manager.Stop(name))
}

func (m tokenManager) Start(string) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.start()
}

func (m tokenManager) start() error {
	if m.process().Running {
		return nil
	}
	log := "level=info msg=\"Starting k3s " + oldVersion + "\"\n"
	if failure := m.reconcile(); failure != nil {
		return errors.Join(appendTo(m.root+k3sLogPath, log+failure.Error()+"\n", os.O_CREATE),
			m.set(process{PID: m.process().PID + 1}), os.WriteFile(m.root+failedPath, nil, 0o600))
	}
	err := appendTo(m.root+k3sLogPath, log, os.O_CREATE)
	for _, path := range issuedFiles {
		if _, missing := os.Stat(m.root + path); missing != nil {
			err = errors.Join(err, os.WriteFile(m.root+path, []byte("issued"), 0o600))
		}
	}
	return errors.Join(err, m.manager.Start("k3s"))
}

// reconcile gives the line with which k3s exits, or nil.
func (m tokenManager) reconcile() error {
	const otherToken = "bootstrap data already found and encrypted with different token"
	config, _ := os.ReadFile(m.root + configPath)
	server, agent := passwordsIn(string(config))
	stored, source := m.record(bootstrapPath), m.record(peerPath)
	if source.Password != server {
		source = stored
	}
	if source.Password != server {
		return fmt.Errorf("level=fatal msg=%q", otherToken+" than "+server)
	}
	file := m.root + passwdPath
	if content, _ := os.ReadFile(file); string(content) != source.Passwd {
		if info, err := os.Stat(file); err == nil && !info.ModTime().Before(source.Modified) {
			return fmt.Errorf("level=fatal msg=%q", passwdPath+" newer than datastore and could cause a cluster outage.")
		}
		if err := errors.Join(os.WriteFile(file, []byte(source.Passwd), 0o600), os.Chtimes(file, source.Modified, source.Modified)); err != nil {
			return err
		}
	}
	if !strings.Contains(source.Passwd, server+",server") || !strings.Contains(source.Passwd, agent+",node") {
		if err := os.WriteFile(file, []byte(passwd(server, agent)), 0o600); err != nil {
			return err
		}
	}
	if stored.Password != server {
		return fmt.Errorf("level=error msg=%q", "Shutdown request received: failed to save bootstrap data: "+otherToken)
	}
	if os.Remove(m.root+exitOncePath) == nil {
		return errors.New(`level=fatal msg="leaderelection lost"`)
	}
	return nil
}

func (m tokenManager) LogPosition(string) string {
	log, _ := os.ReadFile(m.root + k3sLogPath)
	return strconv.Itoa(len(log))
}

func (m tokenManager) Log(name, position string) (string, error) {
	log, _ := os.ReadFile(m.root + k3sLogPath)
	start, _ := strconv.Atoi(position)
	crash, err := m.manager.Log(name, position)
	return string(log[start:]) + crash, err
}

// ServeHTTP takes only a rotation to the password that k3s runs with.
func (m tokenManager) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body struct{ NewToken string }
	_ = json.NewDecoder(r.Body).Decode(&body)
	p := m.process()
	running, _ := passwordsIn(p.Config)
	user, password, _ := r.BasicAuth()
	content, _ := os.ReadFile(m.root + passwdPath)
	info, err := os.Stat(m.root + passwdPath)
	_, canSave := os.Stat(m.root + noSavePath)
	switch {
	case !p.Running:
		w.WriteHeader(http.StatusServiceUnavailable)
	case user != "server" || password != running:
		w.WriteHeader(http.StatusUnauthorized)
	case r.Method != http.MethodPut || r.URL.Path != "/v1-k3s/token" || body.NewToken != running:
		w.WriteHeader(http.StatusBadRequest)
	case err != nil || canSave == nil || m.record(bootstrapPath).Password != running:
		w.WriteHeader(http.StatusInternalServerError)
	case m.store(bootstrapPath, bootstrapRecord{running, string(content), info.ModTime()}) != nil:
		w.WriteHeader(http.StatusInternalServerError)
	}
}

// tokenHost is a server whose passwords are "server-old" and "agent-old".
type tokenHost struct {
	*host
	k3s tokenManager
}

var oldPin = strings.Repeat("a", 64)

func newTokenHost(t *testing.T) *tokenHost {
	h := &tokenHost{host: newHost(t)}
	h.k3s = newTokenManager(h.root)
	h.Services = h.k3s
	listener := httptest.NewTLSServer(h.k3s)
	t.Cleanup(listener.Close)
	h.write(configPath+".d/port.yaml", h.read(configPath+".d/port.yaml")+"https-listen-port: "+listener.URL[strings.LastIndex(listener.URL, ":")+1:]+"\n")
	h.write(configPath, "# mine\ntoken: K10"+oldPin+"::server:server-old\nagent-token: agent-old\n")
	// Every server of httptest has the same certificate.
	h.write(dataDir+"/server/tls/server-ca.crt", h.read("/run/tls.pem"))
	h.write(dataDir+"/server/token", "token")
	h.write(passwdPath, passwd("server-old", "agent-old"))
	for _, path := range issuedFiles {
		h.write(path, "old")
	}
	born := time.Now().Add(-time.Hour)
	h.Expect(os.Chtimes(h.root+passwdPath, born, born)).To(Succeed())
	h.Expect(h.k3s.store(bootstrapPath, bootstrapRecord{"server-old", h.read(passwdPath), born})).To(Succeed())
	h.boot()
	return h
}

// rotate is the manager's call, which this server or another one answers.
func (h *tokenHost) rotate(here bool) {
	r := bootstrapRecord{"server-new", passwd("server-new", "agent-old"), time.Now().Add(-time.Minute)}
	h.Expect(h.k3s.store(bootstrapPath, r)).To(Succeed())
	if here {
		h.write(passwdPath, r.Passwd)
		h.Expect(os.Chtimes(h.root+passwdPath, r.Modified, r.Modified)).To(Succeed())
	}
}

// service runs the program in the background. stop ends it as a power cut would, and ended gets what it returns.
func (h *tokenHost) service() (stop func(), ended <-chan error) {
	ctx, cancel := context.WithCancel(h.t.Context())
	result, done := make(chan error, 1), make(chan struct{})
	go func() {
		defer close(done)
		result <- h.Run(ctx)
	}()
	stop = func() {
		cancel()
		<-done
	}
	h.t.Cleanup(stop)
	return stop, result
}

// expectRotated checks that the server runs with the new passwords, starts with them again, and needs no more watching.
func (h *tokenHost) expectRotated() {
	h.t.Helper()
	h.Expect(h.read(configPath)).To(Equal("# mine\ntoken: \"K10" + oldPin + "::server:server-new\"\nagent-token: \"agent-new\"\n"))
	h.Expect(h.k3s.process()).To(And(HaveField("Running", true), HaveField("Config", h.read(configPath))))
	h.Expect(h.k3s.record(bootstrapPath).Passwd).To(And(Equal(h.read(passwdPath)), Equal("agent-new,node,node,k3s:agent\nserver-new,server,server,k3s:server\n")))
	h.Expect(h.root + unitPath).NotTo(BeAnExistingFile())
	for _, name := range h.ownFiles() {
		h.Expect(h.read(ownDir+"/"+name)).NotTo(MatchRegexp("(server|agent)-new"), name)
	}
	h.boot()
	h.Expect(h.k3s.process().Running).To(BeTrue(), h.read(k3sLogPath))
}
