package supervisor_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/node/supervisor"
)

func TestAListThatK3sHasMadeUpIsNotBelieved(t *testing.T) {
	for list, believed := range map[string]bool{`[{"ID":7,"name":"a"}]`: true, `[{"name":"a"}]`: false, `[]`: false} {
		server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"members":%s}`, list) }))
		client := supervisor.Client{URL: server.URL, CA: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})}
		members, _ := client.Members(t.Context())
		NewWithT(t).Expect(members.Has("a")).To(Equal(believed), list)
		server.Close()
	}
}
