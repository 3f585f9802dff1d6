// Package service drives the host's service manager: systemd or OpenRC.
package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// updaterName is the service that runs a plan.
const updaterName = "kthrees-node"

// ErrNotFound means that the host has no service, or several, that could be this node's k3s.
var ErrNotFound = errors.New("found no single service that runs k3s; its name must begin with k3s, and its command must be the k3s binary")

// K3s is the service that runs k3s.
type K3s struct {
	Name   string `json:"name"`
	Binary string `json:"binary"`
	// EnvironmentFile is empty if the service reads none.
	EnvironmentFile string `json:"environmentFile,omitempty"`
	// DataDir is empty unless the command line names one.
	DataDir string `json:"dataDir,omitempty"`
	// OtherRuntime is true if the command line turns k3s's own containerd off.
	OtherRuntime bool `json:"otherRuntime,omitempty"`
	// Overrides has the names, between spaces, that Overridden looks for.
	Overrides string `json:"overrides,omitempty"`
}

// Status is that of a service at one moment.
type Status struct {
	// Active is true once the service has started up, and for as long as it runs.
	Active bool
	// PID is that of the latest main process, or 0 if that is not known. Exited is true if it has ended.
	PID    int
	Exited bool
}

type candidate struct {
	K3s
	running bool
}

// choose prefers a service that runs, and then the one that k3s's installer makes for the role.
func choose(candidates []candidate, server bool) (K3s, error) {
	if slices.ContainsFunc(candidates, func(c candidate) bool { return c.running }) {
		candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return !c.running })
	}
	usual := "k3s-agent"
	if server {
		usual = "k3s"
	}
	for _, c := range candidates {
		if c.Name == usual || len(candidates) == 1 {
			return c.K3s, nil
		}
	}
	return K3s{}, ErrNotFound
}

// binaryIn finds k3s in a command line, where a shell or another wrapper may come first.
func binaryIn(command string) string {
	words := strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(" \t\n'\"\\;", r) })
	role := slices.IndexFunc(words, func(word string) bool { return word == "server" || word == "agent" })
	for i, word := range words {
		if name := filepath.Base(word); filepath.IsAbs(word) && (i == role-1 && strings.HasPrefix(name, "k3s") || i == 0 && name == "k3s") {
			return word
		}
	}
	return ""
}

var dataDirFlag = regexp.MustCompile(`[\s'"](?:--data-dir|-d)[=\s'"\\]+(/[^\s'";]*)`)

func dataDirIn(command string) string {
	if match := dataDirFlag.FindStringSubmatch(command); match != nil {
		return match[1]
	}
	return ""
}

// LastLines gives the end of a file, of which it reads at most a mebibyte.
func LastLines(path string, lines int) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	const most = 1 << 20
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(io.NewSectionReader(file, max(0, size-most), most))
	all := slices.Collect(strings.Lines(string(text)))
	// A line that is cut may begin in the middle of a credential, which could not be recognized.
	if size > most && len(all) > 0 {
		all = all[1:]
	}
	return strings.Join(all[max(0, len(all)-lines):], ""), err
}

func namesOtherRuntime(command string) bool {
	return strings.Contains(command, "--docker") || strings.Contains(command, "--container-runtime-endpoint")
}

// run gives a command's output. Its time limit is well above the 90 s that systemd allows a service for stopping.
func run(name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(ctx, name, args...)
	// OpenRC takes a caller that has its variables for the service being started.
	command.Env = []string{"PATH=" + os.Getenv("PATH")}
	command.Stdout, command.Stderr, command.WaitDelay = &stdout, &stderr, time.Second
	if err := command.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return stdout.String(), fmt.Errorf("%s %s: %w: %s", name, strings.Join(args, " "), err, strings.TrimSpace(stderr.String()))
	}
	return stdout.String(), nil
}
