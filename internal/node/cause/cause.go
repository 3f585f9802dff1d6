// Package cause finds in k3s's log why it exited, and makes that fit to leave the host. It is pure.
package cause

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// fatalForms come in the order of how well they name a cause. When a component fails, k3s's own fatal line often only says that it is stopping.
	fatalForms = []*regexp.Regexp{
		regexp.MustCompile(`^(?:Incorrect Usage[:.] )?(flag provided but not defined.*)`),
		regexp.MustCompile(`^(Error: .*)`),
		regexp.MustCompile(`level=fatal msg=(".*")`),
		regexp.MustCompile(`level=error msg=("Shutdown request received: .*")`),
		regexp.MustCompile(`^F\d{4} [^\]]*\] (.*)`),
		regexp.MustCompile(`^((?:panic|fatal error): .*)`),
		regexp.MustCompile(`((?:Failed to|Failed at step EXEC) (?:execute|locate executable|spawning) .*)`),
	}
	onlyStopping = regexp.MustCompile(`context canceled"?$`)

	token      = regexp.MustCompile(`K10[0-9a-f]*::[^\s"']+|\b[a-z0-9]{6}\.[a-z0-9]{16}\b`)
	userinfo   = regexp.MustCompile(`(://)[^\s/]*@`)
	password   = regexp.MustCompile(`://[^\s/:]*:(\S+)@`)
	query      = regexp.MustCompile(`(://[^\s?"]*)\?[^\s"]*`)
	secretName = regexp.MustCompile(`(?i)token|secret|passw|credential|access-key|datastore-endpoint|^auth$|vpn-auth`)
)

// FatalLine gives the line of a log that best says why k3s exited, or "".
func FatalLine(log string) string {
	lines := strings.Split(log, "\n")
	for _, form := range fatalForms {
		for _, line := range slices.Backward(lines) {
			match := form.FindStringSubmatch(strings.TrimSpace(line))
			if match == nil {
				continue
			}
			text := match[1]
			if quoted, err := strconv.QuotedPrefix(text); err == nil && strings.Contains(line, "msg="+quoted) {
				text, _ = strconv.Unquote(quoted)
			}
			if !onlyStopping.MatchString(text) {
				return text
			}
		}
	}
	return ""
}

// Secrets gives the credentials in the value of a key, a variable or an argument.
func Secrets(name, value string) []string {
	var secrets []string
	if match := password.FindStringSubmatch(value); match != nil {
		secrets = append(secrets, match[1])
	}
	if argument, argumentValue, ok := strings.Cut(value, "="); ok && secretName.MatchString(argument) {
		secrets = append(secrets, Secrets(argument, argumentValue)...)
	}
	if secretName.MatchString(name) && value != "true" && value != "false" {
		secrets = append(secrets, value)
		if strings.HasPrefix(value, "K10") {
			secrets = append(secrets, value[strings.LastIndex(value, ":")+1:])
		}
	}
	return secrets
}

// Redact removes the given secrets from a text, and all else that looks like a credential. It gives one line of at most limit characters.
func Redact(text string, secrets []string, limit int) string {
	const hidden = "[redacted]"
	// One secret may contain another.
	for _, secret := range slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		if secret = strings.TrimSpace(secret); secret != "" {
			quoted := strconv.Quote(secret)
			text = strings.NewReplacer(secret, hidden, quoted[1:len(quoted)-1], hidden).Replace(text)
		}
	}
	text = token.ReplaceAllString(text, hidden)
	text = userinfo.ReplaceAllString(text, "$1")
	text = query.ReplaceAllString(text, "$1")
	characters := []rune(strings.Join(strings.Fields(text), " "))
	if len(characters) > limit {
		return string(characters[:limit-3]) + "..."
	}
	return string(characters)
}
