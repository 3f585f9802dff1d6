package health

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

var pauseImage = regexp.MustCompile(`(?m)^\s*sandbox(?:_image)?\s*=\s*["']([^"']+)["']`)

// kubeletURL is empty if kubelet's health port is turned off.
func (c Checker) kubeletURL() string {
	address, port := "127.0.0.1", "10248"
	for _, argument := range c.Config["kubelet-arg"] {
		switch name, value, _ := strings.Cut(strings.TrimLeft(argument, "-"), "="); name {
		case "healthz-port":
			port = value
		case "healthz-bind-address":
			address = value
		}
	}
	if port == "0" {
		return ""
	}
	if net.ParseIP(address).IsUnspecified() {
		address = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(address, port) + "/healthz"
}

func (c Checker) checkKubelet(ctx context.Context) error {
	response, err := get(ctx, c.kubeletURL(), nil)
	if err != nil {
		return fmt.Errorf("kubelet does not answer: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("kubelet's /healthz answers %s", response.Status)
	}
	return nil
}

// checkEndpoint takes any answer. It sends nothing secret and trusts nothing that comes back, so it verifies no certificate.
func (c Checker) checkEndpoint(ctx context.Context) error {
	response, err := get(ctx, strings.TrimSuffix(c.Endpoint, "/")+"/ping", &tls.Config{InsecureSkipVerify: true})
	if err != nil {
		return fmt.Errorf("the control-plane endpoint no longer answers: %w", err)
	}
	return response.Body.Close()
}

// checkPauseImage is needed because a Node without that image stays Ready, and can start no Pod.
func (c Checker) checkPauseImage(ctx context.Context) error {
	if c.K3s.OtherRuntime || slices.Contains(c.Config["docker"], "true") || strings.Join(c.Config["container-runtime-endpoint"], "") != "" {
		return nil
	}
	config, err := os.ReadFile(filepath.Join(c.DataDir, "agent/etc/containerd/config.toml"))
	if err != nil {
		return fmt.Errorf("containerd's configuration cannot be read: %w", err)
	}
	match := pauseImage.FindSubmatch(config)
	if match == nil {
		return nil // A site's own template may leave the image to containerd.
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for _, verb := range []string{"inspecti", "pull"} {
		if Crictl(ctx, c.K3s.Binary, c.DataDir, "--runtime-endpoint", "unix:///run/k3s/containerd/containerd.sock", verb, string(match[1])).Run() == nil {
			return nil
		}
	}
	return fmt.Errorf("the pause image %s is not on the node and cannot be pulled, so no Pod could start", match[1])
}

// Crictl runs the crictl that is inside a k3s binary.
func Crictl(ctx context.Context, binary, dataDir string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, binary, args...)
	command.Args[0] = "crictl"
	command.Env = append(os.Environ(), "K3S_DATA_DIR="+dataDir)
	return command
}
