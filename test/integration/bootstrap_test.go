package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
)

const ready = clusterv1.ReadyCondition

// withoutOurControlPlane leaves the Cluster to another provider, or to the user, who supplies the Secrets.
func (s *site) withoutOurControlPlane(purposes ...credentials.Purpose) {
	s.patch(s.cluster, `{spec: {controlPlaneRef: null}}`)
	s.seed(purposes...)
}

func (s *site) seed(purposes ...credentials.Purpose) {
	for _, purpose := range purposes {
		data, err := credentials.Generate(purpose, time.Now())
		s.Expect(err).NotTo(HaveOccurred())
		s.create(&corev1.Secret{ObjectMeta: s.named(credentials.SecretName("c", purpose)), Data: data})
	}
}

// runningCluster has one server that has answered.
func (s *site) runningCluster() {
	s.addControlPlane(nil)
	s.firstServer()
	s.initialize()
}

func TestExactlyOneServerFoundsTheClusterEvenAfterTheHolderIsDeleted(t *testing.T) {
	s := newSite(t)
	s.withoutOurControlPlane(credentials.ServerCA, credentials.ClientCA, credentials.EtcdCA)
	var configs []*bootstrapv1.KThreesConfig
	for i := range 6 {
		_, config := s.addMachine(fmt.Sprint("server-", i), asServer, bootstrapv1.KThreesConfigSpec{})
		s.expectCondition(config, ready, "CredentialsUnavailable", "c-token")
		configs = append(configs, config)
	}
	s.seed(credentials.ServerToken) // This wakes them all at once.

	withData := func() []*bootstrapv1.KThreesConfig {
		return slices.DeleteFunc(slices.Clone(configs), func(c *bootstrapv1.KThreesConfig) bool { return api.Get(s.ctx, s.key(c.Name), &corev1.Secret{}) != nil })
	}
	for range 3 {
		s.Eventually(withData).Should(HaveLen(1))
		holder := withData()[0]
		s.Expect(s.node(holder).config).To(HaveKeyWithValue("cluster-init", true))
		configs = slices.DeleteFunc(configs, func(c *bootstrapv1.KThreesConfig) bool { return c == holder })
		for _, waiting := range configs {
			s.expectCondition(waiting, ready, "WaitingForFirstServer", holder.Name)
		}
		s.Expect(withData()).To(BeEmpty())
		s.delete(&clusterv1.Machine{ObjectMeta: s.named(holder.Name)})
	}
}

func TestAMissingSourceIsNamedAndItsArrivalResumesTheWork(t *testing.T) {
	s := newSite(t)
	s.runningCluster()
	_, config := s.addMachine("worker", asWorker, bootstrapv1.KThreesConfigSpec{Files: []bootstrapv1.File{
		{Path: "/etc/key", ContentFrom: &bootstrapv1.FileSource{Secret: &bootstrapv1.KeyReference{Name: "vault", Key: "password"}}},
	}})
	s.expectCondition(config, ready, "SourceUnavailable", "files[0]", "Secret vault does not exist")
	source := &corev1.Secret{ObjectMeta: s.named("vault")}
	s.create(source)
	s.expectCondition(config, ready, "SourceUnavailable", `no key "password"`)
	s.patch(source, `{stringData: {password: ""}}`)
	s.expectCondition(config, ready, "SourceUnavailable", `empty key "password"`)
	s.expectNoSecret("worker")

	s.patch(source, `{stringData: {password: "{{ ds.x }} {#"}}`)
	s.Expect(s.node(config).files).To(HaveKeyWithValue("/etc/key", "{{ ds.x }} {#"))
	s.Expect(current(s, config)()).To(And(HaveField("Status.DataSecretName", "worker"), HaveField("Status.Initialization.DataSecretCreated", HaveValue(BeTrue()))))
}

func TestAWorkerNeverGetsTheServerToken(t *testing.T) {
	s := newSite(t)
	s.addControlPlane(nil)
	_, first := s.firstServer()
	_, early := s.addMachine("early", asWorker, bootstrapv1.KThreesConfigSpec{})
	s.expectCondition(early, ready, "WaitingForControlPlane")
	serverPassword, agentToken := string(s.secret("c-token").Data["value"]), s.secret("c-agent-token")
	agentPassword := string(agentToken.Data["value"])
	s.Expect(s.node(first).config).To(And(HaveKeyWithValue("token", HaveSuffix("::server:"+serverPassword)), HaveKeyWithValue("agent-token", agentPassword)))

	s.initialize()
	s.Expect(s.node(early).config).To(HaveKeyWithValue("token", MatchRegexp("^K10[0-9a-f]{64}::node:"+agentPassword+"$")))
	s.Expect(string(s.secret("early").Data["value"])).NotTo(Or(ContainSubstring(serverPassword), ContainSubstring("PRIVATE KEY")))

	s.patch(agentToken, `{data: {value: ""}}`)
	_, late := s.addMachine("late", asWorker, bootstrapv1.KThreesConfigSpec{})
	s.expectCondition(late, ready, "CredentialsUnavailable", `c-agent-token has an empty key "value"`)
	s.delete(agentToken)
	s.expectCondition(late, ready, "CredentialsUnavailable", "c-agent-token does not exist")
	s.expectNoSecret("late")

	for _, name := range []string{"bootstrap.log", "controlplane.log"} {
		logged, err := os.ReadFile(filepath.Join(bed.Dir, name))
		s.Expect(string(logged), err).To(And(ContainSubstring("Starting"), Not(ContainSubstring(serverPassword)), Not(ContainSubstring(agentPassword))))
	}
}

