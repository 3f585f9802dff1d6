package node_test

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

func TestSysctlsAreSetAndPutBackByAnUndo(t *testing.T) {
	h := newHost(t)
	const file = "/proc/sys/net/ipv4/conf/eth0.100/rp_filter"
	h.write(file, "1\n")
	failing := h.wholePlan("max-podz=30")
	failing.Sysctls = map[string]string{"net.ipv4.conf.eth0/100.rp_filter": "2"}
	var during string
	h.at("put back", func() { during += h.read(file) })
	h.Expect(h.apply(failing).State).To(Equal(nodeplan.Undone))
	h.Expect(during).To(HavePrefix("2\n"))
	h.Expect(h.read(file)).To(Equal("1\n"))

	plan := emptyPlan("set")
	plan.Sysctls = failing.Sysctls
	h.Expect(h.apply(plan)).To(And(HaveField("State", nodeplan.Succeeded), HaveField("Restarted", false)))
	h.Expect(h.read(file)).To(Equal("2\n"))

	plan.ID, plan.Sysctls = "unknown", map[string]string{"vm.absent": "1"}
	h.Expect(h.apply(plan)).To(And(HaveField("State", nodeplan.Undone), HaveField("Message", ContainSubstring("sysctls[vm.absent]"))))
}

func TestAModuleThatDoesNotLoadStopsTheUpdate(t *testing.T) {
	h := newHost(t)
	h.write("/tools/modprobe", "#!/bin/sh\n[ \"$2\" = present ] || { echo \"no $2\"; exit 1; }\n")
	h.Expect(os.Chmod(h.Root+"/tools/modprobe", 0o700)).To(Succeed())
	t.Setenv("PATH", h.Root+"/tools:"+os.Getenv("PATH"))
	plan := emptyPlan("modules")
	plan.Modules = []string{"present", "absent"}
	h.Expect(h.apply(plan)).To(And(HaveField("State", nodeplan.Undone), HaveField("Message", ContainSubstring("kernelModules: absent cannot be loaded: exit status 1: no absent"))))
}

func TestAppendedLinesAreExchangedAndNeverDoubled(t *testing.T) {
	h := newHost(t)
	h.write("/etc/hosts", "image's")
	h.Expect(os.Chmod(h.Root+"/etc/hosts", 0o440)).To(Succeed())
	appending := func(id string, lines *nodeplan.Content) nodeplan.Plan {
		plan := emptyPlan(id)
		plan.Files = []nodeplan.File{{Field: "files[0]", Path: text("/etc/kthrees/append/a"), To: lines, AppendTo: new(text("/etc/hosts"))}}
		return plan
	}
	expect := func(id string, lines *nodeplan.Content, hosts string) {
		h.Expect(h.apply(appending(id, lines)).State).To(Equal(nodeplan.Succeeded))
		h.Expect(h.read("/etc/hosts")).To(Equal(hosts))
	}
	expect("first", content("one"), "image's\none\n")
	expect("again", content("one\n"), "image's\none\n")
	h.Expect(os.Stat(h.Root + "/etc/hosts")).To(HaveField("Mode()", os.FileMode(0o440)))
	h.write("/etc/hosts", "image's\none\nsomeone\n")
	expect("longer", content("one\ntwo\n"), "image's\none\ntwo\nsomeone\n")
	expect("shorter", content("two\n"), "image's\ntwo\nsomeone\n")
	expect("removed", nil, "image's\nsomeone\n")

	expect("back", content("one"), "image's\nsomeone\none\n")
	both := appending("both", content("one"))
	both.Files = append(both.Files, nodeplan.File{Field: "files[1]", Path: text("/etc/hosts")})
	h.expectRefusal(both, "both appended to and written or removed whole")
	h.write("/etc/hosts", "image's\nedited\n")
	h.expectRefusal(appending("conflict", content("three")), "files[0]", "edited on the host")
}
