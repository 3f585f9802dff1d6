// Package userdata works out the files and commands that turn a machine into a
// k3s node. Its subpackages encode them for a boot system.
package userdata

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/pkg/userdata/jinja"
)

// ConfigPath is where k3s reads its configuration.
const ConfigPath = "/etc/rancher/k3s/config.yaml"

// Role is the k3s subcommand that a node runs.
type Role string

// The roles of a node.
const (
	Server Role = "server"
	Agent  Role = "agent"
)

// Node is what one machine is to become.
type Node struct {
	Role Role
	// Version is a full k3s tag, such as v1.35.1+k3s1.
	Version string
	// Config is k3s's config.yaml, in order.
	Config                    []Setting
	Files                     []File
	PreCommands, PostCommands []string
	StopOnCommandFailure      bool
	AirGapped                 bool
	// InstallScriptPath is the installer of an air-gapped node. Empty means /opt/install.sh.
	InstallScriptPath string
	Install           Install
	// Restore is nil but for a server that starts from a snapshot.
	Restore *Restore
	// TrialRun makes a server run k3s on its own first, and join only if that works.
	TrialRun bool
	// DataDir is where Files expects k3s's data. Those files follow it to a disk or a directory that the user sets up.
	DataDir string
	// Link is the node's file for the link, or nil.
	Link   []byte
	Kernel Kernel
	// Address is nil unless the host is to pick the node's.
	Address *AddressSource
	Host
}

// Host is what a boot system sets up by its own means.
type Host struct {
	Users []User
	// NTP is nil to leave the image's setting alone.
	NTP *NTP
	// Extra is user data in the boot system's own format.
	Extra string
}

// User is an account. Empty fields are left to the boot system.
type User struct {
	Name, Gecos, PrimaryGroup, HomeDir, Shell, Sudo string
	Groups, SSHKeys                                 []string
	PasswordHash                                    string
	LockPassword                                    bool
}

// NTP turns on an NTP client, with the image's own servers if there are none.
type NTP struct{ Servers []string }

// Document is a node's user data in no particular format. The files are written
// in order, and then the commands run in order.
type Document struct {
	Files    []NodeFile
	Commands []jinja.Text
	// FirstCommands are for a boot system that mounts disks after it has written the files. They run before anything touches those.
	FirstCommands []jinja.Text
	// LinkCommand, unless it is nil, runs before all of the user's, those in Extra included.
	LinkCommand *jinja.Text
	Host
}

var errNotText = errors.New("it must be UTF-8 text without NUL bytes")

// Build works out a node's user data. Its errors never quote content.
func Build(node Node) (Document, error) {
	files, err := nodeFiles(node)
	if err != nil {
		return Document{}, err
	}
	pre, err := userCommands("preK3sCommands", node.PreCommands, node.StopOnCommandFailure)
	if err != nil {
		return Document{}, err
	}
	install, err := installCommand(node)
	if err != nil {
		return Document{}, err
	}
	post, err := userCommands("postK3sCommands", node.PostCommands, node.StopOnCommandFailure)
	if err != nil {
		return Document{}, err
	}
	appends, err := appendCommands(node.Files)
	if err != nil {
		return Document{}, fmt.Errorf("a file to append to: %w", err)
	}
	document := Document{Files: files, Commands: slices.Concat(appends, pre, hostCommands(node), []jinja.Text{install}, post), Host: node.Host}
	if node.mayMoveData() && node.Extra != "" {
		document.FirstCommands = []jinja.Text{scriptCommand("uncover")}
	}
	if node.Link != nil {
		document.LinkCommand = new(jinja.Literal("sh " + link.ScriptPath + " boot || true"))
	}
	return document, nil
}

// nodeFiles puts the script first and config.yaml last. Writing stops at the
// first failure, so the script is there to report that config.yaml is not.
func nodeFiles(node Node) ([]NodeFile, error) {
	var files []NodeFile
	if node.Link != nil {
		files = append(files, privateFile(link.ScriptPath, compact(link.Script)), privateFile(link.ConfigPath, jinja.Literal(string(node.Link))))
	}
	seen := map[string]bool{}
	for _, file := range node.Files {
		resolved, problems := file.Resolve()
		if len(problems) > 0 {
			return nil, fmt.Errorf("file %q: %w", file.Path, problems[0].Err)
		}
		cleaned := path.Clean(file.Path)
		if seen[cleaned] {
			return nil, fmt.Errorf("file %q: the path is used twice", file.Path)
		}
		seen[cleaned] = true
		files = append(files, resolved)
	}
	if environment, err := node.Install.environment(); err != nil {
		return nil, err
	} else if environment.Unrendered() != "" {
		files = append(files, privateFile(environmentPath, environment))
	}
	files = append(files, node.Restore.files()...)
	config, err := ConfigYAML(node.Config)
	if err != nil {
		return nil, fmt.Errorf("file %q: %w", ConfigPath, err)
	}
	return slices.Concat([]NodeFile{privateFile(scriptPath, bootScript(node, files))}, files, []NodeFile{privateFile(ConfigPath, config)}), nil
}

func privateFile(filePath string, content jinja.Text) NodeFile {
	return NodeFile{Path: jinja.Literal(filePath), User: "root", Group: "root", Mode: 0o600, Content: content}
}

func userCommands(field string, commands []string, stopOnFailure bool) ([]jinja.Text, error) {
	var texts []jinja.Text
	for i, command := range commands {
		name := fmt.Sprintf("%s[%d]", field, i)
		text, err := ParseShellText(command)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		texts = append(texts, text)
		// A command of its own leaves the user's text alone, which may end in a comment or a here-document.
		if stopOnFailure {
			texts = append(texts, checkCommand(name))
		}
	}
	return texts, nil
}

// ParseShellText reads a command or a part of one.
func ParseShellText(s string) (jinja.Text, error) {
	if !utf8.ValidString(s) || strings.ContainsRune(s, 0) {
		return jinja.Text{}, errNotText
	}
	return jinja.Parse(s)
}
