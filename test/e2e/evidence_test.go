package e2e

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// saveEvidence keeps logs and objects, but never the content of a Secret. What cannot be read is noted in its file.
func saveEvidence(ctx context.Context, name string, c *cluster) {
	directory := filepath.Join(*artifacts, name)
	Expect(os.MkdirAll(directory, 0o755)).To(Succeed())
	AddReportEntry("Logs and objects", directory)
	save := func(file, command string, args ...string) {
		ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
		defer cancel()
		output, err := run(ctx, command, args...)
		if err != nil {
			output += "\n" + err.Error()
		}
		Expect(os.WriteFile(filepath.Join(directory, file), []byte(output+"\n"), 0o644)).To(Succeed())
	}

	save("conditions.txt", "clusterctl", "describe", "cluster", c.name, "--namespace", c.name, "--show-conditions", "all", "--grouping=false")
	save("objects.yaml", "kubectl", "get", "cluster-api,configmaps", "--namespace", c.name, "--output", "yaml")
	save("secrets.txt", "kubectl", "get", "secrets", "--namespace", c.name, "--show-labels")
	save("events.txt", "kubectl", "events", "--namespace", c.name)
	save("management-pods.txt", "kubectl", "get", "pods", "--all-namespaces")
	save("management.log", "docker", "exec", lab.managementNode, "journalctl", "--no-pager", "--lines", "5000")
	save("writes.log", "docker", "exec", lab.managementNode, "grep", c.name, auditLog)
	for _, namespace := range []string{bootstrapNamespace, controlPlaneNamespace, "capi-system", "capd-system"} {
		save(namespace+".log", "kubectl", "logs", "--namespace", namespace, "--selector", "control-plane=controller-manager", "--tail", "20000")
	}
	save("gateway.log", "kubectl", "logs", "--namespace", controlPlaneNamespace, "--selector", gatewayPods, "--prefix", "--tail", "2000")

	containers, err := c.containers(ctx)
	Expect(err).NotTo(HaveOccurred())
	for _, container := range containers {
		if strings.HasSuffix(container, "-lb") {
			save(container+".log", "docker", "logs", container)
			continue
		}
		save(container+".log", "docker", "exec", container, "journalctl", "--no-pager")
		if strings.HasPrefix(container, c.name+"-servers") {
			save(container+"-objects.yaml", "docker", "exec", container,
				"kubectl", "--kubeconfig", "/etc/rancher/k3s/k3s.yaml", "get", "nodes,pods,events", "--all-namespaces", "--output", "yaml")
		}
	}
}
