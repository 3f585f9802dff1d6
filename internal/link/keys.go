package link

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/url"
	"os"
)

// SeedSize is that of a Seed.
const SeedSize = 32

// Seed is a cluster's one secret for the link. All keys are derived from it, so they move with the cluster's Secrets.
type Seed []byte

func derive(secret []byte, purpose string) []byte {
	mac := hmac.New(sha256.New, secret)
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}

func publicOf(key ed25519.PrivateKey) string { return hex.EncodeToString(key[ed25519.SeedSize:]) }

func (s Seed) ticketKey() ed25519.PrivateKey { return ed25519.NewKeyFromSeed(derive(s, "tickets")) }

// managerKey differs from Machine to Machine, so that what the manager signs for one is void on every other.
func (s Seed) managerKey(id string) ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(derive(s, "manager/"+id))
}

// Cluster gives the public key that signs the cluster's tickets.
func (s Seed) Cluster() string { return publicOf(s.ticketKey()) }

// Sign gives a ticket of this cluster. The same ticket always gives the same text.
func (s Seed) Sign(t Ticket) string {
	key := s.ticketKey()
	t.Cluster = publicOf(key)
	return t.signed() + ticketSeparator + hex.EncodeToString(ed25519.Sign(key, []byte(t.signed())))
}

// ProxyURL gives a gateway's URL with a ticket in it, as a kubeconfig's proxy-url.
func (s Seed) ProxyURL(gateway url.URL, t Ticket) *url.URL {
	gateway.User = url.UserPassword("kthrees", s.Sign(t))
	return &gateway
}

// NodeKey is a secret that one node shares with the manager. The gateway never learns it.
type NodeKey string

// NodeKey gives that of the Machine with this link ID.
func (s Seed) NodeKey(id string) NodeKey { return NodeKey(hex.EncodeToString(derive(s, "node/"+id))) }

func (k NodeKey) tlsKey() ed25519.PrivateKey { return ed25519.NewKeyFromSeed(derive([]byte(k), "tls")) }

// Tag vouches for the file with this name and SHA-256, so that a node can fetch it from a gateway that it does not trust.
// It is no HMAC, because a shell must check it with sha256sum alone. That is safe because half of the hash is dropped, so that nobody can extend it.
func (k NodeKey) Tag(name, sum string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(string(k)+sum+name)))
}

// Sum gives the SHA-256 of a file's content, as sha256sum prints it.
func Sum(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// SumOf gives that of a file, without holding it in memory.
func SumOf(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}
