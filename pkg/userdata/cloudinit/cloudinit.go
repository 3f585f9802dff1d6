// Package cloudinit encodes user data as a cloud-config document.
//
// cloud-init runs jinja over all of the document and then parses YAML. Before that,
// KubeVirt's provider decodes it and encodes it anew, and others replace placeholders
// in its text. Cluster API's Docker provider parses it as it stands, and knows only
// write_files and runcmd, in that order.
package cloudinit

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kthrees/cluster-api-k3s/pkg/userdata"
	"github.com/kthrees/cluster-api-k3s/pkg/userdata/jinja"
)

// minGzipSaving is the number of bytes worth an extra command.
const minGzipSaving = 1024

// Encode writes the document as cloud-config, in ASCII.
func Encode(document userdata.Document) ([]byte, error) {
	var w writer
	extra, err := w.extra(document.Host)
	if err != nil {
		return nil, fmt.Errorf("extraUserData: %w", err)
	}
	var files, commands, users []*yaml.Node
	for _, command := range document.FirstCommands {
		commands = append(commands, w.scalar(command))
	}
	if document.LinkCommand != nil {
		commands = append(commands, w.scalar(*document.LinkCommand))
	}
	for _, file := range document.Files {
		entry, followUps := w.file(file)
		files = append(files, entry)
		for _, command := range followUps {
			commands = append(commands, w.scalar(command))
		}
	}
	// Our script stays first and config.yaml last, so that a failure in between is reported.
	files = slices.Insert(files, min(1, len(files)), extra.files...)
	commands = append(commands, extra.commands...)
	for _, command := range document.Commands {
		commands = append(commands, w.scalar(command))
	}
	for _, user := range document.Users {
		users = append(users, w.user(user))
	}

	root := &yaml.Node{Kind: yaml.MappingNode}
	setList(root, "write_files", files)
	setList(root, "runcmd", commands)
	setList(root, "users", append(extra.users, users...))
	if document.NTP != nil {
		set(root, "ntp", w.ntp(document.NTP))
	}
	root.Content = append(root.Content, extra.rest...)
	if w.err != nil {
		return nil, w.err
	}
	encoded, err := w.write(root)
	if err != nil {
		return nil, fmt.Errorf("encoding cloud-config: %w", err)
	}
	return encoded, nil
}

// file returns a write_files entry, and commands for what write_files cannot do.
func (w *writer) file(file userdata.NodeFile) (entry *yaml.Node, followUps []jinja.Text) {
	entry = &yaml.Node{Kind: yaml.MappingNode}
	set(entry, "path", w.scalar(file.Path))

	switch content := file.Content.Unrendered(); {
	case file.Gzipped != nil && len(content)-base64.StdEncoding.EncodedLen(len(file.Gzipped)) > minGzipSaving:
		set(entry, "encoding", quoted("gzip+base64"))
		set(entry, "content", quoted(base64.StdEncoding.EncodeToString(file.Gzipped)))
		// The Docker provider leaves such a file compressed.
		followUps = append(followUps, file.UnpackCommand())
	case file.Content.IsTemplate() || (isPlainASCII(content) && !endRaw.MatchString(content)):
		set(entry, "content", w.scalar(file.Content))
	default:
		set(entry, "encoding", quoted("base64"))
		set(entry, "content", quoted(base64.StdEncoding.EncodeToString([]byte(content))))
	}

	// write_files takes no numeric owner, runs before users are created, gives up
	// on all later files if an owner is unknown, ignores mode 0 and loses setuid.
	mode := file.Mode
	if !file.HasPlainOwnerAndMode() {
		followUps = append(followUps, file.OwnCommand())
		mode = mode&0o777 | 0o600
	}
	// Content never comes last: the Docker provider drops a section's final line break.
	set(entry, "owner", quoted("root:root"))
	set(entry, "permissions", quoted(fmt.Sprintf("%04o", mode)))
	return entry, followUps
}

func set(mapping *yaml.Node, key string, value *yaml.Node) {
	mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, value)
}

func quoted(s string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: s}
}

func isPlainASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r > '~' || (r < ' ' && r != '\n' && r != '\t') })
}
