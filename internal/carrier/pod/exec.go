package pod

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"
	clientspdy "k8s.io/client-go/transport/spdy"
	"k8s.io/client-go/util/exec"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"

	"github.com/kthrees/cluster-api-k3s/internal/carrier"
)

// maxOutput keeps a node from filling the manager's memory.
const maxOutput = 2 << 20

type boundedBuffer struct{ content bytes.Buffer }

func (b *boundedBuffer) Write(data []byte) (int, error) {
	b.content.Write(data[:min(len(data), maxOutput-b.content.Len())])
	return len(data), nil
}

// Exec implements carrier.Shell. The Pod shares the host's processes and network, so only its mounts are left to enter.
func (h *Host) Exec(ctx context.Context, stdin io.Reader, command ...string) ([]byte, error) {
	directories := programDirectories(h.facts.DataDir)
	nsenter := path.Join(directories[h.missedNsenter%len(directories)], "current/bin/nsenter")
	address := h.api.RESTClient().Post().Namespace(metav1.NamespaceSystem).Resource("pods").Name(podName(h.node)).SubResource("exec").
		VersionedParams(&corev1.PodExecOptions{
			Container: container, Command: append([]string{nsenter, "-t", "1", "-m", "--"}, command...), Stdin: stdin != nil, Stdout: true, Stderr: true,
		}, scheme.ParameterCodec).URL()
	executor, err := h.executor(address, stdin)
	if err != nil {
		return nil, err
	}
	var stdout, stderr boundedBuffer
	ended := make(chan error, 1)
	go func() {
		ended <- executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: stdin, Stdout: &stdout, Stderr: &stderr})
	}()
	select {
	case err = <-ended:
	case <-ctx.Done():
		err = ctx.Err() // The executor does not heed its context while it waits for the upgrade.
	}
	if err == nil {
		return stdout.content.Bytes(), nil
	}
	if _, exited := errors.AsType[exec.CodeExitError](err); exited && stderr.content.Len() > 0 {
		first, _, _ := strings.Cut(stderr.content.String(), "\n")
		return nil, fmt.Errorf("on the host: %.500s", first)
	}
	h.facts.Architecture = "" // The Pod may have ended, so Open must look again. A command before that still needs the DataDir.
	switch {
	case apierrors.IsForbidden(err):
		return nil, fmt.Errorf("the cluster does not admit exec in the Pod that KThrees uses to reach the host. In the namespace kube-system, allow pods/exec for Pods with the label %s=%s. It said: %w", appLabel, appName, err)
	case strings.Contains(err.Error(), "no such file or directory"):
		h.missedNsenter++
		return nil, fmt.Errorf("the host has no current/bin/nsenter in %s, where a release of k3s unpacks it", strings.Join(directories, " or "))
	}
	return nil, errors.New("the connection to its kubelet fails or has broken off")
}

// executor speaks SPDY, as every supported version does. A command without input tries WebSocket first,
// because it may wait for minutes, and SPDY holds a megabyte for each connection.
func (h *Host) executor(address *url.URL, stdin io.Reader) (remotecommand.Executor, error) {
	if _, isBulk := stdin.(carrier.Bulk); isBulk {
		return h.bulkExecutor(address)
	}
	overSPDY, err := remotecommand.NewSPDYExecutor(h.config, http.MethodPost, address)
	if err != nil || stdin != nil {
		return overSPDY, err
	}
	overWebSocket, err := remotecommand.NewWebSocketExecutor(h.config, http.MethodGet, address.String())
	if err != nil {
		return nil, err
	}
	return remotecommand.NewFallbackExecutor(overWebSocket, overSPDY, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	})
}

// bulkExecutor sends no pings. If a node answers one while it is behind with the input, k3s's tunnel from it passes nothing ever again.
func (h *Host) bulkExecutor(address *url.URL) (remotecommand.Executor, error) {
	config, err := rest.TLSConfigFor(h.config)
	if err != nil {
		return nil, err
	}
	upgrader, err := spdy.NewRoundTripperWithConfig(spdy.RoundTripperConfig{TLS: config, Proxier: h.config.Proxy})
	if err != nil {
		return nil, err
	}
	transport, err := rest.HTTPWrappersForConfig(h.config, upgrader)
	if err != nil {
		return nil, err
	}
	return remotecommand.NewSPDYExecutorForTransports(transport, clientspdy.NewUpgraderForStreaming(upgrader), http.MethodPost, address)
}
