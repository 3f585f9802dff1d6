package carrier

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// blockSize is the unit in which a transfer resumes.
const blockSize = 64 << 10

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

// opener gives an artifact's content from an offset on.
type opener func(ctx context.Context, artifact nodeplan.Artifact, offset int64) (io.ReadCloser, error)

func (s Session) sh(ctx context.Context, script string, arguments ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	output, err := s.Host.Run(ctx, nil, append([]string{"/bin/sh", "-c", script, "sh"}, arguments...)...)
	return strings.TrimSpace(string(output)), err
}

// transfer brings what is missing of a file. It gives up only when a try has brought nothing, and the caller checks the checksum.
func (s Session) transfer(ctx context.Context, facts HostFacts, artifact nodeplan.Artifact, open opener) error {
	target, cause := nodeplan.IncomingPath(facts.DataDir, artifact.SHA256), errors.New("the transfer has broken off")
	for last := int64(-1); ; {
		output, err := s.sh(ctx, sizeScript, target)
		if err != nil {
			return err
		}
		size, err := strconv.ParseInt(output, 10, 64)
		switch {
		case err != nil:
			return errors.New("the host's answer has broken off")
		case size >= artifact.Size:
			return nil
		case size <= last:
			return cause
		}
		last = size
		s.Report(fmt.Sprintf("bringing %s to its host, which has %d of %d MiB", artifact.Name, size>>20, artifact.Size>>20), "")
		if err := s.write(ctx, target, artifact, size/blockSize, open); err != nil {
			cause = err
		}
	}
}

func (s Session) write(ctx context.Context, target string, artifact nodeplan.Artifact, block int64, open opener) error {
	ctx, cancel := context.WithTimeout(ctx, longTimeout)
	defer cancel()
	content, err := open(ctx, artifact, block*blockSize)
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = s.Host.Run(ctx, io.LimitReader(content, artifact.Size-block*blockSize),
		"/bin/sh", "-c", writeScript, "sh", target, strconv.Itoa(blockSize), strconv.FormatInt(block, 10))
	return err
}

// installProgram puts this release's kthrees-node on the host, unless it is there.
func (s Session) installProgram(ctx context.Context, facts HostFacts) error {
	if _, known := nodeplan.ReleaseFiles(facts.Architecture); !known {
		return refuse("its architecture is %q, and kthrees-node runs on amd64, arm64 and arm", facts.Architecture)
	}
	file, err := os.Open(filepath.Join(s.Programs, facts.Architecture))
	if errors.Is(err, fs.ErrNotExist) {
		return refuse("the manager has no kthrees-node for %s in %s; see its flag --node-programs", facts.Architecture, s.Programs)
	} else if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	size, err := io.Copy(hash, file)
	if err != nil {
		return err
	}
	program, path := nodeplan.Artifact{Name: "kthrees-node", SHA256: fmt.Sprintf("%x", hash.Sum(nil)), Size: size}, nodeplan.ProgramPath(facts.DataDir)
	if sum, err := s.sh(ctx, sumScript, path); err != nil || strings.HasPrefix(sum, program.SHA256) {
		return err
	}
	if err := s.transfer(ctx, facts, program, func(_ context.Context, _ nodeplan.Artifact, offset int64) (io.ReadCloser, error) {
		return io.NopCloser(io.NewSectionReader(file, offset, size)), nil
	}); err != nil {
		return fmt.Errorf("bringing kthrees-node: %w", err)
	}
	output, err := s.sh(ctx, installScript, nodeplan.IncomingPath(facts.DataDir, program.SHA256), path, program.SHA256)
	if err == nil && output == "" {
		err = errors.New("kthrees-node has arrived with a wrong checksum, and is brought again")
	}
	return err
}
