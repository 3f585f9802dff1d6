package merge

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	assignment   = regexp.MustCompile(`^\s*(export\s+)?([A-Za-z_]\w*)=(.*)`)
	// wordPart is one stretch of a shell word: in single quotes, in double quotes, escaped, or bare.
	wordPart      = regexp.MustCompile(`'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^'"\\]+`)
	escapeInQuote = regexp.MustCompile("\\\\([\"\\\\$`])")
	needsEscape   = regexp.MustCompile("[\"\\\\$`]")
)

// Variables reads a service's environment file.
func Variables(content []byte) map[string]string {
	variables := map[string]string{}
	for line := range strings.Lines(string(content)) {
		if match := assignment.FindStringSubmatch(line); match != nil {
			variables[match[2]] = unquote(strings.TrimSpace(match[3]))
		}
	}
	return variables
}

// Environment gives a service's environment file with one variable changed, and all other lines as they are.
func Environment(file File, setting nodeplan.Setting, adopted bool) ([]byte, error) {
	var host value
	if text, ok := Variables(file.Content)[setting.Key]; ok {
		host = value{present: true, items: []string{text}}
	}
	wanted, ok := resolve(setting, host, adopted)
	switch {
	case !ok:
		return nil, editedOnHost(setting.Key, file.Path)
	case wanted.equal(host):
		return file.Content, nil
	case !variableName.MatchString(setting.Key), wanted.present && (len(wanted.items) != 1 || strings.ContainsAny(wanted.items[0], "\r\n\x00")):
		return nil, fmt.Errorf("%s cannot be written to %s; it must be a variable's name with one line as its value", setting.Key, file.Path)
	}

	lines := slices.Collect(strings.Lines(string(file.Content)))
	for i, line := range lines {
		if match := assignment.FindStringSubmatch(line); match != nil && match[2] == setting.Key {
			lines[i] = ""
			if wanted.present {
				lines[i] = match[1] + setting.Key + "=" + quote(wanted.items[0]) + "\n"
			}
		}
	}
	text := strings.Join(lines, "")
	if !host.present {
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		text += setting.Key + "=" + quote(wanted.items[0]) + "\n"
	}
	return []byte(text), nil
}

// quote writes a value that sh and systemd both read literally. An older systemd drops a backslash even between single quotes.
func quote(text string) string {
	if !strings.ContainsAny(text, `'\`) {
		return "'" + text + "'"
	}
	return `"` + needsEscape.ReplaceAllString(text, `\$0`) + `"`
}

func unquote(word string) string {
	return wordPart.ReplaceAllStringFunc(word, func(part string) string {
		switch part[0] {
		case '\'':
			return part[1 : len(part)-1]
		case '"':
			return escapeInQuote.ReplaceAllString(part[1:len(part)-1], "$1")
		case '\\':
			return part[1:]
		default:
			return part
		}
	})
}
