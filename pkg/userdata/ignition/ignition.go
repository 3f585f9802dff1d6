// Package ignition encodes user data as an Ignition v3 config. Ignition runs no commands, so a systemd unit does, once.
package ignition

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/coreos/ignition/v2/config"
	"github.com/coreos/ignition/v2/config/v3_3/types"

	"github.com/kthrees/cluster-api-k3s/pkg/userdata"
	"github.com/kthrees/cluster-api-k3s/pkg/userdata/jinja"
)

const commandsPath = "/etc/kthrees/commands.sh"

// unit marks its start, not its end: like cloud-init, it does not run again after a command has rebooted the machine.
// The optional files are where Flatcar and Fedora CoreOS put the cloud's metadata.
const unit = `[Unit]
Description=Install k3s
Wants=network-online.target coreos-metadata.service afterburn.service
After=network-online.target coreos-metadata.service afterburn.service
ConditionPathExists=!/etc/kthrees/started

[Service]
Type=oneshot
RemainAfterExit=yes
EnvironmentFile=-/run/metadata/flatcar
EnvironmentFile=-/run/metadata/afterburn
ExecStartPre=/bin/sh -c ': >/etc/kthrees/started'
ExecStart=/bin/sh ` + commandsPath + `

[Install]
WantedBy=multi-user.target
`

// ErrTemplate is the error of anything that needs jinja.
var ErrTemplate = errors.New("holds jinja, which Ignition does not have; write the value from preK3sCommands instead")

// Encode writes the document as JSON.
func Encode(document userdata.Document) ([]byte, error) {
	if err := CheckExtra(document.Extra); err != nil {
		return nil, fmt.Errorf("extraUserData: %w", err)
	}
	out := emptyConfig()
	out.Systemd.Units = []types.Unit{{Name: "kthrees-bootstrap.service", Enabled: new(true), Contents: new(unit)}}
	if extra := trimmed(document.Extra); extra != "" {
		out.Ignition.Config.Merge = []types.Resource{inline([]byte(extra))}
	}

	files, commands := slices.Clone(document.Files), []jinja.Text{}
	for _, user := range document.Users {
		out.Passwd.Users = append(out.Passwd.Users, account(user))
		if user.Sudo != "" {
			// sudo passes over a file with a dot in its name.
			files = append(files, ownFile("/etc/sudoers.d/kthrees-"+strings.ReplaceAll(user.Name, ".", "%2E"), 0o440, user.Name+" "+user.Sudo+"\n"))
		}
	}
	if document.NTP != nil {
		ntpFiles, ntpCommands := timeKeeping(document.NTP)
		files, commands = append(files, ntpFiles...), ntpCommands
	}
	for _, file := range files {
		// Before version 3.6, Ignition drops setuid, setgid and sticky.
		if file.Mode > 0o777 {
			commands = append(commands, file.OwnCommand())
		}
	}
	var script strings.Builder
	if document.LinkCommand != nil {
		commands = slices.Insert(commands, 0, *document.LinkCommand)
	}
	for _, command := range append(commands, document.Commands...) {
		if command.IsTemplate() {
			return nil, fmt.Errorf("a command %w", ErrTemplate)
		}
		script.WriteString(command.Unrendered() + "\n")
	}
	for _, file := range append(files, ownFile(commandsPath, 0o600, script.String())) {
		if file.Path.IsTemplate() || file.Content.IsTemplate() {
			return nil, fmt.Errorf("file %q %w", file.Path.Unrendered(), ErrTemplate)
		}
		out.Storage.Files = append(out.Storage.Files, entry(file))
	}
	return marshal(out)
}

// Wrap gives a config that stands for a gzipped one. Not every platform lets Ignition read plain gzip.
func Wrap(gzipped []byte) ([]byte, error) {
	out := emptyConfig()
	out.Ignition.Config.Replace = inline(gzipped)
	out.Ignition.Config.Replace.Compression = new("gzip")
	return marshal(out)
}

// CheckExtra says why a text cannot be merged.
func CheckExtra(extra string) error {
	if trimmed(extra) == "" {
		return nil
	}
	parsed, report, err := config.Parse([]byte(trimmed(extra)))
	// Ignition only warns of a key that it does not know, and then ignores it.
	for _, entry := range report.Entries {
		if entry.Kind.IsFatal() || strings.HasPrefix(entry.Message, "unused key") || strings.HasPrefix(entry.Message, "Unused key") {
			return fmt.Errorf("is not an Ignition v3 config: at %s: %s", entry.Context, entry.Message)
		}
	}
	if err != nil {
		return fmt.Errorf("is not an Ignition v3 config in JSON (%w); transpile Butane first", err)
	}
	for _, file := range parsed.Storage.Files {
		if file.Path == userdata.ConfigPath {
			return fmt.Errorf("writes %[1]s, which KThrees writes; use extraConfig, or a file under %[1]s.d", userdata.ConfigPath)
		}
	}
	return nil
}

func trimmed(extra string) string {
	return strings.TrimSpace(strings.TrimPrefix(extra, "\ufeff"))
}

func emptyConfig() types.Config {
	return types.Config{Ignition: types.Ignition{Version: types.MaxVersion.String()}}
}

// marshal has Ignition's own parser read the result, since a config that it refuses leaves a machine unbootable.
func marshal(out types.Config) ([]byte, error) {
	encoded, err := json.Marshal(out)
	if err != nil {
		return nil, err
	}
	if _, report, err := config.Parse(encoded); err != nil {
		return nil, fmt.Errorf("%w for Ignition: %s", err, strings.TrimSpace(report.String()))
	}
	return encoded, nil
}

func inline(content []byte) types.Resource {
	return types.Resource{Source: new("data:;base64," + base64.StdEncoding.EncodeToString(content))}
}

func entry(file userdata.NodeFile) types.File {
	out := types.File{
		Node:          types.Node{Path: path.Clean(file.Path.Unrendered()), Overwrite: new(true)},
		FileEmbedded1: types.FileEmbedded1{Mode: new(int(file.Mode & 0o777)), Contents: inline([]byte(file.Content.Unrendered()))},
	}
	if file.Gzipped != nil {
		out.Contents = inline(file.Gzipped)
		out.Contents.Compression = new("gzip")
	}
	out.User.ID, out.User.Name = idOrName(file.User)
	out.Group.ID, out.Group.Name = idOrName(file.Group)
	return out
}

func idOrName(account string) (*int, *string) {
	if id, err := strconv.Atoi(account); err == nil {
		return &id, nil
	}
	if account == "root" {
		return nil, nil
	}
	return nil, &account
}
