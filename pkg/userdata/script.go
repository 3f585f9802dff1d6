package userdata

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kthrees/cluster-api-k3s/pkg/userdata/jinja"
)

const (
	// scriptPath is outside /run, /tmp and /var, which may be wiped or mounted over during boot.
	scriptPath = "/etc/kthrees/bootstrap.sh"

	defaultInstallScriptPath = "/opt/install.sh"

	// Elemental's agent adds a command that always writes the success file, unless one of ours names it.
	successComment = " # writes /run/cluster-api/bootstrap-success.complete"
)

//go:embed bootstrap.sh
var script string

//go:embed agent.sh
var agentScript string

//go:embed airgap.sh
var airGapScript string

//go:embed files.sh
var filesScript string

//go:embed binary.sh
var binaryScript string

//go:embed reboot.sh
var rebootScript string

//go:embed trial.sh
var trialScript string

// compact drops comments, empty lines and indentation, since some clouds take only 16 KiB of user data.
func compact(script string) jinja.Text {
	var kept strings.Builder
	for line := range strings.Lines(script) {
		if line = strings.TrimLeft(line, "\t"); line != "\n" && !strings.HasPrefix(line, "# ") {
			kept.WriteString(line)
		}
	}
	return jinja.Literal(kept.String())
}

// bootScript has the functions that a node needs, and then the part that calls them.
// It is one file, since some providers take most of a second for each.
func bootScript(node Node, files []NodeFile) jinja.Text {
	functions := rebootScript
	for _, part := range []struct {
		script string
		needed bool
	}{
		{binaryScript, node.Install.ArtifactURL != "" || node.Install.BinarySHA256 != ""},
		{airGapScript, node.AirGapped},
		{agentScript, node.Role == Agent},
		{hostScript, needsHostScript(node)},
		{filesScript, slices.ContainsFunc(files, NodeFile.mayNeedCommand)},
		{dataDirScript, node.mayMoveData()},
		{trialScript, node.TrialRun},
	} {
		if part.needed {
			functions += part.script
		}
	}
	if node.mayMoveData() {
		return jinja.Join(node.dataDirVariables(), compact(functions+script))
	}
	return compact(functions + script)
}

var versionPattern = regexp.MustCompile(`^[\w.+-]*$`)

func installCommand(node Node) (jinja.Text, error) {
	if node.Role != Server && node.Role != Agent {
		return jinja.Text{}, fmt.Errorf("role %q is neither %s nor %s", node.Role, Server, Agent)
	}
	if !versionPattern.MatchString(node.Version) {
		return jinja.Text{}, fmt.Errorf("version %q is not a k3s tag such as v1.35.1+k3s1", node.Version)
	}
	environment := "INSTALL_K3S_VERSION=" + node.Version + " "
	step := "install " + string(node.Role)
	if !node.AirGapped {
		if node.Version == "" {
			return jinja.Text{}, errors.New("a version is needed to download k3s")
		}
		return jinja.Join(jinja.Literal(environment), scriptCommand(step), jinja.Literal(successComment)), nil
	}
	installer, err := ParseShellText(cmp.Or(node.InstallScriptPath, defaultInstallScriptPath))
	if err != nil {
		return jinja.Text{}, fmt.Errorf("the install script's path: %w", err)
	}
	return jinja.Join(jinja.Literal(environment+"INSTALL_K3S_SKIP_DOWNLOAD=true "), scriptCommand(step, installer), jinja.Literal(successComment)), nil
}

// checkCommand ends the boot if the command before it failed.
func checkCommand(name string) jinja.Text {
	return jinja.Join(jinja.Literal("kthrees_status=$?; [ $kthrees_status = 0 ] || "), scriptCommand("failed $kthrees_status", jinja.Literal(name)))
}

// mayNeedCommand is false for a file that every boot system writes whole by itself.
func (f NodeFile) mayNeedCommand() bool {
	return !f.HasPlainOwnerAndMode() || f.Gzipped != nil
}

// HasPlainOwnerAndMode is true if no boot system needs the OwnCommand for the file.
func (f NodeFile) HasPlainOwnerAndMode() bool {
	return f.User == "root" && f.Group == "root" && f.Mode != 0 && f.Mode <= 0o777
}

// OwnCommand gives the written file its owner and mode, for a boot system that cannot.
func (f NodeFile) OwnCommand() jinja.Text {
	return scriptCommand(fmt.Sprintf("own %04o", f.Mode), jinja.Literal(f.User+":"+f.Group), f.Path)
}

// UnpackCommand unpacks the written file if the boot system left it as Gzipped.
// It tells by the size, which must differ from that of Content.
func (f NodeFile) UnpackCommand() jinja.Text {
	return scriptCommand("unpack "+strconv.Itoa(len(f.Gzipped)), f.Path)
}

// scriptCommand exits on failure, since a shell shared by all commands would carry on.
func scriptCommand(step string, arguments ...jinja.Text) jinja.Text {
	command := jinja.Literal("sh " + scriptPath + " " + step)
	for _, argument := range arguments {
		command = jinja.Join(command, jinja.Literal(" "), argument.ShellWord())
	}
	return jinja.Join(command, jinja.Literal(" || exit 1"))
}
