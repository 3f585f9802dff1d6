// Package componentflags lists the flags of the Kubernetes components that k3s runs.
//
// The files in current are written by this package's test, from the components' own code.
// Those in former hold flags that a supported older version had. No test checks that they are complete.
package componentflags

import (
	"embed"
	"slices"
	"strings"
)

// Version is the Kubernetes version that the current flags come from.
const Version = "v1.35"

// Component is the name of a Kubernetes program.
type Component string

// The components whose flags are listed.
const (
	Kubelet           Component = "kubelet"
	Proxy             Component = "kube-proxy"
	APIServer         Component = "kube-apiserver"
	Scheduler         Component = "kube-scheduler"
	ControllerManager Component = "kube-controller-manager"
)

//go:embed current former
var lists embed.FS

// Flags lists the flags that the component has in Version, without dashes.
func (c Component) Flags() []string { return c.list("current") }

// FormerFlags lists the flags that the component lost between v1.28 and Version.
func (c Component) FormerFlags() []string { return c.list("former") }

// Knows reports whether the component has or had a flag.
func (c Component) Knows(flag string) bool {
	if c == Kubelet {
		// The kubelet reads an underscore as a dash.
		flag = strings.ReplaceAll(flag, "_", "-")
	}
	return slices.Contains(c.Flags(), flag) || slices.Contains(c.FormerFlags(), flag)
}

func (c Component) list(dir string) []string {
	// A component that has lost no flag has no file.
	content, _ := lists.ReadFile(dir + "/" + string(c) + ".txt")
	return strings.Fields(string(content))
}
