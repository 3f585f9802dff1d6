// Command k3s stands in for the k3s binary. Its version is the last line of its own file, so one build gives many versions.
package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

func main() {
	if os.Args[0] == "crictl" {
		if slices.Contains(os.Args, "absent/pause:1") {
			os.Exit(1)
		}
		return
	}
	if len(os.Args) == 5 && strings.Join(os.Args[:4], " ") == "k3s certificate rotate --data-dir" {
		if err := rotate(os.Args[4] + "/server"); err != nil {
			fmt.Printf("level=fatal msg=%q\n", err)
			os.Exit(1)
		}
		return
	}
	self, _ := os.ReadFile("/proc/self/exe")
	tail := string(self[len(self)-40:])
	os.Stdout.WriteString("k3s version " + tail[strings.LastIndex(tail, "\n")+1:] + " (0123abcd)\ngo version go1.26.0\n")
}

// rotate leaves a backup, and fails without a server's token as k3s did on workers before April 2024.
func rotate(server string) error {
	if err := os.CopyFS(fmt.Sprintf("%s/tls-%d", server, time.Now().UnixNano()), os.DirFS(server+"/tls")); err != nil {
		return err
	}
	if _, err := os.Stat(server + "/token"); err != nil {
		return err
	}
	return os.RemoveAll(server + "/tls/client-admin.key")
}
