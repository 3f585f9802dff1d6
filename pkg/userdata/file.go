package userdata

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/pkg/userdata/jinja"
)

const (
	defaultMode = 0o644

	// maxUnpackedBytes bounds the memory that a small gzip stream can claim.
	maxUnpackedBytes = 16 << 20
)

// File is a file as the user asked for it.
type File struct {
	Path string
	// Owner is user, user:group or :group, by name or number. Empty means root.
	Owner string
	// Permissions is an octal mode. Empty means 0644.
	Permissions string
	Content     []byte
	// Encoding says how Content is encoded: "", base64, gzip or gzip+base64.
	// The file lands decoded.
	Encoding string
	// Verbatim content is no template, and nor is encoded content, unless ForceTemplate is set.
	Verbatim, ForceTemplate bool
	// AppendTo, unless it is empty, is another file that gets these lines too. The copy at Path tells an update which lines are ours.
	AppendTo string
}

// NodeFile is a file as it must be on the node.
type NodeFile struct {
	Path jinja.Text
	// User and Group are names or numbers, and never empty.
	User, Group string
	// Mode holds chmod's twelve bits.
	Mode    uint32
	Content jinja.Text
	// Gzipped is Content compressed, if it was given that way.
	Gzipped []byte
}

var accountPattern = regexp.MustCompile(`^\w[\w.@-]*\$?$`)

// Problem is what is wrong with a file's path, owner, permissions or content.
type Problem struct {
	Field string
	Err   error
}

// Resolve gives the file as it must be on the node, or all that is wrong with it.
func (f File) Resolve() (resolved NodeFile, problems []Problem) {
	var err error
	note := func(field string) {
		if err != nil {
			problems = append(problems, Problem{Field: field, Err: err})
		}
	}
	resolved.Path, err = parsePath(f.Path)
	note("path")
	resolved.User, resolved.Group, err = parseOwner(f.Owner)
	note("owner")
	resolved.Mode, err = parseMode(f.Permissions)
	note("permissions")
	var content []byte
	content, resolved.Gzipped, err = decode(f.Content, f.Encoding)
	resolved.Content = jinja.Literal(string(content))
	switch {
	case err != nil:
	case f.ForceTemplate:
		resolved.Gzipped = nil
		resolved.Content, err = jinja.Force(string(content))
	case !f.Verbatim && f.Encoding == "":
		resolved.Content, err = jinja.Parse(string(content))
	}
	note("content")
	return resolved, problems
}

func parsePath(s string) (jinja.Text, error) {
	switch cleaned := path.Clean(s); {
	case !path.IsAbs(s) || strings.HasSuffix(s, "/") || cleaned == "/":
		return jinja.Text{}, errors.New("the path must be absolute and name a file")
	case cleaned == ConfigPath:
		return jinja.Text{}, fmt.Errorf("KThrees writes this file: put your settings in extraConfig, or in a file under %s.d, which overrides it", ConfigPath)
	case cleaned == scriptPath || cleaned == environmentPath || strings.HasPrefix(cleaned, "/etc/kthrees/restore") ||
		cleaned == link.ConfigPath || cleaned == link.ScriptPath:
		return jinja.Text{}, errors.New("KThrees writes this file: choose another path")
	}
	return ParseShellText(s)
}

func parseOwner(owner string) (user, group string, err error) {
	user, group, _ = strings.Cut(owner, ":")
	for _, account := range []*string{&user, &group} {
		if *account = strings.TrimSpace(*account); *account == "" {
			*account = "root"
		}
		if !accountPattern.MatchString(*account) {
			return "", "", fmt.Errorf("owner %q is not user or user:group, by name or number", owner)
		}
	}
	return user, group, nil
}

func parseMode(permissions string) (uint32, error) {
	if permissions == "" {
		return defaultMode, nil
	}
	mode, err := strconv.ParseUint(strings.TrimPrefix(permissions, "0o"), 8, 12)
	if err != nil {
		return 0, fmt.Errorf("permissions %q are not an octal mode such as 0640", permissions)
	}
	return uint32(mode), nil
}

func decode(given []byte, encoding string) (content, gzipped []byte, err error) {
	switch encoding {
	case "":
		return given, nil, nil
	case "base64":
		content, err = decodeBase64(given)
		return content, nil, err
	case "gzip":
		gzipped = given
	case "gzip+base64":
		if gzipped, err = decodeBase64(given); err != nil {
			return nil, nil, err
		}
	default:
		return nil, nil, fmt.Errorf("encoding %q is not base64, gzip or gzip+base64", encoding)
	}
	content, err = gunzip(gzipped)
	return content, gzipped, err
}

func decodeBase64(encoded []byte) ([]byte, error) {
	decoded, err := base64.StdEncoding.AppendDecode(nil, bytes.Join(bytes.Fields(encoded), nil))
	if err != nil {
		return nil, fmt.Errorf("the content is not base64: %w", err)
	}
	return decoded, nil
}

func gunzip(gzipped []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(gzipped))
	if err != nil {
		return nil, fmt.Errorf("the content is not gzip data: %w", err)
	}
	content, err := io.ReadAll(io.LimitReader(reader, maxUnpackedBytes+1))
	if err != nil {
		return nil, fmt.Errorf("the content is not gzip data: %w", err)
	}
	if len(content) > maxUnpackedBytes {
		return nil, fmt.Errorf("the content unpacks to more than %d MiB", maxUnpackedBytes>>20)
	}
	return content, nil
}
