package node_test

import (
	"context"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
)

// k3sProgram is testdata/k3s, built.
var k3sProgram []byte

func k3sBinary(version string) []byte { return slices.Concat(k3sProgram, []byte("\n"+version)) }

func TestMain(m *testing.M) {
	if root := os.Getenv("KTHREES_TEST_RUN_IN"); root != "" {
		steps, _ := strconv.Atoi(os.Getenv("KTHREES_TEST_STEPS"))
		killer := stepWriter(func(string) {
			if steps--; steps == 0 {
				_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
				select {}
			}
		})
		n := nodeIn(root, killer)
		if _, err := os.Stat(root + bootstrapPath); err == nil {
			n.Services = newTokenManager(root)
		}
		if err := n.Run(context.Background()); err != nil {
			log.Fatal(err)
		}
		return
	}
	if err := buildK3s(); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

func buildK3s() error {
	directory, err := os.MkdirTemp("", "k3s")
	if err != nil {
		return err
	}
	defer os.RemoveAll(directory)
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", directory, "./testdata/k3s")
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return err
	}
	k3sProgram, err = os.ReadFile(filepath.Join(directory, "k3s"))
	return err
}

// stepWriter is called with each line of the program's log, of which there is one for each step.
type stepWriter func(line string)

func (w stepWriter) Write(line []byte) (int, error) {
	w(string(line))
	return len(line), nil
}

// inOwnMountNamespace runs the calling test again in a process whose mounts nobody else sees. It is true in that process.
func inOwnMountNamespace(t *testing.T) bool {
	if os.Getenv("KTHREES_TEST_MOUNTS") != "" {
		return true
	}
	command := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	command.Env = append(os.Environ(), "KTHREES_TEST_MOUNTS=1")
	command.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	if os.Geteuid() != 0 {
		command.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER
		command.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		command.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	output, err := command.CombinedOutput()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), string(output))
	NewWithT(t).Expect(string(output)).To(ContainSubstring("--- PASS: " + t.Name()))
	return false
}