func TestAWorkerOfAnotherProvidersClusterNeedsOnlyTheToken(t *testing.T) {
	s := newSite(t)
	s.withoutOurControlPlane()
	s.patchStatus(s.cluster, `{initialization: {controlPlaneInitialized: true}}`)
	s.create(&corev1.Secret{ObjectMeta: s.named("c-token"), StringData: map[string]string{"value": "K10abc::server:secret\n"}})
	_, config := s.addMachine("worker", asWorker, bootstrapv1.KThreesConfigSpec{})
	s.Expect(s.node(config).config).To(And(
		HaveKeyWithValue("token", "K10abc::server:secret"), HaveKeyWithValue("server", fmt.Sprint("https://127.0.0.1:", deadPort))))
}

func TestLostUserDataIsRebuiltOnlyBeforeTheBoot(t *testing.T) {
	s := newSite(t)
	s.runningCluster()
	machine, config := s.addMachine("worker", asWorker, bootstrapv1.KThreesConfigSpec{})
	s.node(config)
	s.patch(machine, `{spec: {bootstrap: {dataSecretName: worker}}}`)
	lost := s.secret("worker")
	s.delete(lost)
	s.Expect(s.secret("worker")).To(And(HaveField("UID", Not(Equal(lost.UID))), HaveField("Data", lost.Data)))

	s.patch(machine, `{spec: {providerID: "test://worker"}}`)
	s.patch(config, `{spec: {preK3sCommands: [later]}}`)
	s.expectCondition(config, ready, "Ready")
	s.Expect(s.secret("worker").Data).To(Equal(lost.Data), "a Machine's data is made once")
	s.delete(s.secret("worker"))
	s.expectNoSecret("worker")
}

func TestAPausedConfigIsLeftAlone(t *testing.T) {
	s := newSite(t)
	s.runningCluster()
	s.patch(s.cluster, `{spec: {paused: true}}`)
	s.expectCondition(s.controlPlane(), clusterv1.PausedCondition, "Paused")
	_, config := s.addMachine("worker", asWorker, bootstrapv1.KThreesConfigSpec{})
	s.expectCondition(config, clusterv1.PausedCondition, "Paused", "spec.paused of Cluster c")
	s.patch(config, `{metadata: {annotations: {`+clusterv1.PausedAnnotation+`: ""}}}`)
	s.expectCondition(config, clusterv1.PausedCondition, "Paused", "spec.paused of Cluster c and by the annotation")
	s.patch(s.cluster, `{spec: {paused: false}}`)
	s.expectCondition(config, clusterv1.PausedCondition, "Paused", "Paused by the annotation")
	s.patch(config, `{spec: {preK3sCommands: [date]}}`)
	s.expectCondition(config, clusterv1.PausedCondition, "Paused")
	s.expectNoSecret("worker")
	s.patch(config, `{metadata: {annotations: null}}`)
	s.node(config)
	s.expectCondition(config, clusterv1.PausedCondition, "NotPaused")
}

func TestAForeignSecretIsNotOverwritten(t *testing.T) {
	s := newSite(t)
	s.runningCluster()
	foreign := &corev1.Secret{ObjectMeta: s.named("worker"), StringData: map[string]string{"mine": "yes"}}
	s.create(foreign)
	_, config := s.addMachine("worker", asWorker, bootstrapv1.KThreesConfigSpec{})
	s.expectCondition(config, ready, "DataSecretNameTaken")
	s.Expect(s.secret("worker").ResourceVersion).To(Equal(foreign.ResourceVersion))
}

