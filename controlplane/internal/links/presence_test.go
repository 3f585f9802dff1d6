package links

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kthrees/cluster-api-k3s/internal/link"
)

// A manager that has just started hears the replicas in any order.
func TestALinkThatAReplicaHasYetToMissHidesNoOther(t *testing.T) {
	g, machine := NewWithT(t), types.NamespacedName{Namespace: "sites", Name: "server"}
	p := &Presence{}
	p.Follow(t.Context(), nil, nil)
	for _, address := range []string{"left", "present"} {
		p.replicas[address] = &replica{links: map[types.NamespacedName]heldLink{}}
	}
	hear := func(address string, up bool) []Change {
		return p.note(p.replicas[address], link.Event{Namespace: machine.Namespace, Machine: machine.Name, Up: up, Revision: address})
	}
	hear("present", true)
	hear("left", true)
	g.Expect(p.Of(machine).Revision).To(Equal("left"))
	g.Expect(hear("left", false)).To(Equal([]Change{{Machine: machine, Up: true, Known: true}}))
	g.Expect(p.Of(machine)).To(Equal(Node{Up: true, Revision: "present"}))
	g.Expect(hear("present", false)).To(Equal([]Change{{Machine: machine, Known: true}}))
	g.Expect(p.Of(machine).Lost).NotTo(BeZero())
}
