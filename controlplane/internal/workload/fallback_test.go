package workload

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// supervisor stands in for k3s's port 6443. It gives a fixed member list and one Node, and notes every request.
type supervisor struct {
	sync.Mutex
	members, nodeLabels string
	requests            []string
}

func (s *supervisor) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.Lock()
	defer s.Unlock()
	s.requests = append(s.requests, r.Method+" "+r.RequestURI)
	w.Header().Set("Content-Type", "application/json")
	switch r.URL.Path {
	case "/db/info":
		_, _ = io.WriteString(w, `{"members": [`+s.members+`]}`)
	case "/api/v1/nodes":
		_, _ = fmt.Fprintf(w, `{"items": [{"metadata": {"name": "a", "labels": {%s}}}]}`, s.nodeLabels)
	default:
		http.NotFound(w, r)
	}
}

func (s *supervisor) target(t *testing.T) Target {
	server := httptest.NewTLSServer(s)
	t.Cleanup(server.Close)
	return Target{Admin: &rest.Config{Host: server.URL, TLSClientConfig: rest.TLSClientConfig{Insecure: true}}, ServerPassword: "password"}
}

func TestTheMemberListThatOlderK3sMakesUpIsNotBelieved(t *testing.T) {
	g := NewWithT(t)
	const member = `"name": "a-1", "peerURLs": ["https://192.0.2.1:2380"]`
	g.Expect((&supervisor{members: `{"ID": 7, ` + member + `}`}).target(t).probe(t.Context()).Etcd).To(And(
		HaveField("Unreadable", BeNil()), HaveField("Indirect", true), HaveField("Members", ConsistOf(HaveField("ID", uint64(7))))))
	g.Expect((&supervisor{members: `{` + member + `}`}).target(t).probe(t.Context()).Etcd).To(And(
		HaveField("Unreadable.Reason", plan.EtcdUnreachableReason), HaveField("Members", BeEmpty())))
}

func TestAProbeOnlyReadsAndNamesNoServersAddressWhereEgressIsTunnelled(t *testing.T) {
	for labels, addressIsUsed := range map[string]bool{``: true, `"` + egressLabel + `": "true"`: false} {
		g, s := NewWithT(t), &supervisor{nodeLabels: labels}
		target := s.target(t)
		// The address is only ever a name in a CONNECT request, which the stand-in refuses.
		target.EtcdCA, target.Addresses, target.WantsSecrets, target.WantsEtcdProxy = newAuthority(t), []string{"192.0.2.1"}, []string{"cloud"}, true
		g.Expect(target.probe(t.Context()).Secrets).To(HaveKeyWithValue("cloud", HaveField("Exists", false)))
		s.Lock()
		g.Expect(s.requests).To(HaveEach(MatchRegexp("^(GET|CONNECT) ")))
		g.Expect(ContainElement("CONNECT 192.0.2.1:2379").Match(s.requests)).To(Equal(addressIsUsed), labels)
		s.Unlock()
	}
}

func TestARemovalThatK3sHasYetToMakeIsNoted(t *testing.T) {
	members := []plan.Member{{ID: 1, Name: "a-1"}, {ID: 2, Name: "b-2"}, {ID: 3, Name: "c-3"}}
	// An older k3s leaves the request on the Node after it has acted on it.
	rejoined := corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "b", Annotations: map[string]string{memberAnnotation: "b-2", removeAnnotation: "true", removedAnnotation: "b-0"}}}
	addNotes(members, []corev1.Node{*placeholder("p", members[0]), rejoined}, time.Now())
	NewWithT(t).Expect(members).To(And(
		HaveExactElements(HaveField("RemovalRequested", true), HaveField("RemovalRequested", false), HaveField("RemovalRequested", false)),
		HaveEach(HaveField("Health", plan.Unknown))))
}

func newAuthority(t *testing.T) *credentials.Authority {
	g := NewWithT(t)
	data, err := credentials.Generate(credentials.EtcdCA, time.Now())
	g.Expect(err).NotTo(HaveOccurred())
	authority, err := credentials.Store{Reader: oneSecret(data)}.Authority(t.Context(), credentials.EtcdCA)
	g.Expect(err).NotTo(HaveOccurred())
	return authority
}

type oneSecret map[string][]byte

func (data oneSecret) Get(_ context.Context, _ client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	obj.(*corev1.Secret).Data = data
	return nil
}
