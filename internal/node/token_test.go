package node_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

func tokenPlan(id string, server bool, token nodeplan.Token) nodeplan.Plan {
	plan := emptyPlan(id)
	plan.Server, plan.Token = server, &token
	return plan
}

func standbyPlan() nodeplan.Plan {
	return tokenPlan("standby", true, nodeplan.Token{Password: "server-new", AgentPassword: "agent-new", Standby: true})
}

func switchPlan() nodeplan.Plan {
	plan := tokenPlan("switch", true, nodeplan.Token{Password: "server-new", AgentPassword: "agent-new"})
	plan.Restart, plan.ForwardOnly = true, true
	return plan
}

// stepsOf gives the lines that the program logs during a call.
func (h *host) stepsOf(call func()) (steps []string) {
	h.Log.SetOutput(stepWriter(func(line string) { steps = append(steps, line) }))
	call()
	return steps
}

// afterEveryStep runs a test for each step, with and without a power cut.
func afterEveryStep(t *testing.T, steps []string, test func(t *testing.T, steps int, powerCut bool)) {
	for i, step := range steps {
		for _, powerCut := range []bool{false, true} {
			t.Run(fmt.Sprintf("step %d/power cut %t", i+1, powerCut), func(t *testing.T) {
				t.Parallel()
				t.Log(step)
				test(t, i+1, powerCut)
			})
		}
	}
}

func TestTokenChangesThatNeedNoRestart(t *testing.T) {
	const bootstrap = "abcdef.0123456789abcdef"
	newPin := strings.Repeat("b", 64)
	for name, c := range map[string]struct {
		server                  bool
		config, variables, want string
		token                   nodeplan.Token
	}{
		"a worker's password": {config: "token: K10" + oldPin + "::node:old\n", token: nodeplan.Token{Password: "new"}, want: "token: \"K10" + oldPin + "::node:new\"\n"},
		"a bootstrap token":   {config: "token: " + bootstrap + "\n", token: nodeplan.Token{Password: "new"}, want: "token: " + bootstrap + "\n"},
		"from the variable":   {variables: "K3S_TOKEN='K10::node:old'\n", token: nodeplan.Token{Password: "new"}, want: "token: \"K10::node:new\"\n"},
		"over the variable":   {config: "token: old\n", variables: "K3S_TOKEN='K10::node:other'\n", token: nodeplan.Token{Password: "new"}, want: "token: \"new\"\n"},
		"pinned anew":         {config: "token: K10::" + bootstrap + "\n", token: nodeplan.Token{CAHash: &newPin}, want: "token: \"K10" + newPin + "::" + bootstrap + "\"\n"},
		"a server, unpinned": {
			server: true, config: "token: K10" + oldPin + "::server:a\nagent-token: K10" + oldPin + "::node:b\n", token: nodeplan.Token{CAHash: new("")},
			want: "token: \"K10::server:a\"\nagent-token: \"K10::node:b\"\n",
		},
		"a bare password": {server: true, config: "token: a\n", token: nodeplan.Token{CAHash: &newPin}, want: "token: a\n"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t)
			h.write(configPath, c.config)
			h.write(envPath, c.variables)
			steps := h.stepsOf(func() {
				h.Expect(h.apply(tokenPlan("token", c.server, c.token))).To(Equal(nodeplan.Result{State: nodeplan.Succeeded}))
			})
			h.Expect(h.read(configPath)).To(Equal(c.want))
			h.Expect(h.starts()).To(Equal(1))
			h.Expect(steps).NotTo(ContainElement(ContainSubstring("healthy")))
			h.Expect(h.root + unitPath).NotTo(BeAnExistingFile())
		})
	}
}

