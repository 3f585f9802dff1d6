package integration

import (
	"fmt"
	"math"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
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
	controlPlane := s.addControlPlane(nil)
	s.firstServer()
	s.Eventually(lost).ShouldNot(BeZero())
	s.initialize()
	// The probe of a dead endpoint is slow, and the cache never comes to agree with the live reads.
	s.expectCondition(controlPlane, settled, "APIServerUnreachable")
	s.Consistently(s.events, "3s").ShouldNot(ContainElement(HaveField("Reason", "AllServersLost")))
	s.Expect(s.servers()).To(HaveLen(1))
}

func TestAControlPlaneGetsItsServerWithoutTheEventsOfTheManagersOwnWrites(t *testing.T) {
	relay := relayed(t, testbed.ControlPlane)
	s, other := openSite(t), openSite(t)
	other.addControlPlane(nil)
	other.firstServer()

	// Every version from the manager's first write on has the finalizer.
	lost := relay.Lose(math.MaxInt, "kthreescontrolplanes", controlplanev1.Finalizer)
	s.addControlPlane(nil)
	s.firstServer()
	s.Expect(lost()).NotTo(BeZero())
}

func TestAStepIsTakenAlthoughBothTheProbeAndTheLiveReadsAreSlow(t *testing.T) {
	relay := relayed(t, testbed.ControlPlane)
	s := openSite(t)
	// Connections wait in its backlog, so each probe runs into its timeout.
	silent, port, err := testbed.Listen()
	s.Expect(err).NotTo(HaveOccurred())
	defer silent.Close()
	s.patch(s.cluster, fmt.Sprintf(`{spec: {controlPlaneEndpoint: {port: %d}}}`, port))
	controlPlane := s.addControlPlane(nil)
	machine, _ := s.firstServer()
	s.expectCondition(controlPlane, settled, "WaitingForFirstServer")

	s.patch(machine, `{metadata: {finalizers: [machine.cluster.x-k8s.io]}}`)
	relay.Delay(300 * time.Millisecond)
	s.reject(machine)
	s.Eventually(current(s, machine)).Should(HaveField("DeletionTimestamp", Not(BeNil())))
}
