package merge_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan/merge"
)

func TestToken(t *testing.T) {
	const bootstrap = "abcdef.0123456789abcdef"
	for _, c := range []struct {
		held, password string
		hash           *string
		want           string
	}{
		{"old", "new", nil, "new"},
		{"", "new", nil, "new"},
		{"o::l:d", "new", new("bb"), "new"},
		{"old", "", new("bb"), "old"},
		{"K10aa::server:o::l:d", "new", nil, "K10aa::server:new"},
		{"K10aa::node:o:ld", "", new(""), "K10::node:o:ld"},
		{"K10::node:old", "new", new("bb"), "K10bb::node:new"},
		{"K10aa:::old", "new", nil, "K10aa:::new"},
		{"K10node:old", "", new("bb"), "K10bb::node:old"},
		{bootstrap, "new", new("bb"), bootstrap},
		{"K10aa::" + bootstrap, "new", new(""), "K10::" + bootstrap},
		{"K10::" + bootstrap, "", new("bb"), "K10bb::" + bootstrap},
	} {
		NewWithT(t).Expect(merge.Token(c.held, c.password, c.hash)).To(Equal(c.want), c.held)
	}
}

func TestCheckToken(t *testing.T) {
	g := NewWithT(t)
	g.Expect(merge.CheckToken(nodeplan.Token{Password: "a:b", CAHash: new(strings.Repeat("a", 64))})).To(Succeed())
	g.Expect(merge.CheckToken(nodeplan.Token{CAHash: new("")})).To(Succeed())
	for _, change := range []nodeplan.Token{{Password: "K10::server:private"}, {AgentPassword: "abcdef.private000000000"}, {Password: "private\n"}, {CAHash: new("private")}} {
		g.Expect(merge.CheckToken(change)).To(MatchError(Not(ContainSubstring("private"))))
	}
}
