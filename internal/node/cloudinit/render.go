// Package cloudinit fills in jinja templates as the host's first boot did.
package cloudinit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// ErrNoInstanceData means that the host was not booted by cloud-init.
var ErrNoInstanceData = errors.New("this host has no instance data of cloud-init")

var missingVariable = regexp.MustCompile(`CI_MISSING_JINJA_VAR/([\w.-]*)`)

// Render fills in a template, which has no header. root is the host's root directory.
func Render(root, template string) (string, error) {
	data := filepath.Join(root, "run/cloud-init/instance-data-sensitive.json")
	if _, err := os.Stat(data); err != nil {
		data = filepath.Join(root, "run/cloud-init/instance-data.json")
	}
	program, err := exec.LookPath("cloud-init")
	if _, missing := os.Stat(data); err != nil || missing != nil {
		return "", ErrNoInstanceData
	}

	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, program, "devel", "render", "--instance-data", data, "/dev/stdin")
	command.Env = append(os.Environ(), "PYTHONUTF8=1", "LC_ALL=C.UTF-8")
	// cloud-init adds and drops newlines at the ends, and refuses an empty outcome.
	sentinel := rand.Text()
	command.Stdin = strings.NewReader("## template: jinja\n" + sentinel + template + sentinel)
	// Its messages may quote the template, so they are dropped.
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("cloud-init could not fill it in (%w)", err)
	}
	parts := strings.Split(string(output), sentinel)
	if len(parts) != 3 {
		return "", errors.New("cloud-init could not fill it in")
	}
	return parts[1], nil
}

// MissingVariable names the first variable that a filled-in text wanted and the instance data lacks.
func MissingVariable(text string) (name string, missing bool) {
	if match := missingVariable.FindStringSubmatch(text); match != nil {
		return match[1], true
	}
	return "", false
}
