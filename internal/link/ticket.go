package link

import (
	"crypto/ed25519"
	"encoding/hex"
	"errors"
	"strconv"
	"strings"
	"time"
)

// Right is what a Ticket lets its holder do at the gateway.
type Right string

// The rights. A Ticket has one.
const (
	// LinkServer and LinkWorker open a Machine's link. Only a server's carries a tunnel.
	LinkServer Right = "server"
	LinkWorker Right = "worker"
	// ReachAPI opens a tunnel to the cluster's API server, and ReachNode one to a Machine's ControlService.
	ReachAPI  Right = "api"
	ReachNode Right = "node"
)

// Ticket is a credential for the gateway. The cluster's key signs it, so the gateway needs no secret to check it.
type Ticket struct {
	Right     Right
	Namespace string
	// Machine and ID are empty for ReachAPI.
	Machine, ID string
	// Expires is zero for a ticket that does not.
	Expires time.Time
	// Cluster is the public key, by which alone the gateway tells clusters apart.
	Cluster string
}

// ErrTicket does not say what is wrong, since the caller is not known.
var ErrTicket = errors.New("the ticket is not valid")

// ticketSeparator is in no name of Kubernetes, and needs no escaping in a URL or a shell.
const ticketSeparator = "_"

func (t Ticket) signed() string {
	var expires int64
	if !t.Expires.IsZero() {
		expires = t.Expires.Unix()
	}
	return strings.Join([]string{string(t.Right), t.Namespace, t.Machine, t.ID, strconv.FormatInt(expires, 10), t.Cluster}, ticketSeparator)
}

// ParseTicket checks that the key which a ticket names has signed it. The caller must know that key, and judge the expiry.
func ParseTicket(text string) (Ticket, error) {
	fields := strings.SplitN(text, ticketSeparator, 7)
	if len(fields) != 7 {
		return Ticket{}, ErrTicket
	}
	t := Ticket{Right: Right(fields[0]), Namespace: fields[1], Machine: fields[2], ID: fields[3], Cluster: fields[5]}
	if expires, _ := strconv.ParseInt(fields[4], 10, 64); expires > 0 {
		t.Expires = time.Unix(expires, 0)
	}
	key, keyErr := hex.DecodeString(t.Cluster)
	signature, signatureErr := hex.DecodeString(fields[6])
	if keyErr != nil || signatureErr != nil || len(key) != ed25519.PublicKeySize ||
		text != t.signed()+ticketSeparator+hex.EncodeToString(signature) || !ed25519.Verify(key, []byte(t.signed()), signature) {
		return Ticket{}, ErrTicket
	}
	return t, nil
}
