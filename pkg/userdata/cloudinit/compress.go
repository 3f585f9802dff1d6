package cloudinit

import (
	"encoding/base64"
	"slices"
)

// mimeLineBytes is what fills one line of base64, of the 76 characters that MIME allows.
const mimeLineBytes = 57

// Wrap gives a gzipped document as a MIME message, which cloud-init unpacks. Raw gzip would not survive
// the providers that put user data in a JSON string.
func Wrap(gzipped []byte) []byte {
	message := []byte("MIME-Version: 1.0\nContent-Type: application/x-gzip\nContent-Transfer-Encoding: base64\n\n")
	for line := range slices.Chunk(gzipped, mimeLineBytes) {
		message = append(base64.StdEncoding.AppendEncode(message, line), '\n')
	}
	return message
}
