// Package keyring keeps the values that a cluster's credentials are about to have, and those that they had.
// The current ones are in the cluster's own Secrets.
package keyring

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
)

// format rises only when an older release would misread a keyring. Fields may be added without it.
const format = 1

// Keyring is kept in a Secret of its own. It never reaches a log.
type Keyring struct {
	// Next is stored before any node learns it, and cleared when all have.
	Next Values `json:"next,omitzero"`
	// Transition holds the CAs of Next in bundles that also trust the current ones, and that those trust.
	Transition Authorities `json:"transition,omitempty"`
	// Previous is oldest first, and never pruned, since a snapshot of any age may need it.
	Previous []Retired `json:"previous,omitempty"`
}

// Values are passwords and CAs, by the purpose of their Secret.
type Values struct {
	Passwords   map[credentials.Purpose]string `json:"passwords,omitempty"`
	Authorities Authorities                    `json:"authorities,omitempty"`
}

// Authorities are CAs, by the purpose of their Secret.
type Authorities map[credentials.Purpose]nodeplan.KeyPair

// Retired are the values that a rotation has set out to replace.
type Retired struct {
	Values
	At time.Time `json:"at"`
}

// AuthorityPurposes are the CAs that the management cluster holds.
var AuthorityPurposes = []credentials.Purpose{credentials.ServerCA, credentials.ClientCA, credentials.EtcdCA}

// ServerPasswords gives every one that the cluster may have had or have, beside the one in its Secret. The newest comes first.
func (k Keyring) ServerPasswords() (passwords []string) {
	all := append(slices.Clone(k.Previous), Retired{Values: k.Next})
	for _, values := range slices.Backward(all) {
		if password := values.Passwords[credentials.ServerToken]; password != "" && !slices.Contains(passwords, password) {
			passwords = append(passwords, password)
		}
	}
	return passwords
}

// ForRestore gives what a snapshot must be brought to. Its own CAs stay unless the cluster's have ever been rotated.
func (k Keyring) ForRestore(current Values) nodeplan.Credentials {
	wanted := nodeplan.Credentials{
		ServerPassword: current.Passwords[credentials.ServerToken], AgentPassword: current.Passwords[credentials.AgentToken], EarlierPasswords: k.ServerPasswords(),
	}
	if slices.ContainsFunc(k.Previous, func(r Retired) bool { return len(r.Authorities) > 0 }) {
		pair := func(purpose credentials.Purpose) *nodeplan.KeyPair {
			if pair, held := current.Authorities[purpose]; held {
				return &pair
			}
			return nil
		}
		wanted.ServerCA, wanted.ClientCA, wanted.EtcdCA = pair(credentials.ServerCA), pair(credentials.ClientCA), pair(credentials.EtcdCA)
	}
	return wanted
}

func (k Keyring) retire(values Values, now time.Time) Keyring {
	k.Previous = append(slices.Clone(k.Previous), Retired{Values: values, At: now.UTC().Truncate(time.Second)})
	return k
}

func samePair(a, b nodeplan.KeyPair) bool {
	return bytes.Equal(a.Certificate, b.Certificate) && bytes.Equal(a.Key, b.Key)
}

type stored struct {
	Format int `json:"format"`
	Keyring
}

// Marshal gives the stored form.
func (k Keyring) Marshal() ([]byte, error) { return json.Marshal(stored{Format: format, Keyring: k}) }

// Unmarshal reads the stored form. Its errors quote no content.
func Unmarshal(data []byte) (Keyring, error) {
	var s stored
	if json.Unmarshal(data, &s) != nil {
		return Keyring{}, errors.New("is not a keyring")
	}
	if s.Format != format {
		return Keyring{}, fmt.Errorf("has format %d, and this release reads %d", s.Format, format)
	}
	return s.Keyring, nil
}
