package procedure

import "slices"

// EncryptionStage is k3s's name for how far a server has got with a new encryption key.
type EncryptionStage string

// The stages, in order. A cluster that has never had a new key is at another.
const (
	KeyAdded     EncryptionStage = "prepare"
	KeyInUse     EncryptionStage = "rotate"
	Reencrypting EncryptionStage = "reencrypt_active"
	Reencrypted  EncryptionStage = "reencrypt_finished"
)

// NextEncryptionStage says what to ask of k3s for a step, given each server's stage. With neither result, a server is at work.
// Asking twice would add a second key, or drop the one in use.
func NextEncryptionStage(step StepName, stages []EncryptionStage) (ask EncryptionStage, done bool) {
	reached := func(wanted ...EncryptionStage) bool {
		return slices.ContainsFunc(stages, func(stage EncryptionStage) bool { return slices.Contains(wanted, stage) })
	}
	switch {
	case reached(Reencrypting):
		return "", false
	case step == AddKey && !reached(KeyAdded, KeyInUse):
		return KeyAdded, false
	// With no key added, a rotation whose record was lost had only its last restarts left.
	case step == UseKey && !reached(KeyInUse) && (reached(KeyAdded) || !reached(Reencrypted)):
		return KeyInUse, false
	case step == ReencryptSecrets && !reached(Reencrypted):
		return Reencrypting, false
	}
	return "", true
}
