package carrier

import (
	"context"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// These scripts need only what a host must have for k3s's installer. Their arguments are never part of their text.
const (
	// sizeScript prints how much of a file has arrived.
	sizeScript = `umask 077 && mkdir -p "${1%/*}" && touch "$1" && wc -c <"$1"`
	// writeScript writes at an offset, so that the rest of a broken transfer that arrives late does no harm.
	writeScript = `dd of="$1" bs="$2" seek="$3" conv=notrunc`
	sumScript   = `[ ! -f "$1" ] || sha256sum <"$1"`
	// installScript prints nothing, and deletes the file, unless it has the checksum.
	installScript = `sum=$(sha256sum <"$1") && if [ "${sum%% *}" = "$3" ]; then chmod 700 "$1" && sync "$1" && mv -f "$1" "$2" && echo installed; else rm -f "$1"; fi`
)

// Shell runs any command on a node's host, as root.
type Shell interface {
	Open(ctx context.Context) (HostFacts, error)
	// Exec gives a command's output. stdin may be nil.
	Exec(ctx context.Context, stdin io.Reader, command ...string) ([]byte, error)
	Leave(ctx context.Context) error
}

// Bulk is input that flows until its command ends, and may be more than the host takes at once.
type Bulk struct{ io.Reader }

// ByShell gives a Host on which nothing of ours has to run yet.
func ByShell(shell Shell) Host { return &shellHost{Shell: shell} }

type shellHost struct {
	Shell
	dataDir string
}

func (h *shellHost) Open(ctx context.Context) (HostFacts, error) {
	facts, err := h.Shell.Open(ctx)
	h.dataDir = facts.DataDir
	return facts, err
}

func (h *shellHost) sh(ctx context.Context, stdin io.Reader, script string, arguments ...string) (string, error) {
	output, err := h.Exec(ctx, stdin, append([]string{"/bin/sh", "-c", script, "sh"}, arguments...)...)
	return strings.TrimSpace(string(output)), err
}

func (h *shellHost) Run(ctx context.Context, stdin io.Reader, arguments ...string) ([]byte, error) {
	return h.Exec(ctx, stdin, append([]string{nodeplan.ProgramPath(h.dataDir)}, arguments...)...)
}

func (h *shellHost) Received(ctx context.Context, sha256 string) (int64, error) {
	output, err := h.sh(ctx, nil, sizeScript, nodeplan.IncomingPath(h.dataDir, sha256))
	if err != nil {
		return 0, err
	}
	size, err := strconv.ParseInt(output, 10, 64)
	if err != nil {
		return 0, errors.New("the host's answer has broken off")
	}
	return size, nil
}

func (h *shellHost) Receive(ctx context.Context, sha256 string, offset int64, content io.Reader) error {
	_, err := h.sh(ctx, Bulk{content}, writeScript, nodeplan.IncomingPath(h.dataDir, sha256), strconv.Itoa(blockSize), strconv.FormatInt(offset/blockSize, 10))
	return err
}

func (h *shellHost) HasProgram(ctx context.Context, sha256 string) (bool, error) {
	sum, err := h.sh(ctx, nil, sumScript, nodeplan.ProgramPath(h.dataDir))
	return strings.HasPrefix(sum, sha256), err
}

func (h *shellHost) InstallProgram(ctx context.Context, sha256 string) (bool, error) {
	output, err := h.sh(ctx, nil, installScript, nodeplan.IncomingPath(h.dataDir, sha256), nodeplan.ProgramPath(h.dataDir), sha256)
	return output != "", err
}
