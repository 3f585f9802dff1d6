package workload

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

// KubeletExpiry gives the expiry of the certificate that a Node's kubelet shows. An agent gets all its certificates anew
// at each start, so this one stands for all. Nothing is sent after the handshake.
func (t Target) KubeletExpiry(ctx context.Context, name string) (time.Time, error) {
	node, err := askAPIServer(ctx, t, func(ctx context.Context, core corev1client.CoreV1Interface) (*corev1.Node, error) {
		return core.Nodes().Get(ctx, name, metav1.GetOptions{})
	})
	if err != nil {
		return time.Time{}, fmt.Errorf("reading Node %s: %w", name, err)
	}
	addresses := kubeletAddresses(node)
	if len(addresses) == 0 {
		return time.Time{}, fmt.Errorf("the kubelet of Node %s does not report", name)
	}
	// The server CA signs a kubelet's certificate, for the Node's name.
	expiry, err := t.shownExpiry(ctx, name, addresses)
	if err != nil {
		return time.Time{}, fmt.Errorf("reading the certificate of the kubelet of Node %s: %w", name, err)
	}
	return expiry, nil
}

// shownExpiry gives that of the server CA's certificate for a name, which is shown at one of these addresses.
func (t Target) shownExpiry(ctx context.Context, name string, addresses []string) (time.Time, error) {
	config, err := t.adminTLS()
	if err != nil {
		return time.Time{}, err
	}
	config = &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: config.RootCAs, ServerName: name}
	return firstAnswer(ctx, t, max(2, len(addresses)), func(ctx context.Context, attempt int) (time.Time, error) {
		conn, err := t.tunnel(ctx, addresses[attempt%len(addresses)])
		if err != nil {
			return time.Time{}, err
		}
		secured := tls.Client(conn, config)
		defer func() { _ = secured.Close() }()
		if err := secured.HandshakeContext(ctx); err != nil {
			return time.Time{}, err
		}
		return secured.ConnectionState().PeerCertificates[0].NotAfter, nil
	})
}

// kubeletAddresses gives only what breaks no tunnel. An agent drops its tunnel when it is asked for any port but its kubelet's.
// A Node's name leads through that tunnel in every egress mode. Its IP address serves where the agent has none.
func kubeletAddresses(node *corev1.Node) []string {
	summary, port := summarize(node), int(node.Status.DaemonEndpoints.KubeletEndpoint.Port)
	if !summary.Alive || port == 0 {
		return nil
	}
	addresses := []string{net.JoinHostPort(node.Name, strconv.Itoa(port))}
	if summary.Address != "" && node.Labels[egressLabel] == "" {
		addresses = append(addresses, net.JoinHostPort(summary.Address, strconv.Itoa(port)))
	}
	return addresses
}
