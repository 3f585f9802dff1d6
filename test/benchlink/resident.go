package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/internal/link/remote"
)

const (
	// tunnels is more than the manager and Cluster API keep open to one server.
	tunnels      = 10
	answerSize   = 1 << 20
	answersEach  = 20
	systemCAPath = "/etc/ssl/certs/ca-certificates.crt"
)

// measureResident runs kthrees-node in a directory as its root, with this machine's CAs, and passes traffic through it to a stand-in for k3s.
func measureResident(ctx context.Context, g *replica) (float64, error) {
	answer := strings.Repeat("x", answerSize)
	k3s := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, answer) }))
	k3s.Config.ErrorLog = log.New(io.Discard, "", 0)
	k3s.StartTLS()
	defer k3s.Close()

	seed, root := newSeed(), filepath.Join(g.bed.Dir, "host")
	id, config, err := g.register(ctx, seed, "resident")
	if err = errors.Join(err, install(root, config, k3s.Listener.Addr().(*net.TCPAddr).Port)); err != nil {
		return 0, err
	}
	resident := exec.CommandContext(ctx, link.ProgramPath, "link")
	resident.Dir, resident.Env, resident.SysProcAttr = "/", []string{}, &syscall.SysProcAttr{Chroot: root, Pdeathsig: syscall.SIGKILL}
	if err := resident.Start(); err != nil {
		return 0, err
	}
	defer func() { _, _ = resident.Process.Kill(), resident.Wait() }()

	node, err := remote.NewNode(g.inner, seed, link.Ticket{Namespace: namespace, Machine: "resident", ID: id})
	if err != nil {
		return 0, err
	}
	defer node.Close()
	if wait.PollUntilContextTimeout(ctx, time.Second, patience, true, func(ctx context.Context) (bool, error) {
		_, err = node.Report(ctx)
		return err == nil, nil
	}) != nil {
		return 0, err
	}
	client := k3s.Client()
	client.Transport.(*http.Transport).Proxy = http.ProxyURL(seed.ProxyURL(g.inner, link.Ticket{Right: link.ReachAPI, Namespace: namespace}))
	var readers errgroup.Group
	for range tunnels {
		readers.Go(func() error { return read(client, k3s.URL) })
	}
	readErr := readers.Wait()
	used, err := usageOf(resident.Process)
	return used.peakMiB, errors.Join(readErr, err)
}

func read(client *http.Client, address string) error {
	for range answersEach {
		response, err := client.Get(address)
		if err != nil {
			return err
		}
		_, err = io.CopyN(io.Discard, response.Body, answerSize)
		if err = errors.Join(err, response.Body.Close()); err != nil {
			return err
		}
	}
	return nil
}

func install(root string, config link.Config, apiPort int) error {
	authorities, err := os.ReadFile(systemCAPath)
	for path, content := range map[string][]byte{
		link.ConfigPath: config.Marshal(), link.StatePath: nil, systemCAPath: authorities, "/proc/self/.keep": nil,
		"/etc/rancher/k3s/config.yaml": fmt.Append(nil, "https-listen-port: ", apiPort),
	} {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(root+path), 0o755), os.WriteFile(root+path, content, 0o600))
	}
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", root+link.ProgramPath, "../../cmd/kthrees-node")
	build.Stderr = os.Stderr
	// The program finds its own path there.
	return errors.Join(err, build.Run(), os.Symlink(link.ProgramPath, root+"/proc/self/exe"))
}
