package byhand

import (
	"bytes"
	"compress/gzip"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// PrintFlag is the flag with which the control-plane manager calls PrintProgram.
const PrintFlag = "print-node-program"

// PrintProgram writes one of the manager's copies of kthrees-node. It uses gzip, whose checksum shows a stream that has broken off.
func PrintProgram(out io.Writer, directory, architecture string) error {
	if _, known := nodeplan.ReleaseFiles(architecture); !known {
		return fmt.Errorf("kthrees-node runs on amd64, arm64 and arm, and not on %q", architecture)
	}
	program, err := os.ReadFile(filepath.Join(directory, architecture))
	if err != nil {
		return err
	}
	return compress(out, program)
}

func compress(out io.Writer, content []byte) error {
	packer := gzip.NewWriter(out)
	_, err := packer.Write(content)
	return errors.Join(err, packer.Close())
}

// Architecture gives the one that a Linux program is built for, or "" if k3s runs on no such host.
func Architecture(program []byte) string {
	file, err := elf.NewFile(bytes.NewReader(program))
	if err != nil {
		return ""
	}
	return map[elf.Machine]string{elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64", elf.EM_ARM: "arm"}[file.Machine]
}
