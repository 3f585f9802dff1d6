package node

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
	"github.com/kthrees/cluster-api-k3s/internal/node/service"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// At each start, a server compares cred/passwd with the datastore's copy, exits if its own differs and is newer, and then
// writes the configured passwords into it. So new passwords allow one start, unless the file is deleted or saved to the datastore.

const saveTimeout = 30 * time.Second

var errPasswordRefused = errors.New("k3s does not accept the new password")

func (n Node) passwordFile() string { return filepath.Join(n.DataDir, "server/cred/passwd") }

// dropPasswordFile lets k3s start once more, with the datastore's copy. k3s must be stopped: it would save the credentials without that file.
func (n Node) dropPasswordFile() error {
	if err := durable.Remove(n.passwordFile()); err != nil {
		return err
	}
	n.Log.Printf("removed %s", n.passwordFile())
	return nil
}

// savePasswords has this server save its credentials to the datastore, by a rotation to the token that it has already.
func (n Node) savePasswords(ctx context.Context, k3s service.K3s, token nodeplan.Token) error {
	content, err := os.ReadFile(n.passwordFile())
	if err != nil {
		return err
	}
	// With another password in the file, the call would be a real rotation.
	password := passwordOf("server", content)
	if token.Password != "" && password != token.Password || token.AgentPassword != "" && passwordOf("node", content) != token.AgentPassword {
		return fmt.Errorf("%s does not have the new passwords", n.passwordFile())
	}
	// k3s writes the lines in random order. Servers that start at once would be left with different files, of which the datastore holds only one.
	sorted := []byte(strings.Join(slices.Sorted(strings.Lines(string(content))), ""))
	if !bytes.Equal(sorted, content) {
		if err := durable.Replace(n.passwordFile(), sorted, 0o600); err != nil {
			return err
		}
		n.Log.Printf("sorted %s", n.passwordFile())
	}
	if err := n.putToken(ctx, k3s, password); err != nil {
		return err
	}
	if after, _ := os.ReadFile(n.passwordFile()); !bytes.Equal(after, sorted) {
		return fmt.Errorf("%s has changed while it was saved", n.passwordFile())
	}
	n.Log.Print("saved the passwords to the datastore")
	return n.flushCredentials()
}

func passwordOf(user string, file []byte) string {
	reader := csv.NewReader(bytes.NewReader(file))
	reader.FieldsPerRecord = -1
	rows, _ := reader.ReadAll()
	for _, row := range rows {
		if len(row) > 1 && row[1] == user {
			return row[0]
		}
	}
	return ""
}

func (n Node) putToken(ctx context.Context, k3s service.K3s, password string) error {
	// If the service's arguments cannot be read, the configuration alone says where k3s listens.
	s, _ := n.server(ctx, k3s)
	local, roots := s.local(), x509.NewCertPool()
	roots.AppendCertsFromPEM(local.CA)
	body, err := json.Marshal(map[string]string{"newToken": password})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, local.URL+"/v1-k3s/token", bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.SetBasicAuth("server", password)
	request.Header.Set("Content-Type", "application/json")
	client := http.Client{
		Timeout:       saveTimeout,
		Transport:     &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: "127.0.0.1"}, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return nil
	case http.StatusUnauthorized:
		return errPasswordRefused
	}
	return fmt.Errorf("k3s answered %s", response.Status)
}
