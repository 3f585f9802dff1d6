package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/node/cause"
	"github.com/kthrees/cluster-api-k3s/internal/node/invocation"
	"github.com/kthrees/cluster-api-k3s/internal/node/service"
	"github.com/kthrees/cluster-api-k3s/internal/node/supervisor"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan/merge"
)

const (
	usualLocalURL = "https://127.0.0.1:6443"
	outputLimit   = 4 << 20
)

// server is k3s as this host's service runs it.
type server struct {
	Node
	k3s        service.K3s
	invocation invocation.Invocation
	config     map[string][]string
}

func (n Node) server(ctx context.Context, k3s service.K3s) (s server, err error) {
	s = server{Node: n, k3s: k3s, config: merge.Values(n.configFiles())}
	switch n.Services.(type) {
	case service.Systemd:
		s.invocation, err = invocation.OfSystemd(ctx, n.Root, k3s.Name)
	case service.OpenRC:
		s.invocation, err = invocation.OfOpenRC(ctx, n.Root, k3s.Name)
	default:
		s.invocation.Variables = n.variables(k3s)
	}
	if err != nil {
		return s, refuse("the arguments of the service %s cannot be read (%w); give it a plain command line, as k3s's installer does", k3s.Name, err)
	}
	return s, nil
}

// knownServer does with the configuration alone if the service cannot be read, so that this keeps no plan from ending.
func (u *update) knownServer(ctx context.Context) server {
	s, err := u.server(ctx, u.K3s)
	if err != nil {
		u.Log.Print(err)
	}
	return s
}

// values gives those of a setting in the order in which k3s reads them.
func (s server) values(key string) []string {
	return slices.Concat(s.config[key], s.invocation.Flag(key))
}

func (s server) value(key string) string {
	if values := s.values(key); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// token is the one that k3s would join with.
func (s server) token() string {
	if path := cmp.Or(s.value("token-file"), s.invocation.Variables["K3S_TOKEN_FILE"]); path != "" {
		content, _ := os.ReadFile(s.onHost(path))
		return strings.TrimSpace(string(content))
	}
	return cmp.Or(s.value("token"), s.invocation.Variables["K3S_TOKEN"])
}

// at reaches a server of this cluster. The agent's copy of the CA stays while a joining server has none.
func (s server) at(url string) supervisor.Client {
	client := supervisor.Client{URL: url, Password: supervisor.PasswordOf(s.token())}
	for _, path := range []string{"server/tls/server-ca.crt", "agent/server-ca.crt"} {
		ca, _ := os.ReadFile(filepath.Join(s.DataDir, path))
		client.CA = slices.Concat(client.CA, ca, []byte("\n"))
	}
	return client
}

func (s server) local() supervisor.Client {
	address := s.value("bind-address")
	if address == "" || net.ParseIP(address).IsUnspecified() {
		address = "127.0.0.1"
	}
	return s.at("https://" + net.JoinHostPort(address, cmp.Or(s.value("https-listen-port"), "6443")))
}

// awaitMembers waits for the local k3s, which may be starting after a power cut.
func (s server) awaitMembers(ctx context.Context, timeout time.Duration) (supervisor.Members, error) {
	for deadline := time.Now().Add(timeout); ; time.Sleep(s.Pace.Interval) {
		members, err := s.local().Members(ctx)
		if err == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return members, err
		}
	}
}

// run runs k3s with the service's variables, and gives the end of its output. That goes to no log, since it may quote a credential.
func (s server) run(ctx context.Context, timeout time.Duration, arguments ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var output tail
	command := exec.CommandContext(ctx, s.k3s.Binary, arguments...)
	command.Dir = s.Root
	command.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}, s.invocation.Discreet().Environment()...)
	command.Stdout, command.Stderr, command.WaitDelay = &output, &output, time.Second
	// k3s must not outlive this process, whose successor repeats the step. The kernel ties the signal to the thread.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	err := command.Run()
	switch {
	case errors.Is(err, exec.ErrWaitDelay):
		err = nil
	case err != nil && ctx.Err() != nil:
		err = fmt.Errorf("it had not ended after %s", timeout)
	}
	return string(output), err
}

// explain adds to the failure of a command what k3s has said about it.
func (u *update) explain(s server, failure error, output string) error {
	line := cause.FatalLine(output)
	if line == "" {
		return failure
	}
	secrets := u.secrets()
	for name, value := range s.invocation.Discreet().Variables {
		secrets = append(secrets, cause.Secrets(name, value)...)
	}
	return fmt.Errorf("%w, and k3s says: %s", failure, cause.Redact(line, secrets, fatalLineLength))
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(text []byte) (int, error) {
	if *t = append(*t, text...); len(*t) > 2*outputLimit {
		*t = slices.Clone((*t)[len(*t)-outputLimit:])
	}
	return len(text), nil
}

// isOwnAddress is true if the host's addresses cannot be read, so that nothing is concluded from a guess.
func isOwnAddress(ip net.IP) bool {
	addresses, err := net.InterfaceAddrs()
	return err != nil || slices.ContainsFunc(addresses, func(address net.Addr) bool {
		network, ok := address.(*net.IPNet)
		return ok && network.IP.Equal(ip)
	})
}
