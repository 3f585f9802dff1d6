package node_test

import (
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

func certificatesPlan(server bool) nodeplan.Plan {
	plan := emptyPlan("certificates")
	plan.Server, plan.RotateCertificates, plan.Restart = server, true, true
	return plan
}

// issued says for each of issuedFiles whether it is the old one.
func (h *tokenHost) issued() string {
	var contents []string
	for _, path := range issuedFiles {
		contents = append(contents, h.read(path))
	}
	return strings.Join(contents, " ")
}

func TestRotationOfCertificatesKilledAfterEveryStep(t *testing.T) {
	for name, c := range map[string]struct {
		server bool
		issued string
	}{"server": {true, "issued old old old"}, "worker": {false, "old issued issued issued"}} {
		t.Run(name, func(t *testing.T) {
			prepare := func(t *testing.T) *tokenHost {
				h := newTokenHost(t)
				h.write(dataDir+"/server/tls-1/mine", "an earlier backup")
				return h
			}
			undisturbed, wanted := prepare(t), nodeplan.Result{State: nodeplan.Succeeded, Restarted: true}
			names := len(undisturbed.files())
			steps := undisturbed.stepsOf(func() { undisturbed.Expect(undisturbed.apply(certificatesPlan(c.server))).To(Equal(wanted)) })
			undisturbed.Expect(undisturbed.issued()).To(Equal(c.issued))
			undisturbed.Expect(undisturbed.files()).To(And(HaveLen(names), HaveKey(dataDir+"/server/tls-1/mine")))
			undisturbed.Expect(undisturbed.ownFiles()).To(ConsistOf("kthrees-node", "history.json"), "no old key is kept")

			afterEveryStep(t, steps, func(t *testing.T, steps int, powerCut bool) {
				h := prepare(t)
				h.begin(certificatesPlan(c.server))
				h.runKilled(steps)
				if powerCut {
					h.boot()
				}
				h.Expect(h.finish("certificates")).To(Equal(wanted))
				h.Expect(h.files()).To(Equal(undisturbed.files()))
				h.Expect(h.ownFiles()).To(Equal(undisturbed.ownFiles()))
				h.Expect(h.k3s.process().Running).To(BeTrue())
			})
		})
	}
}

func TestAWorkerWithABootstrapTokenKeepsItsIdentity(t *testing.T) {
	h := newTokenHost(t)
	h.write(configPath+".d/token.yaml", "token: K10::abcdef.0123456789abcdef\n")
	h.Expect(h.apply(certificatesPlan(false)).State).To(Equal(nodeplan.Succeeded))
	h.Expect(h.issued()).To(Equal("old old old issued"))
}

func TestAWorkerThatFailsGetsItsCertificatesBack(t *testing.T) {
	h, plan := newTokenHost(t), certificatesPlan(false)
	plan.Settings = []nodeplan.Setting{{Key: "kubelet-arg", To: value(nodeplan.List, "max-podz=1")}}
	before := h.files()
	h.Expect(h.apply(plan).State).To(Equal(nodeplan.Undone))
	h.Expect(h.files()).To(Equal(before))
}

func TestARotationThatK3sRefusesLeavesItRunning(t *testing.T) {
	for forwardOnly, state := range map[bool]nodeplan.State{false: nodeplan.Undone, true: nodeplan.Unhealthy} {
		h, plan := newTokenHost(t), certificatesPlan(true)
		plan.ForwardOnly = forwardOnly
		h.Expect(os.Remove(h.root + dataDir + "/server/token")).To(Succeed())
		before := h.files()
		h.Expect(h.apply(plan)).To(And(HaveField("State", state), HaveField("Message", MatchRegexp("k3s certificate rotate failed .* no such file"))))
		h.Expect(h.files()).To(Equal(before))
		h.Expect(h.k3s.process().Running).To(BeTrue())
	}
}
