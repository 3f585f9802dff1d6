package e2e

import (
	"context"
	"net/netip"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

// Only a server whose API is ready may hold the address, and one that is cordoned yields it to any other.
const (
	keepalivedConfig = `global_defs {
  script_user root
}
vrrp_script ready {
  script "/etc/keepalived/check ready"
  timeout 5
  fall 3
  init_fail
}
vrrp_script staying {
  script "/etc/keepalived/check staying"
  timeout 5
  weight -50
}
vrrp_instance api {
  interface eth0
  virtual_router_id 43
  advert_int 0.5
  virtual_ipaddress {
    $ADDRESS/32
  }
  track_script {
    ready
    staying
  }
}
`
	keepalivedCheck = `#!/bin/sh
cd /var/lib/rancher/k3s/server/tls || exit
get() { curl -fsS --cacert server-ca.crt --cert client-admin.crt --key client-admin.key "https://127.0.0.1:6443$1"; }
case $1 in
ready) get /readyz ;;
staying) node=$(get "/api/v1/nodes/$(hostname)") && ! echo "$node" | grep -q '"unschedulable": *true' ;;
esac
`
)

var _ = Describe("A cluster whose endpoint floats between its servers", Label("create", "floating"), func() {
	It("comes up with no load balancer, and keeps its endpoint through a rollout", func(ctx context.Context) {
		image, address := imageWith(ctx, "keepalived"), unusedAddress(ctx)
		c := createCluster(ctx, "floating", clusterOptions{servers: 1,
			editControlPlane: func(spec *controlplanev1.KThreesControlPlaneSpec) {
				config := &spec.KThreesConfigSpec
				config.Files = append(config.Files,
					bootstrapv1.File{Path: "/etc/keepalived/keepalived.conf", Content: strings.ReplaceAll(keepalivedConfig, "$ADDRESS", address)},
					bootstrapv1.File{Path: "/etc/keepalived/check", Content: keepalivedCheck, Permissions: "0755"})
				config.PreK3sCommands = append(config.PreK3sCommands, "systemctl restart keepalived")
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
		c.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) { spec.Rollout.After = new(metav1.Now()) })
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
