package e2e

import (
	"context"
	"net/netip"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

// keepalived keeps the address for as long as its Pod runs, whatever becomes of k3s. So only a handover can move it.
const (
	keepalivedConfig = `vrrp_instance api {
  interface eth0
  virtual_router_id 43
  advert_int 0.5
  nopreempt
  virtual_ipaddress {
    $ADDRESS/32
  }
}
`
	keepalivedDaemonSet = `apiVersion: apps/v1
kind: DaemonSet
metadata: {name: keepalived, namespace: kube-system}
spec:
  selector: {matchLabels: {app: keepalived}}
  template:
    metadata: {labels: {app: keepalived}}
    spec:
      hostNetwork: true
      hostPID: true
      tolerations: [{operator: Exists}]
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions: [{key: node.kubernetes.io/exclude-from-external-load-balancers, operator: DoesNotExist}]
      volumes: [{name: host, hostPath: {path: /}}]
      containers:
        - name: keepalived
          image: $BUSYBOX
          command: [/busybox, chroot, /host, /usr/sbin/keepalived, --dont-fork, --log-console, --vrrp, --use-file=/etc/floating.conf]
          securityContext: {privileged: true}
          volumeMounts: [{name: host, mountPath: /host}]
          readinessProbe: {exec: {command: [/busybox, test, "!", -e, /host/etc/not-ready]}, periodSeconds: 2, timeoutSeconds: 5}
`
)

var _ = Describe("A cluster whose endpoint floats between its servers", Label("create", "floating"), func() {
	It("comes up with no load balancer, and hands the address over before a server leaves etcd", func(ctx context.Context) {
		image, address := imageWith(ctx, "keepalived"), unusedAddress(ctx)
		c := createCluster(ctx, "floating", clusterOptions{servers: 1,
			editControlPlane: func(spec *controlplanev1.KThreesControlPlaneSpec) {
				spec.KThreesConfigSpec.Files = append(spec.KThreesConfigSpec.Files,
					bootstrapv1.File{Path: "/etc/floating.conf", Content: strings.ReplaceAll(keepalivedConfig, "$ADDRESS", address)},
					bootstrapv1.File{Path: "/var/lib/rancher/k3s/server/manifests/keepalived.yaml", Content: strings.ReplaceAll(keepalivedDaemonSet, "$BUSYBOX", lab.pauseImage)})
			},
			editObject: func(object *unstructured.Unstructured) bool {
				useImage(object, image)
				if object.GetKind() == "DevCluster" {
					Expect(unstructured.SetNestedMap(object.Object, map[string]any{"host": address, "port": int64(6443)}, "spec", "controlPlaneEndpoint")).To(Succeed())
				}
				return true
			},
		})
		c.waitUntilReady(ctx, 1, 0)
		Expect(c.object(ctx, Default).Spec.ControlPlaneEndpoint.Host).To(Equal(address))

		old, writes := c.serverNames(ctx, Default), c.startWriter(ctx)
		c.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.KThreesConfigSpec.Files = append(spec.KThreesConfigSpec.Files, bootstrapv1.File{Path: "/etc/not-ready", Content: "yet"})
		})

		By("keeping the old server while no other can take the address")
		settled := func(g Gomega) string { return c.condition(ctx, g, controlplanev1.SettledCondition).Message }
		Eventually(ctx, settled).WithTimeout(longWait).Should(ContainSubstring("keepalived has a Ready Pod on another server"))
		Consistently(ctx, settled).WithTimeout(10 * time.Second).Should(ContainSubstring("keepalived has a Ready Pod on another server"))
		Expect(host(old[0]).sh(ctx, "ip address show eth0")).To(ContainSubstring(address + "/32"))
		for _, server := range c.serverNames(ctx, Default) {
			host(server).sh(ctx, "rm -f /etc/not-ready")
		}

		c.waitFor(ctx, outcome{servers: 1, most: 2, gone: old})
		writes.expectNoWriteLost(ctx, c)
		Expect(host(c.serverNames(ctx, Default)[0]).sh(ctx, "ip address show eth0")).To(ContainSubstring(address + "/32"))
	})
})

// unusedAddress is far beyond those that Docker has given out in the lab's network.
func unusedAddress(ctx context.Context) string {
	GinkgoHelper()
	address := netip.MustParseAddr(mustRun(ctx, "docker", "inspect", "--format", "{{.NetworkSettings.Networks.kind.Gateway}}", lab.managementNode))
	for range 240 {
		address = address.Next()
	}
	return address.String()
}
