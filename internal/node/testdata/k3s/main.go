// Command k3s stands in for the k3s binary. Its version is the last line of its own file, so one build gives many versions.
package main

import (
	"os"
	"slices"
	"strings"
)

func main() {
	if os.Args[0] == "crictl" {
		if slices.Contains(os.Args, "absent/pause:1") {
			os.Exit(1)
		}
		return
	}
	self, _ := os.ReadFile("/proc/self/exe")
	tail := string(self[len(self)-40:])
	os.Stdout.WriteString("k3s version " + tail[strings.LastIndex(tail, "\n")+1:] + " (0123abcd)\ngo version go1.26.0\n")
}
