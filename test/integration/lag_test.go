package integration

import (
	"math"
	"testing"

	. "github.com/onsi/gomega"
	eventsv1 "k8s.io/api/events/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kthrees/cluster-api-k3s/test/internal/testbed"
)

func TestAServerThatTheCacheLacksIsNotCalledLost(t *testing.T) {
	relay := relayed(t, testbed.ControlPlane)
	s := openSite(t)
	// The manager's watches have begun once it has made a server.
	other := openSite(t)
	other.addControlPlane(nil)
	other.firstServer()

	lost := relay.Lose(math.MaxInt, "machines", s.namespace)
	s.addControlPlane(nil)
	s.firstServer()
	s.Eventually(lost).ShouldNot(BeZero())
	s.initialize()
	s.Consistently(func() ([]eventsv1.Event, error) {
		var events eventsv1.EventList
		err := api.List(s.ctx, &events, client.InNamespace(s.namespace))
		return events.Items, err
	}, "3s").ShouldNot(ContainElement(HaveField("Reason", "AllServersLost")))
	s.Expect(s.servers()).To(HaveLen(1))
}
