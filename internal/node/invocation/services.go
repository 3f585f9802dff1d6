package invocation

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan/merge"
)

var (
	// word is one of a command line, and wordPart a stretch of it: in single quotes, in double quotes, escaped, or bare.
	word        = regexp.MustCompile(`(?s)(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s'"\\])+`)
	wordPart    = regexp.MustCompile(`(?s)'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^'"\\]+`)
	escaped     = regexp.MustCompile("\\\\([\"\\\\$`])")
	redirection = regexp.MustCompile(`^\d?[<>]`)
	wholeValue  = regexp.MustCompile(`^\$[A-Za-z_]\w*$`)
	reference   = regexp.MustCompile(`\$\$|\$\{\w+\}`)
	comment     = regexp.MustCompile(`(?m)^[ \t]*[#;].*\n`)

	errNoServer = errors.New("its command does not run k3s server")
)

// OfSystemd reads a unit with its drop-ins. systemctl show would not tell where one argument ends.
func OfSystemd(ctx context.Context, root, name string) (Invocation, error) {
	unit, err := exec.CommandContext(ctx, "systemctl", "cat", name+".service").Output()
	if err != nil {
		return Invocation{}, fmt.Errorf("systemctl cat: %w", err)
	}
	return FromUnit(root, name, string(unit))
}

// FromUnit takes the text of a systemd unit, followed by that of its drop-ins.
func FromUnit(root, name, unit string) (Invocation, error) {
	specifiers := strings.NewReplacer("%%", "%", "%N", name, "%p", name, "%n", name+".service")
	settings := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(comment.ReplaceAllString(unit, ""), "\\\n", " ")) {
		key, value, _ := strings.Cut(line, "=")
		if key, value = strings.TrimSpace(key), strings.TrimSpace(value); value == "" {
			delete(settings, key)
		} else {
			settings[key] = append(settings[key], specifiers.Replace(value))
		}
	}

	variables := assignments(split(strings.Join(settings["Environment"], " ")))
	for _, pattern := range settings["EnvironmentFile"] {
		paths, _ := filepath.Glob(filepath.Join(root, strings.TrimPrefix(pattern, "-")))
		for _, path := range paths {
			content, _ := os.ReadFile(path)
			maps.Copy(variables, merge.Variables(content))
		}
	}
	arguments, err := afterServer(expand(split(strings.Join(settings["ExecStart"], " ")), variables), variables)
	return Invocation{Arguments: arguments, Variables: variables}, err
}

// OfOpenRC has a shell read the service's script, which only defines variables and functions.
func OfOpenRC(ctx context.Context, root, name string) (Invocation, error) {
	const program = `for file in "$@"; do [ ! -f "$file" ] || . "$file" >/dev/null; done; printf '%s\0' "$command_args"; exec cat /proc/self/environ`
	command := exec.CommandContext(ctx, "/bin/sh", "-c", program, "sh", filepath.Join(root, "etc/conf.d", name), filepath.Join(root, "etc/init.d", name))
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "RC_SVCNAME=" + name}
	output, err := command.Output()
	if err != nil {
		return Invocation{}, fmt.Errorf("reading its script: %w", err)
	}
	fields := strings.Split(string(output), "\x00")
	variables := assignments(fields[1:])
	delete(variables, "RC_SVCNAME")
	arguments, err := afterServer(split(fields[0]), variables)
	return Invocation{Arguments: arguments, Variables: variables}, err
}

// afterServer also looks into the command that a wrapping shell is given.
func afterServer(words []string, variables map[string]string) ([]string, error) {
	if i := slices.Index(words, "server"); i >= 0 {
		return words[i+1:], nil
	}
	for _, command := range words {
		if inner := expand(split(command), variables); slices.Contains(inner, "server") {
			return afterServer(inner, variables)
		}
	}
	return nil, errNoServer
}

// split gives a command's words without their quotes, up to its first redirection.
func split(command string) (words []string) {
	for _, quoted := range word.FindAllString(strings.ReplaceAll(command, "\\\n", " "), -1) {
		if redirection.MatchString(quoted) {
			break
		}
		words = append(words, wordPart.ReplaceAllStringFunc(quoted, func(part string) string {
			switch part[0] {
			case '\'':
				return part[1 : len(part)-1]
			case '"':
				return escaped.ReplaceAllString(part[1:len(part)-1], "$1")
			case '\\':
				return part[1:]
			}
			return part
		}))
	}
	return words
}

// expand follows systemd: $NAME alone gives any number of words, and ${NAME} a part of one.
func expand(words []string, variables map[string]string) (expanded []string) {
	for _, w := range words {
		if wholeValue.MatchString(w) {
			expanded = append(expanded, split(variables[w[1:]])...)
			continue
		}
		expanded = append(expanded, reference.ReplaceAllStringFunc(w, func(match string) string {
			if match == "$$" {
				return "$"
			}
			return variables[match[2:len(match)-1]]
		}))
	}
	return expanded
}

func assignments(words []string) map[string]string {
	variables := map[string]string{}
	for _, w := range words {
		if name, value, ok := strings.Cut(w, "="); ok {
			variables[name] = value
		}
	}
	return variables
}
