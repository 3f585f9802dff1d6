package integration

import (
	"math"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
	"github.com/kthrees/cluster-api-k3s/test/internal/testbed"
)

// relayed puts a provider's manager behind a relay. The test must not be parallel.
func relayed(t *testing.T, provider testbed.Provider) *testbed.Relay {
	relay, err := bed.StartRelay(provider)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(relay.Stop)
	runWith(t, provider, "--kubeconfig="+relay.Kubeconfig)
	return relay
}

// runWith gives a provider's manager further arguments, until the test ends. The test must not be parallel.
func runWith(t *testing.T, provider testbed.Provider, args ...string) {
	g := NewWithT(t)
	restart := func(args ...string) {
		g.Expect(managers[provider].Stop()).To(Succeed())
		var err error
		managers[provider], err = bed.Run(provider, append(args, "--v=4")...)
		g.Expect(err).NotTo(HaveOccurred())
	}
	restart(args...)
	t.Cleanup(func() { restart() })
}

func TestAManagerThatStartsGetsToAClusterThatShowsNoWork(t *testing.T) {
	s := openSite(t)
	s.addControlPlane(nil)
	s.firstServer()
	s.initialize()
	s.expectCondition(s.controlPlane(), clusterv1.AvailableCondition, plan.APIServerUnreachableReason)
	lost := s.secret("c-kubeconfig")

	s.Expect(managers[testbed.ControlPlane].Stop()).To(Succeed())
	s.delete(lost)
	var err error
	managers[testbed.ControlPlane], err = bed.Run(testbed.ControlPlane, "--v=4")
	s.Expect(err).NotTo(HaveOccurred())
	s.Expect(s.secret("c-kubeconfig").UID).NotTo(Equal(lost.UID))
}

func TestTheBootstrapManagersCaches(t *testing.T) {
	relay := relayed(t, testbed.Bootstrap)
	// The manager's watches have begun once it has served one config.
	open := func(t *testing.T) *site {
		s := openSite(t)
		s.withoutOurControlPlane(credentials.ServerToken)
		s.patchStatus(s.cluster, `{initialization: {controlPlaneInitialized: true}}`)
		_, config := s.addMachine("first", asWorker, bootstrapv1.KThreesConfigSpec{})
		s.node(config)
		return s
	}

	// k3s's kine causes such a loss when an object changes just as a manager starts.
	t.Run("a config whose last change never arrives gets its status", func(t *testing.T) {
		s := open(t)
		machine, config := s.addMachine("worker", asWorker, bootstrapv1.KThreesConfigSpec{Files: []bootstrapv1.File{
			{Path: "/etc/key", ContentFrom: &bootstrapv1.FileSource{Secret: &bootstrapv1.KeyReference{Name: "absent", Key: "key"}}},
		}})
		s.expectCondition(config, ready, "SourceUnavailable")
		lost := relay.Lose(1, "kthreesconfigs", "never-arrives")
		s.patch(config, `{metadata: {labels: {change: never-arrives}}}`)
		s.Eventually(lost).Should(Equal(1))

		s.patch(machine, `{spec: {providerID: "test://worker", bootstrap: {dataSecretName: worker}}}`)
		s.Eventually(current(s, config)).Should(HaveField("Status.Initialization.DataSecretCreated", HaveValue(BeTrue())))
	})

	t.Run("a config gets its data without the events of the manager's own writes", func(t *testing.T) {
		s := open(t)
		lost := relay.Lose(math.MaxInt, "kthreesconfigs", `"MODIFIED","object":{"apiVersion":"bootstrap.cluster.x-k8s.io/v1beta2","kind":"KThreesConfig","metadata":{"annotations":{"mute"`)
		machine := &clusterv1.Machine{ObjectMeta: s.named("worker"), Spec: s.machineSpec("worker")}
		s.create(machine)
		config := &bootstrapv1.KThreesConfig{ObjectMeta: s.named("worker")}
		config.OwnerReferences, config.Annotations = ownedBy(machine, "Machine"), map[string]string{"mute": ""}
		s.create(config)
		s.node(config)
		s.Eventually(lost).ShouldNot(BeZero())
	})

	t.Run("an owner and a Cluster that the caches lack are not called missing", func(t *testing.T) {
		open(t)
		lostCluster, lostMachine := relay.Lose(math.MaxInt, "clusters", `"name":"unseen"`), relay.Lose(math.MaxInt, "machines", `"name":"unseen"`)
		s := openSite(t)
		s.create(&clusterv1.Cluster{ObjectMeta: s.named("unseen"), Spec: clusterv1.ClusterSpec{Paused: new(false)}})
		machine := &clusterv1.Machine{ObjectMeta: s.named("unseen"), Spec: s.machineSpec("unseen")}
		machine.Spec.ClusterName = "unseen"
		s.create(machine)
		s.expectCondition(s.addConfig(machine, "Machine", bootstrapv1.KThreesConfigSpec{}), ready, "WaitingForCluster", "has no infrastructure")
		s.Eventually(func() []int { return []int{lostCluster(), lostMachine()} }).Should(HaveEach(Not(BeZero())))
	})

	t.Run("a Machine that the cache lacks still counts as naming its config", func(t *testing.T) {
		s := open(t)
		lost := relay.Lose(1, "machines", `"name":"hidden"`)
		s.create(&clusterv1.Machine{ObjectMeta: s.named("hidden"), Spec: s.machineSpec("hidden")})
		s.Eventually(lost).Should(Equal(1))
		config := &bootstrapv1.KThreesConfig{ObjectMeta: s.named("hidden")}
		s.create(config)
		s.expectCondition(config, ready, "WaitingForOwner")
		s.backdateConditions(config, time.Hour)
		s.expectCondition(config, ready, "WaitingForOwner", "Machine hidden names this config")
	})

	t.Run("at rest no data Secret is read or written, whoever made it", func(t *testing.T) {
		s := open(t)
		s.create(&corev1.Secret{ObjectMeta: s.named("brought"), StringData: map[string]string{"value": "mine"}})
		machine, _ := s.addMachine("brought", asWorker, bootstrapv1.KThreesConfigSpec{})
		s.patch(machine, `{spec: {bootstrap: {dataSecretName: brought}}}`)
		reconcileBoth := func(command string) {
			for _, name := range []string{"first", "brought"} {
				config := &bootstrapv1.KThreesConfig{ObjectMeta: s.named(name)}
				s.patch(config, `{spec: {preK3sCommands: [`+command+`]}}`)
				s.expectCondition(config, ready, "Ready")
			}
		}
		reconcileBoth("a")
		before := relay.Requests(s.namespace + "/secrets")
		s.Expect(before).NotTo(BeEmpty())
		reconcileBoth("b")
		s.Expect(relay.Requests(s.namespace + "/secrets")).To(Equal(before))
	})
}
