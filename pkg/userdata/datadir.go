package userdata

import (
	_ "embed"
	"path"
	"slices"
	"strings"

	"github.com/kthrees/cluster-api-k3s/pkg/userdata/jinja"
)

//go:embed datadir.sh
var dataDirScript string

// dataFiles names the files that a data disk could hide.
func (n Node) dataFiles() (paths []string) {
	for _, file := range n.Files {
		cleaned := path.Clean(file.Path)
		parsed, err := ParseShellText(cleaned)
		if err == nil && !parsed.IsTemplate() && !strings.Contains(cleaned, "\n") && (strings.HasPrefix(cleaned, n.DataDir+"/") || strings.HasPrefix(cleaned, "/var/lib/rancher/")) {
			paths = append(paths, cleaned)
		}
	}
	return paths
}

// mayMoveData is false when nothing of the user's can mount a disk, name another data-dir or rename the service.
// The script is then left out, since some clouds take only 16 KiB of user data.
func (n Node) mayMoveData() bool {
	hasDropIn := slices.ContainsFunc(n.Files, func(f File) bool { return path.Dir(f.Path) == ConfigPath+".d" })
	renames := n.Install.Environment["K3S_DATA_DIR"] != "" || n.Install.Environment["INSTALL_K3S_NAME"] != ""
	return n.DataDir != "" && (n.Role == Server || len(n.dataFiles()) > 0) && (len(n.PreCommands) > 0 || n.Extra != "" || hasDropIn || renames)
}

func (n Node) dataDirVariables() jinja.Text {
	return jinja.Join(shellVariable("data_dir", n.DataDir), shellVariable("data_files", strings.Join(n.dataFiles(), "\n")))
}

func shellVariable(name, value string) jinja.Text {
	return jinja.Join(jinja.Literal(name+"="), jinja.Literal(value).ShellWord(), jinja.Literal("\n"))
}
