package merge

import (
	"errors"
	"regexp"
	"strings"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// securePrefix starts a token of the form K10<CA hash>::<credentials>. k3s takes an empty hash to pin nothing.
const securePrefix = "K10"

var bootstrapToken = regexp.MustCompile(`^[a-z0-9]{6}\.[a-z0-9]{16}$`)

// splitToken gives a token's hash and its credentials, which are user:password or a bootstrap token if it is secure.
func splitToken(token string) (hash, credentials string, secure bool) {
	credentials, secure = strings.CutPrefix(token, securePrefix)
	if hash, rest, ok := strings.Cut(credentials, "::"); secure && ok {
		return hash, rest, true
	}
	return "", credentials, secure
}

// IsBootstrapToken reports whether a token holds a bootstrap token, which may have expired, in the place of a password.
func IsBootstrapToken(token string) bool {
	_, credentials, _ := splitToken(token)
	return bootstrapToken.MatchString(credentials)
}

// Token gives a token with another password, unless that is empty, and another hash, unless that is nil.
// The form and the user stay as they are, and so does a bootstrap token.
func Token(token, password string, caHash *string) string {
	hash, credentials, secure := splitToken(token)
	switch user, _, _ := strings.Cut(credentials, ":"); {
	case password == "" || IsBootstrapToken(token):
	case secure:
		credentials = user + ":" + password
	default:
		credentials = password
	}
	if !secure {
		return credentials
	}
	if caHash != nil {
		hash = *caHash
	}
	return securePrefix + hash + "::" + credentials
}

// CheckToken refuses a change that k3s would misread.
func CheckToken(change nodeplan.Token) error {
	for _, password := range []string{change.Password, change.AgentPassword} {
		if strings.HasPrefix(password, securePrefix) || bootstrapToken.MatchString(password) || strings.ContainsAny(password, "\r\n\x00") {
			return errors.New("a password must be one line that neither begins with K10 nor has the form of a bootstrap token; choose another")
		}
	}
	if hash := change.CAHash; hash != nil && *hash != "" && !nodeplan.IsSHA256(*hash) {
		return errors.New("the hash of the CA must be empty, or 64 lower-case hexadecimal digits")
	}
	return nil
}
