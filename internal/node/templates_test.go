package node_test

import (
	"fmt"
	"os"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

func template(source string) nodeplan.Text {
	return nodeplan.Text{Literal: []byte(source), Template: source}
}

func labelPlan(to ...nodeplan.Text) nodeplan.Plan {
	plan := emptyPlan("whole")
	plan.Settings = []nodeplan.Setting{{
		Key:  nodeplan.LabelKey,
		From: &nodeplan.Value{Kind: nodeplan.List, Items: []nodeplan.Text{template("name={{ v1.local_hostname }}")}},
		To:   &nodeplan.Value{Kind: nodeplan.List, Items: to},
	}}
	return plan
}

func TestTemplatesAreFilledInByCloudInit(t *testing.T) {
	h := newHost(t)
	unpacked := os.Getenv("KTHREES_CLOUD_INIT")
	h.Expect(unpacked).NotTo(BeEmpty(), "KTHREES_CLOUD_INIT is not set: run `make test`, which unpacks cloud-init")
	h.write("/run/bin/cloud-init", fmt.Sprintf("#!/bin/sh\nPYTHONPATH='%[1]s/usr/lib/python3/dist-packages' exec /usr/bin/python3 '%[1]s/usr/bin/cloud-init' \"$@\"\n", unpacked))
	h.Expect(os.Chmod(h.root+"/run/bin/cloud-init", 0o755)).To(Succeed())
	t.Setenv("PATH", h.root+"/run/bin:"+os.Getenv("PATH"))
	h.write("/run/cloud-init/instance-data-sensitive.json", `{"v1": {"local_hostname": "one", "region": "Zürich"}}`)
	h.write(configPath, "node-label:\n- \"name=one\"\n- mine=1\n")

	h.expectRefusal(labelPlan(template("zone={{ v1.zone }}")), "node-label uses zone")

	plan := labelPlan(template("host={{ v1.local_hostname }}"))
	plan.Files = []nodeplan.File{{Field: "files[0]", Path: text("/etc/changed"), To: content("")}}
	plan.Files[0].To.Text = template("\n é {{ v1.region }}\n\n")
	h.Expect(h.apply(plan)).To(Equal(nodeplan.Result{State: nodeplan.Succeeded, Labels: nodeplan.ListChange{Removed: []string{"name=one"}, Added: []string{"host=one"}}}))
	h.Expect(h.read(configPath)).To(Equal("node-label:\n- \"mine=1\"\n- \"host=one\"\n"))
	h.Expect(h.read("/etc/changed")).To(Equal("\n é Zürich\n\n"))
}

func TestTemplatesWithoutCloudInit(t *testing.T) {
	h := newHost(t)
	h.write(configPath, "node-label:\n- \"name={{ v1.local_hostname }}\"\n")
	h.expectRefusal(labelPlan(template("host={{ v1.local_hostname }}")), "node-label is a jinja template", "no instance data")
	h.Expect(h.apply(labelPlan(template("name={{ v1.local_hostname }}"), text("a=1"))).State).To(Equal(nodeplan.Succeeded))
	h.Expect(h.read(configPath)).To(Equal("node-label:\n- \"name={{ v1.local_hostname }}\"\n- \"a=1\"\n"))
}