func TestWhatWouldHideATokenIsRefused(t *testing.T) {
	for _, c := range []struct{ path, content, words string }{
		{configPath + ".d/own.yaml", "token: other\n", "token is also set in " + configPath + ".d/own.yaml"},
		{configPath + ".d/own.yaml", "agent-token: other\n", "agent-token is also set in"},
		{configPath + ".d/own.yaml", "token-file: /etc/token\n", "given token-file"},
		{envPath, "K3S_AGENT_TOKEN_FILE=/etc/token\n", "given agent-token-file"},
		{overridePath, "--token", "the service k3s sets --token"},
		{configPath, "token: a\ntoken: b\n", "further down"},
	} {
		for _, plan := range []nodeplan.Plan{standbyPlan(), switchPlan()} {
			h := newTokenHost(t)
			h.write(c.path, c.content)
			plan.OwnDropIns = []string{configPath + ".d/own.yaml"}
			h.expectRefusal(plan, c.words)
		}
	}

	h := newHost(t)
	h.expectRefusal(tokenPlan("worker", false, *standbyPlan().Token), "only a server")
	h.expectRefusal(tokenPlan("empty", true, nodeplan.Token{Standby: true}), "only for a new password")
	h.expectRefusal(tokenPlan("whole", true, nodeplan.Token{Password: "K10::server:a"}), "neither begins with K10")
	h.write(configPath, "log: /var/log/k3s.log\n")
	h.expectRefusal(standbyPlan(), "alsologtostderr")
	h.expectRefusal(tokenPlan("worker", false, nodeplan.Token{Password: "new"}), "the node's token is neither in")
}

func TestSwitchOfPasswordsKilledAfterEveryStep(t *testing.T) {
	undisturbed := newTokenHost(t)
	undisturbed.rotate(true)
	wanted := nodeplan.Result{State: nodeplan.Succeeded, Restarted: true}
	steps := undisturbed.stepsOf(func() { undisturbed.Expect(undisturbed.apply(switchPlan())).To(Equal(wanted)) })
	undisturbed.Expect(undisturbed.starts()).To(Equal(3), "one restart is enough")
	undisturbed.expectRotated()
	undisturbed.Expect(steps).To(And(ContainElement(ContainSubstring("saved the passwords")), Not(ContainElement(MatchRegexp("(server|agent)-(old|new)")))))

	afterEveryStep(t, steps, func(t *testing.T, steps int, powerCut bool) {
		h := newTokenHost(t)
		h.rotate(steps%2 == 0)
		h.begin(switchPlan())
		h.runKilled(steps)
		h.Expect(h.read(ownDir + "/journal.json")).NotTo(MatchRegexp("(server|agent)-(old|new)"))
		if powerCut {
			h.boot()
		}
		h.Expect(h.finish("switch")).To(Equal(wanted))
		h.expectRotated()
	})
}

func TestALaterServerTakesThePasswordsThatTheFirstHasSaved(t *testing.T) {
	first, later := newTokenHost(t), newTokenHost(t)
	first.rotate(false)
	first.Expect(first.apply(switchPlan()).State).To(Equal(nodeplan.Succeeded))
	later.rotate(true)
	later.write(bootstrapPath, first.read(bootstrapPath))
	later.Expect(later.apply(switchPlan()).State).To(Equal(nodeplan.Succeeded))
	later.expectRotated()

	first.write(bootstrapPath, later.read(bootstrapPath))
	first.expectRotated()
}

func TestAnExitBeforeThePasswordsAreSavedIsCured(t *testing.T) {
	h := newTokenHost(t)
	h.rotate(false)
	h.write(exitOncePath, "")
	h.Expect(h.apply(switchPlan()).State).To(Equal(nodeplan.Succeeded))
	h.Expect(h.read(k3sLogPath)).To(ContainSubstring("newer than datastore"))
	h.expectRotated()
}

func TestAPlanThatOnlyGoesForwardLeavesItsFiles(t *testing.T) {
	h, plan := newHost(t), emptyPlan("forward")
	plan.ForwardOnly = true
	plan.Settings = []nodeplan.Setting{{Key: "kubelet-arg", From: value(nodeplan.List, "max-pods=110"), To: value(nodeplan.List, "max-podz=1"), Restart: true}}
	plan.PostCommands = []nodeplan.Text{text("echo $KTHREES_OUTCOME >>run/commands")}
	h.Expect(h.apply(plan)).To(And(HaveField("State", nodeplan.Unhealthy), HaveField("Message", ContainSubstring("unknown flag: --max-podz"))))
	h.Expect(manager{h.root}.process()).To(And(HaveField("Running", true), HaveField("Config", And(Equal(h.read(configPath)), ContainSubstring("max-podz")))))
	h.Expect(h.starts()).To(Equal(2))
	h.Expect(h.read("/run/commands")).To(Equal("Unhealthy\n"))
	h.Expect(h.read(ownDir + "/previous/forward/0-config.yaml")).To(Equal(oldConfig))
}
