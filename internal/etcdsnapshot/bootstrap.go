package etcdsnapshot

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"time"
)

// bootstrapData is the files that all servers share, by k3s's names for them. k3s keeps it in etcd, encrypted with the server's password.
type bootstrapData map[string]bootstrapFile

type bootstrapFile struct {
	// Timestamp decides a conflict: k3s refuses to start with a different file on disk that is newer.
	Timestamp time.Time
	Content   []byte
}

// bootstrapKey is named after the password that encrypts its value.
func bootstrapKey(password string) string {
	return fmt.Sprintf("%s%.6x", bootstrapPrefix, sha256.Sum256([]byte(password)))
}

var tokenStart = regexp.MustCompile(`^K10([0-9a-f]{64})?::[^:]*:`)

// passwordOf takes a token in either of k3s's forms.
func passwordOf(token string) string { return tokenStart.ReplaceAllLiteralString(token, "") }

// bootstrapCipher puts a random nonce before the ciphertext, as k3s does.
func bootstrapCipher(password string, salt []byte) (cipher.AEAD, error) {
	const rounds, keySize = 4096, 32
	key, err := pbkdf2.Key(sha1.New, password, salt, rounds, keySize)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// openBootstrap reads "<salt>:<ciphertext in base64>". Its errors quote none of the content.
func openBootstrap(stored []byte, password string) (bootstrapData, error) {
	unreadable := damaged("its CAs and passwords cannot be read")
	salt, encoded, _ := bytes.Cut(stored, []byte(":"))
	ciphertext, err := base64.StdEncoding.AppendDecode(nil, encoded)
	if err != nil {
		return nil, unreadable
	}
	aead, err := bootstrapCipher(password, salt)
	if err != nil {
		return nil, err
	}
	plain, err := aead.Open(nil, nil, ciphertext, nil)
	if err != nil {
		return nil, unreadable
	}
	data := bootstrapData{}
	if json.Unmarshal(plain, &data) == nil && len(data) > 0 {
		return data, nil
	}
	// A cluster that an early k3s created keeps its files without timestamps until they are saved again.
	var contents map[string][]byte
	if json.Unmarshal(plain, &contents) != nil || len(contents) == 0 {
		return nil, unreadable
	}
	data = bootstrapData{}
	for name, content := range contents {
		data[name] = bootstrapFile{Content: content}
	}
	return data, nil
}

func (d bootstrapData) seal(password string) ([]byte, error) {
	plain, err := json.Marshal(d)
	if err != nil {
		return nil, err
	}
	random := make([]byte, 8)
	_, _ = rand.Read(random) // It never fails.
	salt := hex.AppendEncode(nil, random)
	aead, err := bootstrapCipher(password, salt)
	if err != nil {
		return nil, err
	}
	return base64.StdEncoding.AppendEncode(append(salt, ':'), aead.Seal(nil, nil, plain, nil)), nil
}

// set reports whether the file was different.
func (d bootstrapData) set(name string, content []byte, now time.Time) bool {
	if bytes.Equal(d[name].Content, content) {
		return false
	}
	d[name] = bootstrapFile{Timestamp: now, Content: content}
	return true
}