func TestAPoolsDataFollowsItsVersionConfigAndToken(t *testing.T) {
	s := newSite(t)
	s.runningCluster()
	pool := &clusterv1.MachinePool{ObjectMeta: s.named("pool"), Spec: clusterv1.MachinePoolSpec{
		ClusterName: "c", Template: clusterv1.MachineTemplateSpec{Spec: s.machineSpec("pool")},
	}}
	pool.Labels, pool.Spec.Template.Spec.Version = map[string]string{clusterv1.ClusterNameLabel: "c"}, "v1.34.3+k3s2"
	s.create(pool)
	config := s.addConfig(pool, "MachinePool", bootstrapv1.KThreesConfigSpec{})
	s.Expect(s.node(config).commands).To(ContainElement(ContainSubstring("INSTALL_K3S_VERSION=v1.34.3+k3s2 ")))

	s.patch(pool, `{spec: {template: {spec: {version: `+version+`, bootstrap: {dataSecretName: pool}}}}}`)
	s.patch(config, `{spec: {agentConfig: {nodeLabels: [a=b]}}}`)
	s.patch(s.secret("c-agent-token"), `{stringData: {value: rotated}}`)
	s.Eventually(func(g Gomega) {
		n := s.node(config)
		g.Expect(n.commands).To(ContainElement(ContainSubstring("INSTALL_K3S_VERSION=" + version + " ")))
		g.Expect(n.config).To(And(HaveKeyWithValue("node-label", ConsistOf("a=b")), HaveKeyWithValue("token", HaveSuffix(":rotated"))))
	}).Should(Succeed())
}

func TestAWorkerInstallsItsOwnMachinesVersion(t *testing.T) {
	s := newSite(t)
	s.runningCluster()
	machine := &clusterv1.Machine{ObjectMeta: s.named("older"), Spec: s.machineSpec("older")}
	machine.Labels, machine.Spec.Version = map[string]string{clusterv1.ClusterNameLabel: "c"}, "1.34.3+k3s2"
	s.create(machine)
	s.Expect(s.node(s.addConfig(machine, "Machine", bootstrapv1.KThreesConfigSpec{})).commands).
		To(ContainElement(ContainSubstring("INSTALL_K3S_VERSION=v1.34.3+k3s2 ")))
}

func TestAConfigMapIsASourceToo(t *testing.T) {
	s := newSite(t)
	s.runningCluster()
	_, config := s.addMachine("worker", asWorker, bootstrapv1.KThreesConfigSpec{Version: "v1.34.3+k3s2", Files: []bootstrapv1.File{
		{Path: "/etc/logo", ContentFrom: &bootstrapv1.FileSource{ConfigMap: &bootstrapv1.KeyReference{Name: "assets", Key: "logo"}}},
	}})
	s.expectCondition(config, ready, "SourceUnavailable", "ConfigMap assets does not exist")
	s.create(&corev1.ConfigMap{ObjectMeta: s.named("assets"), BinaryData: map[string][]byte{"logo": {0, 255}}})
	s.Expect(s.node(config).files).To(HaveKeyWithValue("/etc/logo", "\x00\xff"))
	s.Expect(s.node(config).commands).To(ContainElement(ContainSubstring("INSTALL_K3S_VERSION=v1.34.3+k3s2 ")), "the config's version wins over the Machine's")
}

// The tests' own API server stands in for the workload cluster's.
func TestAJoinTokenIsKeptValidUntilTheNodeExists(t *testing.T) {
	s := newSite(t)
	s.withoutOurControlPlane()
	s.patchStatus(s.cluster, `{initialization: {controlPlaneInitialized: true}}`)
	machine, config := s.addMachine("worker", asWorker, bootstrapv1.KThreesConfigSpec{AgentConfig: bootstrapv1.KThreesAgentConfig{JoinTokenTTLSeconds: new(int32(60))}})
	s.expectCondition(config, ready, "CredentialsUnavailable", "c-kubeconfig")
	admin, err := os.ReadFile(bed.Kubeconfig())
	s.Expect(err).NotTo(HaveOccurred())
	s.create(&corev1.Secret{ObjectMeta: s.named("c-kubeconfig"), Data: map[string][]byte{"value": admin}})

	token := s.node(config).config["token"].(string)
	expiry := func() (time.Time, error) {
		var secret corev1.Secret
		s.Expect(api.Get(s.ctx, client.ObjectKey{Namespace: "kube-system", Name: "bootstrap-token-" + token[:6]}, &secret)).To(Succeed())
		s.Expect(secret.Data).To(HaveKeyWithValue("token-secret", []byte(token[7:])))
		return time.Parse(time.RFC3339, string(secret.Data["expiration"]))
	}
	first, err := expiry()
	s.Expect(first, err).To(BeTemporally("<=", time.Now().Add(time.Minute)))
	s.patch(config, `{spec: {agentConfig: {joinTokenTTLSeconds: 3600}}}`) // Less than half of this lifetime is left.
	s.Eventually(expiry).Should(BeTemporally(">", first.Add(time.Minute)))

	s.patchStatus(machine, `{nodeRef: {name: worker}}`)
	s.Eventually(func() map[string][]byte { return s.secret("worker").Data }).ShouldNot(HaveKey("join-token"))
	s.Expect(s.node(config).config).To(HaveKeyWithValue("token", token))
}
