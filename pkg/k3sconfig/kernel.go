package k3sconfig

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/userdata"
)

// systemd and OpenRC both read these at each boot.
const (
	modulesPath = "/etc/modules-load.d/kthrees.conf"
	sysctlsPath = "/etc/sysctl.d/99-zz-kthrees.conf"
)

// Sysctls gives the kernel settings of a spec and its hardening.
func Sysctls(spec *bootstrapv1.KThreesConfigSpec) map[string]string {
	all := map[string]string{}
	if spec.Hardening == bootstrapv1.CIS {
		// With protect-kernel-defaults, the kubelet exits unless it finds these.
		all = map[string]string{
			"vm.panic_on_oom": "0", "vm.overcommit_memory": "1", "kernel.panic": "10", "kernel.panic_on_oops": "1",
			"kernel.keys.root_maxkeys": "1000000", "kernel.keys.root_maxbytes": "25000000",
		}
	}
	for name, value := range spec.Sysctls {
		all[name] = string(value)
	}
	return all
}

func addKernel(node *userdata.Node, spec *bootstrapv1.KThreesConfigSpec) {
	if len(spec.KernelModules) > 0 {
		node.Kernel.ModulesPath = modulesPath
		node.Files = append(node.Files, userdata.File{Path: modulesPath, Content: []byte(strings.Join(spec.KernelModules, "\n") + "\n"), Verbatim: true})
	}
	var lines []byte
	sysctls := Sysctls(spec)
	for _, name := range slices.Sorted(maps.Keys(sysctls)) {
		lines = fmt.Appendf(lines, "%s=%s\n", name, sysctls[name])
	}
	if len(lines) > 0 {
		node.Kernel.SysctlsPath = sysctlsPath
		node.Files = append(node.Files, userdata.File{Path: sysctlsPath, Content: lines, Verbatim: true})
	}
}
