package userdata

import (
	_ "embed"
	"path"
	"slices"

	"github.com/kthrees/cluster-api-k3s/pkg/userdata/jinja"
)

// nodeIPPath sorts before a user's drop-ins, which override it.
const nodeIPPath = ConfigPath + ".d/00-kthrees-node-ip.yaml"

//go:embed host.sh
var hostScript string

// Kernel names the files, among a node's, that later boots apply by themselves. The first boot is past that when they are written.
type Kernel struct{ ModulesPath, SysctlsPath string }

// AddressSource picks the node's addresses: one from each subnet, or without those the first of the interface.
type AddressSource struct {
	Subnets   []string
	Interface string
}

// appendCommands come before the user's, for whom the files are then complete.
func appendCommands(files []File) (commands []jinja.Text, _ error) {
	for _, file := range files {
		if file.AppendTo == "" {
			continue
		}
		target, err := parsePath(file.AppendTo)
		if err != nil {
			return nil, err
		}
		commands = append(commands, scriptCommand("append", jinja.Literal(path.Clean(file.Path)), target))
	}
	return commands, nil
}

// hostCommands come after the user's, which may install a module or set an interface up.
func hostCommands(node Node) (commands []jinja.Text) {
	if file := node.Kernel.ModulesPath; file != "" {
		commands = append(commands, scriptCommand("modules", jinja.Literal(file)))
	}
	if file := node.Kernel.SysctlsPath; file != "" {
		commands = append(commands, scriptCommand("sysctls", jinja.Literal(file)))
	}
	if source := node.Address; source != nil {
		arguments := []jinja.Text{jinja.Literal(nodeIPPath), jinja.Literal(source.Interface)}
		for _, subnet := range source.Subnets {
			arguments = append(arguments, jinja.Literal(subnet))
		}
		if len(source.Subnets) == 0 {
			arguments = append(arguments, jinja.Literal(""))
		}
		commands = append(commands, scriptCommand("address", arguments...))
	}
	return commands
}

func needsHostScript(node Node) bool {
	return len(hostCommands(node)) > 0 || slices.ContainsFunc(node.Files, func(file File) bool { return file.AppendTo != "" })
}
