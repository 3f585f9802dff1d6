package cloudinit_test

import (
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/kthrees/cluster-api-k3s/pkg/userdata"
)

const (
	dataDir     = "/var/lib/rancher/k3s"
	allMetrics  = "kubelet_desired_pods 0\nkubeproxy_a 0\nscheduler_a 0\nworkqueue_depth{name=\"deployment\"} 0\n"
	trialFailed = fetched + "install server\nstart\nstop\n"
	trialPassed = trialFailed + "install server\n"
)

// triedServer has a k3s whose kubectl prints these metrics.
func triedServer(metrics string, files ...userdata.File) userdata.Node {
	return userdata.Node{
		TrialRun: true,
		Config:   []userdata.Setting{{Key: "server", Value: userdata.String("https://first")}, {Key: "token", Value: userdata.Secret(token)}},
		Files:    append(files, userdata.File{Path: "/opt/bin/k3s", Permissions: "0755", Content: []byte("#!/bin/sh\necho '" + metrics + "'")}),
	}
}

func dropIn(content string) userdata.File {
	return userdata.File{Path: userdata.ConfigPath + ".d/zz.yaml", Content: []byte(content + "\n")}
}

func TestTrialRun(t *testing.T) {
	without := func(prefix string) string { return strings.Replace(allMetrics, prefix, "other_", 1) }
	cloudInit := startCloudInit(t)
	for name, c := range map[string]struct {
		node                 userdata.Node
		standIns             map[string]string
		environment, failure string
	}{
		"all come up":                {node: triedServer(allMetrics)},
		"under OpenRC":               {node: triedServer(allMetrics), standIns: openRC},
		"k3s exits twice":            {node: triedServer(allMetrics), environment: "EXITS=2"},
		"k3s keeps exiting":          {node: triedServer(allMetrics), environment: "EXITS=999", failure: "k3s keeps exiting"},
		"it does so under OpenRC":    {node: triedServer(allMetrics), standIns: openRC, environment: "EXITS=999", failure: "k3s keeps exiting"},
		"no kubelet":                 {node: triedServer(without("kubelet_")), failure: "kubelet was not up after 30 s"},
		"no scheduler":               {node: triedServer(without("scheduler_")), failure: "scheduler was not up"},
		"no controller manager":      {node: triedServer(without("workqueue_")), failure: "controller-manager was not up"},
		"no kube-proxy":              {node: triedServer(without("kubeproxy_"), dropIn("disable-kube-proxy: false")), failure: "kube-proxy was not up"},
		"kube-proxy is disabled":     {node: triedServer(without("kubeproxy_"), dropIn("disable-kube-proxy: true"))},
		"it is disabled by its flag": {node: triedServer(without("kubeproxy_")), environment: "INSTALL_K3S_EXEC=--disable-kube-proxy"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			m := cloudInit.write(g, encode(g, c.node))
			m.equip(g, c.standIns)
			log := func() string { return strings.ReplaceAll(m.read(g, "/log"), " --disable-kube-proxy", "") }
			environment := append(strings.Fields(c.environment), "KTHREES_INSTALL_TIMEOUT=30")
			if c.failure != "" {
				for runs := 1; runs <= 2; runs++ {
					g.Expect(m.run(g, m.Script, environment...)).NotTo(Succeed())
					g.Expect(m.read(g, marker)).To(HavePrefix("step: trial\nreason: " + c.failure))
					g.Expect(log()).To(Equal(strings.Repeat(trialFailed, runs)))
					g.Expect([]string{m.root + sentinel, m.root + "/k3s.enabled", m.root + dataDir + "/server/db"}).NotTo(ContainElement(BeAnExistingFile()))
				}
				return
			}
			g.Expect(m.run(g, m.Script, environment...)).To(Succeed())
			g.Expect(log()).To(Equal(trialPassed))

			// A reboot empties /run, and some hosts then run their user data again.
			g.Expect(os.Remove(m.root + sentinel)).To(Succeed())
			g.Expect(m.run(g, m.Script, environment...)).To(Succeed())
			g.Expect(log()).To(Equal(trialPassed + fetched + "install server\n"))
		})
	}
}

func TestTrialRunSeesTheHostsFilesAndChangesNone(t *testing.T) {
	g := NewWithT(t)
	const data = "/mnt/k3s"
	needed := []string{"/server/audit.yaml", "/server/manifests/rolebindings.yaml", "/agent/etc/kubelet.conf.d/50.conf"}
	hidden := []string{"/server/manifests/kube-vip.yaml", "/agent/pod-manifests/a.yaml", "/agent/images/a.tar"}
	files := []userdata.File{dropIn("data-dir: '" + data + "'\nkubelet-arg: [pod-manifest-path=/pods]")}
	for _, path := range append(needed, hidden...) {
		files = append(files, userdata.File{Path: data + path})
	}
	m := startCloudInit(t).write(g, encode(g, triedServer(allMetrics, files...)))
	m.equip(g, nil)
	g.Expect(m.run(g, m.Script, "DATA=."+data)).To(Succeed())

	for _, path := range needed {
		g.Expect([]string{m.root + "/seen" + path, m.root + data + path}).To(HaveEach(BeAnExistingFile()))
	}
	for _, path := range hidden {
		g.Expect(m.root + "/seen" + path).NotTo(BeAnExistingFile())
		g.Expect(m.root + data + path).To(BeAnExistingFile())
	}
	for _, path := range []string{data + "/server/db", data + "/kthrees-trial", data + "/agent/etc/kubelet.conf.d/~trial.conf",
		"/var/lib/kubelet/pki", "/etc/rancher/node/password", "/etc/rancher/k3s/k3s.yaml", userdata.ConfigPath + ".d/~trial.yaml"} {
		g.Expect(m.root + path).NotTo(BeAnExistingFile())
	}

	var overrides map[string]any
	g.Expect(yaml.UnmarshalStrict([]byte(m.read(g, "/seen/rancher/k3s/config.yaml.d/~trial.yaml")), &overrides)).To(Succeed())
	g.Expect(overrides).To(And(HaveKeyWithValue("server", ""), HaveKeyWithValue("token", ""), HaveKeyWithValue("etcd-s3", false),
		HaveKeyWithValue("bind-address", "127.0.0.1"), HaveKeyWithValue("data-dir", m.root+data), HaveKeyWithValue("kubelet-arg+", ConsistOf("pod-manifest-path="))))
}

func TestNoTrialRunWhereItWouldBeTheRealServer(t *testing.T) {
	cloudInit := startCloudInit(t)
	for _, command := range []string{
		"touch k3s.active", "export K3S_CONFIG_FILE=/etc/k3s.yaml", "export INSTALL_K3S_EXEC='--data-dir /mnt'", "export INSTALL_K3S_EXEC='-s https://first'",
	} {
		g := NewWithT(t)
		node := triedServer(allMetrics)
		node.PreCommands = []string{command}
		m := cloudInit.write(g, encode(g, node))
		m.equip(g, nil)
		g.Expect(m.run(g, m.Script)).To(Succeed())
		g.Expect(strings.Fields(m.read(g, "/log"))).NotTo(ContainElement(BeElementOf("start", "stop")), command)
	}
}
