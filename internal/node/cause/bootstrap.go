package cause

import (
	"regexp"
)

// Mismatch is a way in which a server's credentials differ from those in its datastore, and keep k3s from starting.
type Mismatch int

// The mismatches that a node can cure by itself.
const (
	NoMismatch Mismatch = iota
	// OtherToken means that the datastore has gone on to another token.
	OtherToken
	// NewerPasswords means that cred/passwd is newer than the copy in the datastore, or than that of the server that answered for it.
	NewerPasswords
)

var (
	// A server that got its credentials from another one notices only when it saves them, and then shuts down or, in older releases, panics.
	// A mere error does not count: a rotation that has failed logs the same words while the datastore still has the old token.
	otherToken     = regexp.MustCompile(`(?m)^(?:(?:time="[^"]*" )?level=(?:fatal msg="|error msg="Shutdown request received: )|panic: ).*encrypted with different token`)
	newerPasswords = regexp.MustCompile(`(?m)^(?:time="[^"]*" )?level=fatal msg=".*/cred/passwd(?:, .*)? newer than datastore`)
)

// MismatchIn reads the end of k3s's log. It looks no further back than the last start but one,
// since a host that boots with a wrong clock gets old lines for new ones.
func MismatchIn(log string) Mismatch {
	switch recent := LastRuns(log, 2); {
	case otherToken.MatchString(recent):
		return OtherToken
	case newerPasswords.MatchString(recent):
		return NewerPasswords
	}
	return NoMismatch
}
